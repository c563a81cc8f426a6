"""Learning text pipelines and vocabularies from a training corpus."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from fairseq_plugins.models.annotations import (
    CONLLU_FACTORS,
    PIECE_LABEL,
    SourceAnnotations,
    factor_of,
)
from fairseq_plugins.models.codec import Codec, Side
from fairseq_plugins.models.vocabulary import OpenDictionary, make_dictionary
from fairseq_plugins.morphology.analysed_lines import AnalysedLine, TextFile
from fairseq_plugins.morphology.factored import FactoredPipeline
from fairseq_plugins.morphology.factoring import learn_factored_pipeline
from fairseq_plugins.morphology.form_sources import add_forms
from fairseq_plugins.morphology.tagger import Tagger
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import read_lines
from fairseq_plugins.text.pipeline import (
    MAX_VOCABULARY_SIZE,
    Pipeline,
    PipelineConfig,
    learn_pipelines,
)
from fairseq_plugins.text.tokenizers import DEFAULT_STYLE

logger = logging.getLogger(__name__)

MAX_DEFAULT_VOCABULARY = 50_000


@dataclass(frozen=True)
class TextOptions:
    style: str = DEFAULT_STYLE
    segmentation: str = "bpe"
    vocabulary_size: int | None = None  # None: chosen by `default_size`
    joint: bool = False
    target_segmentation: str | None = None  # None: as the source's
    target_vocabulary_size: int | None = None
    morphs: str | None = None  # Omorfi's output for the target
    joins: int | None = None  # of BPE over morphs
    spell_rare: bool = True
    parses: bool = False
    source_factors: Sequence[str] = ()
    source_tagger: str | Path | None = None
    factored: bool = False
    target_tagger: str | Path | None = None
    forms: Sequence[str | Path] = ()  # more inflected forms for a factored target

    def __post_init__(self) -> None:
        if self.source_tagger and not self.analyses_source:
            raise InputError("--source-tagger is for --parses or --source-factors; add one")
        if (self.target_tagger or self.forms) and not self.factored:
            raise InputError("--target-tagger and --forms are for --factored; add that")

    @property
    def analyses_source(self) -> bool:
        return self.parses or bool(self.source_factors)

    def default_size(self, segmentation: str, pairs: int) -> int:
        if segmentation == "none":
            return MAX_VOCABULARY_SIZE  # Users who segment their text have chosen its vocabulary.
        if segmentation == "words":
            return MAX_DEFAULT_VOCABULARY
        # 4,000 for 29,000 pairs and 33,000 for two million: pieces stay frequent enough to learn.
        size = 23.5 * math.sqrt(pairs) * (1.5 if self.joint else 1)
        size *= 2 if segmentation in ("morph", "morfessor") else 1  # Rarer morphs are spelt out.
        return min(max(int(round(size, -2)), 500), MAX_DEFAULT_VOCABULARY)

    def sizes(self, pairs: int) -> list[int]:
        """The vocabulary size of each side."""
        given = (self.vocabulary_size, self.target_vocabulary_size)
        methods = (self.segmentation, self.target_segmentation or self.segmentation)
        return [
            next(s for s in (size, given[0], self.default_size(method, pairs)) if s is not None)
            for size, method in zip(given, methods, strict=True)
        ]


def learn_codec(
    source: TextFile, target: TextFile, pairs: int, options: TextOptions
) -> tuple[Codec, Iterator[list[str]] | None]:
    """Also returns the pieces of each target line, if learning has had to make them."""
    sizes = options.sizes(pairs)
    config = PipelineConfig(
        options.style,
        options.segmentation,
        sizes[0],
        options.joint,
        options.target_segmentation,
        sizes[1],
        options.morphs,
        options.joins,
        options.spell_rare,
    )
    readers = (lambda: read_lines(source.path), lambda: read_lines(target.path))
    corpus = (config, source.lang, target.lang, *readers)
    encoded = None
    if options.factored:
        analyses = target.analyses or target.tagger or target.analyses_file()
        first, factored, encoded = learn_factored_pipeline(*corpus, analyses, tagger=target.tagger)
        for path in options.forms:
            add_forms(factored, path)
        pipelines: Sequence[Pipeline] = (first, factored)
    else:
        pipelines = learn_pipelines(*corpus)
    sides = list(zip(pipelines, (source.path, target.path), strict=True))
    groups = [sides] if options.joint and not options.factored else [[side] for side in sides]
    dictionaries = [_dictionary(group, size) for group, size in zip(groups, sizes, strict=False)]
    logger.info("vocabulary: %s", " and ".join(f"{len(d):,}" for d in dictionaries))
    annotations = None
    if options.analyses_source:
        annotations = _annotations(source.analysed(), pipelines[0], options, source.tagger)
    source_side, target_side = map(
        Side, pipelines, (dictionaries[0], dictionaries[-1]), strict=True
    )
    return Codec(source_side, target_side, annotations), encoded


def _dictionary(texts: Sequence[tuple[Pipeline, Path]], size: int) -> OpenDictionary:
    symbols: list[str] = []
    counts: Counter[str] = Counter()
    for pipeline, path in texts:
        if isinstance(pipeline, FactoredPipeline):
            symbols += pipeline.symbols
        elif pipeline.segmenter.pieces:
            # Also those that the training text never needs whole, since new text may.
            symbols += pipeline.segmenter.pieces
        else:
            for line in read_lines(path):
                counts.update(pipeline.encode(line))
    return make_dictionary([*symbols, *(word for word, _ in counts.most_common(size))])


def _annotations(
    lines: Iterable[AnalysedLine], pipeline: Pipeline, options: TextOptions, tagger: Tagger | None
) -> SourceAnnotations:
    counts: dict[str, Counter[str]] = {n: Counter() for n in ("deprel", *options.source_factors)}
    features: set[str] = set()
    for line in lines:
        for word in line.words_of(pipeline.tokenize(line)):
            features.update(word.features)
            for name, values in counts.items():
                values[factor_of(word, name)] += 1
    known = [*CONLLU_FACTORS, *sorted(features)]
    if unknown := [name for name in options.source_factors if name not in known]:
        raise InputError(f"the analyses have no {unknown[0]!r}; choose from {', '.join(known)}")
    return SourceAnnotations(
        make_dictionary([PIECE_LABEL, *counts["deprel"]]) if options.parses else None,
        {name: _frequent(counts[name]) for name in options.source_factors},
        tagger,
    )


def _frequent(counts: Counter[str]) -> OpenDictionary:
    """Values that occur once are left out, so that the model learns what an unknown one means."""
    common = counts.most_common(MAX_DEFAULT_VOCABULARY)
    return make_dictionary(value for value, count in common if count > 1)
