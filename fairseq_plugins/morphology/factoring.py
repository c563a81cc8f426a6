"""Learning a factored pipeline from parallel text, which is tagged once."""

import logging
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import IO

from tqdm import tqdm

from fairseq_plugins.corpus.word_alignment import align_words
from fairseq_plugins.corpus.workers import map_blocks
from fairseq_plugins.morphology.clusters import Thresholds, Translations, learn_clusters
from fairseq_plugins.morphology.conllu import Word, project, with_analyses
from fairseq_plugins.morphology.dictionary import Analysis, Entry, FormDictionary
from fairseq_plugins.morphology.factored import FactoredPipeline
from fairseq_plugins.morphology.lexicon import Readings, consolidate, nearest, raw_analysis
from fairseq_plugins.morphology.tagger import Tagger
from fairseq_plugins.morphology.tags import NULL_TAG
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.pipeline import Pipeline, PipelineConfig, learn_pipelines, sample_lines
from fairseq_plugins.text.segmenters import SentencePieceSegmenter

logger = logging.getLogger(__name__)


def learn_factored_pipeline(
    config: PipelineConfig,
    src_lang: str,
    tgt_lang: str,
    read_source: Callable[[], Iterable[str]],
    read_target: Callable[[], Iterable[str]],
    analyses: Tagger | str | Path,
    clustering: Thresholds | None = None,
    tagger: Tagger | None = None,
) -> tuple[Pipeline, FactoredPipeline, Iterator[list[str]]]:
    """Both pipelines, and the symbols of every target line. `analyses` may be a CoNLL-U file.

    With such a file, `tagger` is kept for other text. The dictionary covers the whole text;
    casing, clusters and subwords come from a sample.
    """
    if config.segmentations[1] != "bpe":
        raise InputError(f"a factored target is cut by BPE, not by {config.segmentations[1]!r}")
    unsegmented = replace(config, target_segmentation="words")
    source, plain = learn_pipelines(unsegmented, src_lang, tgt_lang, read_source, read_target)

    spool = tempfile.TemporaryFile("w+")  # noqa: SIM115 - The returned iterator closes it.
    kinds, readings = _tally(_tagged(plain, read_target(), analyses), plain, spool)
    readings = consolidate(readings)
    ranked = {form: [a for a, _ in counts.most_common()] for form, counts in readings.items()}
    word_of_kind = [nearest(proposed, ranked[form]) for form, proposed in kinds]
    dictionary, tags = _dictionary(tgt_lang, readings)

    spool.seek(0)
    sample = sample_lines(
        f"{numbers}{' '.join(source.truecaser.truecase(source.tokenize(line)))}"
        for numbers, line in zip(spool, read_source(), strict=True)
    )

    def pairs() -> Iterator[tuple[list[str], list[Analysis]]]:
        for numbers, _, tokens in (pair.partition("\n") for pair in sample):
            yield tokens.split(), [word_of_kind[int(number)] for number in numbers.split()]

    clusters = learn_clusters(_translations(pairs), tags, clustering or Thresholds())
    # Every character, also of endings, so that any word can be spelt out.
    characters = set().union(*readings, *dictionary.lemmas)
    text = chain([sorted(characters)], ([word.lemma for word in words] for _, words in pairs()))
    size = config.vocabulary_sizes[1]
    joint = config.joint and config.segmentation == "bpe" and config.vocabulary_size == size
    plain.segmenter = segmenter = SentencePieceSegmenter.learn(
        chain(text, (tokens for tokens, _ in pairs())) if joint else text, size
    )
    if joint:
        source.segmenter = segmenter

    tagger = analyses if isinstance(analyses, Tagger) else tagger
    tagger_state = tagger.to_state() if tagger else None
    target = FactoredPipeline(plain, dictionary, clusters, tagger_state=tagger_state)
    target.symbols = _by_frequency(target, segmenter.pieces)
    logger.info("%d tags in %d clusters", len(clusters), len(set(clusters.values())))
    return source, target, _encoded(spool, [target.symbols_of(word) for word in word_of_kind])


def _tagged(
    plain: Pipeline, lines: Iterable[str], analyses: Tagger | str | Path
) -> Iterator[list[Word]]:
    if isinstance(analyses, Tagger):

        def tag(block: list[str]) -> list[list[Word]]:
            sentences = map(plain.truecaser.truecase, map(plain.tokenize, block))
            return [analyses.analyse(tokens, parse=False) for tokens in sentences]

        return map_blocks(tag, tqdm(lines, "tagging", unit=" lines", leave=False, disable=None))
    pairs = with_analyses(lines, analyses)
    return (project(sentence, plain.tokenize(line)) for line, sentence in pairs)


def _tally(
    sentences: Iterable[Sequence[Word]], plain: Pipeline, spool: IO[str]
) -> tuple[list[tuple[str, Analysis]], Readings]:
    """Number each kind of word, a form with an analysis, and write the text as those numbers."""
    numbers: dict[tuple[str, Analysis], int] = {}
    counts: Counter[int] = Counter()
    for words in sentences:
        forms = plain.truecaser.truecase([word.form for word in words])
        kinds = zip(forms, map(raw_analysis, forms, words, strict=True), strict=True)
        row = [numbers.setdefault(kind, len(numbers)) for kind in kinds]
        counts.update(row)
        spool.write(f"{' '.join(map(str, row))}\n")
    readings: Readings = defaultdict(Counter)
    for (form, analysis), number in numbers.items():
        readings[form][analysis] = counts[number]
    return list(numbers), readings


def _dictionary(lang: str, readings: Readings) -> tuple[FormDictionary, list[str]]:
    """The dictionary, and its tags by falling frequency."""
    entries = [
        Entry(*analysis, form, count)
        for form, counts in readings.items()
        for analysis, count in counts.most_common()
    ]
    tags: Counter[str] = Counter()
    for entry in entries:
        tags[entry.tag] += int(entry.frequency)
    del tags[NULL_TAG]
    if not tags:
        raise InputError(
            "the analyses of the target hold no inflected words to learn from; "
            "they need lemmas, UPOS and FEATS, and more than a few sentences"
        )
    return FormDictionary(lang, entries), [tag for tag, _ in tags.most_common()]


def _translations(pairs: Callable[[], Iterable[tuple[list[str], list[Analysis]]]]) -> Translations:
    # Lemmas align better than forms, and their links are also the forms'.
    alignments = align_words((tokens, [word.lemma for word in words]) for tokens, words in pairs())
    translations: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for (tokens, words), links in zip(pairs(), alignments, strict=True):
        for source, target in links:
            if words[target].tag != NULL_TAG:
                translations[words[target]][tokens[source]] += 1
    return translations


def _by_frequency(target: FactoredPipeline, pieces: Sequence[str]) -> list[str]:
    counts = dict.fromkeys(pieces, 0.0)
    for lemma, tag, _, frequency in target.dictionary:
        for symbol in target.symbols_of(Analysis(lemma, tag)):
            counts[symbol] = counts.get(symbol, 0) + frequency
    return sorted(counts, key=counts.__getitem__, reverse=True)


def _encoded(spool: IO[str], symbols_of_kind: Sequence[Sequence[str]]) -> Iterator[list[str]]:
    with spool:
        spool.seek(0)
        for numbers in spool:
            yield [symbol for number in numbers.split() for symbol in symbols_of_kind[int(number)]]
