"""Adding a model's opinion to n-best lists. Each model reads the raw text in its own way."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from fairseq_plugins.lm.query import LanguageModel, is_neural
from fairseq_plugins.lm.words import split_words
from fairseq_plugins.morphology.stored_pipelines import load_pipeline
from fairseq_plugins.reranking.features import check_feature_name
from fairseq_plugins.reranking.nbest import Hypothesis
from fairseq_plugins.text.documents.reader import Reader
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.model_files import is_language_model
from fairseq_plugins.text.segmentation import load_segmentation
from fairseq_plugins.text.tokenizers import make_tokenizer

_WINDOW_ENTRIES = 20_000

Score = tuple[float, int]  # a natural log-probability, and the number of tokens that it is for
# Takes sources, a list of translations for each, and the number of the first source.
ListScorer = Callable[[Sequence[str], Sequence[Sequence[str]], int], Sequence[Sequence[Score]]]
Pair = tuple[str, Sequence[Hypothesis]]


def rescore(
    lists: Iterable[Sequence[Hypothesis]],
    scorer: ListScorer,
    name: str,
    sources: Iterable[str] | None = None,
) -> Iterator[list[Hypothesis]]:
    """Stream the lists with the features `name` and, per token, `name_normalised`.

    Their order and total scores stay. A language model needs no `sources`.
    """
    first = 1
    for window in _windows(_paired(lists, sources)):
        for _, hypotheses in window:
            check_feature_name(hypotheses, name)
        texts = [[hypothesis.text for hypothesis in hypotheses] for _, hypotheses in window]
        scores = scorer([source for source, _ in window], texts, first)
        first += len(window)
        for (_, hypotheses), own in zip(window, scores, strict=True):
            yield [_with(*entry, name) for entry in zip(hypotheses, own, strict=True)]


def kind_of(model: str | Path) -> str:
    """`translation`, or the kind of language model: `neural` or `n-gram`."""
    if not is_neural(model):
        return "n-gram"
    return "neural" if is_language_model(model) else "translation"


def neural_scorer(model: str | Path, raw: bool = False, **options: Any) -> ListScorer:
    """A line's score is the sum over its sentences, unless `raw`."""
    # Imported late, so that an n-gram model need not wait for fairseq.
    from fairseq_plugins.generators.language_scorer import LanguageScorer

    scorer = LanguageScorer(model, **options)
    reader = Reader(scorer.codec.pipeline, scorer.codec.dictionary.indices, raw=raw)

    def score(lines: list[str]) -> Iterator[Score]:
        lists = [reader.read(line).segments for line in lines]
        scores = scorer.scores(segment.text for own in lists for segment in own)
        for own in lists:
            totals, lengths = zip(*islice(scores, len(own)), strict=True)
            yield sum(totals), sum(lengths)

    return _of_sentences(score)


def ngram_scorer(
    model: str | Path,
    lang: str | None = None,
    segmentation: str | Path | None = None,
    like: str | Path | None = None,
) -> ListScorer:
    """Text is tokenised for `lang` and then segmented, or else encoded as the target of `like`."""
    if like and (lang or segmentation):
        raise InputError("--like takes the whole text pipeline from the model; give no other")
    steps: list[Callable[[str], list[str]]] = [make_tokenizer(lang).tokenize] if lang else []
    if segmentation:
        steps.append(load_segmentation(segmentation).encode)
    if like:
        steps.append(load_pipeline(like, "target").encode)
    language_model = LanguageModel(model)

    def score(text: str) -> Score:
        words = split_words(reduce(lambda line, step: " ".join(step(line)), steps, text))
        return language_model.log10_prob(words) * math.log(10), len(words) + 1

    return _of_sentences(lambda texts: map(score, texts))


def _of_sentences(score: Callable[[list[str]], Iterable[Score]]) -> ListScorer:
    """The list scorer of a language model, which is given raw lines."""

    def scorer(_: Sequence[str], lists: Sequence[Sequence[str]], first: int) -> list[list[Score]]:
        scores = iter(score(list(chain(*lists))))
        return [list(islice(scores, len(texts))) for texts in lists]

    return scorer


def _with(hypothesis: Hypothesis, score: Score, name: str) -> Hypothesis:
    total, length = score
    added = {name: round(total, 6), f"{name}_normalised": round(total / length, 6)}
    return hypothesis._replace(features={**hypothesis.features, **added})


def _paired(lists: Iterable[Sequence[Hypothesis]], sources: Iterable[str] | None) -> Iterator[Pair]:
    if sources is None:
        yield from (("", hypotheses) for hypotheses in lists)
        return
    lines = sentences = 0
    for source, hypotheses in zip_longest(sources, lists):
        lines, sentences = lines + (source is not None), sentences + (hypotheses is not None)
        if lines == sentences:
            yield source, hypotheses
    if lines != sentences:
        raise InputError(f"the source has {lines} lines for {sentences} lists")


def _windows(pairs: Iterable[Pair]) -> Iterator[list[Pair]]:
    window, entries = [], 0
    for pair in pairs:
        window.append(pair)
        entries += len(pair[1])
        if entries >= _WINDOW_ENTRIES:
            yield window
            window, entries = [], 0
    if window:
        yield window
