"""From raw monolingual text to a language model's training data."""

import logging
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_plugins.lm.classes import check_classes, exchange
from fairseq_plugins.models.language_model import load_language_model
from fairseq_plugins.models.language_model_codec import LanguageCodec
from fairseq_plugins.models.vocabulary import EOS, UNK, make_dictionary
from fairseq_plugins.tasks.codec_learning import TextOptions
from fairseq_plugins.tasks.prepared import LANGUAGE_CODEC_FILE, PreparedText
from fairseq_plugins.tasks.token_files import writing_tokens
from fairseq_plugins.text.digests import hash_content, hash_data
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import check_replaceable, replacing
from fairseq_plugins.text.lines import check_rereadable, read_lines
from fairseq_plugins.text.pipeline import PipelineConfig, learn_pipeline, sample_lines
from fairseq_plugins.text.tokenizers import DEFAULT_STYLE

logger = logging.getLogger(__name__)

MAX_LENGTH = 1000
_MIN_COUNT = 2  # Words that occur once stand in for the unknown words of new text.

Files = Sequence[str | Path]


@dataclass(frozen=True)
class LanguageOptions:
    style: str = DEFAULT_STYLE
    segmentation: str = "bpe"
    vocabulary_size: int | None = None  # None: as for translation
    classes: int | None = None  # None: four times the square root of the vocabulary's size
    morphs: str | None = None  # a file of Omorfi's output


def prepare_text(
    train: Files,
    valid: str | Path | None,
    lang: str,
    out: str | Path,
    like: str | Path | None = None,
    **text_options: Any,
) -> None:
    """Binarise text, with a codec that is learnt from `train` or taken from the model `like`.

    `text_options` are the fields of `LanguageOptions`. Blank and over-long lines are dropped and
    counted. If `out` was made from the same files and options, it is left as it is.
    """
    if like and text_options:
        raise InputError("--like takes all text options from the model; give no others")
    out, options = Path(out), LanguageOptions(**text_options)
    splits = {"train": train} | ({"valid": [valid]} if valid else {})
    check_rereadable(*chain(*splits.values()))
    check_replaceable(out, PreparedText.FILES if (out / LANGUAGE_CODEC_FILE).exists() else ())
    codec = load_language_model(like).codec if like else None
    if codec and codec.pipeline.lang != lang:
        raise InputError(f"{like} is a model of {codec.pipeline.lang}, not of {lang}")
    contents = {split: list(map(hash_content, paths)) for split, paths in splits.items()}
    settings = asdict(options) | {"morphs": options.morphs and hash_content(options.morphs)}
    origin = hash_data([contents, lang, codec.to_state() if codec else settings])
    if _is_up_to_date(PreparedText(out), origin, splits):
        logger.info("%s is up to date", out)
        return

    # Reading everything once finds faults before the slow steps start.
    sizes = {split: sum(1 for _ in _sentences(paths)) for split, paths in splits.items()}
    for split, paths in splits.items():
        if not sizes[split]:
            raise InputError(f"{paths[0]}: there is no text in this file")
    codec = codec or _learn(train, lang, sizes["train"], options)
    with replacing(out) as draft:
        draft.mkdir()
        PreparedText(draft).write_codec(codec, origin)
        for split, paths in splits.items():
            _binarise(paths, codec, draft / split)


def _is_up_to_date(earlier: PreparedText, origin: str, splits: Iterable[str]) -> bool:
    try:
        return earlier.origin == origin and all(map(earlier.dataset, splits))
    except InputError, FileNotFoundError:
        return False


def _sentences(paths: Files) -> Iterator[str]:
    return filter(str.strip, chain.from_iterable(map(read_lines, paths)))


def _learn(train: Files, lang: str, lines: int, options: LanguageOptions) -> LanguageCodec:
    """The pipeline, the vocabulary and the classes all come from one sample of the lines."""
    size, _ = TextOptions(options.style, options.segmentation, options.vocabulary_size).sizes(lines)
    config = PipelineConfig(options.style, options.segmentation, size, morphs=options.morphs)
    if options.classes is not None:
        check_classes(options.classes)
    sample = sample_lines(_sentences(train))
    pipeline = learn_pipeline(config, lang, sample)
    # Joined, since lists of pieces would take ten times the memory.
    encoded = ["\n".join(pipeline.encode(line)) for line in sample]
    symbols = pipeline.segmenter.pieces
    if symbols is None:
        counts = Counter(chain.from_iterable(line.split("\n") for line in encoded if line))
        symbols = [word for word, count in counts.most_common(size) if count >= _MIN_COUNT]

    ids = {symbol: number for number, symbol in enumerate(symbols, 2)}  # After the end and unknown.
    sentences = ([*(ids.get(piece, 1) for piece in line.split("\n")), 0] for line in encoded)
    text = np.fromiter(chain.from_iterable(sentences), np.int32)
    classes = options.classes or min(max(round(4 * math.sqrt(len(symbols))), 1), 1000)
    class_of = exchange(text, 2 + len(symbols), classes, reserved=2)
    ordered = [symbols[index] for index in np.argsort(class_of[2:], kind="stable")]
    logger.info("vocabulary: %s in %d classes", f"{len(symbols):,}", class_of.max() - 1)
    return LanguageCodec(pipeline, make_dictionary(ordered), np.bincount(class_of).tolist())


def _binarise(paths: Files, codec: LanguageCodec, prefix: Path) -> None:
    kept = blank = too_long = tokens = unknown = 0
    with writing_tokens(prefix, len(codec.dictionary)) as add_tokens:
        for line in chain.from_iterable(map(read_lines, paths)):
            *sentence, _ = codec.encode(line)
            blank += not sentence
            too_long += len(sentence) > MAX_LENGTH
            if 0 < len(sentence) <= MAX_LENGTH:
                add_tokens([*sentence, EOS])
                kept += 1
                tokens += len(sentence)
                unknown += sentence.count(UNK)
    dropped = f"dropped {blank:,} blank and {too_long:,} over {MAX_LENGTH:,} tokens"
    if not kept:
        raise InputError(f"{paths[0]}: no line is left: {dropped}")
    sizes = f"{tokens:,} tokens, {unknown / tokens:.2%} unknown"
    logger.info("%s: kept %s lines, %s; %s", prefix.name, f"{kept:,}", dropped, sizes)
