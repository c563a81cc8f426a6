"""From a folder of raw parallel text to prepared data."""

import logging
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from fairseq_plugins.corpus.copy_examples import MIN_PAIRS, make_copy_examples
from fairseq_plugins.models.codec import Codec, Sentence, Side
from fairseq_plugins.models.vocabulary import UNK
from fairseq_plugins.morphology.analysed_lines import CONLLU_SUFFIX, FACTOR_SUFFIX, TextFile
from fairseq_plugins.morphology.factored import FactoredPipeline
from fairseq_plugins.morphology.tagger import Tagger
from fairseq_plugins.tasks.codec_learning import TextOptions, learn_codec
from fairseq_plugins.tasks.prepared import (
    ANNOTATIONS,
    COPY_EXAMPLES,
    SPLITS,
    PreparedData,
    find_codec,
    parallel_files,
)
from fairseq_plugins.tasks.token_files import writing_tokens
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import check_replaceable, find_file, replacing
from fairseq_plugins.text.lines import read_lines, read_parallel
from fairseq_plugins.text.model_files import CODEC_FILE
from fairseq_plugins.text.pipeline import Pipeline
from fairseq_plugins.text.segmenters import Segmenter

logger = logging.getLogger(__name__)

DEFAULT_MAX_LENGTH = 200
MAX_VALID_LENGTH = 1000  # These pairs cannot be dropped, and are translated after every epoch.


@dataclass
class SplitReport:
    kept: int = 0
    dropped: Counter[str] = field(default_factory=Counter)  # by reason
    tokens: list[int] = field(default_factory=lambda: [0, 0])  # by side
    unknown: list[int] = field(default_factory=lambda: [0, 0])

    def __str__(self) -> str:
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in self.dropped.items())
        sides = (
            f"{name} {tokens:,} tokens, {unknown / tokens:.2%} unknown"
            for name, tokens, unknown in zip(
                ("source", "target"), self.tokens, self.unknown, strict=True
            )
            if tokens
        )
        pairs = f"kept {self.kept:,}, dropped {self.dropped.total():,}"
        return "; ".join([f"{pairs} ({reasons})" if reasons else pairs, *sides])


def prepare(
    data: str | Path,
    src: str,
    tgt: str,
    out: str | Path,
    options: TextOptions | None = None,
    like: str | Path | None = None,
    max_length: int = DEFAULT_MAX_LENGTH,
) -> dict[str, SplitReport]:
    """Binarise the splits in `data`, with a codec that is learnt from `train` or taken from `like`.

    Training pairs with an empty side, or one over `max_length` tokens, are dropped and counted.
    The other splits keep every line. Examples of copying are made from `train`, as a further split.
    """
    if like and options:
        raise InputError("--like takes all text options from the model; give no others")
    options = options or TextOptions()
    if src == tgt:
        raise InputError("the source and target language codes must differ")
    files = _find_splits(Path(data), src, tgt, need_train=not like)
    check_replaceable(Path(out), _earlier_files(Path(out), (src, tgt)))
    # Reading everything once finds faults before the slow steps start.
    sizes = {split: sum(1 for _ in read_parallel(*paths)) for split, paths in files.items()}
    for split, paths in files.items():
        if not sizes[split]:
            raise InputError(f"{paths[0]}: the file is empty")

    reports = {}
    with replacing(out) as draft:
        draft.mkdir()
        codec, train_pieces = find_codec(like) if like else None, None
        texts = _text_files(files, (src, tgt), draft.parent, codec, options)
        if codec is None:
            source, target = texts["train"]
            codec, train_pieces = learn_codec(source, target, sizes["train"], options)
        codec.check_languages(src, tgt, owner=like or data)
        prepared = PreparedData(draft)
        prepared.write_codec(codec)
        # The small splits first, so that their faults are soon found.
        for split in reversed(files):
            encoded = _rows(texts[split], codec, train_pieces if split == "train" else None)
            rows = tqdm(encoded, split, sizes[split], leave=False, disable=None)
            prefixes = prepared.prefixes(split)[: len(files[split])]
            report = reports[split] = SplitReport()
            _binarise(_kept(rows, split, files[split], max_length, report), codec, prefixes)
            if not report.kept:
                raise InputError(f"{files[split][0]}: every pair was dropped: {report}")
        summary: dict[str, object] = {split: reports[split] for split in files}
        if "train" in files:
            made = _add_copy_examples(prepared, codec, files["train"], sizes["train"], max_length)
            summary[COPY_EXAMPLES] = made
    for split, outcome in summary.items():
        logger.info("%s: %s", split, outcome)
    return {split: reports[split] for split in files}


def _earlier_files(out: Path, languages: Sequence[str]) -> set[str]:
    """What an earlier run may have written. If its codec is damaged, assume the same languages."""
    with suppress(InputError):
        languages = PreparedData(out).codec.languages
    return parallel_files(languages) if (out / CODEC_FILE).exists() else set()


def _find_splits(data: Path, src: str, tgt: str, need_train: bool) -> dict[str, list[Path]]:
    """Each split's files. Only `test` may lack its target side."""
    splits = {}
    for split in SPLITS:
        source, target = (find_file(data / f"{split}.{lang}") for lang in (src, tgt))
        if source.exists() or target.exists() or (split == "train" and need_train):
            splits[split] = (
                [source] if split == "test" and not target.exists() else [source, target]
            )
    if not splits:
        raise InputError(f"{data}: found none of train.{src}, valid.{src} and test.{src}")
    return splits


