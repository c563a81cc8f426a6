"""Fitting a phrase-based model's weights to a metric."""

import logging
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np

from fairseq_plugins.evaluation.metrics import Metric, make_metric
from fairseq_plugins.reranking.tuning import Tuner, make_tuner, tune_decoder
from fairseq_plugins.reranking.tuning_set import Candidates
from fairseq_plugins.reranking.weights import Weights
from fairseq_plugins.smt.decoder import distortion_limit
from fairseq_plugins.smt.features import CORE, initial_weights
from fairseq_plugins.smt.settings import (
    TUNER,
    TUNING_ROUNDS,
    TUNING_SEARCH,
    SearchOptions,
    check_range,
)
from fairseq_plugins.smt.storage import DISTORTION_SETTING, WEIGHTS_FILE, Model
from fairseq_plugins.smt.system import PhraseBasedSystem
from fairseq_plugins.text.errors import InputError, check_choice
from fairseq_plugins.text.files import check_outputs, find_file
from fairseq_plugins.text.lines import read_parallel

logger = logging.getLogger(__name__)


def tune(
    model: str | Path,
    data: str | Path,
    out: str | Path | None = None,
    *,
    metric: Metric | None = None,
    tuner: Tuner | None = None,
    rounds: int = TUNING_ROUNDS,
    config: SearchOptions | None = None,
    init: str | Path | None = None,
    without: Collection[str] = (),
    raw: bool = False,
) -> Weights:
    """Tune on `valid` in `data`, and write the weights to `out`, or else into the model.

    The start is `init`, or else the model's weights; features that these lack get their first
    weights. The components named in `without` are switched off. Each line is read as a
    document, unless `raw`.
    """
    check_range("number of rounds", rounds, 1, 1000)
    opened, metric = Model(model), metric or make_metric("bleu")
    config = config or SearchOptions(**TUNING_SEARCH)
    if config.nbest == 1:
        raise InputError("tuning needs n-best lists of at least 2")
    for name in without:
        check_choice("component", name, opened.components)
    paths = [find_file(Path(data, f"valid.{side.lang}")) for side in (opened.source, opened.target)]
    out = out or opened.folder / WEIGHTS_FILE
    check_outputs([*paths, *opened.files()], [out])
    pairs = list(read_parallel(*paths))
    if not pairs:
        raise InputError(f"{paths[0]}: there is no text to tune on")

    given = opened.weights(init)
    start = initial_weights(name for name in opened.components if name not in without)
    start |= {name: weight for name, weight in given.features.items() if name in start}
    usable = given.features.keys() & initial_weights(opened.components).keys()
    given.check_names("features", given.features, usable)
    names, settings = list(start), {DISTORTION_SETTING: distortion_limit(given, config)}
    unknown = names.index(CORE["unknown"].label)

    def decode(vector: np.ndarray) -> Iterator[Candidates]:
        current = Weights.from_vector(names, vector, (), settings)
        system = PhraseBasedSystem(opened, config, current, raw=raw)
        for entries in system.entries(source for source, _ in pairs):
            found = Candidates(list(entries), np.array([row for _, row in entries.values()]))
            # With the penalty for copying constant in a list, no tuner can turn it into a reward.
            penalties = found.features[:, unknown]
            yield found.select(np.flatnonzero(penalties == penalties[0]).tolist())

    references = [[reference] for _, reference in pairs]
    vector = np.array(list(start.values()))
    tuned = tune_decoder(
        decode, references, metric, tuner or make_tuner(TUNER), names, vector, rounds
    )
    logger.info("%s at the start %.2f, tuned %.2f", metric.name, tuned.start_score, tuned.score)
    outcome = {"metric": metric.name, "tuning_score": tuned.score}
    weights = Weights.from_vector(names, tuned.weights, (), {**settings, **outcome})
    weights.save(out)
    return weights
