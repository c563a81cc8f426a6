"""Steppers for fairseq's own architectures and for ensembles."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from fairseq.models import BaseFairseqModel, FairseqIncrementalDecoder
from torch import Tensor

from fairseq_plugins.models.codec import PAD
from fairseq_plugins.models.precision import MULTIPLIERS
from fairseq_plugins.models.stepper import Stepper
from fairseq_plugins.text.errors import InputError


class StockState(NamedTuple):
    encoder_out: Any
    cache: dict | None
    prefixes: Tensor  # [rows, steps]


class StockStepper:
    """Drives any encoder-decoder model through fairseq's incremental decoding interface."""

    def __init__(self, model: BaseFairseqModel):
        self.model = model

    def start(self, sources: Tensor) -> StockState:
        # fairseq's LSTM needs the longest source first.
        lengths, order = (sources != PAD).sum(1).sort(descending=True)
        encoded = self.model.encoder(sources[order], src_lengths=lengths)
        encoded = self.model.encoder.reorder_encoder_out(encoded, order.argsort())
        cache: dict | None = (
            {} if isinstance(self.model.decoder, FairseqIncrementalDecoder) else None
        )
        return StockState(encoded, cache, sources[:, :0])

    def step(self, previous: Tensor, state: StockState) -> tuple[Tensor, Tensor | None, StockState]:
        prefixes = torch.cat([state.prefixes, previous[:, None]], dim=1)
        incremental = {} if state.cache is None else {"incremental_state": state.cache}
        logits, extra = self.model.decoder(prefixes, encoder_out=state.encoder_out, **incremental)
        log_probs = self.model.get_normalized_probs((logits[:, -1:], extra), log_probs=True)
        attention = extra["attn"][0] if isinstance(extra, dict) else extra
        last_attention = None if attention is None else attention[:, -1]
        return log_probs[:, 0], last_attention, state._replace(prefixes=prefixes)

    def select(self, state: StockState, rows: Tensor) -> StockState:
        if state.cache is not None:
            self.model.decoder.reorder_incremental_state_scripting(state.cache, rows)
        encoded = self.model.encoder.reorder_encoder_out(state.encoder_out, rows)
        return StockState(encoded, state.cache, state.prefixes[rows])


class Ensemble:
    """One or more models that share a target vocabulary; their probabilities are averaged.

    Each member reads its own tensor of sources. Attention is the mean over the members that
    read the same tensor as the first.
    """

    def __init__(self, models: Sequence[BaseFairseqModel], precision: str = "fp32"):
        if precision not in MULTIPLIERS:
            raise InputError(f"unknown precision {precision!r}; use {', '.join(MULTIPLIERS)}")
        with torch.inference_mode():
            self.members = [_stepper(model, precision) for model in models]
        self.device = next(models[0].parameters()).device
        self.max_source_length = int(min(model.max_positions()[0] for model in models))
        self.max_target_length = int(min(model.max_positions()[1] for model in models))

    def start(self, sources: Sequence[Tensor]) -> tuple[list, list[bool]]:
        states = [
            member.start(source.to(self.device))
            for member, source in zip(self.members, sources, strict=True)
        ]
        return states, [torch.equal(source, sources[0]) for source in sources]

    def step(self, previous: Tensor, state: Any) -> tuple[Tensor, Tensor | None, Any]:
        states, aligned = state
        log_probs, attentions, states = zip(
            *(member.step(previous, own) for member, own in zip(self.members, states, strict=True)),
            strict=True,
        )
        if len(states) == 1:
            return log_probs[0], attentions[0], (states, aligned)
        mean = torch.stack(log_probs).logsumexp(0) - math.log(len(states))
        usable = [a for a, same in zip(attentions, aligned, strict=True) if same and a is not None]
        return mean, torch.stack(usable).mean(0) if usable else None, (states, aligned)

    def select(self, state: Any, rows: Tensor) -> Any:
        states, aligned = state
        members = zip(self.members, states, strict=True)
        return [member.select(own, rows) for member, own in members], aligned


def _stepper(model: BaseFairseqModel, precision: str) -> Stepper:
    if hasattr(model, "stepper"):
        return model.stepper(MULTIPLIERS[precision])
    if precision != "fp32":
        raise InputError(f"precision {precision} is only for morphmt's own architectures")
    return StockStepper(model)
