"""How options are declared, checked and preset, and those of the translation models."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any

from fairseq.dataclass import ChoiceEnum, FairseqDataclass
from fairseq.models import register_model_architecture

from fairseq_plugins.text.errors import InputError

LayerNormStyle: Any = ChoiceEnum(["none", "nematus", "marian"])
Tying: Any = ChoiceEnum(["none", "target", "all"])
Initialisation: Any = ChoiceEnum(["xavier", "groundhog"])
Switch: Any = ChoiceEnum(["on", "off"])
CoverageKind: Any = ChoiceEnum(["none", "accumulated", "neural"])
Sharing: Any = ChoiceEnum(["shared", "separate"])


def option(default: Any, description: str, minimum: int | None = None) -> Any:
    return field(default=default, metadata={"help": description, "minimum": minimum})


def check_options(cfg: Any, config_class: type[FairseqDataclass]) -> None:
    for declared in fields(config_class):
        flag, value = f"--{declared.name.replace('_', '-')}", getattr(cfg, declared.name)
        minimum = declared.metadata.get("minimum")
        if minimum is not None and value < minimum:
            raise InputError(f"{flag} must be at least {minimum}")
        if flag.endswith("dropout") and not 0 <= value < 1:
            raise InputError(f"{flag} must be at least 0 and below 1")


def register_architectures(model_name: str, presets: Mapping[str, Mapping[str, Any]]) -> None:
    """Each preset gives the options in which it differs from the model's defaults."""
    for architecture, settings in presets.items():
        register_model_architecture(model_name, architecture)(partial(_fill_in, settings))


def _fill_in(settings: Mapping[str, Any], args: Any) -> None:
    for name, value in settings.items():
        if not hasattr(args, name):
            setattr(args, name, value)


@dataclass
class RecurrentConfig(FairseqDataclass):
    embed_dim: int = option(512, "size of the embeddings and of the deep output", minimum=1)
    hidden_dim: int = option(1024, "size of a recurrent state", minimum=1)
    layer_norm: LayerNormStyle = option("none", "layer normalisation, as that toolkit places it")
    tie_embeddings: Tying = option(
        "target", "share the output matrix with the target embeddings, or with both sides'"
    )
    affix_length: int = option(
        0, "let tokens share vectors by their first N and last 3 letters", minimum=0
    )
    dropout: float = option(0.0, "dropout on source embeddings, encoder states and deep output")
    target_embed_dropout: float = option(0.0, "dropout on target embeddings")
    variational_embed_dropout: float = option(0.0, "dropout on embeddings, one mask a sentence")
    variational_hidden_dropout: float = option(0.0, "dropout on states, one mask a sentence")
    source_word_dropout: float = option(0.0, "probability of dropping a whole source token")
    target_word_dropout: float = option(0.0, "probability of dropping a whole target token")


@dataclass
class ConditionalGRUConfig(RecurrentConfig):
    encoder_transition_depth: int = option(1, "cells in one time step of the encoder", minimum=1)
    decoder_transition_depth: int = option(
        2, "cells in one time step of the decoder; at least 2", minimum=2
    )


@dataclass
class BahdanauConfig(RecurrentConfig):
    maxout_dim: int = option(512, "maxout units, each the larger of two sums", minimum=1)
    initialisation: Initialisation = option("xavier", "how the weights start")


@dataclass
class GatedLSTMConfig(RecurrentConfig):
    encoder_layers: int = option(2, "stacked layers of the encoder", minimum=1)
    decoder_layers: int = option(2, "stacked layers of the decoder", minimum=1)
    context_gate: Switch = option("on", "weigh the context against the decoder's state")
    coverage: CoverageKind = option("neural", "how attention remembers where it has been")
    coverage_dim: int = option(100, "size of a position's neural coverage", minimum=1)


@dataclass
class GraphConfig(ConditionalGRUConfig):
    gcn_layers: int = option(2, "graph convolutions over the recurrent states", minimum=1)
    edge_dropout: float = option(0.0, "probability of dropping an arc, by layer and direction")


@dataclass
class FactoredConfig(ConditionalGRUConfig):
    output_layers: Sharing = option("separate", "hidden-to-output layers of the word and the tag")
