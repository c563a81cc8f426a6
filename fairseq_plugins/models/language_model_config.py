"""The options of the LSTM language model, and its named architectures."""

from dataclasses import dataclass
from typing import Any

from fairseq.dataclass import FairseqDataclass

from fairseq_plugins.models.config import Switch, option

MODEL_NAME = "class_lm"


@dataclass
class ClassLanguageModelConfig(FairseqDataclass):
    embed_dim: int = option(200, "size of the embeddings", minimum=1)
    hidden_dim: int = option(200, "size of the LSTM's state", minimum=1)
    tie_output: Switch = option("off", "predict words with their embeddings; needs equal sizes")
    affix_length: int = option(0, "let tokens share vectors by their first N and last 3 letters")
    dropout: float = option(0.0, "dropout on the embeddings and on the LSTM's output")


ARCHITECTURES: dict[str, dict[str, Any]] = {
    "class_lm_tiny": {"embed_dim": 48, "hidden_dim": 48, "tie_output": "on"},
    "class_lm_small": {"tie_output": "on", "affix_length": 8, "dropout": 0.15},
    "abumatran_lm": {},
}
