"""Starting from parts of another model, and keeping parts as they are."""

from pathlib import Path

from fairseq.models import BaseFairseqModel
from torch import nn

from fairseq_plugins.models.checkpoint import load_model
from fairseq_plugins.models.codec import Codec
from fairseq_plugins.text.errors import InputError


def copy_encoder(donor: str | Path, model: BaseFairseqModel, codec: Codec) -> None:
    """Layers that only `model` has, such as a GCN's, keep their random start."""
    path, donor_model, donor_codec = load_model(donor)
    if donor_codec.source_dictionary != codec.source_dictionary:
        raise InputError(f"{path} has another source vocabulary; train it on the same data")
    weights, own = donor_model.encoder.state_dict(), model.encoder.state_dict()
    for name, weight in weights.items():
        if name not in own or own[name].shape != weight.shape:
            raise InputError(f"{path} has another kind or size of encoder: {name} does not fit")
    model.encoder.load_state_dict(weights, strict=False)


def freeze_embeddings(model: nn.Module) -> None:
    """Those that tokens are read with; the output matrix too only if it is tied to them."""
    for name, module in model.named_modules(remove_duplicate=False):
        if isinstance(module, nn.Embedding) and "embed" in name:
            module.requires_grad_(False)
