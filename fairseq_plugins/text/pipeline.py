"""From raw text to the pieces that a model reads, and back."""

import random
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.segmenters import Segmenter, SentencePieceSegmenter
from fairseq_plugins.text.splitting import split_line
from fairseq_plugins.text.subword_nmt import SubwordNmtSegmenter
from fairseq_plugins.text.tokenizers import DEFAULT_STYLE, STYLES, check_choice, make_tokenizer
from fairseq_plugins.text.truecasers import (
    TRUECASERS,
    LexiconTruecaser,
    Truecaser,
    learn_truecaser,
    starts_in_lower_case,
)

SEGMENTATIONS = ("bpe", "words", "none")
STATE_VERSION = 1
MAX_SAMPLED_LINES = 1_000_000
MAX_VOCABULARY_SIZE = 10_000_000

_SEGMENTERS = {cls.kind: cls for cls in (Segmenter, SentencePieceSegmenter, SubwordNmtSegmenter)}
# A piece that looks like a special symbol, or like an escaped one, gains a backslash.
_SYMBOL_LIKE = re.compile(r"\\*<(?:unk|/?s|pad)>")
_INVISIBLE = re.compile("[\u00ad\u200b\u2060\ufeff]")


@dataclass(frozen=True)
class PipelineConfig:
    style: str = DEFAULT_STYLE
    segmentation: str = "bpe"
    vocabulary_size: int = 8000
    joint: bool = True

    def __post_init__(self) -> None:
        check_choice("style", self.style, STYLES)
        check_choice("segmentation", self.segmentation, SEGMENTATIONS)
        if not 1 <= self.vocabulary_size <= MAX_VOCABULARY_SIZE:
            raise InputError(
                f"the vocabulary size must be from 1 to {MAX_VOCABULARY_SIZE:,}, "
                f"not {self.vocabulary_size}"
            )
        if self.segmentation == "none" and self.style != "none":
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
        return Pipeline.from_state, (self.to_state(),)

    def tokenize(self, line: str) -> list[str]:
        """Tokens in their written case. Differences that no reader sees do not reach a model."""
        if self.style == "qt21" and not line.isprintable():
            line = " ".join(_INVISIBLE.sub("", line).split())
        return self.tokenizer.tokenize(line)

    def encode(self, line: str) -> list[str]:
        pieces = self.segmenter.segment(self.truecaser.truecase(self.tokenize(line)))
        if "<" not in "".join(pieces):
            return pieces
        return [f"\\{piece}" if _SYMBOL_LIKE.fullmatch(piece) else piece for piece in pieces]

    def decode(self, pieces: Sequence[str], source: str | None = None) -> str:
        """Raw text, which starts with a capital unless the raw `source` line does not."""
        tokens = self.segmenter.join(
            [p.removeprefix("\\") if _SYMBOL_LIKE.fullmatch(p) else p for p in pieces]
        )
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
    def from_state(cls, state: Mapping[str, Any]) -> "Pipeline":
        try:
            if state["version"] != STATE_VERSION:
                raise InputError(
                    f"the text pipeline has version {state['version']}, "
                    f"but this morphmt reads version {STATE_VERSION}"
                )
            (casing, casing_state), (kind, segmenter_state) = state["truecaser"], state["segmenter"]
            truecaser = TRUECASERS[casing](**casing_state)
            segmenter = _SEGMENTERS[kind](**segmenter_state)
            return cls(state["lang"], state["style"], truecaser, segmenter)
        except InputError:
            raise
        except (KeyError, TypeError, ValueError, RuntimeError):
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
    ) -> "Pipeline":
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


def learn_pipelines(
    config: PipelineConfig,
    src_lang: str,
    tgt_lang: str,
    read_source: Callable[[], Iterable[str]],
    read_target: Callable[[], Iterable[str]],
) -> tuple[Pipeline, Pipeline]:
    """Learn casing and subwords for both sides, each from a sample of its raw lines."""
    source, target = Pipeline(src_lang, config.style), Pipeline(tgt_lang, config.style)
    if config.style == "none" and config.segmentation != "bpe":
        return source, target
    texts = []
    for pipeline, read in ((source, read_source), (target, read_target)):
        # Joined, since lists of tokens would take ten times the memory.
        sample = [" ".join(pipeline.tokenize(line)) for line in sample_lines(read())]
        pipeline.truecaser = learn_truecaser(config.style, map(str.split, sample))
        texts.append(map(pipeline.truecaser.truecase, map(str.split, sample)))
    if config.segmentation == "bpe":
        size = config.vocabulary_size
        if config.joint:
            source.segmenter = target.segmenter = SentencePieceSegmenter.learn(chain(*texts), size)
        else:
            source.segmenter, target.segmenter = (
                SentencePieceSegmenter.learn(text, size) for text in texts
            )
    return source, target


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
