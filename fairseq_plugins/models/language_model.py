"""An LSTM language model with a class-factored softmax, after rwthlm."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from fairseq.models import BaseFairseqModel, register_model
from torch import Tensor, nn
from torch.nn.utils import parametrize

from fairseq_plugins.models.checkpoint import fitting_weights, read_checkpoint
from fairseq_plugins.models.config import check_options, register_architectures
from fairseq_plugins.models.direction import set_direction
from fairseq_plugins.models.dropout import SequenceDropout
from fairseq_plugins.models.embedding import make_embedding
from fairseq_plugins.models.language_model_codec import LanguageCodec
from fairseq_plugins.models.language_model_config import (
    ARCHITECTURES,
    MODEL_NAME,
    ClassLanguageModelConfig,
)
from fairseq_plugins.models.language_model_output import ClassSoftmax
from fairseq_plugins.models.products import product_dtype
from fairseq_plugins.models.stored_config import options_of
from fairseq_plugins.models.vocabulary import EOS, PAD
from fairseq_plugins.text.errors import InputError
from fairseq_plugins.text.model_files import find_checkpoint


@register_model(MODEL_NAME, dataclass=ClassLanguageModelConfig)
class ClassLanguageModel(BaseFairseqModel):
    """A sentence starts from an empty state and the end symbol."""

    def __init__(self, cfg: ClassLanguageModelConfig, codec: LanguageCodec):
        super().__init__()
        check_options(cfg, ClassLanguageModelConfig)
        tied = str(cfg.tie_output) == "on"
        if tied and cfg.embed_dim != cfg.hidden_dim:
            raise InputError("--embed-dim and --hidden-dim differ, so add --tie-output off")
        self.codec = codec
        self.embed_tokens = make_embedding(codec.dictionary, cfg)
        self.dropout = SequenceDropout(cfg.dropout)
        self.lstm = nn.LSTM(cfg.embed_dim, cfg.hidden_dim, batch_first=True)
        self.softmax = ClassSoftmax(cfg.hidden_dim, codec.class_sizes, first=EOS)
        self.output_tokens = (
            self.embed_tokens if tied else make_embedding(codec.dictionary, cfg, cfg.hidden_dim)
        )
        # Resuming and fine-tuning load nothing but weights, so this has to travel with them.
        self.fingerprint = nn.Buffer(torch.tensor(list(codec.fingerprint)))
        self.register_load_state_dict_pre_hook(_check_fingerprint)

    @classmethod
    def build_model(cls, cfg: ClassLanguageModelConfig, task: Any) -> ClassLanguageModel:
        if not isinstance(getattr(task, "codec", None), LanguageCodec):
            raise InputError("this architecture is a language model; see `morphmt lm train-neural`")
        return cls(cfg, task.codec)

    def forward(self, prev_output_tokens: Tensor, targets: Tensor) -> Tensor:
        """The log-probabilities of the targets that are not padding, sentence after sentence."""
        real = (targets.flatten() != PAD).nonzero().squeeze(1)
        with parametrize.cached():  # Tied embeddings are then put together only once.
            states = self._read(self.dropout(self.embed_tokens(prev_output_tokens)))
            features = self.dropout(states).flatten(0, 1).index_select(0, real)
            return self.predict(features, targets.flatten()[real])

    def _read(self, embedded: Tensor) -> Tensor:
        if embedded.is_cuda:
            # Autocast runs cuDNN in fp16 even when asked for bf16, whose loss is not scaled.
            with torch.autocast("cuda", enabled=False):
                return self.lstm(embedded.to(self.lstm.all_weights[0][0].dtype))[0]
        # Left to autocast, oneDNN would crash on a CPU without bf16.
        return self.lstm(embedded.to(product_dtype(embedded)))[0]

    def predict(self, features: Tensor, tokens: Tensor) -> Tensor:
        return self.softmax(features, self.output_tokens.weight, tokens)

    def step(self, tokens: Tensor, states: Tensor | None) -> Tensor:
        """Read one token in each row. States are [2, rows, size]: the features, and the cells."""
        embedded = self.embed_tokens(tokens)
        if states is None:
            states = embedded.new_zeros(2, len(tokens), self.lstm.hidden_size)
        if not embedded.is_cuda:  # oneDNN is twice as fast as the plain cell.
            return torch.cat(self.lstm(embedded[:, None], states.split(1))[1])
        # Not cuDNN, whose rounding to TF32 makes a score depend on the rest of the batch.
        return torch.stack(torch.lstm_cell(embedded, states.unbind(), *self.lstm.all_weights[0]))


def _check_fingerprint(model: Any, weights: Mapping[str, Tensor], prefix: str, *_: Any) -> None:
    found = weights.get(f"{prefix}fingerprint")
    if found is not None and found.tolist() != model.fingerprint.tolist():
        raise InputError(
            "the text and the checkpoint have different vocabularies or classes; "
            "to go on from an existing language model, give it as --like"
        )


def load_language_model(model: str | Path) -> ClassLanguageModel:
    """From a checkpoint or its folder, for scoring."""
    path = find_checkpoint(model)
    checkpoint = read_checkpoint(path)
    if "language_codec" not in checkpoint["task_state"]:
        raise InputError(f"{path}: not a language model; a translation model has `likelihood`")
    codec = LanguageCodec.read(checkpoint["task_state"]["language_codec"], path)
    stored = options_of(checkpoint["cfg"]["model"])
    names = ClassLanguageModelConfig.__dataclass_fields__
    cfg = ClassLanguageModelConfig(**{name: stored[name] for name in names if name in stored})
    with fitting_weights(path):
        network = ClassLanguageModel(cfg, codec)
        set_direction(network)
        network.load_state_dict(checkpoint["model"])
    for embedding in (network.embed_tokens, network.output_tokens):
        if parametrize.is_parametrized(embedding):  # Affix vectors are added once and for all.
            parametrize.remove_parametrizations(embedding, "weight")
    return network.eval().requires_grad_(False)


register_architectures(MODEL_NAME, ARCHITECTURES)
