"""The conditional GRU decoder with deep transition and deep output."""

from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from fairseq.data import Dictionary
from fairseq.models import FairseqIncrementalDecoder
from torch import Tensor, nn

from fairseq_plugins.models.attention import AdditiveAttention
from fairseq_plugins.models.config import ConditionalGRUConfig
from fairseq_plugins.models.dropout import SequenceDropout
from fairseq_plugins.models.embedding import make_embedding
from fairseq_plugins.models.encoder import EncodedSource
from fairseq_plugins.models.gru import gru_projection, gru_step
from fairseq_plugins.models.products import Multiplier, batch_multiplier, plain_product
from fairseq_plugins.models.projection import (
    Projection,
    Terms,
    bind,
    joint_finisher,
    joint_weight,
    projection_list,
)


class DecoderState(NamedTuple):
    hidden: Tensor  # [rows, hidden]
    attention: AdditiveAttention
    sentences: Tensor | None = None  # each row's source; None if it is row i, or the only one

    def select(self, rows: Tensor) -> "DecoderState":
        hidden = self.hidden.index_select(0, rows)
        if self.attention.sources == 1:
            return DecoderState(hidden, self.attention)
        sentences = rows if self.sentences is None else self.sentences.index_select(0, rows)
        return DecoderState(hidden, self.attention, sentences)


class ConditionalGRUDecoder(FairseqIncrementalDecoder):
    def __init__(self, cfg: ConditionalGRUConfig, dictionary: Dictionary, embedding: nn.Embedding):
        super().__init__(dictionary)
        embed, hidden, context = cfg.embed_dim, cfg.hidden_dim, 2 * cfg.hidden_dim

        def dense(inputs: int, outputs: int, bias: bool = True) -> Projection:
            return Projection(inputs, [outputs], str(cfg.layer_norm), bias)

        self.embed_tokens = embedding
        self.initial = dense(context, hidden)
        self.first_input = gru_projection(cfg, embed, bias=True)
        self.first_recurrent = gru_projection(cfg, hidden, bias=False)
        self.key = dense(context, context)
        self.query = dense(hidden, context, bias=False)
        self.energy = nn.Parameter(nn.init.xavier_uniform_(torch.empty(1, context))[0].clone())
        self.second_input = gru_projection(cfg, context, bias=False)
        self.second_recurrent = gru_projection(cfg, hidden, bias=True)
        self.transitions = projection_list(
            gru_projection(cfg, hidden, bias=True) for _ in range(cfg.decoder_transition_depth - 2)
        )
        self.output_state = dense(hidden, embed)
        self.output_embedding = dense(embed, embed)
        self.output_context = dense(context, embed)
        untied = str(cfg.tie_embeddings) == "none"
        self.output_tokens = make_embedding(dictionary, cfg) if untied else embedding
        # Vocabularies are roughly in order of frequency, so Zipf's law is a good first guess.
        self.output_bias = nn.Parameter(-torch.arange(10, 10 + len(dictionary)).log())

        self.recurrent_dropout = cfg.variational_hidden_dropout
        self.hidden_dropout = SequenceDropout(variational=self.recurrent_dropout)
        self.output_dropout = SequenceDropout(cfg.dropout, self.recurrent_dropout)
        self.embed_dropout = SequenceDropout(
            cfg.target_embed_dropout, cfg.variational_embed_dropout, cfg.target_word_dropout
        )

    def token_terms(self, previous: Tensor) -> Terms:
        """What the first cell (two terms) and the deep output (one) take from each token."""
        # The end symbol stands for "no token yet", whose embedding is zero.
        embedded = self.embed_tokens(previous) * (previous != self.dictionary.eos()).unsqueeze(-1)
        project = bind(plain_product, self.first_input, self.output_embedding)
        return project(self.embed_dropout(embedded))

    def extract_features(
        self,
        prev_output_tokens: Tensor,
        encoder_out: EncodedSource,
        incremental_state: dict | None = None,
    ) -> tuple[Tensor, dict[str, Any]]:
        """Return the deep output [sentences, positions, embed], and the attention."""
        if resumed := self.get_incremental_state(incremental_state, "decoder"):
            step, state = resumed["step"], resumed["state"]
            prev_output_tokens = prev_output_tokens[:, -1:]
        else:
            step = DecoderStep(self, batch_multiplier(self.training, self.recurrent_dropout))
            state = DecoderStart(self, plain_product)(encoder_out)
        *cell_terms, embedding_term = self.token_terms(prev_output_tokens)
        outputs = []
        for inputs in zip(*(term.unbind(1) for term in cell_terms), strict=True):
            state, context_term, weights = step(inputs, state)
            outputs.append((state.hidden, context_term, weights))
        self.set_incremental_state(incremental_state, "decoder", {"step": step, "state": state})
        hidden, context_term, weights = (torch.stack(s, 1) for s in zip(*outputs, strict=True))
        (state_term,) = self.output_state(self.hidden_dropout(hidden))
        features = deep_output(state_term, embedding_term, context_term)
        return self.output_dropout(features), {"attn": [weights]}

    def output_layer(self, features: Tensor) -> Tensor:
        return F.linear(features, self.output_tokens.weight, self.output_bias)

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: EncodedSource,
        incremental_state: dict | None = None,
    ) -> tuple[Tensor, dict[str, Any]]:
        features, extra = self.extract_features(prev_output_tokens, encoder_out, incremental_state)
        return self.output_layer(features), extra

    def reorder_incremental_state(self, incremental_state: dict, new_order: Tensor) -> None:
        if resumed := self.get_incremental_state(incremental_state, "decoder"):
            resumed["state"] = resumed["state"].select(new_order)


