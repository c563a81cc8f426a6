"""Consensus, or minimum Bayes risk: choose the candidate that is most like the others."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fairseq_plugins.combination.method import Method, system_features
from fairseq_plugins.combination.pool import MAX_CHARACTERS, Pool
from fairseq_plugins.evaluation.metrics import AnyScript, Metric, make_metric
from fairseq_plugins.reranking.nbest import Hypothesis
from fairseq_plugins.reranking.tuning_set import Candidates
from fairseq_plugins.reranking.weights import model_scores
from fairseq_plugins.text.errors import InputError, blaming

DEFAULT_METRIC = "beer"
MAX_CANDIDATES = 5_000
MAX_ENTRIES = 10_000  # With the duplicates.


def agreements(candidates: Sequence[str], metric: Metric) -> tuple[list[int], np.ndarray]:
    """The candidates that may win, and how well each scores against every candidate.

    Higher is better, and against itself every candidate has the same best score. So equal weights
    rank by mean similarity to the others, and with unequal ones a candidate counts its own weight.
    """
    ids: dict[str, int] = {}
    distinct = np.array([ids.setdefault(text, len(ids)) for text in candidates])
    if len(ids) > MAX_CANDIDATES or len(candidates) > MAX_ENTRIES:
        raise InputError(
            f"consensus takes at most {MAX_CANDIDATES:,} distinct candidates among "
            f"{MAX_ENTRIES:,}, not {len(ids):,} among {len(candidates):,}"
        )
    if max(map(len, ids)) > MAX_CHARACTERS:
        raise InputError(f"a candidate has more than {MAX_CHARACTERS:,} characters")
    scores = metric.pairwise(list(ids)) * (1 if metric.higher_is_better else -1)
    rows = _eligible(candidates)
    table = scores[np.ix_(distinct[rows], distinct)]
    table[np.arange(len(rows)), rows] = scores.max()
    return rows.tolist(), table


def _eligible(candidates: Sequence[str]) -> np.ndarray:
    """The first of equal candidates. A bare full stop is like every sentence, so it is passed
    over unless most candidates have no words; an empty one, unless all are empty."""
    firsts = np.array(sorted({t: i for i, t in reversed([*enumerate(candidates)])}.values()))
    filled = np.array([bool(text.strip()) for text in candidates])
    worded = np.array([any(map(str.isalnum, text)) for text in candidates])
    allowed = worded if 2 * worded.sum() >= filled.sum() else filled
    return firsts[allowed[firsts]] if allowed.any() else firsts


def rank_by_consensus(
    hypotheses: Sequence[Hypothesis], metric: Metric, scale: float = 0.0
) -> list[Hypothesis]:
    """Rank an n-best list. Each entry votes with weight `softmax(scale * score)`.

    The result has distinct texts, and the feature `consensus`, which is also their score.
    """
    texts = [hypothesis.text for hypothesis in hypotheses]
    logits = np.array([scale * h.score if scale else 0.0 for h in hypotheses])
    if not np.isfinite(logits.max()):
        raise InputError("weighing by score needs finite scores and a finite scale")
    votes = np.exp(logits - logits.max())
    rows, table = agreements(texts, metric)
    utilities = model_scores(table, votes / votes.sum()).tolist()
    rated = (
        entry._replace(features={**entry.features, "consensus": utility}, score=utility)
        for entry, utility in zip((hypotheses[row] for row in rows), utilities, strict=True)
    )
    return sorted(rated, key=lambda entry: -entry.score)


def select_by_consensus(
    lists: Iterable[Sequence[Hypothesis]], metric: Metric, scale: float, origin: str
) -> Iterator[list[Hypothesis]]:
    """Stream the ranked lists. A refusal names their `origin` and the sentence."""
    for sentence, hypotheses in enumerate(lists):
        with blaming(f"{origin}, sentence {sentence}"):
            ranked = rank_by_consensus(hypotheses, metric, scale)
        yield ranked


@dataclass(frozen=True)
class ConsensusOptions:
    metric: str = DEFAULT_METRIC


class Consensus(Method):
    """Across systems. Tuning fits each system's weight as a voter."""

    objective = "bleu+chrf"
    tuner = "expected"
    rounds = 1
    Options = ConsensusOptions
    whole_lines = True

    def __init__(self, pool: Pool, options: ConsensusOptions) -> None:
        metric = AnyScript(make_metric(options.metric))
        self.feature_names = system_features("agreement", pool.systems)
        self._lists = []
        for index in range(len(pool.lines)):
            lines = pool.choices(index)
            with blaming(f"line {index + 1}"):
                rows, features = agreements(lines, metric)
            self._lists.append(Candidates([lines[row] for row in rows], features))

    def start_weights(self, trust: np.ndarray) -> np.ndarray:
        return trust

    def search(self, weights: np.ndarray, size: int) -> Iterator[Candidates]:
        for lines, features, _ in self._lists:
            ranking = np.argsort(-model_scores(features, weights), kind="stable")[:size]
            yield Candidates([lines[row] for row in ranking], features[ranking])
