"""What a combination method provides, and the methods by name."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, ClassVar

import numpy as np

from fairseq_plugins.combination.pool import Pool
from fairseq_plugins.evaluation.metrics import References
from fairseq_plugins.reranking.tuning import Tuned
from fairseq_plugins.reranking.tuning_set import Candidates
from fairseq_plugins.text.errors import InputError, check_choice

Tokens = tuple[str, ...]
Decoder = Callable[[np.ndarray], Iterable[Candidates]]
# Takes a decoder, its start weights and the most rounds.
Fit = Callable[[Decoder, np.ndarray, int], Tuned]

METHODS = {
    "vote": ("vote.search", "VoteSearch"),
    "confusion": ("confusion", "ConfusionNetworks"),
    "memt": ("memt", "Memt"),
    "consensus": ("consensus", "Consensus"),
    "quality": ("quality", "QualityEstimation"),
}
DEFAULT_METHOD = "vote"
SCORES_METHOD = "quality"  # The one that can be fitted to scores of single lines.
SPLICES = ("line", "sentence", "clause", "word")


@dataclass(frozen=True)
class NoOptions:
    pass


class Method(ABC):
    """A search space over one set of sentences, prepared once and searched under any weights."""

    objective: ClassVar[str]
    tuner: ClassVar[str]
    tuner_options: ClassVar[dict[str, Any]] = {}
    rounds: ClassVar[int]  # The most rounds of searching and tuning.
    list_size: ClassVar[int] = 100  # Hypotheses per sentence in each round.
    # A dataclass of JSON values with defaults. They are stored with the weights.
    Options: ClassVar[type] = NoOptions
    # A method that only chooses among the inputs leaves their quotation marks as they are.
    whole_lines: ClassVar[bool] = False
    # A paper's method knows neither the source nor abstentions.
    is_classic: ClassVar[bool] = False
    takes_scorers: ClassVar[bool] = False  # Then they are the constructor's third argument.
    # Stored weights may lack these, which then keep their start weights.
    optional_features: ClassVar[tuple[str, ...]] = ()

    feature_names: list[str]

    @abstractmethod
    def __init__(self, pool: Pool, options: Any) -> None: ...

    def calibrate(self, trust: np.ndarray, references: References | None) -> Any:
        """Learn whatever is not a weight of the linear model, from references if there are any.

        It is called before any search. The result is JSON, which is stored with the weights.
        """
        return None

    def restore(self, calibration: Any) -> None:
        """Take the result of an earlier `calibrate`, in place of calibrating."""
        return

    @abstractmethod
    def start_weights(self, trust: np.ndarray) -> np.ndarray:
        """Weights that work untuned, given a positive share for each system; shares sum to 1."""

    @abstractmethod
    def search(self, weights: np.ndarray, size: int) -> Iterator[Candidates]:
        """For each line, from 1 to `size` hypotheses, ranked by `features @ weights`."""

    def tune(self, fit: Fit, start: np.ndarray) -> Tuned:
        return fit(lambda weights: self.search(weights, self.list_size), start, self.rounds)

    def draw(self, index: int, weights: np.ndarray) -> str:
        """A picture of one sentence's search space."""
        raise InputError("only the method confusion can be drawn")


def system_features(feature: str, systems: Sequence[str]) -> list[str]:
    """The names of a feature that every system has its own copy of."""
    return [f"{feature}:{system}" for system in systems]


def load_method(name: str) -> type[Method]:
    check_choice("method", name, METHODS)
    module, attribute = METHODS[name]
    return getattr(import_module(f"{__package__}.{module}"), attribute)
