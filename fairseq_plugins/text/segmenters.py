"""Cutting tokens into the pieces that a model reads, and joining them again."""

import base64
import io
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from fairseq_plugins.text.errors import InputError

_WORD_START = "▁"
# SentencePiece's trainer skips or aborts on very long words.
_MAX_LEARNT_WORD_LENGTH = 1000
SYMBOL_LIKE = re.compile(r"\\*<(?:unk|/?s|pad)>")


class Escaper:
    """Writes markers in the text as entities. Text that looks like such an entity gains `amp;`."""

    def __init__(self, markers: str) -> None:
        self._entities = {marker: f"&#{ord(marker)};" for marker in markers}
        tail = f"(?=(?:amp;)*#(?:{'|'.join(str(ord(marker)) for marker in markers)});)"
        self._ampersand, self._escaped_ampersand = (
            re.compile(f"&{tail}"),
            re.compile(f"&amp;{tail}"),
        )

    def escape(self, text: str) -> str:
        text = self._ampersand.sub("&amp;", text)
        for marker, entity in self._entities.items():
            text = text.replace(marker, entity)
        return text

    def unescape(self, text: str) -> str:
        for marker, entity in self._entities.items():
            text = text.replace(entity, marker)
        return self._escaped_ampersand.sub("&", text)


_ESCAPER = Escaper(_WORD_START)


class Segmenter:
    """The interface, and the segmenter that leaves words whole."""

    kind = "words"

    @property
    def pieces(self) -> list[str] | None:
        """The vocabulary, if it is closed: all else that `segment` gives is unseen characters."""
        return None

    def segment(self, tokens: Sequence[str]) -> list[str]:
        return list(tokens)

    def join(self, pieces: Sequence[str]) -> list[str]:
        return list(pieces)

    def as_piece(self, token: str) -> str:
        """One piece, whether in the vocabulary or not, that `join` turns into the token."""
        return token

    def continues_token(self, piece: str) -> bool:
        """Whether `join` adds the piece to the token before it."""
        return False

    def leaves_token_open(self, piece: str) -> bool:
        """Whether `join` adds the next piece to this one, whatever it is."""
        return False

    def to_state(self) -> dict[str, Any]:
        return {}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Segmenter:
        return cls(**state)


class SentencePieceSegmenter(Segmenter):
    """`▁` starts a token. A run of characters that the model lacks is a piece of its own."""

    kind = "sentencepiece"

    def __init__(self, model: str) -> None:
        """`model` is the content of a SentencePiece model file, in base64."""
        self._model = model
        self._processor = SentencePieceProcessor()
        self._processor.load_from_serialized_proto(base64.b64decode(model))

    @classmethod
    def learn(cls, sentences: Iterable[Sequence[str]], size: int) -> SentencePieceSegmenter:
        """Learn BPE with `size` pieces, or as near to that as the text allows."""
        counts: Counter[str] = Counter()
        for tokens in sentences:
            counts.update(_ESCAPER.escape(" ".join(tokens)).split())
        if not counts:
            raise InputError("there is no text to learn subwords from")
        characters = {_WORD_START}.union(*counts)
        return cls(base64.b64encode(train_bpe(counts, max(size, len(characters)))).decode())

    @classmethod
    def read(cls, path: str | Path) -> SentencePieceSegmenter:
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
        return self._processor.encode(_ESCAPER.escape(" ".join(tokens)), out_type=str)

    def join(self, pieces: Sequence[str]) -> list[str]:
        return _ESCAPER.unescape("".join(pieces).replace(_WORD_START, " ")).split()

    def as_piece(self, token: str) -> str:
        return _WORD_START + _ESCAPER.escape(token)

    def continues_token(self, piece: str) -> bool:
        return not piece.startswith(_WORD_START)

    def leaves_token_open(self, piece: str) -> bool:
        return piece == _WORD_START

    def to_state(self) -> dict[str, Any]:
        return {"model": self._model}


def train_bpe(counts: Mapping[str, int], size: int, **options: Any) -> bytes:
    """A SentencePiece model of at most `size` pieces, which must leave room for every character."""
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
        vocab_size=size + 1,  # The unknown symbol counts too.
        hard_vocab_limit=False,
        character_coverage=1.0,
        normalization_rule_name="identity",
        # A name that no text holds; the trainer ignores the characters of this one.
        unk_piece="\n",
        bos_id=-1,
        eos_id=-1,
        num_threads=1,
        minloglevel=2,
        **options,
    )
    return model.getvalue()