def _text_files(
    files: dict[str, list[Path]],
    langs: Sequence[str],
    scratch: Path,
    codec: Codec | None,
    options: TextOptions,
) -> dict[str, list[TextFile]]:
    """Each file with what can analyse it: a file beside it, or else its language's tagger."""
    paths = (options.source_tagger, options.target_tagger)
    taggers = [Tagger.load(path) if path else None for path in paths]
    parse = [options.parses or "deprel" in options.source_factors, False]
    if codec and (annotations := codec.source_annotations):
        taggers[0], parse[0] = annotations.tagger, annotations.needs_parses
    return {
        split: [
            TextFile(path, lang, scratch, _find_analyses(path), tagger, parses)
            for path, lang, tagger, parses in zip(own, langs, taggers, parse, strict=False)
        ]
        for split, own in files.items()
    }


def _find_analyses(text: Path) -> Path | None:
    names = (text.name.removesuffix(".gz") + suffix for suffix in (CONLLU_SUFFIX, FACTOR_SUFFIX))
    found = [path for name in names if (path := find_file(text.with_name(name))).exists()]
    if len(found) > 1:
        raise InputError(f"both {found[0]} and {found[1]} exist; keep one of them")
    return found[0] if found else None


Row = list[tuple[str, Sentence]]  # each side's raw line, and how it is encoded


def _rows(
    texts: Sequence[TextFile], codec: Codec, target_pieces: Iterable[list[str]] | None
) -> Iterator[Row]:
    lines = texts[0].analysed() if codec.source_annotations else read_lines(texts[0].path)
    sides: list[Iterator[tuple[str, Sentence]]] = [((line, codec.read(line)) for line in lines)]
    for target in texts[1:]:
        encoded = target_pieces or _target_pieces(target, codec.target.pipeline)
        sentences = (Sentence(pieces, codec.target.tokens(pieces)) for pieces in encoded)
        sides.append(zip(read_lines(target.path), sentences, strict=True))
    return map(list, zip(*sides, strict=True))


def _target_pieces(text: TextFile, pipeline: Pipeline) -> Iterator[list[str]]:
    if text.analyses and isinstance(pipeline, FactoredPipeline):
        words = (line.words_of(pipeline.tokenize(line)) for line in text.analysed())
        return map(pipeline.encode_analysed, words)
    return map(pipeline.encode, read_lines(text.path))


def _kept(
    rows: Iterable[Row], split: str, paths: Sequence[Path], max_length: int, report: SplitReport
) -> Iterator[Row]:
    for number, row in enumerate(rows, 1):
        lengths = [len(sentence.pieces) for _, sentence in row]
        if split == "valid" and max(lengths) > MAX_VALID_LENGTH:
            raise InputError(
                f"{paths[lengths.index(max(lengths))]}, line {number}: over "
                f"{MAX_VALID_LENGTH:,} tokens; put one sentence on each line"
            )
        if split == "train" and min(lengths) == 0:
            report.dropped["with an empty side"] += 1
        elif split == "train" and max(lengths) > max_length:
            report.dropped[f"over {max_length} tokens"] += 1
        else:
            report.kept += 1
            for index, (_, sentence) in enumerate(row):
                report.tokens[index] += lengths[index]
                report.unknown[index] += sentence.tokens.count(UNK)
            yield row


def _add_copy_examples(
    prepared: PreparedData, codec: Codec, paths: Sequence[Path], size: int, max_length: int
) -> str:
    """Returns how many there are, or why there are none."""
    sides = (codec.source, codec.target)
    if codec.source_annotations or isinstance(codec.target.pipeline, FactoredPipeline):
        return "none, since they would need analyses"
    if any(side.pipeline.segmenter.kind == Segmenter.kind for side in sides):
        return "none, since new numbers cannot be split into subwords"
    if size < MIN_PAIRS:
        return f"none, since there are fewer than {MIN_PAIRS:,} training pairs"

    def encoded(side: Side, line: str) -> tuple[str, Sentence]:
        pieces = side.pipeline.encode(line)
        return line, Sentence(pieces, side.tokens(pieces))

    pairs = make_copy_examples(read_parallel(*paths), size, codec.languages)
    rows = [
        row
        for row in (list(map(encoded, sides, pair, strict=True)) for pair in pairs)
        if all(UNK not in own.tokens and len(own.pieces) <= max_length for _, own in row)
    ]
    if not rows:
        return "none, since no pair has a place for a number or a name that can be encoded"
    _binarise(rows, codec, prepared.prefixes(COPY_EXAMPLES))
    return f"made {len(rows):,}"


def _binarise(rows: Iterable[Row], codec: Codec, prefixes: Sequence[Path]) -> None:
    with ExitStack() as files:
        sizes = (len(codec.source_dictionary), len(codec.target_dictionary))
        writers = list(map(files.enter_context, map(writing_tokens, prefixes, sizes, strict=False)))
        texts = [
            files.enter_context(Path(f"{prefix}.txt").open("w", encoding="utf-8", newline="\n"))
            for prefix in prefixes
        ]
        if codec.source_annotations:
            add_annotations = files.enter_context(writing_tokens(f"{prefixes[0]}.{ANNOTATIONS}"))
        for row in rows:
            for (line, sentence), add_tokens, text in zip(row, writers, texts, strict=True):
                add_tokens(sentence.tokens)
                text.write(unicodedata.normalize("NFC", f"{line}\n"))
                if sentence.annotations:
                    add_annotations(sentence.annotations)
