"""The log-probabilities of given translations, through the same step as search.

Each source is encoded once, and its translations form a prefix tree whose nodes are the rows of
the model's state.
"""

from collections.abc import Sequence

import numpy as np
import torch

from fairseq_plugins.generators.beam_search import Path
from fairseq_plugins.generators.steppers import Ensemble, Source
from fairseq_plugins.models.vocabulary import EOS, PAD

Tokens = Sequence[int]


@torch.inference_mode()
def score_targets(
    ensemble: Ensemble,
    sources: Sequence[Source],
    target_lists: Sequence[Sequence[Tokens]],
    floors: Sequence[Sequence[float]] | None = None,
    attention: bool = False,
) -> list[list[Path]]:
    """Score each source's targets, in the order in which the model writes their tokens.

    A target is given up once its log-probability is below its floor; its other tokens score -inf.
    """
    targets = [target for own in target_lists for target in own]
    tokens = np.full((len(targets), max(map(len, targets))), PAD)
    for row, target in enumerate(targets):
        tokens[row, : len(target)] = target
    log_probs = np.full(tokens.shape, -np.inf)
    allowances = -np.concatenate(floors) if floors else np.full(len(targets), np.inf)
    weights = None

    state = ensemble.start(sources)
    owners = np.arange(len(sources)).repeat([len(own) for own in target_lists])
    live, nodes, previous = np.arange(len(targets)), owners, np.full(len(sources), EOS)
    for position in range(tokens.shape[1]):
        distributions, step_weights, state = ensemble.step(ensemble.tensor(previous), state)
        chosen = tokens[live, position]
        values = distributions[ensemble.tensor(nodes), ensemble.tensor(chosen)].cpu().numpy()
        log_probs[live, position] = values
        if attention and step_weights is not None:
            if weights is None:
                weights = torch.zeros(*tokens.shape, step_weights.size(1))
            weights[live, position] = step_weights[nodes].float().cpu()
        allowances[live] += values
        going_on = (chosen != EOS) & ~(allowances[live] < 0)
        if not going_on.any():
            break
        live, width = live[going_on], distributions.size(1)
        children, nodes = np.unique((nodes * width + chosen)[going_on], return_inverse=True)
        parents, previous = np.divmod(children, width)
        if not np.array_equal(parents, np.arange(len(distributions))):
            state = ensemble.select(state, ensemble.tensor(parents))

    lists: list[list[Path]] = [[] for _ in sources]
    for row, (owner, target) in enumerate(zip(owners.tolist(), targets, strict=True)):
        length, source_length = len(target), len(sources[owner][0].tokens)
        own_weights = None if weights is None else weights[row, :length, :source_length]
        lists[owner].append(Path(list(target), log_probs[row, :length].tolist(), own_weights))
    return lists
