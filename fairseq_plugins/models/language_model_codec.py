"""All that stands between raw text and a language model's token numbers and classes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fairseq_plugins.models.codec import Side
from fairseq_plugins.models.vocabulary import EOS
from fairseq_plugins.text.digests import hash_data
from fairseq_plugins.text.errors import InputError

FORMAT_VERSION = 1


@dataclass(frozen=True)
class LanguageCodec(Side):
    """The dictionary is in order of class. The end and unknown symbols are the first two."""

    class_sizes: list[int]

    @property
    def fingerprint(self) -> bytes:
        return bytes.fromhex(hash_data([self.dictionary.symbols, self.class_sizes]))

    def to_state(self) -> dict[str, Any]:
        return super().to_state() | {"version": FORMAT_VERSION, "class_sizes": self.class_sizes}

    @classmethod
    def read(cls, state: Mapping[str, Any], origin: object) -> LanguageCodec:
        """`origin` names the file in messages."""
        try:
            if state["version"] != FORMAT_VERSION:
                raise InputError(
                    f"format version {state['version']} is not known to this morphmt, "
                    f"which reads version {FORMAT_VERSION}; upgrade morphmt"
                )
            side, sizes = Side.from_state(state), state["class_sizes"]
            if EOS + sum(sizes) != len(side.dictionary) or min(sizes) < 1:
                raise InputError("the classes do not fit the vocabulary")
            return cls(side.pipeline, side.dictionary, sizes)
        except InputError as error:
            raise InputError(f"{origin}: {error}") from None
        except LookupError, TypeError, ValueError:
            raise InputError(f"{origin}: damaged, or not of a neural language model") from None
