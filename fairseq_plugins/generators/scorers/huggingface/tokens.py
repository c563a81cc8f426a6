"""Raw text as a pretrained model's tokens."""

from collections.abc import Iterator, Sequence
from typing import Any

from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.splitting import split_line


class Tokens:
    """For one side of a model. Text that looks like a special token stays text.

    The model reads `before`, then at most `room` tokens of text, then `after`.
    """

    def __init__(
        self, tokenizer: Any, limit: int, is_target: bool = False, prompt: Sequence[int] = ()
    ):
        self._tokenizer, self._side = tokenizer, "text_target" if is_target else "text"
        added = tokenizer.added_tokens_decoder.items()
        self._special = {*tokenizer.all_special_ids, *(key for key, own in added if own.special)}
        [plain], [framed] = (self._call(["a"], frame)["input_ids"] for frame in (False, True))
        start = framed.index(plain[0])
        self.before, self.after = [*framed[:start], *prompt], framed[start + len(plain) :]
        self.room = limit - len(self.before) - len(self.after)
        if self.room < 1:
            raise InputError(f"a model that reads {limit} tokens has no room for text")

    def encode(self, texts: Sequence[str]) -> list[list[int]]:
        encoded = self._call(texts)["input_ids"] if texts else []
        return [
            tokens if self._special.isdisjoint(tokens) else list(self._spelt_out(text, tokens))
            for text, tokens in zip(texts, encoded, strict=True)
        ]

    def count(self, text: str) -> int:
        return len(self.encode([text])[0])

    def parts(self, texts: Sequence[str]) -> list[list[list[int]]]:
        """Each text's tokens, in parts that fit. Cuts come after sentences where they can."""
        return [
            [tokens] if len(tokens) <= self.room else self._cut(text)
            for text, tokens in zip(texts, self.encode(texts), strict=True)
        ]

    def framed(self, tokens: Sequence[int]) -> list[int]:
        return [*self.before, *tokens, *self.after]

    def _cut(self, text: str) -> list[list[int]]:
        parts = self.encode(split_line(text, self.room, self.count))
        room = self.room  # Even one character may have more tokens.
        return [own[at : at + room] for own in parts for at in range(0, len(own), room)] or [[]]

    def _call(self, texts: Sequence[str], framed: bool = False, **options: Any) -> Any:
        return self._tokenizer(
            **{self._side: list(texts)},
            add_special_tokens=framed,
            split_special_tokens=True,
            truncation=False,
            verbose=False,
            **options,
        )

    def _spelt_out(self, text: str, tokens: list[int]) -> Iterator[int]:
        """A unigram vocabulary finds `</s>` among its pieces, whatever the tokeniser is told."""
        tokenizer, spans = self._tokenizer, None
        if tokenizer.is_fast and tokenizer.unk_token and tokenizer.unk_token in text:
            [spans] = self._call([text], return_offsets_mapping=True)["offset_mapping"]
        for index, token in enumerate(tokens):
            is_meant = token not in self._special
            if token == tokenizer.unk_token_id:
                is_meant = not spans or text[slice(*spans[index])].strip() != tokenizer.unk_token
            if is_meant:
                yield token
            else:
                yield from tokenizer.convert_tokens_to_ids(
                    [*tokenizer.convert_ids_to_tokens(token)]
                )
