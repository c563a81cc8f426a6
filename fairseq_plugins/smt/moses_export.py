"""Writing a model as Moses's text tables, ARPA files and `moses.ini`."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from fairseq_plugins.corpus.rows import writing
from fairseq_plugins.lm.arpa import arpa_blocks
from fairseq_plugins.reranking.nbest import format_features
from fairseq_plugins.smt.decoder import components_of, distortion_limit
from fairseq_plugins.smt.features import (
    COMPONENTS,
    LANGUAGE_MODELS,
    initial_weights,
    orientation_columns,
)
from fairseq_plugins.smt.ngrams import stored_language_model
from fairseq_plugins.smt.phrase_table import PhraseTable
from fairseq_plugins.smt.settings import REORDERINGS, SearchOptions
from fairseq_plugins.smt.storage import Model
from fairseq_plugins.smt.vocabulary import PAD
from fairseq_plugins.text.files import check_replaceable, replacing, write_lines, writing_bytes
from fairseq_plugins.text.pipeline import Pipeline
from fairseq_plugins.text.segmenters import Escaper

logger = logging.getLogger(__name__)

REORDERING_TYPES = {
    kind: f"{name}-msd-bidirectional-fe"
    for kind, name in zip(REORDERINGS, ("wbe", "phrase", "hier"), strict=True)
}
PLAIN_FEATURES = {
    "unknown": "UnknownWordPenalty",
    "words": "WordPenalty",
    "phrases": "PhrasePenalty",
    "distortion": "Distortion",
}
_INI = "moses.ini"
_HEADING = "# Written by morphmt. Paths are relative to this folder."
_FILES = {
    "translation": "phrase-table.gz",
    **{kind: f"reordering-table.{name}.gz" for kind, name in REORDERING_TYPES.items()},
    **{name: f"{name}.arpa.gz" for name in LANGUAGE_MODELS},
}
_FACTORS = "input-factor=0 output-factor=0"
_PAIRS_PER_BLOCK = 1 << 14
_ESCAPER = Escaper("|[]")


def respell(words: Sequence[str], pipeline: Pipeline, for_moses: bool) -> list[str]:
    """Moses reserves bars and brackets. Its own tokeniser has escaped them already."""
    if pipeline.style == "moses":
        return list(words)
    return list(map(_ESCAPER.escape if for_moses else _ESCAPER.unescape, words))


def export_moses(model: str | Path, out: str | Path, weights: str | Path | None = None) -> None:
    """Write the components that the weights name into the folder `out`."""
    opened, ini = Model(model), Path(out, _INI)
    given = opened.weights(weights)
    used = components_of(opened, given)
    given.vector(list(initial_weights(used)))
    if left_out := [name for name in used if name not in _FILES]:
        logger.warning(
            "warning: Moses cannot read our %s; to export weights that suit the rest, "
            "tune with --without %s",
            " and ".join(COMPONENTS[name].label for name in left_out),
            " ".join(left_out),
        )
    used = [name for name in used if name in _FILES]
    is_ours = ini.is_file() and ini.read_bytes().startswith(_HEADING.encode())
    check_replaceable(Path(out), [_INI, *_FILES.values()] if is_ours else [])
    source_words = respell(opened.source_words, opened.source, for_moses=True)
    target_words = respell(opened.target_words, opened.target, for_moses=True)

    lines = [f"{feature} name={COMPONENTS[name].label}" for name, feature in PLAIN_FEATURES.items()]
    lines.append(
        f"PhraseDictionaryMemory name={COMPONENTS['translation'].label} num-features=4 "
        f"path={_FILES['translation']} {_FACTORS} table-limit={SearchOptions.table_limit}"
    )
    with replacing(out) as draft:
        draft.mkdir()
        _write_tables(opened, used, draft, source_words, target_words)
        for name in used:
            start = f"name={COMPONENTS[name].label} path={_FILES[name]}"
            if name in REORDERINGS:
                kind = f"type={REORDERING_TYPES[name]}-allff"
                lines.append(f"LexicalReordering {start} num-features=6 {kind} {_FACTORS}")
            else:
                ngrams = stored_language_model(opened, LANGUAGE_MODELS.index(name), target_words)
                with writing_bytes(draft / _FILES[name]) as stream:
                    stream.writelines(arpa_blocks(ngrams))
                lines.append(f"KENLM {start} factor=0 order={ngrams.order}")
        sections = {
            "input-factors": ["0"],
            "mapping": ["0 T 0"],
            "distortion-limit": [str(distortion_limit(given, SearchOptions()))],
            "feature": lines,
            "weight": [
                format_features({f: given.features[f] for f in COMPONENTS[name].names})
                for name in (*PLAIN_FEATURES, "translation", *used)
            ],
        }
        parts = ([f"\n[{name}]", *section] for name, section in sections.items())
        write_lines(draft / _INI, [_HEADING, *map("\n".join, parts)])


def _write_tables(
    model: Model,
    used: Sequence[str],
    folder: Path,
    source_words: list[str],
    target_words: list[str],
) -> None:
    table = PhraseTable.open(model)
    stored = [kind for kind in REORDERINGS if kind in model.components]
    kinds = [kind for kind in stored if kind in used]
    with writing([folder / _FILES[name] for name in ("translation", *kinds)]) as streams:
        for start in range(0, len(table.targets), _PAIRS_PER_BLOCK):
            rows = np.arange(start, min(start + _PAIRS_PER_BLOCK, len(table.targets)))
            sources = table.sources[table.source_ends.searchsorted(rows, "right") - 1]
            sides = _phrases(sources, source_words), _phrases(table.targets[rows], target_words)
            pairs = list(map(" ||| ".join, zip(*sides, strict=True)))
            scores, counts = _numbers(np.exp(table.scores[rows])), _numbers(table.counts[rows])
            fields = zip(pairs, scores, _links(table.links[rows]), counts, strict=True)
            streams[0].writelines(f"{' ||| '.join(row)}\n" for row in fields)
            for kind, stream in zip(kinds, streams[1:], strict=True):
                columns = orientation_columns(stored.index(kind))
                numbers = _numbers(np.exp(table.reordering[rows, columns]))
                stream.writelines(map("{} ||| {}\n".format, pairs, numbers, strict=True))


def _phrases(rows: np.ndarray, words: list[str]) -> Iterator[str]:
    return (" ".join([words[word] for word in row if word != PAD]) for row in rows.tolist())


def _numbers(rows: np.ndarray) -> Iterator[str]:
    layout = " ".join(["%.6g"] * rows.shape[1])
    return (layout % tuple(row) for row in rows.tolist())


def _links(rows: np.ndarray) -> Iterator[str]:
    for row in rows.tolist():
        yield " ".join(
            f"{source}-{target}"
            for target, bits in enumerate(row)
            for source in range(bits.bit_length())
            if bits >> source & 1
        )
