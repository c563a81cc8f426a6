"""The task `morph_translation`."""

import argparse
import logging
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.models import BaseFairseqModel
from fairseq.tasks import register_task

from fairseq_plugins.corpus.dictionary import read_dictionary
from fairseq_plugins.evaluation.metrics import METRIC_NAMES
from fairseq_plugins.generators.fairseq_generator import (
    FairseqGenerator,
    needs_stock_search,
    unpadded,
)
from fairseq_plugins.generators.shortlist import Shortlist, ShortlistOptions
from fairseq_plugins.generators.steppers import MEANS, Ensemble
from fairseq_plugins.generators.unknown_words import UnknownWords
from fairseq_plugins.models.annotations import SourceAnnotations
from fairseq_plugins.models.codec import (
    Codec,
    TargetFactors,
    reads_annotations,
    vocabulary_mismatch,
)
from fairseq_plugins.models.direction import is_right_to_left
from fairseq_plugins.tasks import workarounds
from fairseq_plugins.tasks.base_task import BaseTask
from fairseq_plugins.tasks.config import MorphTranslationConfig
from fairseq_plugins.tasks.datasets import ParallelDataset
from fairseq_plugins.tasks.fine_tuning import copy_encoder, freeze_embeddings
from fairseq_plugins.tasks.prepared import COPY_EXAMPLES, PreparedData
from fairseq_plugins.tasks.printing import Printer, open_tokens
from fairseq_plugins.tasks.text_adapters import PipelineAdapter
from fairseq_plugins.tasks.validation import DevMetrics
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.model_files import TASK_NAME

logger = logging.getLogger(__name__)


