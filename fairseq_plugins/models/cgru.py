"""The conditional GRU model of Nematus and Marian, with deep transition and deep output."""

from collections.abc import Sequence
from typing import Any

import torch
from fairseq.data import Dictionary
from torch import Tensor, nn

from fairseq_plugins.models.attention import bind_additive_attention, energy_vector
from fairseq_plugins.models.base import RecurrentModel
from fairseq_plugins.models.cells import dense, gru_projection, gru_step
from fairseq_plugins.models.config import ConditionalGRUConfig
from fairseq_plugins.models.decoder import DecoderState, Features, RecurrentDecoder, Start, Step
from fairseq_plugins.models.encoder import (
    DIRECTIONS,
    BidirectionalEncoder,
    EncodedSource,
    read_both_ways,
)
from fairseq_plugins.models.products import Multiplier
from fairseq_plugins.models.projection import (
    Projection,
    Terms,
    bind,
    joint_finisher,
    projection_list,
)


class GRUEncoder(BidirectionalEncoder):
    def __init__(self, cfg: ConditionalGRUConfig, *source: Any):
        super().__init__(cfg, *source)
        hidden, depth = cfg.hidden_dim, cfg.encoder_transition_depth
        self.input = gru_projection(cfg, cfg.embed_dim, bias=True, copies=DIRECTIONS)
        self.recurrent = projection_list(
            gru_projection(cfg, hidden, bias=False, copies=DIRECTIONS) for _ in range(depth)
        )
        # In a cell without input, a plain bias stands in for the input's terms.
        self.transition_biases = nn.ParameterList(
            torch.zeros(DIRECTIONS, 1, 3 * hidden) for _ in range(depth - 1)
        )

    def read(self, token_terms: Terms, padding: Tensor, multiplier: Multiplier) -> Tensor:
        first, *transitions = (bind(multiplier, cell) for cell in self.recurrent)
        biases = [bias.split(self.input.parts, -1) for bias in self.transition_biases]

        def step(inputs: Terms, state: Tensor) -> Terms:
            state = gru_step(state, first(state), inputs)
            for recurrent, bias in zip(transitions, biases, strict=True):
                state = gru_step(state, recurrent(state), bias)
            return (state,)

        return read_both_ways(step, token_terms, padding)


class ConditionalGRUDecoder(RecurrentDecoder):
    input_embeddings = 1  # how many the first cell reads

    def __init__(self, cfg: ConditionalGRUConfig, dictionary: Dictionary, embedding: nn.Embedding):
        super().__init__(cfg, dictionary, embedding)
        embed, hidden, context = cfg.embed_dim, cfg.hidden_dim, DIRECTIONS * cfg.hidden_dim
        self.initial = dense(cfg, context, hidden)
        self.first_input = gru_projection(cfg, self.input_embeddings * embed, bias=True)
        self.first_recurrent = gru_projection(cfg, hidden, bias=False)
        self.key = dense(cfg, context, context)
        self.query = dense(cfg, hidden, context, bias=False)
        self.energy = energy_vector(context)
        self.second_input = gru_projection(cfg, context, bias=False)
        self.second_recurrent = gru_projection(cfg, hidden, bias=True)
        self.transitions = projection_list(
            gru_projection(cfg, hidden, bias=True) for _ in range(cfg.decoder_transition_depth - 2)
        )
        self.output_state = dense(cfg, hidden, embed)
        self.output_embedding = dense(cfg, embed, embed)
        self.output_context = dense(cfg, context, embed)
        self.add_softmax(cfg, dictionary)

    def token_projections(self) -> Sequence[Projection]:
        return self.first_input, self.output_embedding

    def bind_start(self, multiplier: Multiplier) -> Start:
        initial, dropout = bind(multiplier, self.initial), self.hidden_dropout
        readers = self.second_input, self.output_context
        attend_to = bind_additive_attention(multiplier, self.key, self.energy, readers, dropout)

        def start(source: EncodedSource) -> DecoderState:
            (hidden,) = initial(dropout(source.mean()).squeeze(1))
            return DecoderState((hidden.tanh(),), attend_to(source))

        return start

    def bind_step(self, multiplier: Multiplier) -> Step:
        first = bind(multiplier, self.first_recurrent)
        query_and_second = bind(multiplier, self.query, self.second_recurrent)
        context_terms = joint_finisher(self.second_input, self.output_context)
        transitions = [bind(multiplier, cell) for cell in self.transitions]

        def step(inputs: Terms, state: DecoderState) -> tuple[DecoderState, Terms, Tensor]:
            (hidden,) = state.carried
            hidden = gru_step(hidden, first(hidden), inputs)
            query, *recurrent = query_and_second(hidden)
            context, weights = state.attention(query, state.sentences)
            *inputs, context_term = context_terms(context)
            hidden = gru_step(hidden, recurrent, inputs)
            for transition in transitions:
                hidden = gru_step(hidden, transition(hidden))
            return state.carrying(hidden), (hidden, context_term), weights

        return step

    def bind_features(self, multiplier: Multiplier) -> Features:
        project = bind(multiplier, self.output_state)

        def deep_output(hidden: Tensor, context_term: Tensor, *token_terms: Tensor) -> Tensor:
            """One layer for each of the token's terms, side by side."""
            shared = project(self.hidden_dropout(hidden))[0] + context_term
            layers = [(shared + term).tanh_() for term in token_terms]
            return torch.cat(layers, -1) if len(layers) > 1 else layers[0]

        return deep_output


class ConditionalGRUModel(RecurrentModel):
    config_class = ConditionalGRUConfig
    encoder_class = GRUEncoder
    decoder_class = ConditionalGRUDecoder
