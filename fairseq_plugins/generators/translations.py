"""What the translator gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor

from fairseq_plugins.generators.beam_search import Path
from fairseq_plugins.models.codec import Sentence
from fairseq_plugins.reranking.nbest import Hypothesis


@dataclass(frozen=True)
class Translation:
    text: str
    log_probability: float
    length: int  # tokens, with the end symbol of each part
    score: float  # the log-probability normalised by length, which ranks translations
    parts: tuple["TranslatedPart", ...]  # one, unless the line was too long
    features: Mapping[str, float] = field(default_factory=dict)  # from reinflection and rescoring

    def hypothesis(self) -> Hypothesis:
        """The n-best entry. Its alignment counts pieces through all the parts."""
        links, source_start, target_start = [], 0, 0
        for part in self.parts:
            links += [f"{s + source_start}-{t + target_start}" for s, t in part.alignment]
            source_start += len(part.source)
            target_start += len(part.target)
        # The score is a feature too, since no weights on the other two give its ranking.
        ranking = "combined" if self.features else "nmt_normalised"
        own = {"nmt": self.log_probability, "length": self.length, **self.features}
        features = {name: round(value, 6) for name, value in {**own, ranking: self.score}.items()}
        return Hypothesis(self.text, features, round(self.score, 6), " ".join(links))

    def attention_record(self) -> dict[str, Any]:
        """The translation and each part's attention, as plain data."""
        parts = [
            {"source": part.source, "target": part.target, "attention": part.attention.tolist()}
            for part in self.parts
            if part.attention is not None
        ]
        return {"text": self.text, "parts": parts}


@dataclass(frozen=True)
class TranslatedPart:
    source: list[str]  # pieces
    target: list[str]
    attention: Tensor | None  # [target, source], each with its end symbol last
    alignment: list[tuple[int, int]]  # source and target positions

    @classmethod
    def of(cls, source: Sentence, target: list[str], path: Path | None) -> "TranslatedPart":
        if path is None:
            return cls(source.pieces, target, None, [])
        return cls(source.pieces, target, path.attention, path.alignment())
