"""What the translator gives back."""

from collections.abc import Mapping, Sequence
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
    score: float  # what ranks it: the parts' mean of their log-probability normalised by length
    parts: tuple[TranslatedPart, ...]  # one for each sentence, as the model read and wrote it
    features: Mapping[str, float] = field(default_factory=dict)  # from reinflection and rescoring
    unplaced: tuple[str, ...] = ()  # the glossary's terms that it should have, but lacks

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

    @classmethod
    def joined(cls, text: str, parts: Sequence[Translation]) -> Translation:
        """That of a line, from those of its sentences."""
        return cls(
            text,
            sum(own.log_probability for own in parts),
            sum(own.length for own in parts),
            sum(own.score for own in parts) / len(parts),
            tuple(part for own in parts for part in own.parts),
            {name: sum(own.features[name] for own in parts) for name in parts[0].features},
            tuple(term for own in parts for term in own.unplaced),
        )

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
    guidance: float = 0.0  # as in `Path`, like the next
    met: int = 0

    @classmethod
    def of(cls, source: Sentence, target: list[str], path: Path) -> TranslatedPart:
        return cls(source.pieces, target, path.attention, path.alignment(), path.guidance, path.met)
