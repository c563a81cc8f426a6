"""The probabilities of given tokens, with the output layer applied only where there is one."""

from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor, nn

from fairseq_plugins.generators.scorers.huggingface.network import padded

SKIPPED = -100  # The label of a position at which nothing is predicted.
# In these, all that follows the last layer's attention works on each position by itself.
_LIKE_BERT = ("bert", "camembert", "roberta", "xlm-roberta")
_CACHED_LOGITS = 2**18
_wanted: ContextVar[Tensor] = ContextVar("wanted")  # Threads share a model, but not this.


def predict_only_labels(model: Any) -> None:
    """Drop the other positions as early as the model allows. Its own code does all the rest."""
    if model.config.model_type in _LIKE_BERT and not model.config.chunk_size_feed_forward:
        layer = model.base_model.encoder.layer[-1].attention.output
    else:
        layer = model.get_output_embeddings()
    if layer is not None:
        layer.register_forward_pre_hook(_select)


def log_probabilities(model: Any, labels: Sequence[Sequence[int]], **inputs: Any) -> list[float]:
    """The sum over each row's labels."""
    targets = padded(labels, model, SKIPPED)
    wanted = targets != SKIPPED
    with _wanted.set(wanted):
        logits = model(**inputs).logits
    # A few models never call their output layer, and so still have every position.
    logits = logits[wanted] if logits.shape[:2] == wanted.shape else logits[0]
    rows = max(1, _CACHED_LOGITS // logits.size(1)) if logits.is_cpu else len(logits)
    norms = torch.cat([block.logsumexp(1) for block in logits.split(rows)])
    found = torch.zeros(wanted.shape, dtype=torch.float64, device=wanted.device)
    found[wanted] = (logits.gather(1, targets[wanted][:, None])[:, 0] - norms).double()
    return found.sum(1).tolist()


def _select(_: nn.Module, states: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
    """From [rows, positions, size] to [1, labels, size]."""
    return tuple(own[_wanted.get()][None] for own in states)
