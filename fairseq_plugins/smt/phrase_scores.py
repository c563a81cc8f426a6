"""From an aligned corpus to a phrase table, in memory that does not grow with the phrases."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fairseq_plugins.smt import spill
from fairseq_plugins.smt.aligned_corpus import AlignedCorpus
from fairseq_plugins.smt.extraction import extract, most_occurrences, occurrence_type
from fairseq_plugins.smt.features import NEXT
from fairseq_plugins.smt.lexicon import Lexicon
from fairseq_plugins.smt.phrase_table import pair_keys, pair_type, phrase_keys, write_table
from fairseq_plugins.smt.settings import MAX_SENTENCE_LENGTH, REORDERINGS, TrainingOptions
from fairseq_plugins.smt.spill import Spill, run_starts
from fairseq_plugins.smt.storage import appending
from fairseq_plugins.text.errors import InputError

ORIENTATION_SMOOTHING = 0.5
_TARGET = np.dtype([("key", "u8")])


class _Tally(NamedTuple):
    occurrences: np.ndarray  # One of each kind.
    counts: np.ndarray  # [kinds, 1 + orientations]: in all, and in each orientation


def build_table(
    corpus: AlignedCorpus, options: TrainingOptions, folder: Path, scratch: Path
) -> int:
    """Write the table into `folder`, and return its number of pairs."""
    width = options.max_phrase_length
    lexicon = Lexicon((len(corpus.counts[0]), len(corpus.counts[1])))
    by_source = Spill(scratch / "by-source", occurrence_type(width))
    by_target = Spill(scratch / "by-target", _TARGET)
    for block in _occurrences(corpus, width, lexicon):
        block["key"] = phrase_keys(block["source"])
        by_source.add(block)
        by_target.add(phrase_keys(block["target"]).view(_TARGET))
    lexicon.finish()
    targets = _count_targets(by_target, scratch)
    models = [place for place, kind in enumerate(REORDERINGS) if kind in options.reordering]
    parts = (_score(_tally(part, models), lexicon, *targets) for part in by_source.parts())
    return write_table(folder, parts)


def _occurrences(corpus: AlignedCorpus, width: int, lexicon: Lexicon) -> Iterator[np.ndarray]:
    """Blocks of all occurrences, each valid until the next. Word links are counted on the way."""
    room = spill.PART_SIZE + most_occurrences(MAX_SENTENCE_LENGTH, width)
    block = np.empty(room, occurrence_type(width))
    fields = block["source"], block["target"], block["links"], block["orientations"]
    size, is_linked = 0, False
    for pair in corpus.pairs("extracting phrases"):
        lexicon.count(pair)
        size = extract(*pair, fields, size)
        is_linked |= size > 0
        if size >= spill.PART_SIZE:
            yield block[:size]
            size = 0
    if not is_linked:
        raise InputError("the corpus gives no phrase pair: too few of its words could be aligned")
    yield block[:size]


def _count_targets(by_target: Spill, scratch: Path) -> tuple[np.ndarray, np.ndarray]:
    """The sorted hashes of the target phrases and their counts, both memory-mapped."""
    paths = scratch / "target-keys.npy", scratch / "target-counts.npy"
    with appending(paths[0]) as add_keys, appending(paths[1]) as add_counts:
        for part in by_target.parts():
            blocks = [np.unique(block["key"], return_counts=True) for block in part]
            add_keys(blocks[0][0])
            add_counts(np.sum([counts for _, counts in blocks], axis=0))
    return np.load(paths[0], "r"), np.load(paths[1], "r")


def _tally(blocks: Iterable[np.ndarray], models: Sequence[int]) -> _Tally:
    """Count the occurrences that agree in their words and links."""
    tally = None
    for block in blocks:
        orientations = block["orientations"].reshape(len(block), -1, 2)[:, models]
        flags = (orientations[..., None] == np.arange(NEXT, dtype="u1")).reshape(len(block), -1)
        counts = np.column_stack([np.ones(len(block), np.int32), flags])
        if tally:
            block = np.concatenate([tally.occurrences, block])
            counts = np.concatenate([tally.counts, counts])
        keys = phrase_keys(block["links"], pair_keys(block))
        tally = _merge(_Tally(block, counts), keys, keys.argsort())
    assert tally
    return tally


def _merge(tally: _Tally, keys: np.ndarray, order: np.ndarray) -> _Tally:
    """Add up the kinds of equal key, under the first of them in `order`."""
    starts = run_starts(keys[order])
    counts = np.add.reduceat(tally.counts.take(order, axis=0), starts, dtype=np.int32)
    return _Tally(tally.occurrences.take(order[starts]), counts)


def _score(
    tally: _Tally, lexicon: Lexicon, target_keys: np.ndarray, target_counts: np.ndarray
) -> np.ndarray:
    """A pair takes the links that it has most often."""
    keys = pair_keys(tally.occurrences)
    occurrences, counts = _merge(tally, keys, np.lexsort((-tally.counts[:, 0], keys)))
    together, orientations = counts[:, 0], counts[:, 1:].reshape(len(counts), -1, NEXT)
    pairs = np.empty(
        len(counts), pair_type(occurrences["source"].shape[1], orientations.shape[1] // 2)
    )
    for field in ("key", "source", "target", "links"):
        pairs[field] = occurrences[field]

    _, source = np.unique(pairs["key"], return_inverse=True)
    of_source = np.bincount(source, together)[source]
    # Sorted queries go through the file once.
    wanted, target = np.unique(phrase_keys(pairs["target"]), return_inverse=True)
    of_target = target_counts[target_keys.searchsorted(wanted)][target]
    inverse, direct = lexicon.weights(pairs)
    pairs["scores"] = np.column_stack([together / of_target, inverse, together / of_source, direct])
    pairs["counts"] = np.column_stack([of_target, of_source, together])
    totals = together[:, None, None] + NEXT * ORIENTATION_SMOOTHING
    pairs["reordering"] = ((orientations + ORIENTATION_SMOOTHING) / totals).reshape(len(pairs), -1)
    return pairs
