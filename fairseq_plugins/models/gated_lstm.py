"""Stacked LSTMs with input feeding, and KIT's context gate and coverage."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from fairseq.data import Dictionary
from torch import Tensor, nn

from fairseq_plugins.models.attention import DotAttention
from fairseq_plugins.models.base import RecurrentModel
from fairseq_plugins.models.cells import dense, lstm_projection, lstm_step
from fairseq_plugins.models.config import GatedLSTMConfig
from fairseq_plugins.models.coverage import Coverage, NeuralCoverage
from fairseq_plugins.models.decoder import (
    DecoderState,
    Features,
    RecurrentDecoder,
    SplitStep,
    Start,
    Step,
)
from fairseq_plugins.models.encoder import (
    DIRECTIONS,
    BidirectionalEncoder,
    EncodedSource,
    project_both_ways,
    read_both_ways,
)
from fairseq_plugins.models.products import Multiplier, batch_multiplier
from fairseq_plugins.models.projection import (
    Projection,
    TermFunction,
    Terms,
    bind,
    projection_list,
)
from fairseq_plugins.text.errors import InputError


class LSTMEncoder(BidirectionalEncoder):
    """Each direction has half of a layer, so that its states are as wide as the decoder's."""

    def __init__(self, cfg: GatedLSTMConfig, *source: Any):
        super().__init__(cfg, *source)
        size, odd = divmod(cfg.hidden_dim, DIRECTIONS)
        if odd:
            raise InputError("--hidden-dim must be even: the encoder's two directions share it")

        def projection(inputs: int, bias: bool) -> Projection:
            return lstm_projection(inputs, size, str(cfg.layer_norm), bias, DIRECTIONS)

        layers = range(cfg.encoder_layers)
        self.input = projection(cfg.embed_dim, bias=True)
        self.upper_inputs = projection_list(projection(cfg.hidden_dim, True) for _ in layers[1:])
        self.recurrent = projection_list(projection(size, bias=False) for _ in layers)

    def read(self, token_terms: Terms, padding: Tensor, multiplier: Multiplier) -> Tensor:
        first, *upper = (partial(_encoder_step, bind(multiplier, own)) for own in self.recurrent)
        states = read_both_ways(first, token_terms, padding, carried=2)
        for step, projection in zip(upper, self.upper_inputs, strict=True):
            states = read_both_ways(step, project_both_ways(projection, states), padding, carried=2)
        return states


def _encoder_step(recurrent: TermFunction, inputs: Terms, hidden: Tensor, memory: Tensor) -> Terms:
    return lstm_step(memory, recurrent(hidden), inputs)


class GatedLSTMDecoder(RecurrentDecoder):
    """It carries the last output, and each layer's output and memory. With coverage, it also
    carries that and the last attention weights, which the next step begins by adding to it."""

    def __init__(self, cfg: GatedLSTMConfig, dictionary: Dictionary, embedding: nn.Embedding):
        super().__init__(cfg, dictionary, embedding)
        hidden, norm, layers = cfg.hidden_dim, str(cfg.layer_norm), cfg.decoder_layers
        self.output_dim = hidden if str(cfg.tie_embeddings) == "none" else cfg.embed_dim
        self.initial = Projection(hidden, [hidden] * layers, norm, bias=True)
        self.first_input = lstm_projection(cfg.embed_dim, hidden, norm, bias=True)
        # Each reads what lies below it beside its own state. Below the first is the last output.
        self.layers = projection_list(
            lstm_projection(below + hidden, hidden, norm, bias=layer > 0)
            for layer, below in enumerate([self.output_dim] + [hidden] * (layers - 1))
        )
        self.query = dense(cfg, hidden, hidden, bias=False)
        if self.query.gain is not None:  # Or attention would start out sharp, and at random.
            nn.init.constant_(self.query.gain, hidden**-0.5)
        self.output = dense(cfg, 2 * hidden, self.output_dim, bias=False)
        self.add_softmax(cfg, dictionary, self.output_dim)
        self.gate = dense(cfg, 2 * hidden, hidden) if str(cfg.context_gate) == "on" else None
        self.coverage: Coverage | None = None
        if str(cfg.coverage) == "neural":
            self.coverage = NeuralCoverage(hidden, cfg.coverage_dim)
        elif str(cfg.coverage) == "accumulated":
            self.coverage = Coverage(hidden)

    def token_projections(self) -> Sequence[Projection]:
        return (self.first_input,)

    def bind_start(self, multiplier: Multiplier) -> Start:
        initial = bind(multiplier, self.initial)

        def start(source: EncodedSource) -> DecoderState:
            states, padding = source
            carried = [states.new_zeros(len(states), self.output_dim)]
            for memory in initial(self.hidden_dropout(source.mean()).squeeze(1)):
                carried += [memory.tanh(), memory]
            attention = DotAttention(states, states, padding, batch_multiplier(self.training))
            if self.coverage is None:
                return DecoderState(carried, attention)
            coverage, source_terms = self.coverage.start(states)
            return DecoderState([*carried, coverage], attention, source_terms)

        return start

    def bind_step(self, multiplier: Multiplier) -> Step:
        first, *upper = (bind(multiplier, layer) for layer in self.layers)
        query, combine = bind(multiplier, self.query), self._bind_output(multiplier)
        coverage, stacked = self.coverage, 1 + 2 * len(self.layers)
        update = None if coverage is None else coverage.bind_update()

        def begin(state: DecoderState) -> DecoderState:
            (output, hidden, *rest), covered = state.carried[:stacked], state.carried[stacked:]
            if update and len(covered) > 1:  # The first state has no weights yet.
                covered = [update(covered[0], covered[1], state)]
            terms = first(torch.cat([output, hidden], -1))
            return state.carrying(*terms, *rest, *covered, begun=True)

        def finish(inputs: Terms, state: DecoderState) -> tuple[DecoderState, Terms, Tensor]:
            gates, candidate, memory, *rest = state.carried
            top, memory = lstm_step(memory, (gates, candidate), inputs)
            stack = [top, memory]
            for layer in upper:
                hidden, memory, *rest = rest
                top, memory = lstm_step(memory, layer(torch.cat([top, hidden], -1)))
                stack += [top, memory]
            (queries,) = query(top)
            offsets = None if coverage is None else coverage.energies(rest[0], queries)
            context, weights = state.attention(queries, state.sentences, offsets)
            output, covered = combine(context, top), [*rest, weights] if rest else []
            return state.carrying(output, *stack, *covered), (output,), weights

        return SplitStep(begin, finish)

    def _bind_output(self, multiplier: Multiplier) -> Callable[[Tensor, Tensor], Tensor]:
        output = bind(multiplier, self.output)
        gate = None if self.gate is None else bind(multiplier, self.gate)

        def combine(context: Tensor, hidden: Tensor) -> Tensor:
            both = torch.cat([context, hidden], -1)
            if gate is not None:
                share = gate(both)[0].sigmoid()
                both = both * torch.cat([share, 1 - share], -1)
            return output(both)[0].tanh()

        return combine

    def bind_features(self, multiplier: Multiplier) -> Features:
        return lambda output: output


class GatedLSTMModel(RecurrentModel):
    config_class = GatedLSTMConfig
    encoder_class = LSTMEncoder
    decoder_class = GatedLSTMDecoder
