"""Tuning and running any combination method on a pool of system outputs."""

import logging
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, fields
from itertools import chain
from typing import Any

import numpy as np

from fairseq_plugins.combination import typography
from fairseq_plugins.combination.method import DEFAULT_METHOD, Method, Tokens, load_method
from fairseq_plugins.combination.pool import Pool
from fairseq_plugins.combination.trust import trust_as_given, trust_by_score, trust_equally
from fairseq_plugins.evaluation.metrics import References, make_metric
from fairseq_plugins.reranking.nbest import Hypothesis, check_list_size
from fairseq_plugins.reranking.tuning import make_tuner, tune_decoder
from fairseq_plugins.reranking.tuning_set import Candidates
from fairseq_plugins.reranking.weights import Weights, model_scores
from fairseq_plugins.text.errors import InputError, blaming
from fairseq_plugins.text.languages import base_language

logger = logging.getLogger(__name__)

MAX_WEIGHT = 1e6  # Beyond it, rounding errors could pass for gains and keep a search going.
_SETTINGS: dict[str, Any] = {"method": str, "lang": str, "options": dict, "quotes": str | None}


class Combiner:
    """One method at work on one pool. Get one from `make`."""

    weights: np.ndarray

    def __init__(self, pool: Pool, method: str, options: Mapping[str, Any], quotes: str | None):
        kind = load_method(method)
        types: dict[str, Any] = {field.name: field.type for field in fields(kind.Options)}
        for option, value in options.items():
            if option not in types:
                raise InputError(f"the method {method} has no option {option}")
            if not isinstance(value, types[option]):
                raise InputError(f"the option {option} cannot be {value!r}")
        if quotes is not None and len(quotes) != 2:
            raise InputError(
                f"give an opening and a closing quotation mark, as in „“, not {quotes}"
            )
        if quotes and kind.whole_lines:
            raise InputError(f"the method {method} chooses whole lines, and keeps their quotes")
        self.pool, self.options, self.quotes = pool, kind.Options(**options), quotes
        if kind.whole_lines:
            sentences: Sequence[Sequence[Tokens]] = [[(x,) for x in row] for row in pool.lines]
        else:
            sentences = pool.sentences
        self.method: Method = kind(sentences, pool.systems, pool.lang, self.options)

    @classmethod
    def make(
        cls,
        pool: Pool,
        weights: Weights | None = None,
        method: str | None = None,
        options: Mapping[str, Any] | None = None,
        quotes: str | None = None,
        system_weights: Sequence[float] | None = None,
    ) -> Combiner:
        """Under tuned `weights`, whose systems are matched by name, or else untuned.

        `options` and `quotes` override stored ones. `system_weights` are for untuned use.
        """
        if weights is None:
            combiner = cls(pool, method or DEFAULT_METHOD, options or {}, quotes)
            if system_weights is None and combiner.method.whole_lines:
                system_weights = [1] * len(pool.systems)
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
        settings = _checked_settings(weights, method, pool.lang)
        pool = pool.reordered(weights.system_order(pool.systems))
        options = {**settings["options"], **(options or {})}
        combiner = cls(pool, settings["method"], options, quotes or settings.get("quotes"))
        combiner.weights = weights.vector(combiner.method.feature_names)
        with blaming(weights.name):
            combiner.method.restore(settings.get("calibration"))
            if np.abs(combiner.weights).max() > MAX_WEIGHT:
                raise InputError(f"a weight is beyond {MAX_WEIGHT:,.0f}; scale them all down")
        return combiner

    def translations(self) -> Iterator[str]:
        return (found.texts[0] for found in self.decode(self.weights, 1))

    def nbest(self, size: int) -> Iterator[list[Hypothesis]]:
        check_list_size(size)
        names = self.method.feature_names
        for texts, features, _ in self.decode(self.weights, size):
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

    def decode(self, weights: np.ndarray, size: int) -> Iterator[Candidates]:
        for index, (hypotheses, features) in enumerate(self.method.search(weights, size)):
            if self.method.whole_lines:
                yield Candidates(["".join(line) for line in hypotheses], features)
            else:
                texts = [self.pool.write(index, tokens, self.quotes) for tokens in hypotheses]
                yield Candidates(texts, features)


def _checked_settings(weights: Weights, method: str | None, lang: str) -> Mapping[str, Any]:
    settings = weights.settings
    if not all(isinstance(settings.get(key), kind) for key, kind in _SETTINGS.items()):
        raise InputError(f"{weights.name}: not the weights of a combination")
    for key, given in (("method", method), ("lang", base_language(lang))):
        if given not in (None, settings[key]):
            raise InputError(f"{weights.name}: tuned for --{key} {settings[key]}, not {given}")
    return settings


def with_combination(pool: Pool, weights: Weights | None = None) -> Pool:
    """The pool with one more system, `combination`, which combines the others."""
    lines = Combiner.make(pool, weights).translations()
    rows = [[*row, line] for row, line in zip(pool.lines, lines, strict=True)]
    return Pool(rows, [*pool.systems, "combination"], pool.lang)


def tune_combination(
    pool: Pool,
    references: References,
    method: str = DEFAULT_METHOD,
    options: Mapping[str, Any] | None = None,
    quotes: str | None = None,
    objective: str | None = None,
    tuner: str | None = None,
    rounds: int | None = None,
) -> Weights:
    """Fit a method to `references[i]`, those of sentence i. What is not given is the method's."""
    kind = load_method(method)
    metric = make_metric(objective or kind.objective)
    tuner = tuner or kind.tuner
    if rounds is not None and rounds < 0:
        raise InputError(f"the number of rounds cannot be {rounds}")
    if not any(map(any, pool.lines)) or not any(text.strip() for text in chain(*references)):
        raise InputError("there is nothing to tune on: the outputs or the references are empty")
    references = [[unicodedata.normalize("NFC", text) for text in texts] for texts in references]
    if not kind.whole_lines:
        quotes = quotes or typography.usual_quotes(chain(*references))
    trust = trust_by_score(pool, references)
    combiner = Combiner(pool, method, options or {}, quotes)
    search = combiner.method
    tokenized = [[pool.tokenize(text) for text in texts] for texts in references]
    calibration = search.calibrate(trust, tokenized)
    start = search.start_weights(trust)
    tuner_options = dict(kind.tuner_options) if tuner == kind.tuner else {}
    if tuner == "expected":
        tuner_options["prior"] = start
    tuned = tune_decoder(
        lambda weights: combiner.decode(weights, kind.list_size),
        references,
        metric,
        make_tuner(tuner, **tuner_options),
        search.feature_names,
        start,
        kind.rounds if rounds is None else rounds,
    )
    outputs = zip(pool.systems, zip(*pool.lines, strict=True), strict=True)
    singles = [(metric.corpus_score(lines, references), system) for system, lines in outputs]
    logger.info(
        "%s on the tuning set: %.2f combined, %.2f for the best system, %s",
        *(metric.name, tuned.score, *(max if metric.higher_is_better else min)(singles)),
    )
    settings = {
        "method": method,
        "lang": base_language(pool.lang),
        "options": asdict(combiner.options),
        "quotes": quotes,
        "objective": metric.name,
        "tuning_score": round(tuned.score, 4),
        "calibration": calibration,
    }
    return Weights.from_vector(search.feature_names, tuned.weights, pool.systems, settings)