@register_task(TASK_NAME, dataclass=MorphTranslationConfig)
class MorphTranslationTask(BaseTask):
    """Translation of prepared data, be it plain, parsed or factored.

    Every checkpoint stores the codec, and so translates raw text by itself.
    """

    def __init__(self, cfg: MorphTranslationConfig, from_checkpoint: bool = False, **_: Any):
        super().__init__(cfg)
        self._has_stored_options = from_checkpoint
        # Unlike Path's test, this one takes a list of shards that is too long for a path.
        is_one = os.path.isdir(cfg.data)  # noqa: PTH112
        folders = [cfg.data] if is_one else cfg.data.split(os.pathsep)
        self.shards = [PreparedData(Path(folder)) for folder in folders]
        self._codec: Codec | None = None
        self.dev_metrics = DevMetrics([], cfg.eval_beam)
        self._dev_ensemble: Ensemble | None = None
        self._user_processes_text = self._restores_text = False
        self._trains = self._needs_annotations = self._uses_copy_examples = False

    @classmethod
    def add_args(cls, parser: argparse.ArgumentParser) -> None:
        super().add_args(parser)
        workarounds.take_over_unk_replacement(parser)

    @property
    def codec(self) -> Codec:
        """That of the checkpoint if one was loaded first, and otherwise that of the data."""
        if self._codec is None:
            self._codec = self._codec_of(self.shards[0])
        return self._codec

    def _codec_of(self, data: PreparedData) -> Codec:
        return data.codec.copying() if self.cfg.copy_source else data.codec

    @property
    def source_dictionary(self) -> Dictionary:
        return self.codec.source_dictionary

    @property
    def target_dictionary(self) -> Dictionary:
        return self.codec.target_dictionary

    @property
    def source_annotations(self) -> SourceAnnotations | None:
        return self.codec.source_annotations

    @property
    def target_factors(self) -> TargetFactors | None:
        return self.codec.target_factors

    def state_dict(self) -> dict[str, Any]:
        annotations = self.source_annotations if self._needs_annotations else None
        return {"codec": replace(self.codec, source_annotations=annotations).to_state()}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """fairseq gives that of each member of an ensemble."""
        if "codec" not in state_dict:
            return
        codec = Codec.from_state(state_dict["codec"])
        self._codec = self._codec or codec
        # With a joint vocabulary, the weights of both directions would load.
        codec.check_languages(*self._codec.languages, owner="a checkpoint")

    def load_dataset(self, split: str, epoch: int = 1, **_: Any) -> None:
        training = split == self.cfg.train_subset
        data = self.shards[(epoch - 1) % len(self.shards) if training else 0]
        fingerprints = self._codec_of(data).fingerprints
        if any(fingerprints.get(name) != own for name, own in self.codec.fingerprints.items()):
            raise vocabulary_mismatch(str(data.folder))
        data.codec.check_languages(self.cfg.source_lang, self.cfg.target_lang, data.folder)
        raw = bool(self.dev_metrics.metrics and not training) or not self._trains
        self.datasets[split] = data.dataset(split, training, raw, self.cfg.copy_source)
        if training and self._uses_copy_examples and data.has(COPY_EXAMPLES):
            self.datasets[split].extend(data.dataset(COPY_EXAMPLES, shuffle=True))

    def resume(self, trainer: Any, load: Callable[[], tuple[Any, Any]]) -> tuple[Any, Any]:
        """Every training starts here. One that began without copy examples goes on without."""
        is_wanted = str(self.cfg.copy_examples) == "on" and not self.cfg.copy_source
        self._uses_copy_examples = is_wanted and any(own.has(COPY_EXAMPLES) for own in self.shards)

        def load_same_data() -> tuple[Any, Any]:
            state, batches = load()
            began_without = trainer.get_num_updates() and not state.get(COPY_EXAMPLES)
            if not (self._uses_copy_examples and began_without):
                return state, batches
            logger.info("this training began without copy examples, and goes on without them")
            self._uses_copy_examples = False
            return load()  # fairseq shows a checkpoint's state only after it has made the batches.

        return super().resume(trainer, load_same_data)

    def get_checkpoint_dict(self) -> dict[str, Any]:
        return super().get_checkpoint_dict() | {COPY_EXAMPLES: self._uses_copy_examples}

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> BaseFairseqModel:
        model = super().build_model(cfg, from_checkpoint)
        annotations = self.source_annotations
        if annotations and annotations.factors and not hasattr(model, "reads_annotations"):
            raise InputError("the data has source factors, which fairseq's own models cannot read")
        self._needs_annotations |= reads_annotations(model)
        self.codec.stamp(model)
        if self.cfg.init_encoder_from and not from_checkpoint:
            copy_encoder(self.cfg.init_encoder_from, model, self.codec)
        if self.cfg.freeze_embeddings:
            freeze_embeddings(model)
        return model

    def build_criterion(self, cfg: Any, *args: Any, **options: Any) -> Any:
        # Only training and validation build a criterion, and only they need dev metrics.
        self._trains = True
        if self.cfg.stop_at_score:
            workarounds.allow_stopping_at_score()
        names = [name for name in self.cfg.eval_metrics.split(",") if name]
        chooser = self.cfg.best_checkpoint_metric
        if chooser in METRIC_NAMES:
            names.append(chooser)
        self.dev_metrics = DevMetrics(names, self.cfg.eval_beam)
        metric = self.dev_metrics.metrics.get(chooser)
        if metric and metric.higher_is_better != self.cfg.maximize_best_checkpoint_metric:
            action = "add" if metric.higher_is_better else "leave out"
            raise InputError(
                f"to keep the best {chooser}, {action} --maximize-best-checkpoint-metric"
            )
        return super().build_criterion(cfg, *args, **options)

    def batch_for(self, model: BaseFairseqModel, sample: dict[str, Any]) -> dict[str, Any]:
        if not reads_annotations(model):
            sample["net_input"].pop("src_annotations", None)
        return super().batch_for(model, sample)

    def begin_valid_epoch(self, epoch: int, model: BaseFairseqModel) -> None:
        self._dev_ensemble = None

    def valid_step(self, sample: dict[str, Any], model: Any, criterion: Any) -> tuple[Any, ...]:
        loss, sample_size, log = super().valid_step(sample, model, criterion)
        if "raw_pairs" in sample:
            self._dev_ensemble = self._dev_ensemble or Ensemble([model])
            log |= self.dev_metrics.counts(self._dev_ensemble, self.codec, sample)
        return loss, sample_size, log

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        self.dev_metrics.log(logging_outputs)

    def build_generator(self, models: Sequence[BaseFairseqModel], args: Any, **options: Any) -> Any:
        customised = options.get("seq_gen_cls") or options.get("prefix_allowed_tokens_fn")
        mean = str(self.cfg.ensemble_mean)
        table, sizes = self.cfg.shortlist, (self.cfg.shortlist_frequent, self.cfg.shortlist_best)
        if not (customised or needs_stock_search(args)):
            shortlist = Shortlist(ShortlistOptions(table, *sizes), self.codec) if table else None
            # A size that a checkpoint has stored was for training.
            batch_size = None if self._has_stored_options else self.cfg.batch_size
            return FairseqGenerator(models, args, mean, shortlist, batch_size)
        if table or mean != MEANS[0] or any(map(is_right_to_left, models)):
            raise InputError(
                "these options need fairseq's own search, which takes neither --ensemble-mean, "
                "--shortlist nor a right-to-left model"
            )
        return super().build_generator(models, args, **options)

    @cached_property
    def printer(self) -> Printer:
        dictionary = read_dictionary(self.cfg.unk_dictionary) if self.cfg.unk_dictionary else {}
        unknown_words = UnknownWords(str(self.cfg.unk_method), dictionary)
        unknown_words.check(self.codec)
        return Printer(self.codec, unknown_words)

    def inference_step(
        self, generator: Any, models: Any, sample: dict[str, Any], *args: Any, **options: Any
    ) -> list[list[dict[str, Any]]]:
        printer = self.printer
        sources = printer.sources(sample)
        net_input = printer.net_input(sample, sources, any(map(reads_annotations, models)))
        batch = sample | {"net_input": net_input}
        lists = super().inference_step(generator, models, batch, *args, **options)
        printer.show_references(sample)
        if self._restores_text:
            printer.show_sources(sample)
        if getattr(generator, "score_reference", False):
            for [hypothesis], reference in zip(lists, unpadded(sample["target"]), strict=True):
                hypothesis["tokens"] = torch.tensor(reference)
            return lists
        for hypotheses, source in zip(lists, sources, strict=True):
            for hypothesis in hypotheses:
                printer.show_hypothesis(hypothesis, source)
        return lists

    def build_tokenizer(self, args: Any) -> Any:
        tokenizer = super().build_tokenizer(args)
        self._user_processes_text |= tokenizer is not None
        return tokenizer

    def build_bpe(self, args: Any) -> Any:
        """fairseq's commands restore output with this, after they have built the tokeniser."""
        segmenter = super().build_bpe(args)
        self._user_processes_text |= segmenter is not None
        if self._user_processes_text or self.cfg.post_process:
            return segmenter
        self._restores_text = True
        return PipelineAdapter(self.printer.pipeline)

    def get_interactive_tokens_and_lengths(
        self, lines: Sequence[str], encode_fn: Callable[[str], str]
    ) -> tuple[list[torch.Tensor], list[int]]:
        """Unless --tokenizer or --bpe is given, the model's own pipeline reads the raw input."""
        if not self._user_processes_text:
            encode_fn = PipelineAdapter(self.codec.source.pipeline).encode
        pieces = (encode_fn(line.removeprefix("\ufeff")).split() for line in lines)
        tokens = [torch.tensor(open_tokens(self.codec.source_dictionary, own)) for own in pieces]
        return tokens, list(map(len, tokens))

    def build_dataset_for_inference(
        self, src_tokens: list[torch.Tensor], src_lengths: list[int], constraints: Any = None
    ) -> ParallelDataset:
        return ParallelDataset(self.codec, src_tokens, src_lengths, constraints=constraints)
