"""The model's n-gram automata, one after another in the same arrays."""

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fairseq_plugins.lm.model import NgramModel
from fairseq_plugins.lm.table import Table, compile_table, step
from fairseq_plugins.lm.words import SYMBOLS, UNK, escape
from fairseq_plugins.smt.storage import Model, appending, save_array
from fairseq_plugins.smt.structures import Record, inlined, int64
from fairseq_plugins.smt.vocabulary import Vocabulary

_LN_10 = math.log(10)
_AUTOMATON = np.dtype([(name, "i8") for name in ("arcs", "end", "states", "start")])
_ROW = np.dtype([("word", "i4"), ("context", "i4"), ("log_prob", "f4"), ("backoff", "f4")])


class Ngrams(NamedTuple):
    """The language models in their order, then the operation sequence model if there is one."""

    automata: np.ndarray  # Where the arcs and states of each lie, and its state after <s>.
    arcs: np.ndarray
    states: np.ndarray
    lm_words: np.ndarray  # [language models, target words], each model's id of the word

    @classmethod
    def open(cls, model: Model) -> Ngrams:
        return cls(*map(model.array, cls._fields))


@inlined
def advance(ngrams: Ngrams, automaton: Record, state: int, word: int) -> tuple[float, int]:
    """The natural log-probability of a word, by its id in that automaton, and the next state."""
    table = Table(ngrams.arcs[automaton.arcs : automaton.end], ngrams.states[automaton.states :], 0)
    log_prob, state = step(table, int64(state), int64(word))
    return log_prob * _LN_10, state


def write_ngrams(
    folder: Path,
    language_models: Iterable[NgramModel],
    vocabulary: Vocabulary,
    operations: NgramModel | None = None,
) -> int:
    """Return the number of language models. The vocabulary gains their words, since a copied
    word may be among them."""
    ids_of_models = []

    def kept_for_export() -> Iterator[NgramModel]:
        for number, model in enumerate(language_models):
            rows = np.empty(len(model.word), _ROW)
            for name in _ROW.names or ():
                rows[name] = getattr(model, name)
            save_array(folder, f"lm{number}", rows)
            save_array(folder, f"lm{number}_bounds", np.array(model.bounds, np.int64))
            words = model.words[len(SYMBOLS) :]
            ids_of_models.append(vocabulary.ids([*SYMBOLS, *map(_unescape, words)]))
            yield model
        if operations:
            yield operations

    automata, first_arc, first_state = [], 0, 0
    with appending(folder / "arcs.npy") as add_arcs, appending(folder / "states.npy") as add_states:
        for arcs, states, start in map(compile_table, kept_for_export()):
            add_arcs(arcs)
            add_states(states)
            automata.append((first_arc, first_arc + len(arcs), first_state, start))
            first_arc, first_state = first_arc + len(arcs), first_state + len(states)
    save_array(folder, "automata", np.array(automata, _AUTOMATON))
    lm_words = np.full((len(ids_of_models), len(vocabulary)), UNK, np.int32)
    for row, ids in zip(lm_words, ids_of_models, strict=True):
        row[ids] = np.arange(len(ids))
    save_array(folder, "lm_words", lm_words)
    return len(lm_words)


def _unescape(word: str) -> str:
    bare = word.removeprefix("\\")
    return bare if bare not in SYMBOLS and escape(bare) == word else word


def stored_language_model(model: Model, number: int, target_words: list[str]) -> NgramModel:
    """As much of a language model as its ARPA text needs, with the words spelt as given."""
    rows, ids = model.array(f"lm{number}"), model.array("lm_words")[number]
    known = np.flatnonzero(ids >= len(SYMBOLS))
    words = [*SYMBOLS, *(escape(target_words[word]) for word in known[ids[known].argsort()])]
    word, context, log_prob, backoff = (rows[name].copy() for name in _ROW.names or ())
    bounds = model.array(f"lm{number}_bounds").tolist()
    return NgramModel(words, bounds, word, context, np.empty(0), log_prob, backoff)
