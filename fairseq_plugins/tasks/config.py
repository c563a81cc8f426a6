"""The options that both tasks have, and those of `morph_translation`."""

from dataclasses import dataclass, field
from typing import Any

from fairseq.dataclass import ChoiceEnum, FairseqDataclass
from omegaconf import II

from fairseq_plugins.generators.shortlist import ShortlistOptions
from fairseq_plugins.generators.steppers import MEANS
from fairseq_plugins.generators.unknown_words import METHODS
from fairseq_plugins.models.config import Switch, option

Mean: Any = ChoiceEnum(list(MEANS))
UnknownWordMethod: Any = ChoiceEnum(list(METHODS))


@dataclass
class BaseTaskConfig(FairseqDataclass):
    right_to_left: bool = option(False, "learn sentences from their end; the checkpoint records it")
    bf16_autocast: bool = option(False, "train with bf16 matrix products and fp32 weights")


@dataclass
class MorphTranslationConfig(BaseTaskConfig):
    data: str = option("", "folder from `morphmt prepare`, or shards a:b:c, one for each epoch")
    source_lang: str | None = field(
        default=None, metadata={"help": "checked against the data", "argparse_alias": "-s"}
    )
    target_lang: str | None = field(
        default=None, metadata={"help": "checked against the data", "argparse_alias": "-t"}
    )
    eval_metrics: str = option(
        "", "metrics to log on the dev set beside --best-checkpoint-metric, such as bleu,chrf"
    )
    eval_beam: int = option(1, "beam size for translating the dev set")
    stop_at_score: float = option(0.0, "stop once --best-checkpoint-metric is this good; 0: never")
    copy_examples: Switch = option("off", "also train on the examples of copying numbers and names")
    copy_source: bool = option(False, "learn to copy the source, for --init-encoder-from")
    init_encoder_from: str = option("", "start from the encoder of this model")
    freeze_embeddings: bool = option(False, "keep the embeddings as they are")
    ensemble_mean: Mean = option(MEANS[0], "what an ensemble averages")
    shortlist: str = option("", "search few tokens, by this table from `morphmt shortlist`")
    shortlist_frequent: int = option(ShortlistOptions.frequent, "the vocabulary's first N tokens")
    shortlist_best: int = option(ShortlistOptions.best, "and this many for each source token")
    unk_method: UnknownWordMethod = option(METHODS[0], "how unknown words are replaced")
    unk_dictionary: str = option("", "translations of source words, from `morphmt align`")
    train_subset: str = II("dataset.train_subset")
    batch_size: int | None = II("dataset.batch_size")
    best_checkpoint_metric: str = II("checkpoint.best_checkpoint_metric")
    maximize_best_checkpoint_metric: bool = II("checkpoint.maximize_best_checkpoint_metric")
    post_process: str | None = II("common_eval.post_process")
