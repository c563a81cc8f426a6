"""Cutting tokens into the pieces that a model reads, and joining them again."""

import base64
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from fairseq_plugins.text.errors import InputError

_WORD_START = "▁"
# A `▁` in the text is written as an entity, and text that looks like that entity gains `amp;`.
_ENTITY = "&#9601;"
_ENTITY_TAIL = re.compile(r"&(?=(?:amp;)*#9601;)")
_ESCAPED_ENTITY_TAIL = re.compile(r"&amp;(?=(?:amp;)*#9601;)")
# SentencePiece's trainer skips or aborts on very long words.
_MAX_LEARNT_WORD_LENGTH = 1000


class Segmenter:
    """The interface, and the segmenter that leaves words whole."""

    kind = "words"

    def segment(self, tokens: Sequence[str]) -> list[str]:
        return list(tokens)

    def join(self, pieces: Sequence[str]) -> list[str]:
        return list(pieces)

    def to_state(self) -> dict[str, Any]:
        """The arguments of the constructor."""
        return {}


class SentencePieceSegmenter(Segmenter):
    """`▁` starts a token. A run of characters that the model lacks is a piece of its own."""

    kind = "sentencepiece"

    def __init__(self, model: str) -> None:
        """`model` is the content of a SentencePiece model file, in base64."""
        self._model = model
        self._processor = SentencePieceProcessor()
        self._processor.load_from_serialized_proto(base64.b64decode(model))

    @classmethod
    def learn(cls, sentences: Iterable[Sequence[str]], size: int) -> "SentencePieceSegmenter":
        """Learn BPE with `size` pieces, or as near to that as the text allows."""
        counts: Counter[str] = Counter()
        for tokens in sentences:
            counts.update(_escape(" ".join(tokens)).split())
        if not counts:
            raise InputError("there is no text to learn subwords from")
        characters = {_WORD_START}.union(*counts)
        model = io.BytesIO()
        SentencePieceTrainer.train(
            sentence_iterator=(
                f"{word[start : start + _MAX_LEARNT_WORD_LENGTH]}\t{count}"
                for word, count in sorted(counts.items())
                for start in range(0, len(word), _MAX_LEARNT_WORD_LENGTH)
            ),
            input_format="tsv",
            model_writer=model,
            model_type="bpe",
            vocab_size=max(size, len(characters)) + 1,  # The unknown symbol counts too.
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",
            # A name that no text holds; the trainer ignores the characters of this one.
            unk_piece="\n",
            bos_id=-1,
            eos_id=-1,
            num_threads=1,
            minloglevel=2,
        )
        return cls(base64.b64encode(model.getvalue()).decode())

    @classmethod
    def read(cls, path: str | Path) -> "SentencePieceSegmenter":
        try:
            return cls(base64.b64encode(Path(path).read_bytes()).decode())
        except RuntimeError:
            raise InputError(f"{path}: not a SentencePiece model") from None

    @property
    def pieces(self) -> list[str]:
        """Every piece of the model in the order of its ids, without special symbols."""
        processor = self._processor
        return [
            processor.id_to_piece(index)
            for index in range(len(processor))
            if not (processor.is_unknown(index) or processor.is_control(index))
        ]

    def segment(self, tokens: Sequence[str]) -> list[str]:
        return self._processor.encode(_escape(" ".join(tokens)), out_type=str)

    def join(self, pieces: Sequence[str]) -> list[str]:
        text = "".join(pieces).replace(_WORD_START, " ").replace(_ENTITY, _WORD_START)
        return _ESCAPED_ENTITY_TAIL.sub("&", text).split()

    def to_state(self) -> dict[str, Any]:
        return {"model": self._model}


def _escape(text: str) -> str:
    return _ENTITY_TAIL.sub("&amp;", text).replace(_WORD_START, _ENTITY)
