"""What confusion networks and MEMT share: aligned inputs, a language model and n-best lists."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from fairseq_plugins.combination.alignment import AlignedSentence, align
from fairseq_plugins.combination.guards import Guards, make_guards
from fairseq_plugins.combination.lattice import NO_WORD, Paths
from fairseq_plugins.combination.method import Method, Tokens
from fairseq_plugins.combination.pool import Pool
from fairseq_plugins.combination.tokenized import TokenizedPool
from fairseq_plugins.lm.arpa import read_arpa
from fairseq_plugins.lm.kneser_ney import estimate
from fairseq_plugins.lm.model import NgramModel
from fairseq_plugins.lm.table import Table, compile_table, step
from fairseq_plugins.lm.words import EOS, UNK
from fairseq_plugins.reranking.tuning_set import Candidates
from fairseq_plugins.text.compiling import cached_njit
from fairseq_plugins.text.errors import InputError

# Every pair of systems is aligned, so these are below what the other methods accept.
MAX_SYSTEMS = 32
MAX_TOKENS = 500
MAX_BEAM = 1_000
INPUT_LM_ORDER = 3

# The features of the text come first. Only a model from outside can have unknown words.
TEXT_FEATURES = ("words", "lm", "lm_unknown")
WORDS, LM, LM_UNKNOWN = range(3)


class Sentence(NamedTuple):
    aligned: AlignedSentence
    lm_words: np.ndarray  # [vocabulary] Each word's id in the language model.
    guards: Guards


class Hypotheses(NamedTuple):
    tokens: list[Tokens]
    features: np.ndarray  # [hypotheses, features]


class AlignedMethod(Method):
    """A beam search over aligned translations. A system with an empty line takes no part in it."""

    is_classic = True

    def _prepare(self, pool: Pool, beam: int, lm_path: str | None = None) -> None:
        self._text = TokenizedPool(pool)
        sentences, systems = self._text.sentences, pool.systems
        _check_limits(sentences, systems, beam)
        model = _language_model(sentences, lm_path)
        self._systems, self._beam, self._table = systems, beam, compile_table(model)
        self._text_features = TEXT_FEATURES if lm_path else TEXT_FEATURES[:LM_UNKNOWN]
        self._sentences = [_prepare_sentence(row, model) if any(row) else None for row in sentences]

    @abstractmethod
    def _decode(
        self, sentence: Sentence, text_weights: np.ndarray, own_weights: np.ndarray, size: int
    ) -> tuple[Paths, np.ndarray]:
        """The best paths, and for each the features that follow those of the text."""

    def _split(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        text, own = np.split(np.array(weights, dtype=float), [len(self._text_features)])
        return np.pad(text, (0, len(TEXT_FEATURES) - len(text))), own

    def search(self, weights: np.ndarray, size: int) -> Iterator[Candidates]:
        for index, (hypotheses, features) in enumerate(self.search_tokens(weights, size)):
            yield Candidates([self._text.write(index, tokens) for tokens in hypotheses], features)

    def search_tokens(self, weights: np.ndarray, size: int) -> Iterator[Hypotheses]:
        text_weights, own_weights = self._split(weights)
        for sentence in self._sentences:
            if sentence is None:
                yield Hypotheses([()], np.zeros((1, len(weights))))
                continue
            paths, own_features = self._decode(sentence, text_weights, own_weights, size)
            text_features = _text_features(self._table, sentence.lm_words, paths)
            features = np.hstack([text_features[:, : len(self._text_features)], own_features])
            yield Hypotheses(_spell(sentence.aligned.vocabulary, paths), features)


def _check_limits(sentences: Sequence[Sequence[Tokens]], systems: Sequence[str], beam: int) -> None:
    if not (isinstance(beam, int) and 1 <= beam <= MAX_BEAM):
        raise InputError(f"the beam must be from 1 to {MAX_BEAM:,}, not {beam}")
    if len(systems) > MAX_SYSTEMS:
        raise InputError(f"this method combines at most {MAX_SYSTEMS} systems, not {len(systems)}")
    for number, row in enumerate(sentences, 1):
        for system, tokens in zip(systems, row, strict=True):
            if len(tokens) > MAX_TOKENS:
                raise InputError(
                    f"{system}, line {number}: {len(tokens)} tokens, but this method takes at most "
                    f"{MAX_TOKENS}; put one sentence on each line"
                )


def _language_model(sentences: Sequence[Sequence[Tokens]], path: str | None) -> NgramModel:
    inputs = list(chain.from_iterable(sentences))
    if not path:
        return estimate([tokens for tokens in inputs if tokens] or [()], INPUT_LM_ORDER)
    words = set(chain.from_iterable(inputs))
    return read_arpa(path, words | set(map(str.lower, words)))


def _prepare_sentence(translations: Sequence[Tokens], model: NgramModel) -> Sentence:
    aligned = align(translations)
    lm_words = model.ids(aligned.vocabulary)
    unknown = np.flatnonzero(lm_words == UNK)
    lm_words[unknown] = model.ids(aligned.vocabulary[word].lower() for word in unknown)
    boundary = [len(aligned.vocabulary)]
    inputs = [
        np.concatenate([boundary, words[:length], boundary])
        for words, length in zip(aligned.words, aligned.lengths, strict=True)
        if length
    ]
    equal_trust = np.full(len(inputs), 1 / len(inputs))
    return Sentence(aligned, lm_words, make_guards([*aligned.vocabulary, ""], inputs, equal_trust))


def _spell(vocabulary: list[str], paths: Paths) -> list[Tokens]:
    spoken = paths.words != NO_WORD
    tokens = tuple(map(vocabulary.__getitem__, paths.words[spoken].tolist()))
    bounds = np.concatenate([[0], spoken.cumsum()])[paths.bounds].tolist()
    return [tokens[start:end] for start, end in pairwise(bounds)]


@cached_njit(inline="always")
def text_gain(table: Table, weights: np.ndarray, lm_state: int, lm_word: int) -> tuple[float, int]:
    """What a word or the sentence's end adds to the score, and the model's state after it."""
    log_prob, lm_state = step(table, lm_state, lm_word)
    gain = weights[LM] * log_prob + weights[WORDS] * (lm_word != EOS)
    return gain + weights[LM_UNKNOWN] * (lm_word == UNK), lm_state


@cached_njit()
def log_probability(table: Table, lm_words: np.ndarray, words: np.ndarray) -> float:
    total, state = 0.0, table.start
    for word in words:
        if word != NO_WORD:
            log_prob, state = step(table, state, lm_words[word])
            total += log_prob
    return total + step(table, state, EOS)[0]


@cached_njit()
def _text_features(table: Table, lm_words: np.ndarray, paths: Paths) -> np.ndarray:
    features = np.zeros((len(paths.bounds) - 1, len(TEXT_FEATURES)))
    for path in range(len(features)):
        words = paths.words[paths.bounds[path] : paths.bounds[path + 1]]
        features[path, LM] = log_probability(table, lm_words, words)
        for word in words:
            if word != NO_WORD:
                features[path, WORDS] += 1
                features[path, LM_UNKNOWN] += lm_words[word] == UNK
    return features
