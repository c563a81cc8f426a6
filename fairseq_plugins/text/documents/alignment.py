"""From a system's pieces to the words of the raw text."""

import html
from collections.abc import Sequence

import numpy as np

from fairseq_plugins.text.documents.segments import WORD
from fairseq_plugins.text.pipeline import Pipeline

NO_WORD = -1


def words_of_pieces(pipeline: Pipeline, pieces: Sequence[str], text: str) -> np.ndarray:
    """For each piece, the number of the text's word that it is part of, or `NO_WORD`.

    Tokens may differ from the text in case and inflection, so they are counted, not compared.
    """
    tokens = [html.unescape(token) for token in pipeline.tokens_of(pieces)]
    # An English clitic is a token, but belongs to the word before it.
    is_clitic = np.array([token[0] in "'’" and token[1:].isalpha() for token in tokens], bool)
    counts = np.array([len(WORD.findall(token)) for token in tokens], int) * ~is_clitic
    words = len(WORD.findall(text))
    if not words or not counts.any():
        return np.full(len(pieces), NO_WORD)
    firsts = (counts.cumsum() - counts - is_clitic).clip(0) * words // counts.sum()
    numbers = np.where((counts > 0) | is_clitic, firsts, NO_WORD)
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
