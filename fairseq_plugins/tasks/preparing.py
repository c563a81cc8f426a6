"""From a folder of raw parallel text to prepared data."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

import torch
from fairseq.data import Dictionary, indexed_dataset
from tqdm import tqdm

from fairseq_plugins.models.checkpoint import load_codec
from fairseq_plugins.models.codec import UNK, Codec, Side, make_dictionary
from fairseq_plugins.tasks.prepared import CODEC_FILE, SPLITS, PreparedData
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import replacing, write_lines
from fairseq_plugins.text.lines import read_lines, read_parallel
from fairseq_plugins.text.pipeline import (
    MAX_VOCABULARY_SIZE,
    Pipeline,
    PipelineConfig,
    learn_pipelines,
)
from fairseq_plugins.text.segmenters import SentencePieceSegmenter
from fairseq_plugins.text.tokenizers import DEFAULT_STYLE

logger = logging.getLogger(__name__)

DEFAULT_MAX_LENGTH = 200
MAX_DEFAULT_VOCABULARY = 50_000
MAX_VALID_LENGTH = 1000  # These pairs cannot be dropped, and are translated after every epoch.


@dataclass(frozen=True)
class TextOptions:
    style: str = DEFAULT_STYLE
    segmentation: str = "bpe"
    vocabulary_size: int | None = None  # None: chosen by `size_for`
    joint: bool = False

    def size_for(self, pairs: int) -> int:
        if self.vocabulary_size is not None:
            return self.vocabulary_size
        if self.segmentation == "none":
            return MAX_VOCABULARY_SIZE  # Users who segment their text have chosen its vocabulary.
        if self.segmentation == "words":
            return MAX_DEFAULT_VOCABULARY
        # 4,000 for 29,000 pairs and 33,000 for two million: pieces stay frequent enough to learn.
        size = 23.5 * math.sqrt(pairs) * (1.5 if self.joint else 1)
        return min(max(int(round(size, -2)), 500), MAX_DEFAULT_VOCABULARY)


@dataclass
class SplitReport:
    kept: int = 0
    dropped: Counter[str] = field(default_factory=Counter)  # by reason
    tokens: list[int] = field(default_factory=lambda: [0, 0])  # by side
    unknown: list[int] = field(default_factory=lambda: [0, 0])

    def __str__(self) -> str:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.dropped.items())
        sides = (
            f"{name} {tokens:,} tokens, {unknown / tokens:.2%} unknown"
            for name, tokens, unknown in zip(
                ("source", "target"), self.tokens, self.unknown, strict=True
            )
            if tokens
        )
        pairs = f"kept {self.kept:,}, dropped {self.dropped.total():,}"
        return "; ".join([f"{pairs} ({reasons})" if reasons else pairs, *sides])


def prepare(
    data: str | Path,
    src: str,
    tgt: str,
    out: str | Path,
    options: TextOptions | None = None,
    like: str | Path | None = None,
    max_length: int = DEFAULT_MAX_LENGTH,
) -> dict[str, SplitReport]:
    """Binarise the splits in `data`, with a codec that is learnt from `train` or taken from `like`.

    Training pairs with an empty side, or one over `max_length` tokens, are dropped and counted.
    The other splits keep every line.
    """
    if like and options:
        raise InputError("--like takes all text options from the model; give no others")
    if src == tgt:
        raise InputError("the source and target language codes must differ")
    files = _find_splits(Path(data), src, tgt, need_train=not like)
    _check_replaceable(Path(out))
    # Reading everything once finds faults before the slow steps start.
    sizes = {split: sum(1 for _ in read_parallel(*paths)) for split, paths in files.items()}
    for split, paths in files.items():
        if not sizes[split]:
            raise InputError(f"{paths[0]}: the file is empty")
    codec = load_codec(like) if like else _learn(files["train"], src, tgt, sizes["train"], options)
    codec.check_languages(src, tgt, owner=like or data)
    if "valid" in files:
        _check_lengths(files["valid"], codec)

    reports = {}
    with replacing(out) as draft:
        draft.mkdir()
        prepared = PreparedData(draft)
        prepared.write_codec(codec)
        for split, paths in files.items():
            rows = tqdm(read_parallel(*paths), split, sizes[split], leave=False, disable=None)
            prefixes = prepared.prefixes(split)[: len(paths)]
            reports[split] = _binarise(
                rows, codec, prefixes, max_length if split == "train" else None
            )
            if not reports[split].kept:
                raise InputError(f"{paths[0]}: every pair was dropped: {reports[split]}")
            if split != "train":
                for path, prefix in zip(paths, prefixes, strict=True):
                    write_lines(f"{prefix}.txt", read_lines(path))
    for split, report in reports.items():
        logger.info("%s: %s", split, report)
    return reports


def _find_splits(data: Path, src: str, tgt: str, need_train: bool) -> dict[str, list[Path]]:
    """Each split's files. Only `test` may lack its target side."""
    splits = {}
    for split in SPLITS:
        source, target = (_find_file(data / f"{split}.{lang}") for lang in (src, tgt))
        if source.exists() or target.exists() or (split == "train" and need_train):
            splits[split] = (
                [source] if split == "test" and not target.exists() else [source, target]
            )
    if not splits:
        raise InputError(f"{data}: found none of train.{src}, valid.{src} and test.{src}")
    return splits


