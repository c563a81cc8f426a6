"""The bidirectional GRU encoder, with deep transition."""

from typing import NamedTuple

import torch
from fairseq import utils
from fairseq.data import Dictionary
from fairseq.models import FairseqEncoder
from torch import Tensor, nn

from fairseq_plugins.models.config import ConditionalGRUConfig
from fairseq_plugins.models.dropout import SequenceDropout
from fairseq_plugins.models.gru import gru_projection, gru_step
from fairseq_plugins.models.products import batch_multiplier
from fairseq_plugins.models.projection import Terms, bind, projection_list

DIRECTIONS = 2


class EncodedSource(NamedTuple):
    states: Tensor  # [sentences, positions, 2 * hidden], padded on the right
    padding: Tensor  # [sentences, positions], true where there is no token


class BidirectionalGRUEncoder(FairseqEncoder):
    """Both directions advance together: their weights are stacked on a first axis."""

    def __init__(self, cfg: ConditionalGRUConfig, dictionary: Dictionary, embedding: nn.Embedding):
        super().__init__(dictionary)
        hidden, depth = cfg.hidden_dim, cfg.encoder_transition_depth
        self.hidden_dim = hidden
        self.embed_tokens = embedding
        self.embed_dropout = SequenceDropout(
            cfg.dropout, cfg.variational_embed_dropout, cfg.source_word_dropout
        )
        self.state_dropout = SequenceDropout(cfg.dropout)
        self.recurrent_dropout = cfg.variational_hidden_dropout
        self.input = gru_projection(cfg, cfg.embed_dim, bias=True, copies=DIRECTIONS)
        self.recurrent = projection_list(
            gru_projection(cfg, hidden, bias=False, copies=DIRECTIONS) for _ in range(depth)
        )
        # In a cell without input, a plain bias stands in for the input's terms.
        self.transition_biases = nn.ParameterList(
            torch.zeros(DIRECTIONS, 1, 3 * hidden) for _ in range(depth - 1)
        )

    def forward(self, src_tokens: Tensor, src_lengths: Tensor | None = None) -> EncodedSource:
        pad = self.dictionary.pad()
        tokens = utils.convert_padding_direction(src_tokens, pad, left_to_right=True)
        return self.read(self.token_terms(tokens), tokens == pad)

    def token_terms(self, tokens: Tensor) -> Terms:
        """The first cell's input terms, each [directions, sentences, positions, size]."""
        embedded = self.embed_dropout(self.embed_tokens(tokens)).flatten(0, -2)
        terms = self.input(embedded.expand(DIRECTIONS, -1, -1))
        return [term.unflatten(1, tokens.shape) for term in terms]

    def read(self, token_terms: Terms, padding: Tensor) -> EncodedSource:
        multiplier = batch_multiplier(self.training, self.recurrent_dropout)
        first, *transitions = (bind(multiplier, cell) for cell in self.recurrent)
        biases = [bias.split(self.input.parts, -1) for bias in self.transition_biases]
        reading_order = _reading_order(padding)

        def reorder(sequences: Tensor) -> Tensor:
            return sequences.flatten(0, 2).index_select(0, reading_order).view(sequences.shape)

        state = token_terms[0].new_zeros(DIRECTIONS, len(padding), self.hidden_dim)
        states = []
        for inputs in zip(*(reorder(term).unbind(2) for term in token_terms), strict=True):
            state = gru_step(state, first(state), inputs)
            for recurrent, bias in zip(transitions, biases, strict=True):
                state = gru_step(state, recurrent(state), bias)
            states.append(state)
        both = torch.cat(reorder(torch.stack(states, dim=2)).unbind(0), dim=-1)
        return EncodedSource(self.state_dropout(both), padding)

    def reorder_encoder_out(self, encoder_out: EncodedSource, new_order: Tensor) -> EncodedSource:
        return EncodedSource(*(tensor.index_select(0, new_order) for tensor in encoder_out))


def _reading_order(padding: Tensor) -> Tensor:
    """The permutation of flat [directions, sentences, positions] that reverses each sentence of
    the second direction. Padding stays last, so that no step needs a mask. It undoes itself."""
    sentences, width = padding.shape
    forward = torch.arange(width, device=padding.device).expand(sentences, -1)
    backward = torch.where(padding, forward, (~padding).sum(1, keepdim=True) - 1 - forward)
    starts = torch.arange(DIRECTIONS * sentences, device=padding.device)[:, None] * width
    return (torch.cat([forward, backward]) + starts).flatten()
