"""Raw text to raw text, from checkpoints alone."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import islice, product
from pathlib import Path
from typing import Any, TypeVar

import torch
from torch import Tensor

from fairseq_plugins.generators import beam_search
from fairseq_plugins.generators.batches import DEFAULT_BATCH_SIZE, Source, score_all, search_all
from fairseq_plugins.generators.beam_search import SearchConfig
from fairseq_plugins.generators.steppers import Ensemble
from fairseq_plugins.models.checkpoint import load_model
from fairseq_plugins.reranking.nbest import Hypothesis
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.splitting import split_sentences

DEFAULT_MAX_SOURCE_LENGTH = 200
MAX_SCORED_LENGTH = 10_000
_PART_LENGTH = 40  # Once a line has to be cut, its parts should be like ordinary sentences.
_WINDOW_BATCHES = 16  # Lines are sorted by length within a window of this many batches.

Models = str | Path | Sequence[str | Path]
Item = TypeVar("Item")


@dataclass(frozen=True)
class Translation:
    text: str
    log_probability: float
    length: int  # tokens, with the end symbol of each part
    score: float  # the log-probability normalised by length, which ranks translations
    parts: tuple["TranslatedPart", ...]  # one, unless the line was too long

    def hypothesis(self) -> Hypothesis:
        """The n-best entry. Its alignment counts pieces through all the parts."""
        links, source_start, target_start = [], 0, 0
        for part in self.parts:
            links += [f"{s + source_start}-{t + target_start}" for s, t in part.alignment]
            source_start += len(part.source)
            target_start += len(part.target)
        total, score = round(self.log_probability, 6), round(self.score, 6)
        # The score is a feature too, since no weights on the other two give its ranking.
        features = {"nmt": total, "length": self.length, "nmt_normalised": score}
        return Hypothesis(self.text, features, score, " ".join(links))

    def attention_record(self) -> dict[str, Any]:
        """The translation and each part's attention, as plain data."""
        parts = [
            {"source": part.source, "target": part.target, "attention": part.attention.tolist()}
            for part in self.parts
            if part.attention is not None
        ]
        return {"text": self.text, "parts": parts}


@dataclass(frozen=True)
class TranslatedPart:
    source: list[str]  # pieces
    target: list[str]
    attention: Tensor | None  # [target, source], each with its end symbol last
    alignment: list[tuple[int, int]]  # source and target positions


