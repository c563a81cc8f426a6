"""What a model may read beside each source piece: a dependency arc, and factors of its word.

A sentence's annotations are a row for each piece and one for the end symbol, which stands for the
root. A word's first piece carries its arc, and its later pieces hang on the first.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from fairseq.data import Dictionary
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from fairseq_plugins.models.vocabulary import EOS, PAD, make_dictionary, own_symbols
from fairseq_plugins.morphology.analysed_lines import AnalysedLine
from fairseq_plugins.morphology.conllu import EMPTY, Word
from fairseq_plugins.morphology.tagger import Tagger
from fairseq_plugins.text.errors import InputError

HEAD, LABEL, FIRST_FACTOR = range(3)  # columns; the label is PAD where there is no arc
PIECE_LABEL = "<piece>"
CONLLU_FACTORS = ("lemma", "upos", "feats", "deprel")


def factor_of(word: Word, name: str) -> str:
    """A column of CoNLL-U or one feature, marked so that it is never a special symbol."""
    return "=" + (getattr(word, name) if name in CONLLU_FACTORS else word.features.get(name, EMPTY))


def stack_annotations(sentences: list[Tensor]) -> Tensor:
    """[sentences, positions, columns]. Padding has no arc, and a head that is in range."""
    stacked = pad_sequence(sentences, batch_first=True, padding_value=PAD)
    stacked[..., HEAD].clamp_(max=stacked.size(1) - 1)
    return stacked


@dataclass(frozen=True)
class SourceAnnotations:
    labels: Dictionary | None  # None without parses
    factors: dict[str, Dictionary]
    tagger: Tagger | None = None  # None if analyses have to come from a file

    def annotate(
        self, line: str, tokens: Sequence[str], piece_counts: Sequence[int]
    ) -> list[list[int]]:
        return self.encode(self._words(line, tokens) if tokens else [], piece_counts)

    def _words(self, line: str, tokens: Sequence[str]) -> list[Word]:
        if isinstance(line, AnalysedLine):
            words = line.words_of(tokens)
        elif self.tagger:
            words = self.tagger.analyse(tokens, parse=self.needs_parses)
        else:
            raise InputError(
                "the model reads analyses of its source and holds no tagger: give --analyses "
                "FILE, or prepare its data with --source-tagger"
            )
        if self.needs_parses and all(word.deprel == EMPTY for word in words):
            raise InputError(f"the model reads parses, but that of {line[:40]!r} is missing")
        return words

    @property
    def needs_parses(self) -> bool:
        return self.labels is not None or "deprel" in self.factors

    def encode(self, words: Sequence[Word], piece_counts: Sequence[int]) -> list[list[int]]:
        *starts, end = accumulate(piece_counts, initial=0)
        rows = []
        for word, start, count in zip(words, starts, piece_counts, strict=True):
            factors = [own.index(factor_of(word, name)) for name, own in self.factors.items()]
            arcs = [(starts[word.head - 1] if word.head else end, factor_of(word, "deprel"))]
            for head, label in (arcs + [(start, PIECE_LABEL)] * count)[:count]:
                number = PAD if self.labels is None else self.labels.index(label)
                rows.append([head, number, *factors])
        return [*rows, [end, PAD, *[EOS] * len(self.factors)]]

    def vocabularies(self) -> dict[str, Any]:
        return {
            "labels": None if self.labels is None else own_symbols(self.labels),
            "factors": [[name, own_symbols(values)] for name, values in self.factors.items()],
        }

    def to_state(self) -> dict[str, Any]:
        return self.vocabularies() | {"tagger": self.tagger and self.tagger.to_state()}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> SourceAnnotations:
        return cls(
            None if state["labels"] is None else make_dictionary(state["labels"]),
            {name: make_dictionary(values) for name, values in state["factors"]},
            state["tagger"] and Tagger.from_state(state["tagger"]),
        )
