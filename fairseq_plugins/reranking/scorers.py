"""What rescoring, reranking and combination ask of a model: a number for each translation."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain, islice

# A total, where higher is better, and the number of tokens that it is for, at least 1.
Score = tuple[float, int]
Lists = Sequence[Sequence[str]]


class Scorer(ABC):
    """Reads raw text. `generators.scorers.registry.load_scorer` makes one of any model."""

    name: str = "scorer"  # of its feature, unless the user gives another
    needs_source: bool = False
    is_probability: bool = True  # A total is a natural log-probability, or else a cosine.
    reads_analyses: bool = False

    def __call__(
        self, sources: Sequence[str], lists: Lists, first: int = 1
    ) -> Sequence[Sequence[Score]]:
        """The score of each translation of each source. Equal ones are scored once.

        Messages call the first source line `first`. Unless `needs_source`, `sources` may be empty.
        """
        contexts: Sequence[Hashable] = sources
        if not self.needs_source:
            sources = contexts = [""] * len(lists)
        elif self.reads_analyses:  # Equal lines may come with different analyses.
            contexts = range(len(sources))
        places: dict[tuple[Hashable, str], int] = {}
        distinct, numbers = [], []
        for context, texts in zip(contexts, lists, strict=True):
            distinct.append(
                [text for text in dict.fromkeys(texts) if (context, text) not in places]
            )
            numbers.append([places.setdefault((context, text), len(places)) for text in texts])
        scores = list(self.score(sources, distinct, first)) if places else []
        return [[scores[number] for number in own] for own in numbers]

    @abstractmethod
    def score(self, sources: Sequence[str], lists: Lists, first: int) -> Iterable[Score]:
        """The scores of all the lists' texts in a row. A list may be empty."""

    def score_reaching(
        self, sources: Sequence[str], lists: Lists, least_scores: Sequence[Sequence[float]]
    ) -> Sequence[Sequence[Score]]:
        """A text that cannot reach its least normalised score may be given up, with -inf."""
        return self(sources, lists)


def texts_of(lists: Lists) -> list[str]:
    return list(chain.from_iterable(lists))


def summed(scores: Iterable[Score], counts: Iterable[int]) -> Iterable[Score]:
    """The scores of lines, from those of their parts and the number of parts in each line."""
    remaining = iter(scores)
    for count in counts:
        own = list(islice(remaining, count))
        yield sum(total for total, _ in own), max(1, sum(length for _, length in own))
