"""The task `morph_language_model`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq.criterions.cross_entropy import CrossEntropyCriterion
from fairseq.data import Dictionary
from fairseq.dataclass import FairseqDataclass
from fairseq.tasks import register_task
from torch import Tensor

from fairseq_plugins.models.config import option
from fairseq_plugins.models.direction import is_right_to_left, set_direction, with_reversed_targets
from fairseq_plugins.models.language_model import ARCHITECTURES, ClassLanguageModel
from fairseq_plugins.tasks.checkpointing import CheckpointingTask
from fairseq_plugins.tasks.language_data import SentenceDataset, read_codec
from fairseq_plugins.text.errors import InputError

TASK_NAME = "morph_language_model"


@dataclass
class LanguageTaskConfig(FairseqDataclass):
    data: str = option("", "folder from `morphmt lm prepare`")
    right_to_left: bool = option(False, "read sentences backwards; the checkpoint records it")


class ClassCrossEntropy(CrossEntropyCriterion):
    """fairseq's `cross_entropy`, without ever computing a whole distribution."""

    def forward(
        self, model: Any, sample: dict[str, Any], reduce: bool = True
    ) -> tuple[Tensor, int, dict[str, Any]]:
        if is_right_to_left(model):
            sample = with_reversed_targets(sample)
        loss = -model(**sample["net_input"], targets=sample["target"]).sum()
        sentences, tokens = len(sample["target"]), sample["ntokens"]
        sample_size = sentences if self.sentence_avg else tokens
        log = {"loss": loss.detach(), "ntokens": tokens, "nsentences": sentences}
        return loss, sample_size, log | {"sample_size": sample_size}


@register_task(TASK_NAME, dataclass=LanguageTaskConfig)
class LanguageTask(CheckpointingTask):
    """Language modelling, with the text pipeline and the classes stored in every checkpoint."""

    def __init__(self, cfg: LanguageTaskConfig, **_: Any):
        super().__init__(cfg)
        self.codec = read_codec(Path(cfg.data))

    @property
    def target_dictionary(self) -> Dictionary:
        return self.codec.dictionary

    def state_dict(self) -> dict[str, Any]:
        return {"language_codec": self.codec.to_state()}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Nothing is needed: the model refuses weights of another codec than the data's."""

    def load_dataset(self, split: str, **_: Any) -> None:
        self.datasets[split] = SentenceDataset(Path(self.cfg.data), split)

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> ClassLanguageModel:
        if (name := cfg._name) not in (names := ["class_lm", *ARCHITECTURES]):
            raise InputError(f"{name} is not a language model; choose from {', '.join(names)}")
        model = super().build_model(cfg, from_checkpoint)
        set_direction(model, self.cfg.right_to_left)
        return model

    def build_criterion(self, cfg: Any, from_checkpoint: bool = False) -> ClassCrossEntropy:
        if cfg._name != "cross_entropy":
            raise InputError(f"a language model trains with cross_entropy, not {cfg._name}")
        return ClassCrossEntropy(self, cfg.sentence_avg)
