"""Running a pretrained model: its devices, its precision and its batches."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from fairseq_plugins.generators.devices import choose_devices, map_over, on_devices
from fairseq_plugins.generators.scorers.huggingface.pretrained import Pretrained, quietly
from fairseq_plugins.models.panels import QuantisedPanels
from fairseq_plugins.models.precision import MULTIPLIERS
from fairseq_plugins.models.products import Product
from fairseq_plugins.text.errors import InputError, check_choice


def _int16(matrix: Tensor) -> Product:
    return QuantisedPanels(matrix, wide=True)


_MULTIPLIERS = {**MULTIPLIERS, "int16": _int16}
_CPU_TOKENS, _GPU_TOKENS = 512, 4096
_MOST_PADDING = 0.1  # On a CPU, a small batch costs less than padding does.


class Network:
    """`cpu_precision` is the default on a CPU. `batch_size` is the most sequences in a batch."""

    def __init__(
        self,
        pretrained: Pretrained,
        auto_class: Any,
        device: str | None = None,
        precision: str | None = None,
        batch_size: int | None = None,
        cpu_precision: str = "fp32",
    ):
        if batch_size is not None and batch_size < 1:
            raise InputError("the batch size must be at least 1")
        devices = choose_devices("cpu" if device is None and precision == "int8" else device)
        self._on_cpu, self._batch_size = set(devices) == {"cpu"}, batch_size
        precision = precision or (cpu_precision if self._on_cpu else "fp32")
        check_choice("precision", precision, _MULTIPLIERS if self._on_cpu else MULTIPLIERS)
        model = pretrained.model(auto_class, torch.float32)
        self.replicas = on_devices(model, devices)
        if precision != "fp32":
            for replica in self.replicas:
                _use_products(replica, precision)

    def map[Item, Result](
        self,
        work: Callable[[Any, list[Item]], Sequence[Result]],
        items: Sequence[Item],
        length: Callable[[Item], int],
    ) -> list[Result]:
        """`work` takes a model and a batch of items of like length. Results are in order."""

        @torch.inference_mode()
        def run(model: Any, batch: list[int]) -> Sequence[Result]:
            return work(model, [items[index] for index in batch])

        batches = list(self._batches(list(map(length, items))))
        # A batch for each core is faster than all cores on one batch.
        workers = self.replicas[:1] * torch.get_num_threads() if self._on_cpu else self.replicas
        found: dict[int, Result] = {}
        with quietly():
            for batch, results in zip(batches, map_over(workers, run, batches), strict=True):
                found.update(zip(batch, results, strict=True))
        return [found[index] for index in range(len(items))]

    def _batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        tokens = _CPU_TOKENS if self._on_cpu else _GPU_TOKENS
        batch: list[int] = []
        for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
            if batch:
                longest = lengths[batch[0]]
                is_full = (len(batch) + 1) * longest > tokens or len(batch) == self._batch_size
                if is_full or (self._on_cpu and lengths[index] < (1 - _MOST_PADDING) * longest):
                    yield batch
                    batch = []
            batch.append(index)
        if batch:
            yield batch


def padded(rows: Sequence[Sequence[int]], model: Any, filler: int | None = None) -> Tensor:
    """[rows, longest]. The default filler is the model's own, from which some count positions."""
    if filler is None:
        filler = max(getattr(model.config, "pad_token_id", None) or 0, 0)
    longest = max(map(len, rows))
    return torch.tensor([[*own, *[filler] * (longest - len(own))] for own in rows]).to(model.device)


def inputs_of(rows: Sequence[Sequence[int]], model: Any) -> dict[str, Tensor]:
    mask = padded([[1] * len(own) for own in rows], model, 0)
    return {"input_ids": padded(rows, model), "attention_mask": mask}


def _use_products(model: nn.Module, precision: str) -> None:
    """The layers stay in place, since some models look at their weights."""
    for layer in model.modules():
        if type(layer) is nn.Linear:
            layer.forward = _affine(layer.weight.T, layer.bias, precision)  # type: ignore
        elif type(layer) is Conv1D:
            layer.forward = _affine(layer.weight, layer.bias, precision)  # type: ignore


def _affine(matrix: Tensor, bias: Tensor | None, precision: str) -> Callable[[Tensor], Tensor]:
    with torch.no_grad():
        product = _MULTIPLIERS[precision](matrix)

    def forward(rows: Tensor) -> Tensor:
        out = product(rows.flatten(0, -2) if rows.dim() > 1 else rows[None])
        return (out if bias is None else out.add_(bias)).reshape(*rows.shape[:-1], -1)

    return forward
