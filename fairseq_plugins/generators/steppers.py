"""Steppers for fairseq's own architectures and for ensembles."""

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from fairseq.models import BaseFairseqModel, FairseqIncrementalDecoder
from torch import Tensor

from fairseq_plugins.generators.cuda_graphs import GraphedStepper
from fairseq_plugins.generators.shortlist import Shortlist
from fairseq_plugins.models.codec import Sentence, pad_annotations, pad_sequences, reads_annotations
from fairseq_plugins.models.direction import is_right_to_left
from fairseq_plugins.models.precision import MULTIPLIERS
from fairseq_plugins.models.stepper import Stepper
from fairseq_plugins.models.threads import threads_for_products_only
from fairseq_plugins.models.vocabulary import PAD
from fairseq_plugins.text.errors import InputError, check_choice

MEANS = ("probability", "log-probability")
_FEW_ROWS = 160  # With more, a step's other operations are worth sharing among threads too.

Source = Sequence[Sentence]  # one sentence, as each member of the ensemble reads it


class StockState(NamedTuple):
    encoder_out: Any
    cache: dict | None
    prefixes: Tensor  # [rows, steps]


class StockStepper:
    """Drives any encoder-decoder model through fairseq's incremental decoding interface."""

    def __init__(self, model: BaseFairseqModel):
        self.model = model

    def start(self, sources: Tensor, *_: Tensor | None) -> StockState:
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
            orders = [rows]
            if len(rows) == len(state.prefixes):
                # Then fairseq takes the rows' sources to be the same, and skips their cache.
                orders = [torch.cat([rows, rows[:1]]), torch.arange(len(rows), device=rows.device)]
            for order in orders:
                self.model.decoder.reorder_incremental_state_scripting(state.cache, order)
        encoded = self.model.encoder.reorder_encoder_out(state.encoder_out, rows)
        return StockState(encoded, state.cache, state.prefixes[rows])


class Ensemble:
    """One or more models that share a target vocabulary and a direction.

    Each member reads the sources in its own way. Attention is the mean over the members that
    cut a sentence into the same pieces as the first. The first's reading also picks the shortlist.
    """

    def __init__(
        self,
        models: Sequence[BaseFairseqModel],
        precision: str = "fp32",
        mean: str = MEANS[0],
        shortlist: Shortlist | None = None,
        cuda_graphs: bool = False,
    ):
        check_choice("precision", precision, list(MULTIPLIERS))
        check_choice("ensemble mean", mean, MEANS)
        self.right_to_left, *others = set(map(is_right_to_left, models))
        if others:
            raise InputError(
                "models that write in opposite directions cannot form an ensemble; "
                "give those of one direction as --rescorer"
            )
        self.device = next(models[0].parameters()).device
        with torch.inference_mode():
            self.members = [_stepper(model, precision, shortlist, cuda_graphs) for model in models]
        own = not any(isinstance(member, StockStepper) for member in self.members)
        self._own_products = own and self.device.type == "cpu" and precision != "bf16"
        self.mean, self.shortlist = mean, shortlist
        self.annotated = list(map(reads_annotations, models))
        self.max_source_length = int(min(model.max_positions()[0] for model in models))
        self.max_target_length = int(min(model.max_positions()[1] for model in models))

    def stepping(self, rows: int) -> AbstractContextManager[None]:
        """The context in which steps of that many rows make the best use of a CPU's threads."""
        lends = self._own_products and rows <= _FEW_ROWS and torch.get_num_threads() > 1
        return threads_for_products_only() if lends else nullcontext()

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def start(
        self, sources: Sequence[Source], shortlists: np.ndarray | None = None
    ) -> tuple[list, _Agreement | None]:
        by_member = list(zip(*sources, strict=True))
        listed = None if shortlists is None else self.tensor(shortlists)
        states = []
        for member, annotated, own in zip(self.members, self.annotated, by_member, strict=True):
            tokens = pad_sequences([sentence.tokens for sentence in own]).to(self.device)
            annotations = pad_annotations(own).to(self.device) if annotated else None
            states.append(member.start(tokens, annotations, listed))
        same = [[own.pieces == source[0].pieces for own in source] for source in sources]
        if all(map(all, same)):
            return states, None
        width = max(len(source[0].tokens) for source in sources)
        return states, _Agreement(torch.tensor(same, device=self.device), width)

    def step(self, previous: Tensor, state: Any) -> tuple[Tensor, Tensor | None, Any]:
        states, aligned = state
        if len(states) == 1:
            only_log_probs, attention, only_state = self.members[0].step(previous, states[0])
            return only_log_probs, attention, ([only_state], aligned)
        log_probs, attentions, states = zip(
            *(member.step(previous, own) for member, own in zip(self.members, states, strict=True)),
            strict=True,
        )
        if self.mean == "probability":
            mean = torch.stack(log_probs).logsumexp(0) - math.log(len(states))
        else:
            mean = torch.stack(log_probs).mean(0)
        return mean, _mean_attention(attentions, aligned), (states, aligned)

    def select(self, state: Any, rows: Tensor) -> Any:
        states, aligned = state
        members = zip(self.members, states, strict=True)
        aligned = aligned and aligned._replace(same=aligned.same[rows])
        return [member.select(own, rows) for member, own in members], aligned


class _Agreement(NamedTuple):
    same: Tensor  # [rows, members]: whether a member has cut the row's source as the first has
    width: int  # of the first's sources


def _mean_attention(
    attentions: Sequence[Tensor | None], aligned: _Agreement | None
) -> Tensor | None:
    usable = {member: own for member, own in enumerate(attentions) if own is not None}
    if not usable or not aligned:
        return torch.stack(list(usable.values())).mean(0) if usable else None
    padded = [F.pad(own, (0, aligned.width - own.size(1))) for own in usable.values()]
    same = aligned.same[:, list(usable), None]
    return (torch.stack(padded, 1) * same).sum(1) / same.sum(1).clamp(min=1)


def _stepper(
    model: BaseFairseqModel, precision: str, shortlist: Shortlist | None, cuda_graphs: bool
) -> Stepper:
    if not hasattr(model, "stepper"):
        if precision != "fp32" or shortlist or cuda_graphs:
            raise InputError(
                "lower precisions, shortlists and CUDA graphs are only for morphmt's architectures"
            )
        return StockStepper(model)
    stepper = model.stepper(MULTIPLIERS[precision], shortlist.frequent if shortlist else None)
    if not cuda_graphs:
        return stepper
    weight = next(model.parameters())
    if weight.is_cpu:
        raise InputError("CUDA graphs need a GPU")
    return GraphedStepper(stepper, weight.device)