def _find_file(plain: Path) -> Path:
    packed = plain.with_name(f"{plain.name}.gz")
    if plain.exists() and packed.exists():
        raise InputError(f"both {plain} and {packed} exist; keep one of them")
    return packed if packed.exists() else plain


def _check_replaceable(out: Path) -> None:
    if not out.exists():
        return
    own = PreparedData(out).own_files() if (out / CODEC_FILE).exists() else set()
    if foreign := sorted(entry.name for entry in out.iterdir() if entry.name not in own):
        raise InputError(f"{out} would be replaced, but it holds {foreign[0]}; choose a new folder")


def _check_lengths(paths: Sequence[Path], codec: Codec) -> None:
    for path, side in zip(paths, (codec.source, codec.target), strict=True):
        for number, line in enumerate(read_lines(path), 1):
            if len(side.pipeline.encode(line)) > MAX_VALID_LENGTH:
                raise InputError(
                    f"{path}, line {number}: over {MAX_VALID_LENGTH:,} tokens; "
                    "put one sentence on each line"
                )


def _learn(
    train: Sequence[Path], src: str, tgt: str, pairs: int, options: TextOptions | None
) -> Codec:
    options = options or TextOptions()
    size = options.size_for(pairs)
    config = PipelineConfig(options.style, options.segmentation, size, options.joint)
    pipelines = learn_pipelines(
        config, src, tgt, lambda: read_lines(train[0]), lambda: read_lines(train[1])
    )
    sides = list(zip(pipelines, train, strict=True))
    groups = [sides] if options.joint else [[side] for side in sides]
    dictionaries = [_dictionary(group, config) for group in groups]
    logger.info("vocabulary: %s", " and ".join(f"{len(d):,}" for d in dictionaries))
    return Codec(Side(pipelines[0], dictionaries[0]), Side(pipelines[1], dictionaries[-1]))


def _dictionary(texts: Sequence[tuple[Pipeline, Path]], config: PipelineConfig) -> Dictionary:
    if config.segmentation == "bpe":
        # Also the pieces that the training text never needs whole, since new text may.
        return make_dictionary(cast(SentencePieceSegmenter, texts[0][0].segmenter).pieces)
    counts: Counter[str] = Counter()
    for pipeline, path in texts:
        for line in read_lines(path):
            counts.update(pipeline.encode(line))
    return make_dictionary(word for word, _ in counts.most_common(config.vocabulary_size))


def _binarise(
    rows: Iterable[Sequence[str]], codec: Codec, prefixes: Sequence[str], max_length: int | None
) -> SplitReport:
    report = SplitReport()
    sides = (codec.source, codec.target)[: len(prefixes)]
    with ExitStack() as finish:
        builders = []
        for side, prefix in zip(sides, prefixes, strict=True):
            builder = indexed_dataset.make_builder(f"{prefix}.bin", "mmap", len(side.dictionary))
            finish.callback(builder.finalize, f"{prefix}.idx")
            builders.append(builder)
        for row in rows:
            pair = [side.encode(line) for side, line in zip(sides, row, strict=True)]
            if max_length is not None and (reason := next(_faults(pair, max_length), None)):
                report.dropped[reason] += 1
                continue
            report.kept += 1
            for index, tokens in enumerate(pair):
                builders[index].add_item(torch.IntTensor(tokens))
                report.tokens[index] += len(tokens) - 1
                report.unknown[index] += tokens.count(UNK)
    return report


def _faults(pair: Sequence[Sequence[int]], max_length: int) -> Iterator[str]:
    lengths = [len(tokens) - 1 for tokens in pair]
    if min(lengths) == 0:
        yield "with an empty side"
    if max(lengths) > max_length:
        yield f"over {max_length} tokens"
