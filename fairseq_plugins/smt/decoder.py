"""Decoding one sentence of pieces. Any number of threads may use one decoder."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from fairseq_plugins.lm.words import UNK
from fairseq_plugins.reranking.weights import Weights
from fairseq_plugins.smt import features
from fairseq_plugins.smt.bilingual import Network
from fairseq_plugins.smt.extension import make_root
from fairseq_plugins.smt.features import (
    COLUMN_OF,
    COMPONENTS,
    LANGUAGE_MODELS,
    ORIENTATIONS,
    PHRASES,
    TRANSLATION,
    WORDS,
    orientation_columns,
)
from fairseq_plugins.smt.ngrams import Ngrams
from fairseq_plugins.smt.operations import MOST_SYMBOLS_PER_STEP, STEP
from fairseq_plugins.smt.options import SPAN, Planning, gather, rank_options
from fairseq_plugins.smt.paths import Paths, find_paths
from fairseq_plugins.smt.phrase_table import PhraseTable, look_up
from fairseq_plugins.smt.scorer import OPTION, Scorer, Uses
from fairseq_plugins.smt.search import Limits, Stacks, search
from fairseq_plugins.smt.settings import (
    DEFAULT_DISTORTION_LIMIT,
    MAX_DISTORTION,
    REORDERINGS,
    SearchOptions,
)
from fairseq_plugins.smt.storage import DISTORTION_SETTING, Model
from fairseq_plugins.smt.structures import NONE, SLOT
from fairseq_plugins.text.documents.segments import Spellings
from fairseq_plugins.text.errors import InputError

# This many times the table limit are read for a span, by p(target | source), and then ranked.
CANDIDATES_PER_OPTION = 3
# Different pieces can give the same text, so up to this many times the list's size are tried.
MOST_PATHS_PER_ENTRY = 16
# A term's form that the model lacks is written if those that it has are this much less likely.
_UNKNOWN_SPELLING_COST = 1.5
_MEMO_SLOTS = 1 << 14
_NO_SYMBOLS = np.frombuffer(b"", np.int64)

# Source positions that must be translated in one of these ways; the first, if all are unknown.
Required = Mapping[int, Spellings]


class Derivation(NamedTuple):
    pieces: list[str]
    features: np.ndarray  # In the order of `Decoder.names`.
    score: float
    links: list[int]  # For each piece, a position of the source.


class Decoder:
    """It uses those of the model's components that the weights name."""

    def __init__(self, model: Model, weights: Weights, options: SearchOptions) -> None:
        self.model, self.options = model, options
        used = components_of(model, weights)
        self.names = list(features.initial_weights(used))
        self._columns = np.array([COLUMN_OF[name] for name in self.names])
        self._weights = np.zeros(features.COLUMNS)
        self._weights[self._columns] = weights.vector(self.names)
        self._uses = Uses(
            sum(1 << number for number, name in enumerate(LANGUAGE_MODELS) if name in used),
            "word" in used or "phrase" in used,
            *(name in used for name in ("hierarchical", "operations", "bilingual")),
        )
        self._table, self._ngrams = PhraseTable.open(model), Ngrams.open(model)
        self._network, self._root = Network.open(model), make_root(self._ngrams)
        self._source_counts = self._symbols = _NO_SYMBOLS
        if self._uses.operations:
            self._source_counts = model.array("source_counts")
            self._symbols = model.array("operation_symbols")
        stored = [kind for kind in REORDERINGS if kind in model.components]
        self._reordering_columns = np.full(ORIENTATIONS * len(REORDERINGS), NONE)
        for place, kind in enumerate(stored):
            if kind in used:
                columns = orientation_columns(REORDERINGS.index(kind))
                self._reordering_columns[columns] = place * ORIENTATIONS + np.arange(ORIENTATIONS)
        self._limits = Limits(
            min(options.stack_size, options.pops),
            options.pops,
            distortion_limit(weights, options),
            self._table.width,
            options.nbest > 1,
        )

    def decode(
        self, pieces: Sequence[str], required: Required | None = None
    ) -> Iterator[Derivation]:
        """Translations of a sentence that is not empty, best first, each in other pieces."""
        source = np.array([self.model.source_ids.get(piece, UNK) for piece in pieces], np.int32)
        required = required or {}
        source[list(required)] = UNK
        options = self._gather_options(pieces, source)
        for position, spellings in required.items():
            options = self._with_required(options, position, spellings)
        scorer = self._scorer(source, options)
        spans = np.zeros((len(source) + 1, len(source) + 1), SPAN)
        planning = Planning.of(source, self._source_counts, self._symbols, len(scorer.options))
        rank_options(scorer, planning, self.options.table_limit, spans)
        stacks = Stacks.of(self._root, len(source), self._limits)
        final = search(scorer, spans, self._limits, stacks)
        return self._derivations(scorer, stacks.pool, final, pieces, required)

    def _derivations(
        self,
        scorer: Scorer,
        pool: np.ndarray,
        final: int,
        source: Sequence[str],
        required: Required,
    ) -> Iterator[Derivation]:
        """Paths are sought anew, twice as many, whenever the reader wants more."""
        given, wanted = 0, self.options.nbest
        room = 4 * wanted * (len(source) + 1)
        while wanted <= MOST_PATHS_PER_ENTRY * self.options.nbest:
            paths = Paths.of(wanted, len(source) * self._table.width, room)
            found = find_paths(scorer, pool, final, paths)
            room *= 2
            if found == NONE:
                continue
            bounds, rows = paths.bounds.tolist(), paths.features[:found, self._columns]
            words, links = (own[: bounds[found]].tolist() for own in (paths.words, paths.links))
            for number in range(given, found):
                own = slice(bounds[number], bounds[number + 1])
                pieces, positions = self._spell(words[own], links[own], source, required)
                yield Derivation(pieces, rows[number], paths.scores[number], positions)
            if found < wanted:
                return
            given, wanted = found, 2 * wanted

    def _gather_options(self, pieces: Sequence[str], source: np.ndarray) -> np.ndarray:
        found = np.zeros((len(source), self._table.width, 2), np.int64)
        size = look_up(self._table, source, CANDIDATES_PER_OPTION * self.options.table_limit, found)
        options = np.zeros(size + len(source), OPTION)
        copies = np.array([self.model.target_ids.get(piece, UNK) for piece in pieces])
        return options[: gather(self._table, found, copies, self._reordering_columns, options)]

    def _with_required(
        self, options: np.ndarray, position: int, spellings: Spellings
    ) -> np.ndarray:
        """The spellings whose words the model knows take the place of the position's copy."""
        ids, width = self.model.target_ids, self._table.width
        known = [own for own in spellings if len(own) <= width and all(map(ids.__contains__, own))]
        least = max(spellings.values()) - _UNKNOWN_SPELLING_COST
        if all(spellings[own] < least for own in known):
            return options
        added = np.zeros(len(known), OPTION)
        scores = slice(TRANSLATION, TRANSLATION + self._table.scores.shape[1])
        for option, pieces in zip(added, known, strict=True):
            option["start"], option["end"], option["length"] = position, position + 1, len(pieces)
            option["words"][: len(pieces)], option["links"] = [ids[own] for own in pieces], 1
            option["features"][[WORDS, PHRASES]] = -len(pieces), 1
            option["features"][scores] = spellings[pieces]
        return np.concatenate([options[options["start"] != position], added], dtype=OPTION)

    def _scorer(self, source: np.ndarray, options: np.ndarray) -> Scorer:
        most_steps, network = 2 * self._table.width, self._network
        return Scorer(
            len(source),
            self._uses,
            self._weights,
            options,
            np.empty(len(options) * most_steps * self._uses.operations, STEP),
            self._ngrams,
            network.source_layer(source) if self._uses.bilingual else np.empty((0, 0), np.float32),
            network.target_layer,
            network.output,
            np.zeros(_MEMO_SLOTS, SLOT),
            np.empty(len(source) + 1, bool),
            np.empty(most_steps * MOST_SYMBOLS_PER_STEP + 1, np.int64),
            np.zeros(features.COLUMNS),
        )

    def _spell(
        self, words: list[int], links: list[int], source: Sequence[str], required: Required
    ) -> tuple[list[str], list[int]]:
        """The pieces, and the source position of each."""
        model = self.model
        if min(words, default=0) >= 0:
            return [model.target_words[word] for word in words], links
        pieces: list[str] = []
        positions: list[int] = []
        linked = zip(words, links, strict=True)
        # Copied pieces in a row may make one token.
        for _, group in groupby(linked, lambda own: own[0] < 0 and own[1] not in required or own):
            run, places = zip(*group, strict=True)
            if run[0] >= 0:
                own = [model.target_words[word] for word in run]
            elif places[0] in required:
                own = list(next(iter(required[places[0]])))
            else:
                tokens = model.source.tokens_of([source[place] for place in places])
                own = list(map(model.target.as_piece, tokens))
            pieces += own
            positions += (places[at * len(places) // len(own)] for at in range(len(own)))
        return pieces, positions


def components_of(model: Model, weights: Weights) -> list[str]:
    return [name for name in model.components if COMPONENTS[name].names[0] in weights.features]


def distortion_limit(weights: Weights, options: SearchOptions) -> int:
    limit = weights.settings.get(DISTORTION_SETTING, DEFAULT_DISTORTION_LIMIT)
    if type(limit) is not int or not 0 <= limit <= MAX_DISTORTION:
        raise InputError(f"{weights.name}: the distortion limit must be 0 to {MAX_DISTORTION}")
    return limit if options.distortion_limit is None else options.distortion_limit
