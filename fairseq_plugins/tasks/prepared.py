"""The folders that `morphmt prepare` and `morphmt lm prepare` write: tokens, and their codec."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from fairseq_plugins.models.codec import Codec
from fairseq_plugins.models.language_model_codec import LanguageCodec
from fairseq_plugins.tasks.datasets import ParallelDataset, SentenceDataset
from fairseq_plugins.tasks.token_files import SUFFIXES, has_tokens, read_tokens
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.lines import read_lines
from fairseq_plugins.text.model_files import CODEC_FILE, find_codec_file, read_codec
from fairseq_plugins.text.stored import read_json

LANGUAGE_CODEC_FILE = "language_codec.json"
ANNOTATIONS = "annotations"  # After the source's prefix: the flattened rows of each sentence.
SPLITS = ("train", "valid", "test")
COPY_EXAMPLES = "copy-examples"  # A split that is made from `train`. Not all data has it.


@dataclass(frozen=True)
class PreparedData:
    """Parallel text."""

    folder: Path

    @cached_property
    def codec(self) -> Codec:
        path = _written_by("morphmt prepare", self.folder / CODEC_FILE)
        return read_codec(path, Codec.from_state)

    def write_codec(self, codec: Codec) -> None:
        _write_state(self.folder / CODEC_FILE, codec.to_state())
        # Only for fairseq's own tasks and tools.
        for side in (codec.source, codec.target):
            side.dictionary.save(str(self.folder / f"dict.{side.pipeline.lang}.txt"))

    def prefixes(self, split: str) -> list[Path]:
        """Where each side lies. `.txt` after a prefix is the raw text."""
        return [self.folder / stem for stem in _stems(split, self.codec.languages)]

    def has(self, split: str) -> bool:
        return any(map(has_tokens, self.prefixes(split)))

    def dataset(
        self, split: str, shuffle: bool, raw: bool = False, copy: bool = False
    ) -> ParallelDataset:
        """With `raw`, batches hold the raw text too. With `copy`, the target is the source."""
        codec = self.codec.copying() if copy else self.codec
        prefixes = self.prefixes(split)[:1] * 2 if copy else self.prefixes(split)
        _check_prepared(split, *prefixes)
        sources = read_tokens(prefixes[0], len(codec.source_dictionary))
        targets: dict[str, Any] = {}

        def parallel(path: str, rows: Any) -> Any:
            if len(rows) != len(sources):
                raise InputError(f"{path} and {prefixes[0]}.idx differ; prepare the data again")
            return rows

        if split in ("train", "valid", COPY_EXAMPLES) or has_tokens(prefixes[1]):
            tokens = read_tokens(prefixes[1], len(codec.target_dictionary))
            targets = {"tgt": parallel(f"{prefixes[1]}.idx", tokens), "tgt_sizes": tokens.sizes}
        dataset = ParallelDataset(codec, sources, sources.sizes, shuffle=shuffle, **targets)
        if codec.source_annotations:
            prefix = f"{prefixes[0]}.{ANNOTATIONS}"
            dataset.annotations = parallel(f"{prefix}.idx", read_tokens(prefix))
        texts = [f"{prefix}.txt" for prefix in prefixes if has_tokens(prefix)]
        # A split that fairseq-preprocess has added has no raw text.
        if raw and (split in SPLITS or Path(texts[0]).exists()):
            sides = (parallel(path, list(read_lines(path))) for path in texts)
            dataset.raw_pairs = list(zip(*sides, strict=True))
        return dataset


def parallel_files(languages: Sequence[str]) -> set[str]:
    """The names that prepared data of a language pair may hold."""
    kinds = ("txt", *SUFFIXES, *(f"{ANNOTATIONS}.{suffix}" for suffix in SUFFIXES))
    stems = (stem for split in (*SPLITS, COPY_EXAMPLES) for stem in _stems(split, languages))
    data = {f"{stem}.{kind}" for stem in stems for kind in kinds}
    return {CODEC_FILE, *data, *(f"dict.{lang}.txt" for lang in languages)}


def _stems(split: str, languages: Sequence[str]) -> list[str]:
    """fairseq's names."""
    return [f"{split}.{'-'.join(languages)}.{lang}" for lang in languages]


@dataclass(frozen=True)
class PreparedText:
    """Monolingual text, for a language model."""

    folder: Path

    FILES = {LANGUAGE_CODEC_FILE, *(f"{s}.{suffix}" for s in SPLITS[:2] for suffix in SUFFIXES)}

    @cached_property
    def _state(self) -> dict[str, Any]:
        path = _written_by("morphmt lm prepare", self.folder / LANGUAGE_CODEC_FILE)
        return read_json(path, "a file that `morphmt lm prepare` wrote")

    @cached_property
    def codec(self) -> LanguageCodec:
        return LanguageCodec.read(self._state, self.folder / LANGUAGE_CODEC_FILE)

    @property
    def origin(self) -> str | None:
        """A hash of the text and the options that it was made from."""
        return self._state.get("origin")

    def write_codec(self, codec: LanguageCodec, origin: str) -> None:
        _write_state(self.folder / LANGUAGE_CODEC_FILE, codec.to_state() | {"origin": origin})

    def dataset(self, split: str) -> SentenceDataset:
        _check_prepared(split, self.folder / split)
        return SentenceDataset(read_tokens(self.folder / split, len(self.codec.dictionary)))


def _written_by(command: str, path: Path) -> Path:
    if not path.is_file():
        raise InputError(f"{path.parent}: not a folder that `{command}` wrote")
    return path


def _write_state(path: Path, state: dict[str, Any]) -> None:
    path.write_text(json.dumps(state, ensure_ascii=False), encoding="utf-8")


def _check_prepared(split: str, *prefixes: Path) -> None:
    if not any(map(has_tokens, prefixes)):
        advice = "; add one, or train with --disable-validation" if split == "valid" else ""
        raise InputError(f"{prefixes[0].parent}: no {split} set was prepared{advice}")


def find_codec(path: str | Path) -> Codec:
    """That of prepared data or of a model."""
    return read_codec(find_codec_file(path), Codec.from_state)
