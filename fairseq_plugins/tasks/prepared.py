"""The folder that `morphmt prepare` writes: fairseq's binary data, and the codec that made it."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from fairseq.data import LanguagePairDataset, data_utils

from fairseq_plugins.models.annotations import stack_annotations
from fairseq_plugins.models.checkpoint import load_codec
from fairseq_plugins.models.codec import Codec
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import read_parallel

CODEC_FILE = "codec.json"
ANNOTATIONS = "annotations"  # After the source's prefix: the flattened rows of each sentence.
SPLITS = ("train", "valid", "test")


class ParallelDataset(LanguagePairDataset):
    """Pairs padded on the right, in batches that are drawn anew each epoch and lose nothing."""

    can_reuse_epoch_itr_across_epochs = False

    def __init__(self, codec: Codec, sources: Any, source_sizes: Any, **options: Any):
        super().__init__(
            sources,
            source_sizes,
            codec.source_dictionary,
            tgt_dict=codec.target_dictionary,
            left_pad_source=False,
            **options,
        )
        self.raw_pairs: list[tuple[str, ...]] = []
        self.annotations: Any = None

    def collater(self, samples: list[dict[str, Any]], pad_to_length: Any = None) -> dict[str, Any]:
        batch = super().collater(samples, pad_to_length)
        indices = batch["id"].tolist() if samples else []
        if self.raw_pairs and indices:
            batch["raw_pairs"] = [self.raw_pairs[index] for index in indices]
        if self.annotations is not None and indices:
            rows = [self.annotations[index].view(self.src_sizes[index], -1) for index in indices]
            batch["net_input"]["src_annotations"] = stack_annotations(rows)
        return batch

    def batch_by_size(self, indices: np.ndarray, **limits: Any) -> list[np.ndarray]:
        batches = list(super().batch_by_size(indices, **limits)) if len(indices) else []
        # fairseq drops a last batch whose size is not a multiple of --required-batch-size-multiple.
        dropped = indices[sum(map(len, batches)) :]
        return [*batches, dropped] if len(dropped) else batches


@dataclass(frozen=True)
class PreparedData:
    folder: Path

    @cached_property
    def codec(self) -> Codec:
        path = self.folder / CODEC_FILE
        if not path.is_file():
            raise InputError(f"{self.folder}: not a folder that `morphmt prepare` wrote")
        try:
            return Codec.from_state(json.loads(path.read_bytes()))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except (ValueError, LookupError, TypeError) as error:
            raise InputError(f"{path}: damaged; prepare the data again") from error

    def write_codec(self, codec: Codec) -> None:
        text = json.dumps(codec.to_state(), ensure_ascii=False)
        (self.folder / CODEC_FILE).write_text(text, encoding="utf-8")
        # Only for fairseq's own tasks and tools.
        for side in (codec.source, codec.target):
            side.dictionary.save(str(self.folder / f"dict.{side.pipeline.lang}.txt"))

    def prefixes(self, split: str) -> list[str]:
        """Where each side lies, under fairseq's names. `.txt` after a prefix is the raw text."""
        pair = "-".join(self.codec.languages)
        return [str(self.folder / f"{split}.{pair}.{lang}") for lang in self.codec.languages]

    def own_files(self) -> set[str]:
        prefixes = [Path(prefix).name for split in SPLITS for prefix in self.prefixes(split)]
        kinds = ("bin", "idx", "txt", f"{ANNOTATIONS}.bin", f"{ANNOTATIONS}.idx")
        data = {f"{prefix}.{kind}" for prefix in prefixes for kind in kinds}
        return {CODEC_FILE, *data, *(f"dict.{lang}.txt" for lang in self.codec.languages)}

    def dataset(
        self, split: str, shuffle: bool, raw: bool = False, copy: bool = False
    ) -> ParallelDataset:
        """With `raw`, batches hold the raw text too. With `copy`, the target is the source."""
        prefixes = self.prefixes(split)[:1] * 2 if copy else self.prefixes(split)
        sources, targets = map(data_utils.load_indexed_dataset, prefixes)
        if sources is None:
            raise InputError(f"{self.folder}: no {split} set was prepared")
        sizes = None if targets is None else targets.sizes
        codec = self.codec.copying() if copy else self.codec
        dataset = ParallelDataset(
            codec, sources, sources.sizes, tgt=targets, tgt_sizes=sizes, shuffle=shuffle
        )
        dataset.annotations = data_utils.load_indexed_dataset(f"{prefixes[0]}.{ANNOTATIONS}")
        texts = [path for prefix in prefixes if (path := Path(f"{prefix}.txt")).exists()]
        dataset.raw_pairs = list(read_parallel(*texts)) if raw else []
        return dataset


def find_codec(path: str | Path) -> Codec:
    """That of prepared data or of a model."""
    return (
        PreparedData(Path(path)).codec if (Path(path) / CODEC_FILE).exists() else load_codec(path)
    )
