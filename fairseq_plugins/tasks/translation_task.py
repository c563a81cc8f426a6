"""The task `morph_translation`."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Optional

import torch
from fairseq.data import Dictionary
from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel
from fairseq.tasks import FairseqTask, register_task
from omegaconf import II

from fairseq_plugins.evaluation.metrics import METRIC_NAMES
from fairseq_plugins.generators.fairseq_generator import FairseqGenerator, needs_stock_search
from fairseq_plugins.generators.steppers import Ensemble
from fairseq_plugins.models.checkpoint import TASK_NAME
from fairseq_plugins.models.codec import Codec, vocabulary_mismatch
from fairseq_plugins.models.config import option
from fairseq_plugins.tasks import workarounds
from fairseq_plugins.tasks.prepared import ParallelDataset, PreparedData
from fairseq_plugins.tasks.text_adapters import PipelineAdapter
from fairseq_plugins.tasks.validation import DevMetrics
from fairseq_plugins.text.errors import InputError

workarounds.install()


# fairseq's option parser understands Optional[str], but not `str | None`.
@dataclass
class MorphTranslationConfig(FairseqDataclass):
    data: str = option("", "folder from `morphmt prepare`, or shards a:b:c, one for each epoch")
    source_lang: Optional[str] = field(  # noqa: UP045
        default=None, metadata={"help": "checked against the data", "argparse_alias": "-s"}
    )
    target_lang: Optional[str] = field(  # noqa: UP045
        default=None, metadata={"help": "checked against the data", "argparse_alias": "-t"}
    )
    eval_metrics: str = option(
        "", "metrics to log on the dev set beside --best-checkpoint-metric, such as bleu,chrf"
    )
    eval_beam: int = option(1, "beam size for translating the dev set")
    train_subset: str = II("dataset.train_subset")
    best_checkpoint_metric: str = II("checkpoint.best_checkpoint_metric")
    maximize_best_checkpoint_metric: bool = II("checkpoint.maximize_best_checkpoint_metric")
    post_process: Optional[str] = II("common_eval.post_process")  # noqa: UP045


@register_task(TASK_NAME, dataclass=MorphTranslationConfig)
class MorphTranslationTask(FairseqTask):
    """Translation of prepared data, with the text pipeline stored in every checkpoint."""

    def __init__(self, cfg: MorphTranslationConfig, **_: Any):
        super().__init__(cfg)
        self.shards = [PreparedData(Path(folder)) for folder in cfg.data.split(os.pathsep)]
        self._codec: Codec | None = None
        self.dev_metrics = DevMetrics([], cfg.eval_beam)
        self._dev_ensemble: Ensemble | None = None
        self._user_processes_text = False

    @property
    def codec(self) -> Codec:
        """That of the checkpoint if one was loaded first, and otherwise that of the data."""
        if self._codec is None:
            self._codec = self.shards[0].codec
        return self._codec

    @property
    def source_dictionary(self) -> Dictionary:
        return self.codec.source_dictionary

    @property
    def target_dictionary(self) -> Dictionary:
        return self.codec.target_dictionary

    def state_dict(self) -> dict[str, Any]:
        return {"codec": self.codec.to_state()}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        if self._codec is None and "codec" in state_dict:
            self._codec = Codec.from_state(state_dict["codec"])

    def get_checkpoint_dict(self) -> dict[str, Any]:
        return {type(self).__name__: workarounds.patience_state()}

    def set_checkpoint_dict(self, state: dict[str, float]) -> None:
        workarounds.restore_patience(state)

    def load_dataset(self, split: str, epoch: int = 1, **_: Any) -> None:
        training = split == self.cfg.train_subset
        data = self.shards[(epoch - 1) % len(self.shards) if training else 0]
        if data.codec.fingerprint != self.codec.fingerprint:
            raise vocabulary_mismatch(str(data.folder))
        data.codec.check_languages(self.cfg.source_lang, self.cfg.target_lang, data.folder)
        self.datasets[split] = data.dataset(split, shuffle=training)
        if self.dev_metrics.metrics and not training:
            self.datasets[split].raw_pairs = list(data.raw_pairs(split))

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> BaseFairseqModel:
        model = super().build_model(cfg, from_checkpoint)
        self.codec.stamp(model)
        return model

    def build_criterion(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        # Only training and validation build a criterion, and only they need dev metrics.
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
        return super().build_criterion(cfg, from_checkpoint)

    def begin_valid_epoch(self, epoch: int, model: BaseFairseqModel) -> None:
        self._dev_ensemble = None

    def valid_step(self, sample: dict[str, Any], model: Any, criterion: Any) -> tuple[Any, ...]:
        loss, sample_size, log = super().valid_step(sample, model, criterion)
        if "raw_pairs" in sample:
            self._dev_ensemble = self._dev_ensemble or Ensemble([model])
            log |= self.dev_metrics.counts(self._dev_ensemble, self.codec.target, sample)
        return loss, sample_size, log

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        self.dev_metrics.log(logging_outputs)

    def build_generator(self, models: Sequence[BaseFairseqModel], args: Any, **options: Any) -> Any:
        customised = options.get("seq_gen_cls") or options.get("prefix_allowed_tokens_fn")
        if customised or needs_stock_search(args):
            return super().build_generator(models, args, **options)
        return FairseqGenerator(models, args)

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
        return PipelineAdapter(self.codec.target.pipeline)

    def get_interactive_tokens_and_lengths(
        self, lines: Sequence[str], encode_fn: Callable[[str], str]
    ) -> tuple[list[torch.Tensor], list[int]]:
        """Unless --tokenizer or --bpe is given, the model's own pipeline reads the raw input."""
        if not self._user_processes_text:
            encode_fn = PipelineAdapter(self.codec.source.pipeline).encode
        lines = [line.removeprefix("\ufeff") for line in lines]
        return super().get_interactive_tokens_and_lengths(lines, encode_fn)

    def build_dataset_for_inference(
        self, src_tokens: list[torch.Tensor], src_lengths: list[int], constraints: Any = None
    ) -> ParallelDataset:
        return ParallelDataset(self.codec, src_tokens, src_lengths, constraints=constraints)
