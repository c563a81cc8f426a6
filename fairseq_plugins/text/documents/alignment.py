"""From a system's pieces to the words of the raw text."""

import html
from collections.abc import Sequence

import numpy as np
import regex

from fairseq_plugins.text.documents.segments import WORD
from fairseq_plugins.text.pipeline import Pipeline

NO_WORD = -1
_CLITIC = regex.compile(r"(?:['’]|&apos;)\p{L}+")


def words_of_pieces(pipeline: Pipeline, pieces: Sequence[str], text: str) -> np.ndarray:
    """For each piece, the number of the text's word that it is part of, or `NO_WORD`.

    Tokens may differ from the text in case and inflection, so they are counted, not compared.
    """
    firsts, total, words = [], 0, len(WORD.findall(text))
    for token in pipeline.tokens_of(pieces):
        count = 1 if token.isalpha() else len(WORD.findall(html.unescape(token)))
        # An English clitic is a token, but belongs to the word before it.
        if count and _CLITIC.fullmatch(token):
            firsts.append(max(total - 1, 0))
        else:
            firsts.append(total if count else NO_WORD)
            total += count
    if not (total and words):
        return np.full(len(pieces), NO_WORD)
    numbers = np.array([own if own == NO_WORD else own * words // total for own in firsts])
    return numbers.take(pipeline.token_numbers(pieces), mode="clip")


def positions_of(words: range, words_of_pieces: np.ndarray) -> range:
    """The pieces of those words."""
    (positions,) = ((words.start <= words_of_pieces) & (words_of_pieces < words.stop)).nonzero()
    return range(positions[0], positions[-1] + 1) if len(positions) else range(0)


def word_alignment(
    weights: np.ndarray,
    pipelines: Sequence[Pipeline],
    pieces: Sequence[Sequence[str]],
    texts: Sequence[str],
) -> np.ndarray:
    """Sum weights [target pieces, source pieces] by word. In the others the source comes first."""
    source, target = (
        words_of_pieces(pipeline, own, text)[:, None] == np.arange(len(WORD.findall(text)))
        for pipeline, own, text in zip(pipelines, pieces, texts, strict=True)
    )
    return target.T.astype(np.float32) @ weights @ source.astype(np.float32)
