"""The task `morph_language_model`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq.data import Dictionary
from fairseq.tasks import register_task

from fairseq_plugins.criterions.class_cross_entropy import ClassCrossEntropy
from fairseq_plugins.models.config import option
from fairseq_plugins.models.language_model import ClassLanguageModel
from fairseq_plugins.models.language_model_config import ARCHITECTURES, MODEL_NAME
from fairseq_plugins.tasks.base_task import BaseTask
from fairseq_plugins.tasks.config import BaseTaskConfig
from fairseq_plugins.tasks.prepared import PreparedText
from fairseq_plugins.text.errors import InputError

TASK_NAME = "morph_language_model"


@dataclass
class LanguageTaskConfig(BaseTaskConfig):
    data: str = option("", "folder from `morphmt lm prepare`")


@register_task(TASK_NAME, dataclass=LanguageTaskConfig)
class LanguageTask(BaseTask):
    """Language modelling, with the text pipeline and the classes stored in every checkpoint."""

    def __init__(self, cfg: LanguageTaskConfig, **_: Any):
        super().__init__(cfg)
        self.text = PreparedText(Path(cfg.data))
        self.codec = self.text.codec

    @property
    def target_dictionary(self) -> Dictionary:
        return self.codec.dictionary

    def state_dict(self) -> dict[str, Any]:
        return {"language_codec": self.codec.to_state()}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Nothing is needed: the model refuses weights of another codec than the data's."""

    def load_dataset(self, split: str, **_: Any) -> None:
        self.datasets[split] = self.text.dataset(split)

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> ClassLanguageModel:
        if (name := cfg._name) not in (names := [MODEL_NAME, *ARCHITECTURES]):
            raise InputError(f"{name} is not a language model; choose from {', '.join(names)}")
        return super().build_model(cfg, from_checkpoint)

    def build_criterion(self, cfg: Any, from_checkpoint: bool = False) -> ClassCrossEntropy:
        if cfg._name != "cross_entropy":
            raise InputError(f"a language model trains with cross_entropy, not {cfg._name}")
        return ClassCrossEntropy(self, cfg.sentence_avg)