def deep_output(state_term: Tensor, embedding_term: Tensor, context_term: Tensor) -> Tensor:
    return (state_term + embedding_term).add_(context_term).tanh_()


class DecoderStart:
    """The first state of a decoder, with its matrices made ready by `multiplier`."""

    def __init__(self, decoder: ConditionalGRUDecoder, multiplier: Multiplier):
        self.initial = bind(multiplier, decoder.initial)
        self.key = bind(multiplier, decoder.key)
        # A context is a mean of states, so its products are means of the states' products.
        self.value = multiplier(joint_weight(decoder.second_input, decoder.output_context))
        self.energy, self.dropout = decoder.energy, decoder.hidden_dropout
        self.averaging = batch_multiplier(decoder.training)

    def __call__(self, source: EncodedSource) -> DecoderState:
        states, padding = source
        present = (~padding).unsqueeze(1).to(states)
        mean = (present / present.sum(-1, keepdim=True)) @ states
        (initial,) = self.initial(self.dropout(mean).squeeze(1))
        (keys,) = self.key(self.dropout(states).flatten(0, 1))
        values = self.value(self.dropout(states).flatten(0, 1))
        attention = AdditiveAttention(keys, values, padding, self.energy, self.averaging)
        return DecoderState(initial.tanh(), attention)


class DecoderStep:
    """The recurrence of a decoder, with its matrices made ready by `multiplier`."""

    def __init__(self, decoder: ConditionalGRUDecoder, multiplier: Multiplier):
        self.first = bind(multiplier, decoder.first_recurrent)
        self.query_and_second = bind(multiplier, decoder.query, decoder.second_recurrent)
        self.context_terms = joint_finisher(decoder.second_input, decoder.output_context)
        self.transitions = [bind(multiplier, cell) for cell in decoder.transitions]

    def __call__(self, inputs: Terms, state: DecoderState) -> tuple[DecoderState, Tensor, Tensor]:
        """Return the next state, the context's term of the deep output, and the attention."""
        hidden = gru_step(state.hidden, self.first(state.hidden), inputs)
        query, *recurrent = self.query_and_second(hidden)
        context, weights = state.attention(query, state.sentences)
        *inputs, context_term = self.context_terms(context)
        hidden = gru_step(hidden, recurrent, inputs)
        for transition in self.transitions:
            hidden = gru_step(hidden, transition(hidden))
        return DecoderState(hidden, state.attention, state.sentences), context_term, weights
