"""Our metrics for `fairseq-generate --scoring`, as morph_bleu, morph_ter and so on."""

from typing import Any

from fairseq.dataclass import FairseqDataclass
from fairseq.scoring import BaseScorer, register_scorer

from fairseq_plugins.evaluation.metrics import METRIC_NAMES, make_metric


class MetricScorer(BaseScorer):
    metric_name: str

    def __init__(self, cfg: Any):
        super().__init__(cfg)
        self.metric = make_metric(self.metric_name)

    def score(self) -> float:
        return self.metric.corpus_score(self.pred, [[reference] for reference in self.ref])

    def result_string(self) -> str:
        return f"{self.metric.label} = {self.score():.2f} ({self.metric.signature})"


for _name in METRIC_NAMES:
    # fairseq's registry wants a class of its own name for each entry.
    _scorer = type(f"MetricScorer_{_name}", (MetricScorer,), {"metric_name": _name})
    register_scorer(f"morph_{_name}", dataclass=FairseqDataclass)(_scorer)
