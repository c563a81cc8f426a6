"""From raw text to the pieces that a model reads, and back."""

import random
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any

from fairseq_plugins.text.errors import InputError, check_choice
from fairseq_plugins.text.morphs import MorphSegmenter
from fairseq_plugins.text.schemes import (
    DEFAULT_SIZE,
    METHODS,
    MORPH_METHODS,
    check_morph_options,
    check_size,
    learn_segmenter,
)
from fairseq_plugins.text.schemes import MAX_VOCABULARY_SIZE as MAX_VOCABULARY_SIZE
from fairseq_plugins.text.segmenters import SYMBOL_LIKE, Segmenter, SentencePieceSegmenter
from fairseq_plugins.text.splitting import split_line
from fairseq_plugins.text.stored import check_version
from fairseq_plugins.text.subword_nmt import SubwordNmtSegmenter
from fairseq_plugins.text.tokenizers import DEFAULT_STYLE, STYLES, make_tokenizer
from fairseq_plugins.text.truecasers import (
    TRUECASERS,
    LexiconTruecaser,
    Truecaser,
    learn_truecaser,
    starts_in_lower_case,
)

SEGMENTATIONS = (*METHODS, "words", "none")
STATE_VERSION = 1
MAX_SAMPLED_LINES = 1_000_000

_SEGMENTERS = {
    cls.kind: cls
    for cls in (Segmenter, SentencePieceSegmenter, SubwordNmtSegmenter, MorphSegmenter)
}
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")


@dataclass(frozen=True)
class PipelineConfig:
    style: str = DEFAULT_STYLE
    segmentation: str = "bpe"
    vocabulary_size: int = DEFAULT_SIZE
    joint: bool = True  # One BPE model, if both sides use `bpe` with the same size.
    target_segmentation: str | None = None  # None: as the source.
    target_vocabulary_size: int | None = None
    morphs: str | None = None  # A file of Omorfi's output for the target.
    joins: int | None = None  # Of BPE over morphs.
    spell_rare: bool = True  # Without this, the vocabulary of morphs is open.

    @property
    def segmentations(self) -> tuple[str, str]:
        return self.segmentation, self.target_segmentation or self.segmentation

    @property
    def vocabulary_sizes(self) -> tuple[int, int]:
        return self.vocabulary_size, self.target_vocabulary_size or self.vocabulary_size

    def __post_init__(self) -> None:
        check_choice("style", self.style, STYLES)
        for segmentation in self.segmentations:
            check_choice("segmentation", segmentation, SEGMENTATIONS)
        for size in (self.vocabulary_size, self.target_vocabulary_size):
            check_size("vocabulary size", size)
        check_morph_options(self.segmentations, self.joins, None)
        check_morph_options(self.segmentations[1:], None, self.morphs)
        if "none" in self.segmentations and self.style != "none":
            raise InputError(
                "segmentation 'none' takes segmented text as it is, so it needs style 'none'; "
                "to tokenise and keep words whole, choose segmentation 'words'"
            )


