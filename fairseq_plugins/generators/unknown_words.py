"""Replacing each unknown word of a translation by way of the source word that it attends to."""

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from fairseq_plugins.corpus.dictionary import check_dictionary
from fairseq_plugins.generators.beam_search import Path
from fairseq_plugins.models.codec import Codec, Sentence, Side
from fairseq_plugins.models.vocabulary import UNK
from fairseq_plugins.text.errors import InputError, check_choice
from fairseq_plugins.text.morphs import MorphSegmenter

METHODS = ("names", "copy", "dictionary", "lowercase", "none")
MAX_CANDIDATES = 5
LEAST_SHARE = 0.25  # of the highest attention, for a word to be a candidate


@dataclass(frozen=True)
class UnknownWords:
    """By `method`, an unknown word becomes:

    - copy: the source word with the most attention (Jean et al. 2015, like the next two)
    - dictionary: that word's translation in the dictionary, or else the word
    - lowercase: the same, but a capitalised word is always copied
    - names: the same, with the source words chosen so as to keep the most names (Abu-MaTran)
    """

    method: str = METHODS[0]
    dictionary: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        check_choice("way to replace unknown words", self.method, METHODS)
        if self.method in ("dictionary", "lowercase") and not self.dictionary:
            raise InputError(f"method {self.method} needs --unk-dictionary; see `morphmt align`")
        if self.method in ("copy", "none") and self.dictionary:
            raise InputError(f"method {self.method} uses no dictionary; leave one of them out")

    def check(self, codec: Codec) -> None:
        """Refuse a dictionary that is not for this model."""
        if self.dictionary:
            sides = (codec.source, codec.target)
            known = (side.pipeline.known_words(side.dictionary.symbols) for side in sides)
            check_dictionary(self.dictionary, *known)

    def pieces(self, path: Path, source: Sentence, codec: Codec) -> list[str]:
        """The path's pieces, each unknown one replaced."""
        pieces = codec.target.pieces(path.tokens)
        if UNK not in path.tokens:
            return pieces
        pieces = [path.required.get(position, piece) for position, piece in enumerate(pieces)]
        positions = [
            i for i, own in enumerate(path.tokens) if own == UNK and i not in path.required
        ]
        if self.method == "none" or not positions or not source.pieces:
            return pieces
        words, attention = _word_attention(path, source, codec)
        attention = attention[positions]
        if self.method == "names":
            written = codec.target.pipeline.tokens_of(pieces)
            chosen = keep_most_names(attention, words, written)
        else:
            chosen = attention.argmax(1).tolist()
        for position, index in zip(positions, chosen, strict=True):
            word = self._translate(words[index])
            if word != words[index] and _gets_ending(pieces[position + 1 :], codec.target):
                word = _stem(word, codec.target)
            pieces[position] = codec.target.pipeline.as_piece(word)
        return pieces

    def _translate(self, word: str) -> str:
        copied = self.method != "dictionary" and _is_name(word)
        return word if copied else self.dictionary.get(word, word)


def _is_name(word: str) -> bool:
    return word[0].isupper()


def _gets_ending(following: Sequence[str], target: Side) -> bool:
    is_in_morphs = isinstance(target.pipeline.segmenter, MorphSegmenter)
    return is_in_morphs and any(piece.startswith("←") for piece in following[:1])


def _stem(word: str, target: Side) -> str:
    """Up to its last morph that the model does not know, or else its first."""
    morphs = target.pipeline.pieces_of([word])
    unknown = [place for place, token in enumerate(target.tokens(morphs)) if token == UNK]
    return "".join(target.pipeline.tokens_of(morphs[: max(unknown, default=0) + 1]))


def _word_attention(path: Path, source: Sentence, codec: Codec) -> tuple[list[str], np.ndarray]:
    """The source words that may be copied, and the attention on each: [target tokens, words]."""
    pipeline, size = codec.source.pipeline, len(source.pieces)
    words = pipeline.tokens_of(source.pieces)
    owners = pipeline.token_numbers(source.pieces)
    if path.attention is None:  # Then the diagonal is the best guess.
        distances = np.linspace(0, 1, len(path.tokens))[:, None] - np.linspace(0, 1, size + 1)
        attention = np.exp(-size * abs(distances))
    else:
        attention = path.attention.numpy()
    by_word = attention[:, :size] @ np.equal.outer(owners, range(len(words)))
    # Punctuation is no translation of a word, even if the model knows neither.
    unescaped = map(html.unescape, words)
    usable = [index for index, word in enumerate(unescaped) if any(map(str.isalnum, word))]
    usable = usable or list(range(len(words)))
    return [words[index] for index in usable], by_word[:, usable]


def keep_most_names(
    attention: np.ndarray, words: Sequence[str], written: Sequence[str] = ()
) -> list[int]:
    """A candidate word for each row, so that most names that are not yet `written` are kept.

    Among such choices, the one with the most attention.
    """
    from scipy.optimize import linear_sum_assignment

    rows = len(attention)
    missing = [_is_name(word) and word not in written for word in words]
    ranks = (-attention).argsort(1, kind="stable").argsort(1)
    candidates = (ranks < MAX_CANDIDATES) & (attention >= LEAST_SHARE * attention.max(1)[:, None])
    # One more name outweighs all attention. Each row may instead take its own best word.
    for_names = np.where(candidates & missing, attention + attention.sum() + 1, -np.inf)
    for_best = np.where(np.eye(rows), attention.max(1), -np.inf)
    _, columns = linear_sum_assignment(np.hstack([for_names, for_best]), maximize=True)
    return np.where(columns < len(words), columns, attention.argmax(1)).tolist()
