"""The features of the linear model: their names, first weights and places in the decoder."""

from collections.abc import Iterable
from typing import NamedTuple

from fairseq_plugins.smt.settings import MAX_LANGUAGE_MODELS, REORDERINGS

TRANSLATION, WORDS, PHRASES, UNKNOWN = 0, 4, 5, 6
DISTORTION = 7  # The features before this one depend on the phrase pair alone.
REORDERING = 8
ORIENTATIONS = 6  # Monotone, swap and discontinuous; towards the previous phrase, then the next.
MONOTONE, SWAP, DISCONTINUOUS = range(3)
NEXT = 3
OPERATIONS = REORDERING + ORIENTATIONS * len(REORDERINGS)
DISTANCE, GAPS, OPEN_GAPS, DELETIONS, BILINGUAL, LANGUAGE = range(OPERATIONS + 1, OPERATIONS + 7)
COLUMNS = LANGUAGE + MAX_LANGUAGE_MODELS

UNKNOWN_PENALTY = -100.0


class Component(NamedTuple):
    """Features that are used together, under one label of an n-best list."""

    label: str
    column: int
    weights: tuple[float, ...]

    @property
    def names(self) -> list[str]:
        if len(self.weights) == 1:
            return [self.label]
        return [f"{self.label}[{index}]" for index in range(len(self.weights))]


CORE = {
    "translation": Component("TranslationModel0", TRANSLATION, (0.2,) * 4),
    "words": Component("WordPenalty0", WORDS, (-1.0,)),
    "phrases": Component("PhrasePenalty0", PHRASES, (0.2,)),
    "unknown": Component("UnknownWordPenalty0", UNKNOWN, (1.0,)),
    "distortion": Component("Distortion0", DISTORTION, (0.3,)),
}
LANGUAGE_MODELS = [f"lm{number}" for number in range(MAX_LANGUAGE_MODELS)]
COMPONENTS = {
    **CORE,
    **{
        kind: Component(
            f"{kind.title()}Reordering0", REORDERING + ORIENTATIONS * place, (0.3,) * ORIENTATIONS
        )
        for place, kind in enumerate(REORDERINGS)
    },
    "operations": Component("OpSequenceModel0", OPERATIONS, (0.08, -0.02, 0.02, -0.001, 0.03)),
    "bilingual": Component("BilingualLM0", BILINGUAL, (0.1,)),
    **{
        name: Component(name.upper(), LANGUAGE + number, (0.5,))
        for number, name in enumerate(LANGUAGE_MODELS)
    },
}
COLUMN_OF = {
    name: component.column + index
    for component in COMPONENTS.values()
    for index, name in enumerate(component.names)
}


def orientation_columns(place: int) -> slice:
    """Those of one reordering model, in a row of several."""
    return slice(place * ORIENTATIONS, (place + 1) * ORIENTATIONS)


def initial_weights(components: Iterable[str]) -> dict[str, float]:
    """Of the core and these components. The language models share one weight."""
    chosen = {*CORE, *components}
    sharing = chosen.intersection(LANGUAGE_MODELS)
    return {
        feature: weight / len(sharing) if name in sharing else weight
        for name, component in COMPONENTS.items()
        if name in chosen
        for feature, weight in zip(component.names, component.weights, strict=True)
    }
