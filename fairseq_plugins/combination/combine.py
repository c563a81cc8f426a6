"""Tuning and running any combination method on a pool of system outputs."""

import logging
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, fields, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from fairseq_plugins.combination.method import (
    DEFAULT_METHOD,
    SCORES_METHOD,
    Decoder,
    Method,
    load_method,
)
from fairseq_plugins.combination.pool import Pool
from fairseq_plugins.combination.quotes import KEEP_QUOTES, usual_quotes
from fairseq_plugins.combination.trust import trust_as_given, trust_by_score, trust_equally
from fairseq_plugins.evaluation.metrics import AnyScript, References, make_metric
from fairseq_plugins.reranking.nbest import Hypothesis, check_list_size
from fairseq_plugins.reranking.scorers import Scorer
from fairseq_plugins.reranking.tuning import Tuned, make_tuner, tune_decoder
from fairseq_plugins.reranking.weights import Weights, model_scores
from fairseq_plugins.text.errors import InputError, blaming, check_distinct

if TYPE_CHECKING:
    from fairseq_plugins.combination.quality import QualityEstimation

logger = logging.getLogger(__name__)

MAX_WEIGHT = 1e6  # Beyond it, rounding errors could pass for gains and keep a search going.
_SETTINGS: dict[str, Any] = {
    "method": str,
    "lang": str,
    "options": dict,
    "quotes": str | None,
    "scorers": list,
}


class Combiner:
    """One method at work on one pool. Get one from `make`."""

    weights: np.ndarray

    def __init__(
        self,
        pool: Pool,
        method: str,
        options: Mapping[str, Any],
        quotes: str | None = None,
        quotes_everywhere: bool = False,
        scorers: Sequence[Scorer] = (),
    ) -> None:
        kind = load_method(method)
        _check_request(pool, method, options, quotes, scorers)
        self.pool = pool.with_every_vote() if kind.is_classic else pool
        takes_lines = kind.whole_lines or options.get("splice") == "line"
        if quotes != KEEP_QUOTES and (quotes or not takes_lines):
            self.pool = self.pool.with_quotes(quotes, quotes_everywhere)
        self.options = kind.Options(**options)
        self.method: Method = kind(self.pool, self.options, *([scorers] if scorers else []))

    @classmethod
    def make(
        cls,
        pool: Pool,
        weights: Weights | None = None,
        method: str | None = None,
        options: Mapping[str, Any] | None = None,
        quotes: str | None = None,
        system_weights: Sequence[float] | None = None,
        scorers: Sequence[Scorer] = (),
    ) -> Combiner:
        """Under tuned `weights`, whose systems and scorers are matched by name, or else untuned.

        `options` and `quotes` override stored ones. `system_weights` are for untuned use.
        """
        if weights is None:
            method = method or DEFAULT_METHOD
            combiner = cls(pool, method, options or {}, quotes, bool(quotes), scorers)
            if system_weights is None and combiner.method.whole_lines:
                system_weights = (~pool.likeness.unrelated).tolist()
            trust = (
                trust_equally(pool)
                if system_weights is None
                else trust_as_given(pool, system_weights)
            )
            combiner.method.calibrate(trust, None)
            combiner.weights = combiner.method.start_weights(trust)
            return combiner
        if system_weights is not None:
            raise InputError("give tuned weights or system weights, not both")
        settings = _checked_settings(weights, method, pool.lang, scorers)
        pool = pool.reordered(weights.system_order(pool.systems))
        options = {**settings["options"], **(options or {})}
        everywhere = bool(quotes or settings.get("quotes_everywhere"))
        quotes = quotes or settings.get("quotes")
        combiner = cls(pool, settings["method"], options, quotes, everywhere, scorers)
        names = combiner.method.feature_names
        start = combiner.method.start_weights(trust_equally(pool))
        optional = [*combiner.method.optional_features, *(own.name for own in scorers)]
        untuned = {name: start[names.index(name)] for name in optional}
        combiner.weights = replace(weights, features=untuned | dict(weights.features)).vector(names)
        with blaming(weights.name):
            combiner.method.restore(settings.get("calibration"))
            if np.abs(combiner.weights).max() > MAX_WEIGHT:
                raise InputError(f"a weight is beyond {MAX_WEIGHT:,.0f}; scale them all down")
        return combiner

    def translations(self) -> Iterator[str]:
        return (found.texts[0] for found in self.method.search(self.weights, 1))

    def nbest(self, size: int) -> Iterator[list[Hypothesis]]:
        check_list_size(size)
        names = self.method.feature_names
        for texts, features, _ in self.method.search(self.weights, size):
            scores = model_scores(features, self.weights).tolist()
            distinct: dict[str, Hypothesis] = {}
            for text, row, score in zip(texts, features.tolist(), scores, strict=True):
                distinct.setdefault(
                    text, Hypothesis(text, dict(zip(names, row, strict=True)), score)
                )
            yield list(distinct.values())

    def draw(self, line: int) -> str:
        """The search space of one line, numbered from 1."""
        if not 1 <= line <= len(self.pool.lines):
            raise InputError(f"there is no line {line}: the systems have {len(self.pool.lines)}")
        return self.method.draw(line - 1, self.weights)


