"""The target tokens that search considers for a source, from a table in Marian's lex.s2t format.

Each line of the table is a target piece, a source piece, and the first's probability given the
second.
"""

import heapq
import math
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from unicodedata import normalize

import numpy as np

from fairseq_plugins.models.checkpoint import load_codec
from fairseq_plugins.models.codec import Codec, Sentence
from fairseq_plugins.models.vocabulary import EOS, PAD, UNK
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import check_outputs, write_lines
from fairseq_plugins.text.lines import display_name, read_lines, read_parallel
from fairseq_plugins.text.model_files import find_checkpoint

MAX_STORED = 200  # translations of each piece


@dataclass(frozen=True)
class ShortlistOptions:
    table: str | Path
    frequent: int = 1000  # The vocabulary's first tokens are always considered.
    best: int = 50  # So are this many translations of each source token.

    def __post_init__(self) -> None:
        if min(self.frequent, self.best) < 0:
            raise InputError("a shortlist's sizes must not be negative")


class Shortlist:
    """A source's list depends on that source alone."""

    def __init__(self, options: ShortlistOptions, codec: Codec):
        targets = codec.target_dictionary.indices
        self.frequent, self.best = min(max(options.frequent, UNK + 1), len(targets)), options.best
        likeliest = _read_best(options.table, codec, options.best)
        self.translations: list[list[int]] = []  # beyond the frequent tokens
        for token, piece in enumerate(codec.source_dictionary.symbols):
            # A piece may also stand for itself, as in names and numbers.
            own = [targets.get(piece, UNK), *(target for _, target in likeliest.get(token, ()))]
            self.translations.append([target for target in own if target >= self.frequent])

    def of(self, sources: Sequence[Sentence], required: Sequence[Iterable[int]] = ()) -> np.ndarray:
        """[sources, places]: the frequent tokens, each in its own place; the others; padding."""
        look_up = self.translations.__getitem__
        lists = [
            sorted({t for t in own if t >= self.frequent}.union(*map(look_up, source.tokens)))
            for source, own in zip(sources, required or [()] * len(sources), strict=True)
        ]
        tokens = np.full((len(lists), self.frequent + max(1, *map(len, lists))), PAD)
        tokens[:, : self.frequent] = np.arange(self.frequent)
        for row, own in zip(tokens, lists, strict=True):
            row[self.frequent :][: len(own)] = own
        return tokens


def _read_best(table: str | Path, codec: Codec, best: int) -> dict[int, list[tuple[float, int]]]:
    """Each source token's likeliest translations, with their probabilities."""
    sources, targets = codec.source_dictionary.indices, codec.target_dictionary.indices
    heaps: dict[int, list[tuple[float, int]]] = defaultdict(list)
    entries = known = 0
    for target, source, probability in _entries(table):
        entries += 1
        if source in sources and target in targets:
            known += 1
            heap = heaps[sources[source]]
            push = heapq.heappush if len(heap) < best else heapq.heappushpop
            push(heap, (probability, targets[target]))
    if 2 * known <= entries:
        raise InputError(
            f"{display_name(table)}: the model knows only {known:,} of its {entries:,} pairs of "
            "pieces; learn one for this model with `morphmt shortlist`"
        )
    return heaps


def _entries(table: str | Path) -> Iterator[tuple[str, str, float]]:
    for number, line in enumerate(read_lines(table), 1):
        if not (fields := normalize("NFC", line).split()):
            continue
        try:
            target, source, value = fields
            probability = float(value)
        except ValueError:
            probability = math.nan
        if not 0 <= probability <= 1:
            raise InputError(
                f"{display_name(table)}, line {number}: expected a target piece, a source piece "
                f"and a probability, not {line[:60]!r}"
            )
        yield target, source, probability


def learn_shortlist(
    model: str | Path, source: str | Path, target: str | Path, out: str | Path
) -> None:
    """Write a table for the model's pieces, from word alignments of raw parallel text."""
    from fairseq_plugins.corpus.word_links import write_links

    check_outputs([find_checkpoint(model), source, target], [out])
    codec = load_codec(model)
    with tempfile.TemporaryDirectory(prefix="morphmt-shortlist-") as folder:
        links, *pieces = (Path(folder, name) for name in ("links", "source", "target"))
        pipelines = codec.source.pipeline, codec.target.pipeline
        write_links([source, target], links, pipelines, tokens=pieces, symmetrization="union")
        counts = count_links(codec, read_parallel(*pieces, links))
    if not counts:
        raise InputError(f"{source} and {target} have no pair of lines to align")
    write_lines(out, table_lines(codec, counts))


def count_links(codec: Codec, rows: Iterable[Sequence[str]]) -> dict[int, Counter[int]]:
    """From rows of source pieces, target pieces and links. Unlinked tokens go to the end symbol."""
    counts: dict[int, Counter[int]] = defaultdict(Counter)
    for source_text, target_text, links in rows:
        sources = codec.source.tokens(source_text.split())
        targets = codec.target.tokens(target_text.split())[:-1]
        pairs = [tuple(map(int, link.split("-"))) for link in links.split()]
        for source, target in pairs:
            counts[sources[source]][targets[target]] += 1
        if pairs:
            linked = {target for _, target in pairs}
            counts[EOS].update(token for at, token in enumerate(targets) if at not in linked)
    return counts


def table_lines(codec: Codec, counts: dict[int, Counter[int]]) -> Iterator[str]:
    sources, targets = codec.source_dictionary, codec.target_dictionary
    for source, own in sorted(counts.items()):
        total = own.total()
        for target, count in own.most_common(MAX_STORED):
            yield f"{targets[target]} {sources[source]} {count / total:.6g}"
