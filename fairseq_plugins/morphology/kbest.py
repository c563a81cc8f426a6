"""The k best ways to pick one option at every position, when scores add up."""

import heapq
from collections.abc import Iterator, Sequence

Options = Sequence[tuple[str, float]]  # Best first.


def k_best[Option](
    positions: Sequence[Sequence[tuple[Option, float]]], k: int
) -> Iterator[tuple[list[Option], float]]:
    """Exact, best first, in O(n log n + k² log k) beside copying the results."""
    best = [options[0][0] for options in positions]
    best_score = sum(options[0][1] for options in positions)
    # No result can change a position whose second option is worse than those of k - 1 others.
    open_positions = sorted(
        (index for index, options in enumerate(positions) if len(options) > 1),
        key=lambda index: positions[index][0][1] - positions[index][1][1],
    )[: k - 1]
    queue = [(0.0, (0,) * len(open_positions), 0)]
    for _ in range(k):
        if not queue:
            return
        loss, ranks, last_changed = heapq.heappop(queue)
        picked = best.copy()
        for slot, (index, rank) in enumerate(zip(open_positions, ranks, strict=True)):
            options = positions[index]
            picked[index] = options[rank][0]
            # Changing from left to right reaches each combination by one path only.
            if slot >= last_changed and rank + 1 < len(options):
                further = options[rank][1] - options[rank + 1][1]
                next_ranks = (*ranks[:slot], rank + 1, *ranks[slot + 1 :])
                heapq.heappush(queue, (loss + further, next_ranks, slot))
        yield picked, best_score - loss
