"""The segmentation methods by name, and how each is learnt."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path

from fairseq_plugins.text.cutters import Cutter, ListCutter, MorfessorCutter, VoikkoCutter
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.languages import base_language
from fairseq_plugins.text.morphs import MorphSegmenter
from fairseq_plugins.text.segmenters import Segmenter, SentencePieceSegmenter
from fairseq_plugins.text.voikko import load_voikko

MORPH_METHODS = ("morph", "morph+bpe", "morfessor", "morfessor+bpe")
METHODS = ("bpe", *MORPH_METHODS)
DEFAULT_SIZE = 8000
DEFAULT_JOINS = 1000
MAX_VOCABULARY_SIZE = 10_000_000


def check_size(what: str, size: int | None) -> None:
    if size is not None and not 1 <= size <= MAX_VOCABULARY_SIZE:
        raise InputError(f"the {what} must be from 1 to {MAX_VOCABULARY_SIZE:,}, not {size}")


def check_morph_options(
    methods: Sequence[str], joins: int | None, morphs: str | Path | None
) -> None:
    """Refuse an option that none of `methods` would use."""
    check_size("number of joins", joins)
    if joins is not None and not any(method.endswith("+bpe") for method in methods):
        raise InputError("a number of joins needs the segmentation morph+bpe or morfessor+bpe")
    if morphs is not None and not {"morph", "morph+bpe"}.intersection(methods):
        raise InputError("a file of Omorfi's morphs needs the segmentation morph or morph+bpe")


def learn_cutter(
    method: str, lang: str, word_counts: Mapping[str, int], morphs: str | Path | None = None
) -> Cutter:
    """`morph` is Omorfi's output in `morphs`, else Voikko for Finnish, else Morfessor."""
    if method.removesuffix("+bpe") == "morph":
        if morphs is not None:
            return ListCutter.read_omorfi(morphs)
        if base_language(lang) == "fi":
            load_voikko()
            return VoikkoCutter()
    return MorfessorCutter.learn(word_counts)


def learn_segmenter(
    method: str,
    lang: str,
    sentences: Iterable[Sequence[str]],
    size: int | None = None,
    joins: int | None = None,
    morphs: str | Path | None = None,
) -> Segmenter:
    """Without a `size`, morphs have an open vocabulary: none of them is ever cut."""
    if method == "bpe":
        return SentencePieceSegmenter.learn(sentences, size or DEFAULT_SIZE)
    if method not in MORPH_METHODS:
        return Segmenter()
    counts = Counter(chain.from_iterable(sentences))
    joins = (joins or DEFAULT_JOINS) if method.endswith("+bpe") else 0
    if not counts and (joins or size):
        raise InputError("there is no text to learn subwords from")
    return MorphSegmenter.learn(learn_cutter(method, lang, counts, morphs), counts, joins, size)
