"""The translations of one test set by several systems, read and checked."""

import logging
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from fairseq_plugins.evaluation.base import Metric
from fairseq_plugins.evaluation.bleu import tokenize_13a
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import check_stdin_once, display_name, read_lines

logger = logging.getLogger(__name__)

_ENTITY = re.compile(r"&(?:quot|apos|amp|lt|gt|nbsp|#\d+|#x[0-9a-fA-F]+);")
_SUBWORD_MARKER = re.compile(r"@@ |▁|→(?<=\w→)(?!\w)|←(?<!\w←)\w")
# A fault, how it shows in a line, and the share of lines in which clean text may show it.
_FAULTS: list[tuple[str, Callable[[str], object], float]] = [
    ("HTML entities such as &quot;", lambda line: "&" in line and _ENTITY.search(line), 0),
    ("a tokenised full stop", lambda line: line.rstrip().endswith(" ."), 0.05),
    ("subword markers", _SUBWORD_MARKER.search, 0),
    ("decomposed accents (not NFC)", lambda line: not unicodedata.is_normalized("NFC", line), 0.01),
    ("no text", lambda line: not line or line.isspace(), 0),
]


@dataclass(frozen=True)
class Text:
    """The lines of one file. `origin` is what messages call it."""

    origin: str
    lines: Sequence[str]


@dataclass(frozen=True)
class Outputs:
    systems: Sequence[Text]
    references: Sequence[Text] = ()
    source: Text | None = None
    tokenize: bool = False  # whether metrics see 13a tokens instead of the text as it is

    def __post_init__(self) -> None:
        if not self.systems:
            raise InputError("there is no system to score")
        texts = [*self.systems, *self.references, *filter(None, [self.source])]
        if any(len(text.lines) != self.sentence_count for text in texts):
            counts = ", ".join(map(_describe_length, texts))
            raise InputError(f"line counts differ: {counts}")
        if not self.sentence_count:
            raise InputError(f"{self.systems[0].origin} is empty")

    @classmethod
    def read(
        cls,
        systems: Sequence[str | Path],
        references: Sequence[str | Path] = (),
        source: str | Path | None = None,
        tokenize: bool = False,
    ) -> Outputs:
        """Read files, of which one may be standard input, and warn of what looks wrong in them."""
        check_stdin_once(*systems, *references, source)

        def text(path: str | Path) -> Text:
            return Text(display_name(path), list(read_lines(path)))

        # The references first, so that a mistyped name is told before waiting for standard input.
        reference_texts = [text(path) for path in references]
        source_text = text(source) if source else None
        outputs = cls([text(path) for path in systems], reference_texts, source_text, tokenize)
        for warning in outputs.warnings:
            logger.warning("warning: %s", warning)
        return outputs

    @property
    def sentence_count(self) -> int:
        return len(self.systems[0].lines)

    @property
    def names(self) -> list[str]:
        """File names without their endings, or whole paths if those do not tell systems apart."""
        origins = [text.origin for text in self.systems]
        stems = [Path(origin.removesuffix(".gz")).stem for origin in origins]
        return stems if len(set(stems)) == len(set(origins)) else origins

    @cached_property
    def warnings(self) -> list[str]:
        """What makes a file's scores lower than its words deserve. It is scored as it is."""
        return [fault for text in (*self.systems, *self.references) for fault in _faults(text)]

    @cached_property
    def as_scored(self) -> Outputs:
        """The text that metrics are given."""
        if not self.tokenize:
            return self
        systems, references = (
            [Text(text.origin, [" ".join(tokenize_13a(x)) for x in text.lines]) for text in texts]
            for texts in (self.systems, self.references)
        )
        return Outputs(systems, references)

    def check_lengths(self, metric: Metric) -> None:
        for text in (*self.as_scored.systems, *self.as_scored.references):
            metric.check_lengths(text.lines, text.origin)


def _describe_length(text: Text) -> str:
    blank_end = sum(1 for _ in takewhile(lambda line: not line.strip(), reversed(text.lines)))
    note = f" (the last {blank_end} empty)" if blank_end else ""
    return f"{text.origin} has {len(text.lines)}{note}"


def _faults(text: Text) -> Iterator[str]:
    for fault, shows_fault, tolerated_share in _FAULTS:
        numbers = [number for number, line in enumerate(text.lines, 1) if shows_fault(line)]
        if len(numbers) > tolerated_share * len(text.lines):
            yield (
                f"{text.origin}: {fault} on {len(numbers)} of {len(text.lines)} lines, "
                f"first on line {numbers[0]}; scored as it is"
            )
