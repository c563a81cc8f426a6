"""What the recurrent decoders share: one step, driven over a whole target or token by token."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from fairseq.data import Dictionary
from fairseq.models import FairseqIncrementalDecoder
from torch import Tensor, nn

from fairseq_plugins.models.attention import Attention
from fairseq_plugins.models.config import RecurrentConfig
from fairseq_plugins.models.dropout import SequenceDropout
from fairseq_plugins.models.embedding import make_embedding, zipf_bias
from fairseq_plugins.models.encoder import EncodedSource
from fairseq_plugins.models.products import Multiplier, batch_multiplier, plain_product
from fairseq_plugins.models.projection import Projection, TermFunction, Terms, bind
from fairseq_plugins.models.shortlisted import ForShortlists, Scores, bind_shortlisted_logits

_FEW_ROWS = 32  # Their products take about as long as one row's.


class DecoderState(NamedTuple):
    carried: Terms  # each [rows, ...]
    attention: Attention
    source_terms: Terms = ()  # each [sources, ...]
    sentences: Tensor | None = None  # each row's source; None if it is row i, or the only one
    begun: bool = False  # whether it is halfway through a `SplitStep`

    def select(self, rows: Tensor) -> DecoderState:
        carried = [tensor.index_select(0, rows) for tensor in self.carried]
        sentences = None
        if self.attention.sources > 1:
            sentences = rows if self.sentences is None else self.sentences.index_select(0, rows)
        return DecoderState(carried, self.attention, self.source_terms, sentences, self.begun)

    def carrying(self, *carried: Tensor, begun: bool = False) -> DecoderState:
        return DecoderState(carried, self.attention, self.source_terms, self.sentences, begun)


Start = Callable[[EncodedSource], DecoderState]
# From a token's two terms for the first cell, to the next state, outputs and attention weights.
Step = Callable[[Terms, DecoderState], tuple[DecoderState, Terms, Tensor]]
Features = Callable[..., Tensor]  # takes a step's outputs, then the token's remaining terms


@dataclass(frozen=True)
class SplitStep:
    """A step whose first half does not read the token, so that a row's extensions can share it."""

    begin: Callable[[DecoderState], DecoderState]
    finish: Step

    def __call__(self, inputs: Terms, state: DecoderState) -> tuple[DecoderState, Terms, Tensor]:
        return self.finish(inputs, state if state.begun else self.begin(state))

    def select(self, state: DecoderState, rows: Tensor) -> DecoderState:
        if state.begun or len(rows) <= _FEW_ROWS:
            return state.select(rows)
        parents, copies = rows.unique(return_inverse=True)
        return self.begin(state.select(parents)).select(copies)


def log_softmax_in_place(logits: Tensor) -> Tensor:
    """Fresh memory of this size costs a CPU nearly as much as the arithmetic."""
    logits = logits.float()
    return torch.log_softmax(logits, -1, out=logits if logits.is_cpu else None)


class RecurrentDecoder(FairseqIncrementalDecoder):
    """Each `bind_` method makes its matrices ready with a multiplier, and returns a function."""

    def __init__(self, cfg: RecurrentConfig, dictionary: Dictionary, embedding: nn.Embedding):
        super().__init__(dictionary)
        self.embed_tokens = embedding
        self.recurrent_dropout = cfg.variational_hidden_dropout
        self.hidden_dropout = SequenceDropout(variational=self.recurrent_dropout)
        self.output_dropout = SequenceDropout(cfg.dropout, self.recurrent_dropout)
        self.embed_dropout = SequenceDropout(
            cfg.target_embed_dropout, cfg.variational_embed_dropout, cfg.target_word_dropout
        )

    def add_softmax(self, cfg: RecurrentConfig, words: Dictionary, size: int | None = None) -> None:
        untied = str(cfg.tie_embeddings) == "none"
        self.output_tokens = make_embedding(words, cfg, size) if untied else self.embed_tokens
        self.output_bias = zipf_bias(len(words))

    def token_projections(self) -> Sequence[Projection]:
        """Those that read the previous token's embedding, the first cell's first."""
        raise NotImplementedError

    def bind_start(self, multiplier: Multiplier) -> Start:
        raise NotImplementedError

    def bind_step(self, multiplier: Multiplier) -> Step:
        raise NotImplementedError

    def bind_features(self, multiplier: Multiplier) -> Features:
        """What lies outside the recurrence, so that training does it for all steps at once."""
        raise NotImplementedError

    def bind_tokens(self, multiplier: Multiplier = plain_product) -> TermFunction:
        table = self.embed_tokens.weight
        project = bind(multiplier, *self.token_projections())
        return lambda previous: project(self.as_input(F.embedding(previous, table), previous))

    def as_input(self, embedded: Tensor, previous: Tensor) -> Tensor:
        # The end symbol stands for "no token yet", whose embedding is zero.
        return self.embed_dropout(embedded * (previous != self.dictionary.eos()).unsqueeze(-1))

    def bind_logits(self, multiplier: Multiplier) -> TermFunction:
        """From features to the logits of each softmax."""
        multiply, bias = multiplier(self.output_tokens.weight.T), self.output_bias
        return lambda features: (multiply(features).add_(bias),)

    def softmax_targets(self, tokens: Tensor) -> Terms:
        """The class that each softmax has to predict for those tokens."""
        return (tokens,)

    def bind_log_probs(self, multiplier: Multiplier) -> Scores:
        """From features [rows, size] to what `get_normalized_probs` gives, without gradients."""
        logits = self.bind_logits(multiplier)
        return lambda features, _: log_softmax_in_place(logits(features)[0])

    def bind_shortlisted(self, multiplier: Multiplier, frequent: int) -> ForShortlists:
        """As `bind_log_probs`, with the softmax over each source's shortlist."""
        weight, bias = self.output_tokens.weight, self.output_bias
        logits_for = bind_shortlisted_logits(multiplier, weight, bias, frequent)

        def for_shortlists(shortlists: Tensor) -> Scores:
            logits = logits_for(shortlists)
            return lambda features, sentences: log_softmax_in_place(logits(features, sentences))

        return for_shortlists

    def extract_features(
        self,
        prev_output_tokens: Tensor,
        encoder_out: EncodedSource,
        incremental_state: dict | None = None,
    ) -> tuple[Tensor, dict[str, Any]]:
        """Return the features [sentences, positions, size], and the attention."""
        if resumed := self.get_incremental_state(incremental_state, "decoder"):
            (token_terms, step), state = resumed["bound"], resumed["state"]
            prev_output_tokens = prev_output_tokens[:, -1:]
        else:
            token_terms = self.bind_tokens()
            step = self.bind_step(batch_multiplier(self.training, self.recurrent_dropout))
            state = self.bind_start(plain_product)(encoder_out)
        gates, candidate, *token_outputs = token_terms(prev_output_tokens)
        steps = []
        for inputs in zip(gates.unbind(1), candidate.unbind(1), strict=True):
            state, outputs, weights = step(inputs, state)
            steps.append((*outputs, weights))
        saved = {"bound": (token_terms, step), "state": state}
        self.set_incremental_state(incremental_state, "decoder", saved)
        *outputs, weights = (torch.stack(series, 1) for series in zip(*steps, strict=True))
        features = self.bind_features(plain_product)(*outputs, *token_outputs)
        return self.output_dropout(features), {"attn": [weights]}

    def output_layer(self, features: Tensor) -> Tensor:
        """The logits of all the softmaxes, side by side."""
        logits = self.bind_logits(plain_product)(features)
        return torch.cat(list(logits), -1) if len(logits) > 1 else logits[0]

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
