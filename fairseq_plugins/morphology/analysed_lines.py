"""Raw lines that bring their analysis along, from CoNLL-U, a factor file or a tagger."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from unicodedata import normalize

from tqdm import tqdm

from fairseq_plugins.morphology.conllu import (
    EMPTY,
    Sentence,
    Word,
    project,
    unescaped,
    with_analyses,
)
from fairseq_plugins.morphology.tagger import Tagger, tag_lines
from fairseq_plugins.text.documents.segments import Segment
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import write_lines
from fairseq_plugins.text.lines import read_lines
from fairseq_plugins.text.pipeline import Pipeline

CONLLU_SUFFIX, FACTOR_SUFFIX = ".conllu", ".factors"
_FURTHEST_TOKEN = 40  # characters from the one before it


class AnalysedLine(str):
    """Goes wherever a line goes; a model that reads analyses takes this one instead of tagging."""

    analysis: Sentence

    def words_of(self, tokens: Sequence[str]) -> list[Word]:
        return project(self.analysis, tokens) if tokens else []


def text_of(line: str, segment: Segment, pipeline: Pipeline) -> str:
    """What a model reads of a line's segment, with its share of the line's analysis, if any.

    A word whose head lies outside the segment, or is not read by the model, becomes a root.
    """
    if not isinstance(line, AnalysedLine) or not segment.text:
        return segment.text
    if segment.text == line:
        return line
    if segment.is_raw:
        raise InputError(
            f"{line[:40]!r}... is too long, and with --raw its analysis cannot be cut; "
            "put one sentence on each line, or raise --max-source-length"
        )
    whole = pipeline.tokenize(line)
    words, starts = line.words_of(whole), _starts(whole, normalize("NFC", line))
    tokens = pipeline.tokenize(segment.text)
    origins = (segment.origin(at) for at in _starts(tokens, segment.text))
    owners = [max(bisect_right(starts, origin) - 1, 0) for origin in origins]
    numbers = {owner + 1: number for number, owner in reversed(list(enumerate(owners, 1)))}
    analysed = AnalysedLine(segment.text)
    analysed.analysis = Sentence.of(
        [
            words[owner]._replace(form=token, head=numbers.get(words[owner].head, 0))
            for token, owner in zip(tokens, owners, strict=True)
        ],
        line.analysis.origin,
    )
    return analysed


def _starts(tokens: Sequence[str], text: str) -> list[int]:
    """Where each token starts; one that the tokeniser has rewritten, after the one before it."""
    starts, position = [], 0
    for token in map(unescaped, tokens):
        found = text.find(token, position, position + len(token) + _FURTHEST_TOKEN) if token else -1
        starts.append(min(max(found, position), len(text) - 1))
        position = position if found < 0 else found + len(token)
    return starts


def analysed_lines(lines: Iterable[str], path: str | Path) -> Iterator[AnalysedLine]:
    """`path` is a factor file if it is named so, and otherwise CoNLL-U."""
    read = _with_factors if FACTOR_SUFFIX in Path(path).suffixes else with_analyses
    for line, analysis in read(lines, path):
        analysed = AnalysedLine(line)
        analysed.analysis = analysis
        yield analysed


@dataclass
class TextFile:
    """Raw text that is read several times. Without a file of analyses, it is tagged once."""

    path: Path
    lang: str
    scratch: Path  # a folder for the tagger's output
    analyses: Path | None = None
    tagger: Tagger | None = None
    parse: bool = False

    def analysed(self) -> Iterator[AnalysedLine]:
        return analysed_lines(read_lines(self.path), self.analyses_file())

    def analyses_file(self) -> Path:
        if self.analyses is None:
            if self.tagger is None:
                raise InputError(
                    f"{self.path} has no analysis: put {self.path.name.removesuffix('.gz')}"
                    f"{CONLLU_SUFFIX} beside it, or give a model from `morphmt tagger train`"
                )
            if self.parse and not self.tagger.has_parser:
                raise InputError("the tagger has no parser; train it without --no-parser")
            lines = tqdm(read_lines(self.path), self.path.name, leave=False, disable=None)
            self.analyses = self.scratch / f"{self.path.name}{CONLLU_SUFFIX}"
            tagged = tag_lines(
                self.tagger, lines, self.lang, self.parse, read_ahead=True, name=str(self.path)
            )
            write_lines(self.analyses, tagged)
        return self.analyses


def _with_factors(lines: Iterable[str], path: str | Path) -> Iterator[tuple[str, Sentence]]:
    """Each line has an entry such as `NOUN|Sing` for each word between spaces of the raw text.

    The factors become the features named 1, 2 and so on.
    """
    width = 0
    for number, (line, entries) in enumerate(zip_longest(lines, read_lines(path)), 1):
        place = f"{path}, line {number}"
        if line is None or entries is None:
            raise InputError(f"{place}: the {'text' if line is None else 'file'} has no such line")
        forms = normalize("NFC", line).split()
        bundles = [entry.split("|") for entry in normalize("NFC", entries).split()]
        if len(forms) != len(bundles):
            raise InputError(f"{place}: {len(bundles)} entries for {len(forms)} words of text")
        words = []
        for form, bundle in zip(forms, bundles, strict=True):
            width = width or len(bundle)
            if len(bundle) != width or not all(bundle):
                raise InputError(
                    f"{place}: {'|'.join(bundle)!r} is not {width} factors between bars, none empty"
                )
            feats = "|".join(f"{name}={value}" for name, value in enumerate(bundle, 1))
            words.append(Word(form, form, EMPTY, feats))
        yield line, Sentence.of(words, place)
