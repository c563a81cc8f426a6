"""Translating the dev set during training, to choose checkpoints by BLEU or another metric."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from fairseq.logging import metrics as fairseq_metrics

from fairseq_plugins.evaluation.metrics import Metric, make_metric
from fairseq_plugins.generators.batches import search_all
from fairseq_plugins.generators.beam_search import SearchConfig
from fairseq_plugins.generators.fairseq_generator import sentences_of
from fairseq_plugins.generators.steppers import Ensemble
from fairseq_plugins.generators.unknown_words import UnknownWords
from fairseq_plugins.models.codec import Codec


class DevMetrics:
    """Logs each count as a Python number, which workers can sum and checkpoints can hold."""

    def __init__(self, names: Sequence[str], beam: int):
        self.metrics = {name: make_metric(name) for name in names}
        self.search = SearchConfig(beam=beam)

    def counts(
        self, ensemble: Ensemble, codec: Codec, sample: Mapping[str, Any]
    ) -> dict[str, float]:
        sources = sentences_of(sample["net_input"])
        lists = search_all(ensemble, [[source] for source in sources], self.search)
        hypotheses, references = [], []
        for [best], source, (line, reference) in zip(
            lists, sources, sample["raw_pairs"], strict=True
        ):
            source = source._replace(pieces=codec.source.pipeline.encode(line))
            pieces = UnknownWords().pieces(best, source, codec)
            hypotheses.append(codec.target.pipeline.decode(pieces, line))
            references.append([reference])
        counts: dict[str, float] = {}
        for name, metric in self.metrics.items():
            totals = metric.statistics(hypotheses, references).sum(0).tolist()
            counts.update(zip(_keys(name, metric), totals, strict=True))
        return counts

    def log(self, outputs: Sequence[Mapping[str, Any]]) -> None:
        for name, metric in self.metrics.items():
            keys = _keys(name, metric)
            if any(keys[0] in output for output in outputs):
                for key in keys:
                    fairseq_metrics.log_scalar(key, sum(float(o.get(key, 0)) for o in outputs))
                fairseq_metrics.log_derived(name, partial(_score, metric, keys))


def _keys(name: str, metric: Metric) -> list[str]:
    return [f"_{name}_{index}" for index in range(metric.width)]


def _score(metric: Metric, keys: Sequence[str], meters: Mapping[str, Any]) -> float:
    return round(float(metric.score(np.array([meters[key].sum for key in keys]))), 3)
