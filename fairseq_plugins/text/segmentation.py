"""Subword segmentation on its own: a pipeline that neither tokenises nor changes case."""

import json
from collections.abc import Iterable
from pathlib import Path

from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.files import write_lines
from fairseq_plugins.text.pipeline import Pipeline, PipelineConfig, sample_lines
from fairseq_plugins.text.segmenters import SentencePieceSegmenter
from fairseq_plugins.text.tokenizers import check_choice

METHODS = {"bpe": SentencePieceSegmenter.learn}


def learn_segmentation(
    lines: Iterable[str], lang: str, method: str = "bpe", size: int = PipelineConfig.vocabulary_size
) -> Pipeline:
    check_choice("method", method, list(METHODS))
    config = PipelineConfig(style="none", vocabulary_size=size)
    segmenter = METHODS[method](map(str.split, sample_lines(lines)), config.vocabulary_size)
    return Pipeline(lang, config.style, segmenter=segmenter)


def save_segmentation(pipeline: Pipeline, path: str | Path) -> None:
    write_lines(path, [json.dumps(pipeline.to_state())])


def load_segmentation(path: str | Path) -> Pipeline:
    try:
        return Pipeline.from_state(json.loads(Path(path).read_bytes()))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except ValueError:
        raise InputError(f"{path}: damaged, or not a file of 'morphmt segment learn'") from None