class Translator:
    """One model or an ensemble. Every method streams, and keeps the order of its input.

    Lines are read ahead in windows. `more_waiting` tells whether another line can be read
    without blocking; when it cannot, the lines read so far are answered at once.
    """

    def __init__(
        self,
        models: Models,
        config: SearchConfig | None = None,
        *,
        batch_size: int = DEFAULT_BATCH_SIZE,
        precision: str = "fp32",
        device: str | None = None,
        max_source_length: int = DEFAULT_MAX_SOURCE_LENGTH,
    ):
        if min(batch_size, max_source_length) < 1:
            raise InputError("the batch size and the source length limit must be at least 1")
        paths = [models] if isinstance(models, str | Path) else models
        members = [load_model(path) for path in paths]
        self.target = members[0].codec.target
        for member in members[1:]:
            if member.codec.target_dictionary != self.target.dictionary:
                raise InputError(
                    f"{member.path} has another target vocabulary than {members[0].path}, so they "
                    "cannot form an ensemble; prepare with --like, or combine their outputs"
                )
        gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
        devices = ["cuda", *gpus, "cpu"] if gpus else ["cpu"]
        device = device or devices[0]
        if device not in devices:
            raise InputError(f"there is no device {device}; choose from {', '.join(devices)}")
        self.sources = [member.codec.source for member in members]
        self.ensemble = Ensemble([member.model.to(device) for member in members], precision)
        self.config, self.batch_size = config or SearchConfig(), batch_size
        self.max_source_length = min(max_source_length, self.ensemble.max_source_length - 1)

    def translate(
        self, lines: Iterable[str], more_waiting: Callable[[], bool] | None = None
    ) -> Iterator[str]:
        return (best[0].text for best in self.search(lines, more_waiting))

    def search(
        self, lines: Iterable[str], more_waiting: Callable[[], bool] | None = None
    ) -> Iterator[list[Translation]]:
        """The `nbest` best translations of each line."""
        if isinstance(lines, str):
            raise TypeError("give a list of lines, not one string")
        for window in self._windows(lines, more_waiting):
            parts_of_lines = [self._parts(line) for line in window]
            parts = [part for line_parts in parts_of_lines for part in line_parts]
            sources = [source for _, source in parts]
            found = search_all(self.ensemble, sources, self.config, self.batch_size)
            lists = (
                [self._translation(*part, path) for path in paths]
                for part, paths in zip(parts, found, strict=True)
            )
            for line_parts in parts_of_lines:
                yield reduce(self._join, islice(lists, len(line_parts)))

    def score(self, pairs: Iterable[Sequence[str]]) -> Iterator[Translation]:
        """What the model makes of each raw source and given translation, both taken whole."""
        limits = (self.ensemble.max_source_length, self.ensemble.max_target_length)
        limit = min(*limits, MAX_SCORED_LENGTH)
        for window in self._windows(enumerate(pairs, 1), None):
            sources = [self._encode(line) for _, (line, _) in window]
            targets = [self.target.encode(text) for _, (_, text) in window]
            for (number, _), source, target in zip(window, sources, targets, strict=True):
                if max(map(len, [*source, target])) > limit:
                    raise InputError(f"line {number}: cannot score more than {limit:,} tokens")
            paths = score_all(
                self.ensemble, sources, targets, self.config.attention, self.batch_size
            )
            for (_, (line, _)), source, path in zip(window, sources, paths, strict=True):
                yield self._translation(line, source, path)

    def _windows(
        self, items: Iterable[Item], more_waiting: Callable[[], bool] | None
    ) -> Iterator[list[Item]]:
        size = max(1, _WINDOW_BATCHES * self.batch_size // -(-self.config.nbest // 10))
        window = []
        for item in items:
            window.append(item)
            if len(window) == size or (more_waiting and not more_waiting()):
                yield window
                window = []
        if window:
            yield window

    def _encode(self, line: str) -> Source:
        return [side.encode(line) for side in self.sources]

    def _parts(self, line: str) -> list[tuple[str, Source]]:
        source = self._encode(line)
        if max(map(len, source)) - 1 <= self.max_source_length:
            return [(line, source)]
        # A model that has learnt from single sentences tends to drop a second one.
        parts, part_length = split_sentences(line), min(self.max_source_length, _PART_LENGTH)
        for side in self.sources:
            parts = [cut for part in parts for cut in side.pipeline.split(part, part_length)]
        return [(part, self._encode(part)) for part in parts]

    def _translation(self, line: str, source: Source, path: beam_search.Path) -> Translation:
        part = TranslatedPart(
            self.sources[0].pieces(source[0]),
            self.target.pieces(path.tokens),
            path.attention,
            path.alignment(),
        )
        total, length = sum(path.log_probs), len(path.tokens)
        text = self.target.pipeline.decode(part.target, line)
        return Translation(text, total, length, self.config.normalise(total, length), (part,))

    def _join(self, heads: list[Translation], tails: list[Translation]) -> list[Translation]:
        """The best translations of two parts in a row."""

        def score(pair: tuple[Translation, Translation]) -> float:
            return self.config.normalise(
                sum(half.log_probability for half in pair), sum(half.length for half in pair)
            )

        return [
            Translation(
                f"{head.text} {tail.text}".strip(),
                head.log_probability + tail.log_probability,
                head.length + tail.length,
                score((head, tail)),
                head.parts + tail.parts,
            )
            for head, tail in heapq.nlargest(self.config.nbest, product(heads, tails), key=score)
        ]


def translate(models: Models, lines: Iterable[str], **search_options: Any) -> list[str]:
    """Translate in one call. The options are the fields of `SearchConfig`."""
    return list(Translator(models, SearchConfig(**search_options)).translate(lines))
