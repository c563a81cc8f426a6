"""The training pairs in pieces, with their word links. They wait on disk."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fairseq_plugins.corpus.rows import read_rows, sifting
from fairseq_plugins.corpus.word_alignment import align_words, format_links
from fairseq_plugins.smt.settings import TrainingOptions
from fairseq_plugins.smt.vocabulary import Vocabulary
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import write_lines
from fairseq_plugins.text.lines import read_parallel
from fairseq_plugins.text.pipeline import Pipeline

logger = logging.getLogger(__name__)


class Pair(NamedTuple):
    source: np.ndarray
    target: np.ndarray
    links: np.ndarray  # [target, source], true where two words are linked


class AlignedCorpus:
    """Three parallel files: source pieces, target pieces, and links such as `0-0 2-1`."""

    def __init__(self, source: Path, target: Path, links: Path) -> None:
        self.paths = source, target, links
        self.vocabularies = Vocabulary(), Vocabulary()
        self.size = 0
        words: tuple[Counter[str], ...] = Counter(), Counter()
        for row in read_parallel(source, target):
            self.size += 1
            for counter, line in zip(words, row, strict=True):
                counter.update(line.split())
        self.counts = []  # By side and id. Ids go by falling frequency.
        for vocabulary, counter in zip(self.vocabularies, words, strict=True):
            vocabulary.ids(word for word, _ in counter.most_common())
            self.counts.append(np.array([counter[word] for word in vocabulary]))

    def pairs(self, activity: str) -> Iterator[Pair]:
        source_words, target_words = self.vocabularies
        for source, target, text in read_rows(self.paths, activity, self.size):
            ids = source_words.ids(source.split()), target_words.ids(target.split())
            ends = np.array(text.replace("-", " ").split(), np.int64)
            links = np.zeros((len(ids[1]), len(ids[0])), bool)
            links[ends[1::2], ends[::2]] = True
            yield Pair(*ids, links)


def align_corpus(
    raw: Sequence[Path], pipelines: Sequence[Pipeline], options: TrainingOptions, scratch: Path
) -> AlignedCorpus:
    source, target, links = scratch / "source", scratch / "target", scratch / "links"
    with sifting([source, target], None) as sieve:
        for number, row in enumerate(read_rows(raw, "encoding"), 1):
            pair = [pipeline.encode(line) for pipeline, line in zip(pipelines, row, strict=True)]
            if not all(pair):
                sieve.drop(number, "an empty side", row)
            elif max(map(len, pair)) > options.max_length:
                sieve.drop(number, f"over {options.max_length} tokens", row)
            else:
                sieve.keep([" ".join(pieces) for pieces in pair])
    if not sieve.report.kept:
        raise InputError(f"{raw[0]}: there is no pair to train on")
    logger.info("aligning words with %s", options.aligner)
    pairs = ([line.split() for line in row] for row in read_parallel(source, target))
    found = align_words(pairs, options.aligner, stem_length=options.stem_length or None)
    write_lines(links, map(format_links, found))
    return AlignedCorpus(source, target, links)