def _check_request(
    pool: Pool,
    method: str,
    options: Mapping[str, Any],
    quotes: str | None,
    scorers: Sequence[Scorer],
) -> None:
    kind = load_method(method)
    types: dict[str, Any] = {field.name: field.type for field in fields(kind.Options)}
    for option, value in options.items():
        if option not in types:
            raise InputError(f"the method {method} has no option {option}")
        if not isinstance(value, types[option]):
            raise InputError(f"the option {option} cannot be {value!r}")
    if quotes == KEEP_QUOTES and kind.is_classic:
        raise InputError(f"the method {method} writes quotation marks anew, so it cannot keep them")
    if quotes not in (None, KEEP_QUOTES) and len(quotes or "") != 2:
        raise InputError(
            f"give an opening and a closing quotation mark, as in „“, or keep; not {quotes}"
        )
    if quotes not in (None, KEEP_QUOTES) and kind.whole_lines:
        raise InputError(f"the method {method} chooses whole lines, and keeps their quotes")
    if pool.source is not None and kind.is_classic:
        raise InputError(f"the method {method} does not read the source")
    if scorers and not kind.takes_scorers:
        raise InputError(f"the method {method} takes no scorer; rescore its --nbest lists instead")
    check_distinct("scorer", [scorer.name for scorer in scorers])
    for scorer in scorers:
        if scorer.needs_source and pool.source is None:
            raise InputError(f"{scorer.name} compares a translation with its source; give --source")


def _checked_settings(
    weights: Weights, method: str | None, lang: str, scorers: Sequence[Scorer]
) -> Mapping[str, Any]:
    settings = {"scorers": [], **weights.settings}
    if not all(isinstance(settings.get(key), kind) for key, kind in _SETTINGS.items()):
        raise InputError(f"{weights.name}: not the weights of a combination")
    for key, given in (("method", method), ("lang", lang)):
        if given not in (None, settings[key]):
            raise InputError(f"{weights.name}: tuned for --{key} {settings[key]}, not {given}")
    for name in settings["scorers"]:
        if name not in [scorer.name for scorer in scorers]:
            raise InputError(f"{weights.name}: tuned with the scorer {name}; give it as --scorer")
    return settings


def with_combination(
    pool: Pool, weights: Weights | None = None, scorers: Sequence[Scorer] = ()
) -> Pool:
    """The pool with one more system, `combination`, which combines the others."""
    lines = Combiner.make(pool, weights, scorers=scorers).translations()
    rows = [[*row, line] for row, line in zip(pool.lines, lines, strict=True)]
    return Pool(rows, [*pool.systems, "combination"], pool.lang, pool.source)


def tune_combination(
    pool: Pool,
    references: References,
    method: str = DEFAULT_METHOD,
    options: Mapping[str, Any] | None = None,
    quotes: str | None = None,
    objective: str | None = None,
    tuner: str | None = None,
    rounds: int | None = None,
    scorers: Sequence[Scorer] = (),
) -> Weights:
    """Fit a method to `references[i]`, those of sentence i. What is not given is the method's."""
    kind, options, everywhere = load_method(method), options or {}, bool(quotes)
    _check_request(pool, method, options, quotes, scorers)
    metric = AnyScript(make_metric(objective or kind.objective))
    tuner = tuner or kind.tuner
    if rounds is not None and rounds < 0:
        raise InputError(f"the number of rounds cannot be {rounds}")
    if not any(map(any, pool.lines)) or not any(text.strip() for text in chain(*references)):
        raise InputError("there is nothing to tune on: the outputs or the references are empty")
    references = [[unicodedata.normalize("NFC", text) for text in texts] for texts in references]
    if not kind.whole_lines:
        quotes = quotes or usual_quotes(chain(*references))
    combiner = Combiner(pool, method, options, quotes, everywhere, scorers)
    search, trust = combiner.method, trust_by_score(combiner.pool, references)
    calibration = search.calibrate(trust, references)

    def fit(decode: Decoder, start: np.ndarray, most_rounds: int) -> Tuned:
        tuner_options = dict(kind.tuner_options) if tuner == kind.tuner else {}
        if tuner == "expected":
            tuner_options["prior"] = start
        names = search.feature_names[: len(start)]
        most_rounds = rounds if most_rounds and rounds is not None else most_rounds
        fitter = make_tuner(tuner, **tuner_options)
        return tune_decoder(decode, references, metric, fitter, names, start, most_rounds)

    tuned = search.tune(fit, search.start_weights(trust))
    outputs = zip(pool.systems, zip(*pool.lines, strict=True), strict=True)
    singles = [(metric.corpus_score(lines, references), system) for system, lines in outputs]
    logger.info(
        "%s on the tuning set: %.2f combined, %.2f for the best system, %s",
        *(metric.name, tuned.score, *(max if metric.higher_is_better else min)(singles)),
    )
    settings = _settings(combiner, method, scorers) | {
        "quotes": quotes,
        "quotes_everywhere": everywhere,
        "objective": metric.name,
        "tuning_score": round(tuned.score, 4),
        "calibration": calibration,
    }
    return Weights.from_vector(search.feature_names, tuned.weights, pool.systems, settings)


def tune_to_scores(
    pool: Pool,
    scores: np.ndarray,
    options: Mapping[str, Any] | None = None,
    scorers: Sequence[Scorer] = (),
) -> Weights:
    """Fit the choice among whole lines to `scores` [systems, lines], which is NaN for unjudged."""
    combiner = Combiner(pool, SCORES_METHOD, options or {}, scorers=scorers)
    method = cast("QualityEstimation", combiner.method)
    settings = _settings(combiner, SCORES_METHOD, scorers)
    return Weights.from_vector(method.feature_names, method.fit(scores), pool.systems, settings)


def _settings(combiner: Combiner, method: str, scorers: Sequence[Scorer]) -> dict[str, Any]:
    return {
        "method": method,
        "lang": combiner.pool.lang,
        "options": asdict(combiner.options),
        "scorers": [scorer.name for scorer in scorers],
    }