class Pipeline:
    """The tokeniser, truecaser and segmenter of one language."""

    def __init__(
        self,
        lang: str,
        style: str = DEFAULT_STYLE,
        truecaser: Truecaser | None = None,
        segmenter: Segmenter | None = None,
    ) -> None:
        self.lang = lang
        self.style = style
        self.tokenizer = make_tokenizer(lang, style)
        self.truecaser = truecaser or Truecaser()
        self.segmenter = segmenter or Segmenter()

    def __reduce__(self) -> tuple[Any, ...]:
        """Lets data loaders copy a pipeline to their worker processes."""
        return type(self).from_state, (self.to_state(),)

    @property
    def takes_prepared_text(self) -> bool:
        """Whether users tokenise and segment their text themselves."""
        return self.style == "none" and self.segmenter.kind == Segmenter.kind

    def tokenize(self, line: str) -> list[str]:
        """Tokens in their written case. Differences that no reader sees do not reach a model."""
        if self.style == "qt21" and not line.isprintable():
            line = " ".join(_INVISIBLE.sub("", line).split())
        return self.tokenizer.tokenize(line)

    def encode(self, line: str) -> list[str]:
        return self.pieces_of(self.truecaser.truecase(self.tokenize(line)))

    def pieces_of(self, tokens: Sequence[str]) -> list[str]:
        pieces = self.segmenter.segment(tokens)
        if "<" not in "".join(pieces):
            return pieces
        return [_escape_symbol(piece) for piece in pieces]

    def as_piece(self, token: str) -> str:
        """One piece, perhaps outside the vocabulary, that `decode` turns into the token."""
        return _escape_symbol(self.segmenter.as_piece(token))

    def tokens_of(self, pieces: Sequence[str]) -> list[str]:
        """The joined pieces, not yet recased."""
        if "<" in "".join(pieces):
            pieces = [p.removeprefix("\\") if SYMBOL_LIKE.fullmatch(p) else p for p in pieces]
        return self.segmenter.join(pieces)

    def continues_token(self, piece: str) -> bool:
        """Whether the piece belongs to the token before it."""
        return self.segmenter.continues_token(piece)

    def token_numbers(self, pieces: Sequence[str]) -> list[int]:
        """For each piece, the index of its token in `tokens_of(pieces)`."""
        is_open, continues = self.segmenter.leaves_token_open, self.continues_token
        starts = (not (is_open(before) or continues(own)) for before, own in pairwise(pieces))
        return list(accumulate(starts, initial=0))[: len(pieces)]

    def known_words(self, vocabulary: Iterable[str]) -> Set[str]:
        """Those of the training text, as far as the truecaser or else the vocabulary has them."""
        whole = (piece for piece in vocabulary if not self.continues_token(piece))
        is_open = self.segmenter.leaves_token_open
        return self.truecaser.lower_case_words or {
            word for piece in whole if not is_open(piece) for word in self.segmenter.join([piece])
        }

    def decode(self, pieces: Sequence[str], source: str | None = None) -> str:
        """Raw text, which starts with a capital unless the raw `source` line does not."""
        return self.text_of(self.tokens_of(pieces), source)

    def text_of(self, tokens: Sequence[str], source: str | None = None) -> str:
        capitalize_first = source is None or not starts_in_lower_case(source)
        return self.tokenizer.detokenize(self.truecaser.recase(tokens, capitalize_first))

    def split(self, line: str, max_pieces: int) -> list[str]:
        """Raw parts of at most `max_pieces` pieces, cut at sentence ends where possible."""
        return split_line(line, max_pieces, lambda part: len(self.encode(part)))

    def to_state(self) -> dict[str, Any]:
        return {
            "version": STATE_VERSION,
            "lang": self.lang,
            "style": self.style,
            "truecaser": [self.truecaser.kind, self.truecaser.to_state()],
            "segmenter": [self.segmenter.kind, self.segmenter.to_state()],
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Pipeline:
        try:
            check_version("the text pipeline", state["version"], STATE_VERSION)
            (casing, casing_state), (kind, segmenter_state) = state["truecaser"], state["segmenter"]
            truecaser = TRUECASERS[casing](**casing_state)
            segmenter = _SEGMENTERS[kind].from_state(segmenter_state)
            return cls(state["lang"], state["style"], truecaser, segmenter)
        except InputError:
            raise
        except KeyError, TypeError, ValueError, RuntimeError, AttributeError, ArithmeticError:
            raise InputError("the text pipeline is damaged, or was not made by morphmt") from None

    @classmethod
    def from_files(
        cls,
        lang: str,
        style: str,
        bpe_codes: Path | None = None,
        truecase_model: Path | None = None,
        sentencepiece_model: Path | None = None,
        bpe_vocabulary: Iterable[str] = (),
    ) -> Pipeline:
        """The pipeline of a Marian or Nematus model.

        A SentencePiece model that reads raw text goes with style `none`. Merges of `bpe_codes`
        that give a piece outside `bpe_vocabulary` are undone, unless that is empty.
        """
        if bpe_codes and sentencepiece_model:
            raise InputError("give BPE codes or a SentencePiece model, not both")
        segmenter: Segmenter | None = None
        if bpe_codes:
            segmenter = SubwordNmtSegmenter.read(bpe_codes, bpe_vocabulary)
        elif sentencepiece_model:
            segmenter = SentencePieceSegmenter.read(sentencepiece_model)
        truecaser = LexiconTruecaser.read(truecase_model) if truecase_model else None
        return cls(lang, style, truecaser, segmenter)


def _escape_symbol(piece: str) -> str:
    """A piece that looks like a special symbol, or like an escaped one, gains a backslash."""
    return f"\\{piece}" if SYMBOL_LIKE.fullmatch(piece) else piece


def learn_pipelines(
    config: PipelineConfig,
    src_lang: str,
    tgt_lang: str,
    read_source: Callable[[], Iterable[str]],
    read_target: Callable[[], Iterable[str]],
) -> tuple[Pipeline, Pipeline]:
    """Learn casing and subwords for both sides, each from a sample of its raw lines."""
    source_size, target_size = config.vocabulary_sizes
    if config.joint and config.segmentations == ("bpe", "bpe") and source_size == target_size:
        source, target = Pipeline(src_lang, config.style), Pipeline(tgt_lang, config.style)
        text = chain(learn_casing(source, read_source()), learn_casing(target, read_target()))
        source.segmenter = target.segmenter = SentencePieceSegmenter.learn(text, source_size)
        return source, target
    # The target first, since it is likelier to lack a file or a system package.
    target = learn_pipeline(config, tgt_lang, read_target())
    return learn_pipeline(config, src_lang, read_source(), is_target=False), target


def learn_pipeline(
    config: PipelineConfig, lang: str, lines: Iterable[str], is_target: bool = True
) -> Pipeline:
    """Learn casing and subwords for one language."""
    pipeline = Pipeline(lang, config.style)
    method, size = config.segmentations[is_target], config.vocabulary_sizes[is_target]
    if config.style != "none" or method in METHODS:
        pipeline.segmenter = learn_segmenter(
            method,
            lang,
            learn_casing(pipeline, lines),
            size if config.spell_rare or method not in MORPH_METHODS else None,
            config.joins,
            config.morphs if is_target else None,
        )
    return pipeline


def learn_casing(pipeline: Pipeline, lines: Iterable[str]) -> Iterator[list[str]]:
    """Give the pipeline a truecaser from a sample of raw lines; return the sample, truecased."""
    # Joined, since lists of tokens would take ten times the memory.
    sample = [" ".join(pipeline.tokenize(line)) for line in sample_lines(lines)]
    pipeline.truecaser = learn_truecaser(pipeline.style, map(str.split, sample))
    return map(pipeline.truecaser.truecase, map(str.split, sample))


def sample_lines(lines: Iterable[str]) -> list[str]:
    """Reservoir sampling: every line is equally likely to be kept."""
    generator = random.Random(0)
    sample: list[str] = []
    for index, line in enumerate(lines):
        if index < MAX_SAMPLED_LINES:
            sample.append(line)
        elif (slot := generator.randrange(index + 1)) < MAX_SAMPLED_LINES:
            sample[slot] = line
    return sample
