"""Consensus, or minimum Bayes risk: choose the candidate that is most like the others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fairseq_plugins.combination.method import Candidates, Method, Tokens, system_features
from fairseq_plugins.evaluation.metrics import Metric, make_metric
from fairseq_plugins.reranking.nbest import Hypothesis
from fairseq_plugins.reranking.weights import model_scores
from fairseq_plugins.text.errors import InputError

DEFAULT_METRIC = "beer"
MAX_CANDIDATES = 5_000


def agreements(candidates: Sequence[str], metric: Metric) -> np.ndarray:
    """[i, j]: how well candidate i scores against candidate j; higher is better.

    Against itself, every candidate has the same best score. So with equal weights the ranking is
    by mean similarity to the others, and with unequal ones a candidate counts its own weight.
    """
    ids: dict[str, int] = {}
    rows = [ids.setdefault(text, len(ids)) for text in candidates]
    if len(ids) > MAX_CANDIDATES:
        raise InputError(f"consensus takes at most {MAX_CANDIDATES:,} candidates, not {len(ids):,}")
    scores = metric.pairwise(list(ids)) * (1 if metric.higher_is_better else -1)
    table = scores[np.ix_(rows, rows)]
    np.fill_diagonal(table, scores.max())
    return table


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
    utilities = model_scores(agreements(texts, metric), votes / votes.sum()).tolist()
    return [
        hypotheses[i]._replace(
            features={**hypotheses[i].features, "consensus": utilities[i]}, score=utilities[i]
        )
        for i in sorted(_eligible(texts).tolist(), key=lambda i: -utilities[i])
    ]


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

    def __init__(
        self,
        sentences: Sequence[Sequence[Tokens]],
        systems: Sequence[str],
        lang: str,
        options: ConsensusOptions,
    ) -> None:
        metric = make_metric(options.metric)
        self.feature_names = system_features("agreement", systems)
        self._lists = []
        for sentence in sentences:
            texts = ["".join(line) for line in sentence]
            rows = _eligible(texts)
            features = agreements(texts, metric)[rows]
            self._lists.append(Candidates([sentence[row] for row in rows], features))

    def start_weights(self, trust: np.ndarray) -> np.ndarray:
        return trust

    def search(self, weights: np.ndarray, size: int) -> Iterator[Candidates]:
        for lines, features in self._lists:
            ranking = np.argsort(-model_scores(features, weights), kind="stable")[:size]
            yield Candidates([lines[row] for row in ranking], features[ranking])
