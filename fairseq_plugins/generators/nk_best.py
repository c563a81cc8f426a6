"""Search whose n best, each in its k best inflections, are rescored by other models.

That is LIMSI's nk-best reinflection. For a model without factors k is 1, which gives UEDIN's
rescoring by right-to-left models.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fairseq_plugins.generators import beam_search
from fairseq_plugins.generators.beam_search import Demands, SearchConfig
from fairseq_plugins.generators.scorers.registry import load_scorers
from fairseq_plugins.generators.scorers.translation import TranslationScorer
from fairseq_plugins.generators.steppers import Source
from fairseq_plugins.generators.translations import Translation
from fairseq_plugins.generators.translator import Models, Translator
from fairseq_plugins.reranking.scorers import Scorer
from fairseq_plugins.text.errors import InputError

DEFAULT_BEAM, DEFAULT_INFLECTIONS, MAX_INFLECTIONS = 30, 10, 1000
DEFAULT_WEIGHT = 0.4
_WINDOW_CANDIDATES = 100_000
_SHARED_OPTIONS = ("batch_size", "precision", "device")  # For the rescorers that can use them.
_FIRST_SCORED = 4  # These are scored in full, and set the bar at which the rest are given up.


class NkBestTranslator(Translator):
    """Ranks by a weighted sum of the own score and the rescorers' mean, each per token.

    The search's whole beam is rescored, and `config.nbest` come out. Without rescorers,
    `config.nbest` come out, each in all its inflections.
    """

    def __init__(
        self,
        models: Models,
        rescorers: Sequence[str | Path] = (),
        config: SearchConfig | None = None,
        *,
        inflections: int | None = None,
        rescorer_weight: float = DEFAULT_WEIGHT,
        **options: Any,
    ):
        if not 0 <= rescorer_weight <= 1:
            raise InputError(f"the rescorers' weight must be from 0 to 1, not {rescorer_weight}")
        if inflections is not None and not 1 <= inflections <= MAX_INFLECTIONS:
            raise InputError(f"the number of inflections must be from 1 to {MAX_INFLECTIONS:,}")
        super().__init__(models, config or SearchConfig(beam=DEFAULT_BEAM), **options)
        factored = inflections or self.codecs[0].target_factors
        self.inflector = self.factored_pipeline() if factored else None
        self.inflections = inflections or (DEFAULT_INFLECTIONS if factored else 1)
        self.weight = rescorer_weight
        self.rescorers = self._load_rescorers(rescorers, options)
        self.reads_analyses |= any(own.reads_analyses for own in self.rescorers.values())
        if rescorers:
            self.config = replace(self.config, nbest=self.config.width)
        else:
            self.list_size *= self.inflections
        candidates = self.config.nbest * self.inflections
        least = self.batch_lines if self.batch_size else 1
        self.window_size = min(self.window_size, max(_WINDOW_CANDIDATES // candidates, least))

    def _load_rescorers(
        self, specs: Sequence[str | Path], options: Mapping[str, Any]
    ) -> dict[str, Scorer]:
        scorers = load_scorers(
            specs,
            lang=self.languages[1],
            source_lang=self.languages[0],
            config=replace(self.config, attention=False),
            raw=True,
            **{name: value for name, value in options.items() if name in _SHARED_OPTIONS},
        )
        for spec, scorer in zip(specs, scorers, strict=True):
            if isinstance(scorer, TranslationScorer):
                scorer.translator.codecs[0].check_languages(*self.languages, owner=spec)
        return {f"rescorer{number}": scorer for number, scorer in enumerate(scorers, 1)}

    def rank(self, log_probability: float, length: int, features: Mapping[str, float]) -> float:
        """A rescorer that has not scored yet counts as 0, the most that it can give.

        For that to hold, a cosine counts as its value less 1.
        """
        normalise = self.config.normalise
        own = normalise(log_probability + features.get("inflection", 0), length)
        if not self.rescorers:
            return own
        others = sum(
            normalise(features[name], int(features[f"{name}_length"]))
            if rescorer.is_probability
            else features[name] - 1
            for name, rescorer in self.rescorers.items()
            if name in features
        )
        return (1 - self.weight) * own + self.weight * others / len(self.rescorers)

    def search_parts(
        self, parts: Sequence[tuple[str, Source]], demands: Demands | None = None
    ) -> Iterable[list[Translation]]:
        lists = super().search_parts(parts, demands)
        return self.rescore([line for line, _ in parts], list(lists)) if self.rescorers else lists

    def rescore(
        self, lines: Sequence[str], lists: Sequence[Sequence[Translation]]
    ) -> list[list[Translation]]:
        """The best of each list, exactly as if every candidate were scored in full."""
        size = self.list_size
        first = max(size, _FIRST_SCORED)
        heads = self._scored(lines, [own[:first] for own in lists], [-math.inf] * len(lists))
        bars = [_best_first(own)[:size][-1].score for own in heads]
        tails = self._scored(lines, [own[first:] for own in lists], bars)
        return [_best_first(head + tail)[:size] for head, tail in zip(heads, tails, strict=True)]

    def _listed(
        self, line: str, source: Source, paths: Sequence[beam_search.Path]
    ) -> list[Translation]:
        """Every distinct text that the paths can be inflected to, best first."""
        distinct: dict[str, Translation] = {}
        for entry in _best_first(own for path in paths for own in self._texts(line, source, path)):
            distinct.setdefault(entry.text, entry)
        return list(distinct.values())

    def _texts(self, line: str, source: Source, path: beam_search.Path) -> list[Translation]:
        if self.inflector is None:
            return [self._with(entry, {}) for entry in super()._listed(line, source, [path])]
        part = self._part(source, path)
        texts = self.inflector.inflections(part.target, line, self.inflections)
        best, best_log_probability = self._described(texts[0][0], part, path), texts[0][1]
        # Relative to the best inflection, which so keeps the score that it has in plain search.
        return [self._with(best, {"inflection": p - best_log_probability}, t) for t, p in texts]

    def _scored(
        self, lines: Sequence[str], lists: Sequence[Sequence[Translation]], bars: Sequence[float]
    ) -> list[list[Translation]]:
        """The candidates that reach their bar, with every rescorer's features."""
        share = max(self.weight / len(self.rescorers), 1e-9)
        kept = _reaching(lists, bars)
        for name, rescorer in self.rescorers.items():
            texts = [[entry.text for entry in own] for own in kept]
            least = [
                [(bar - entry.score) / share for entry in own]
                for own, bar in zip(kept, bars, strict=True)
            ]
            score_lists = rescorer.score_reaching(lines, texts, least)
            scored = (
                [
                    self._with(entry, {name: total, f"{name}_length": length})
                    for entry, (total, length) in zip(own, scores, strict=True)
                    if total > -math.inf
                ]
                for own, scores in zip(kept, score_lists, strict=True)
            )
            kept = _reaching(scored, bars)
        return kept

    def _with(
        self, entry: Translation, features: Mapping[str, float], text: str | None = None
    ) -> Translation:
        total, length = entry.log_probability, entry.length
        features = {**entry.features, **features}
        score = self.rank(total + entry.parts[0].guidance, length, features)
        text = entry.text if text is None else text
        return Translation(text, total, length, score, entry.parts, features)


def _best_first(translations: Iterable[Translation]) -> list[Translation]:
    return sorted(translations, key=lambda entry: -entry.score)


def _reaching(
    lists: Iterable[Sequence[Translation]], bars: Sequence[float]
) -> list[list[Translation]]:
    return [[e for e in own if e.score >= bar] for own, bar in zip(lists, bars, strict=True)]
