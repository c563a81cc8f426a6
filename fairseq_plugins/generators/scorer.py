"""The log-probabilities of given translations, through the same step as search."""

from collections.abc import Sequence

import torch
from torch import Tensor

from fairseq_plugins.generators.beam_search import Path
from fairseq_plugins.generators.steppers import Ensemble
from fairseq_plugins.models.codec import EOS, PAD


@torch.inference_mode()
def score_targets(
    ensemble: Ensemble, sources: Sequence[Tensor], targets: Tensor, attention: bool = False
) -> list[Path]:
    """Score each padded target against the source of the same row."""
    targets = targets.to(ensemble.device)
    lengths = (targets != PAD).sum(1)
    log_probs = torch.zeros(targets.shape, device=ensemble.device)
    weights = None
    state = ensemble.start(sources)
    live = torch.arange(len(targets), device=ensemble.device)
    previous = torch.full_like(live, EOS)
    for position in range(int(lengths.max())):
        rows = (lengths[live] > position).nonzero().squeeze(1)
        if len(rows) < len(live):
            live, previous, state = live[rows], previous[rows], ensemble.select(state, rows)
        distributions, step_weights, state = ensemble.step(previous, state)
        previous = targets[live, position]
        log_probs[live, position] = distributions.gather(1, previous[:, None]).squeeze(1)
        if attention and step_weights is not None:
            if weights is None:
                weights = log_probs.new_zeros(*targets.shape, step_weights.size(1))
            weights[live, position] = step_weights.float()

    source_lengths = (sources[0] != PAD).sum(1).tolist()
    return [
        Path(
            targets[row, :length].tolist(),
            log_probs[row, :length].tolist(),
            None if weights is None else weights[row, :length, : source_lengths[row]].cpu(),
        )
        for row, length in enumerate(lengths.tolist())
    ]
