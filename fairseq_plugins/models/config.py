"""The options of the conditional GRU, and its named architectures."""

from dataclasses import dataclass, field
from typing import Any

from fairseq.dataclass import ChoiceEnum, FairseqDataclass

LayerNormStyle: Any = ChoiceEnum(["none", "nematus", "marian"])
Tying: Any = ChoiceEnum(["none", "target", "all"])


def option(default: Any, description: str) -> Any:
    return field(default=default, metadata={"help": description})


@dataclass
class ConditionalGRUConfig(FairseqDataclass):
    embed_dim: int = option(512, "size of the embeddings and of the deep output")
    hidden_dim: int = option(1024, "size of a recurrent state")
    encoder_transition_depth: int = option(1, "cells in one time step of the encoder")
    decoder_transition_depth: int = option(2, "cells in one time step of the decoder; at least 2")
    layer_norm: LayerNormStyle = option("none", "layer normalisation, as that toolkit places it")
    tie_embeddings: Tying = option(
        "target", "share the output matrix with the target embeddings, or with both sides'"
    )
    affix_length: int = option(0, "let tokens share vectors by their first N and last 3 letters")
    dropout: float = option(0.0, "dropout on source embeddings, encoder states and deep output")
    target_embed_dropout: float = option(0.0, "dropout on target embeddings")
    variational_embed_dropout: float = option(0.0, "dropout on embeddings, one mask a sentence")
    variational_hidden_dropout: float = option(0.0, "dropout on states, one mask a sentence")
    source_word_dropout: float = option(0.0, "probability of dropping a whole source token")
    target_word_dropout: float = option(0.0, "probability of dropping a whole target token")


_TINY = {"embed_dim": 64, "hidden_dim": 96, "layer_norm": "marian"}
_SMALL = {
    "embed_dim": 192,
    "hidden_dim": 256,
    "layer_norm": "marian",
    "affix_length": 8,
    "dropout": 0.25,
    "target_embed_dropout": 0.25,
}
_DEEP = {"encoder_transition_depth": 4, "decoder_transition_depth": 8, "layer_norm": "nematus"}
_SHORT_DEEP = {**_DEEP, "encoder_transition_depth": 2, "decoder_transition_depth": 4}

# What each architecture changes in the defaults above, which are `cgru` itself.
ARCHITECTURES: dict[str, dict[str, Any]] = {
    "cgru_tiny": _TINY,
    "cgru_small": _SMALL,
    "cgru_deep": _DEEP,
    "cgru_deep_tiny": _TINY | _SHORT_DEEP,
    "cgru_deep_small": _SMALL | _SHORT_DEEP,
    "cuni": {"embed_dim": 600, "hidden_dim": 800, "tie_embeddings": "none"},
    "limsi": {"dropout": 0.2, "tie_embeddings": "none"},
    "uedin": _DEEP,
}
