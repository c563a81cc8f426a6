"""Raw text to raw text, from a phrase-based model's folder."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fairseq_plugins.morphology.glossary.files import GlossarySource
from fairseq_plugins.morphology.glossary.matching import reporting_terms
from fairseq_plugins.morphology.glossary.terminology import Terminology
from fairseq_plugins.morphology.kbest import k_best
from fairseq_plugins.reranking.nbest import Hypothesis
from fairseq_plugins.reranking.weights import Weights
from fairseq_plugins.smt.settings import (
    DESCRIPTION_FILE,
    MAX_SENTENCE_LENGTH,
    SearchOptions,
    check_range,
)
from fairseq_plugins.smt.storage import Model
from fairseq_plugins.text.documents.alignment import positions_of, word_alignment, words_of_pieces
from fairseq_plugins.text.documents.reader import Document, Reader
from fairseq_plugins.text.documents.restoring import restore
from fairseq_plugins.text.documents.segments import Constraint, Segment, Spellings
from fairseq_plugins.text.languages import conventions_of

DEFAULT_MAX_SOURCE_LENGTH = 200
_LINES_AHEAD = 8  # For each thread.
_MOST_SPELLINGS = 50  # of a term of several words

Entries = dict[str, tuple[float, np.ndarray]]  # The score and features of each text, best first.


class _Decoded(NamedTuple):
    entries: Entries
    unplaced: Sequence[str] = ()  # terms of the glossary
    lost_numbers: bool = False  # in the best entry


def is_phrase_based(path: str | Path) -> bool:
    return Path(path, DESCRIPTION_FILE).is_file()


class PhraseBasedSystem:
    """Every method streams, and keeps the order of its input.

    Lines are read ahead, to keep all threads busy. `more_waiting` tells whether another line can
    be read without blocking; when it cannot, the lines read so far are answered first.

    `raw`, `glossary` and `forms` are as for a neural model's `Translator`.
    """

    def __init__(
        self,
        model: str | Path | Model,
        config: SearchOptions | None = None,
        weights: str | Path | Weights | None = None,
        max_source_length: int = DEFAULT_MAX_SOURCE_LENGTH,
        *,
        raw: bool = False,
        glossary: GlossarySource | None = None,
        forms: Sequence[str | Path] = (),
    ) -> None:
        check_range("source length limit", max_source_length, 1, MAX_SENTENCE_LENGTH)
        model = model if isinstance(model, Model) else Model(model)
        weights = weights if isinstance(weights, Weights) else model.weights(weights)
        from fairseq_plugins.smt.decoder import Decoder  # numba is slow to import.

        self.config, self.max_source_length = config or SearchOptions(), max_source_length
        self.decoder = Decoder(model, weights, self.config)
        self.source, self.target = model.source, model.target
        self.reader = Reader(self.source, model.source_ids, self.target, raw, max_source_length)
        self._conventions = conventions_of(self.target.lang)
        self._terminology = Terminology(self.reader, self.target, model.target_ids, glossary, forms)

    def use_glossary(self, glossary: GlossarySource | None) -> None:
        """Replace the glossary, for the lines that have not been read yet."""
        self._terminology.use(glossary)

    @property
    def languages(self) -> tuple[str, str]:
        return self.source.lang, self.target.lang

    def translate(
        self, lines: Iterable[str], more_waiting: Callable[[], bool] | None = None
    ) -> Iterator[str]:
        return (next(iter(entries)) for entries in self.entries(lines, more_waiting))

    def search(
        self, lines: Iterable[str], more_waiting: Callable[[], bool] | None = None
    ) -> Iterator[list[Hypothesis]]:
        """The `nbest` best translations of each line, no two of them with the same text."""
        for entries in self.entries(lines, more_waiting):
            rows = np.round([(score, *features) for score, features in entries.values()], 6) + 0.0
            yield [
                Hypothesis(text, dict(zip(self.decoder.names, features, strict=True)), score)
                for text, (score, *features) in zip(entries, rows.tolist(), strict=True)
            ]

    def entries(
        self, lines: Iterable[str], more_waiting: Callable[[], bool] | None = None
    ) -> Iterator[Entries]:
        """As `search`, with the features as arrays in the order of `decoder.names`."""
        if isinstance(lines, str):
            raise TypeError("give a list of lines, not one string")
        decoded = reporting_terms(self._lines(lines, more_waiting), lambda own: own.unplaced)
        return (own.entries for own in decoded)

    def _lines(
        self, lines: Iterable[str], more_waiting: Callable[[], bool] | None
    ) -> Iterator[_Decoded]:
        pending: deque[tuple[Document, list[Future[_Decoded]]]] = deque()
        pool = ThreadPoolExecutor(self.config.threads)
        try:
            for line in lines:
                document = self.reader.read(line)
                parts = [pool.submit(self._translate, document, own) for own in document.segments]
                pending.append((document, parts))
                is_waiting = more_waiting is None or more_waiting()
                while len(pending) > is_waiting * _LINES_AHEAD * self.config.threads:
                    yield self._join(*pending.popleft())
            yield from (self._join(*line) for line in pending)
        finally:
            pool.shutdown(cancel_futures=True)

    def _translate(self, document: Document, segment: Segment) -> _Decoded:
        decoded = self._decode(segment)
        if decoded.lost_numbers:
            return self._decode(self.reader.with_hidden_numbers(document, segment))
        return decoded

    def _decode(self, segment: Segment) -> _Decoded:
        pieces = self.source.encode(segment.text)
        if not pieces:
            return _Decoded({"": (0.0, np.zeros(len(self.decoder.names)))})
        starts, placed = self._positions(segment, pieces)
        required = {position: _spellings(own) for position, own in placed.items()}
        entries: Entries = {}
        lost_numbers = []
        for found in self.decoder.decode([pieces[start] for start in starts], required):
            text, alignment = self.target.decode(found.pieces, segment.text), None
            if segment.needs_alignment:
                positions = np.searchsorted(starts, range(len(pieces)), side="right") - 1
                weights = np.equal.outer(found.links, positions).astype(np.float32)
                sides = (self.source, self.target), (pieces, found.pieces), (segment.text, text)
                alignment = word_alignment(weights, *sides)
            restored = restore(segment, text, alignment, self._conventions)
            entries.setdefault(restored.text, (found.score, found.features))
            lost_numbers.append(restored.lost_numbers)
            if len(entries) == self.config.nbest:
                break
        unplaced = [
            own.term for own in segment.constraints if own.term and own not in placed.values()
        ]
        return _Decoded(entries, [*unplaced, *segment.skipped_terms], lost_numbers[0])

    def _positions(
        self, segment: Segment, pieces: list[str]
    ) -> tuple[list[int], dict[int, Constraint]]:
        """The piece that starts each position, and the constraints that some positions have.

        A constraint's pieces are one position. It takes in an article that the target has no word
        for: no phrase can cover the two any more, and by itself the article would become a word.
        """
        if not segment.constraints:
            return list(range(len(pieces))), {}
        words = words_of_pieces(self.source, pieces, segment.text)
        spans = {
            positions_of(range(own.words.start - own.has_article, own.words.stop), words): own
            for own in segment.constraints
        }
        starts = sorted(set(range(len(pieces))).difference(*(span[1:] for span in spans)))
        places = {start: place for place, start in enumerate(starts)}
        found = (span for span in spans if span and span[0] in places)
        return starts, {places[span[0]]: spans[span] for span in found}

    def _join(self, document: Document, parts: Sequence[Future[_Decoded]]) -> _Decoded:
        """The best translations of a line, from those of its sentences."""
        decoded = [part.result() for part in parts]
        if document.is_one_segment:
            return decoded[0]
        lists = [[(entry, entry[1][0]) for entry in own.entries.items()] for own in decoded]
        entries: Entries = {}
        for chosen, score in k_best(lists, self.config.nbest):
            features = np.sum([features for _, (_, features) in chosen], 0)
            entries.setdefault(document.join([text for text, _ in chosen]), (score, features))
        return _Decoded(entries, [term for own in decoded for term in own.unplaced])


def _spellings(constraint: Constraint) -> Spellings:
    """Those of the whole phrases, each phrase's likeliest first."""
    spellings: dict[tuple[str, ...], float] = {}
    for phrase in constraint.phrases:
        ranked = [sorted(word.items(), key=lambda own: -own[1]) for word in phrase.words]
        spellings |= {tuple(chain(*own)): prior for own, prior in k_best(ranked, _MOST_SPELLINGS)}
    return spellings
