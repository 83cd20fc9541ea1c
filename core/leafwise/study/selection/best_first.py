"""Forward best-first search over subsets (Kohavi and John, 1997)."""

import heapq
from collections.abc import Callable
from itertools import count

import numpy as np

from leafwise.arrays import Floats

PATIENCE = 5
LEAST_GAIN = 1e-5

Subset = tuple[int, ...]


def best_first_search(extend: Callable[[Subset], Floats], patience: int = PATIENCE) -> Subset:
    """The best subset found, in the order in which its members joined.

    `extend(subset)` gives the merit of the subset with each candidate added; what it says of the
    subset's own members is ignored. The search stops after `patience` expansions bring no gain.
    """
    best: Subset = ()
    best_merit, stale = -np.inf, 0
    arrival = count()
    queue: list[tuple[float, int, Subset]] = [(0, next(arrival), ())]
    seen: set[frozenset[int]] = set()
    while queue and stale < patience:
        subset = heapq.heappop(queue)[2]
        merits = extend(subset)
        stale += 1
        queued = 0
        for candidate in map(int, np.argsort(-merits, kind="stable")):
            child = (*subset, candidate)
            if candidate in subset or frozenset(child) in seen:
                continue
            seen.add(frozenset(child))
            heapq.heappush(queue, (-merits[candidate], next(arrival), child))
            if merits[candidate] > best_merit + LEAST_GAIN:
                best, best_merit, stale = child, merits[candidate], 0
            # Patience runs out before any of the worse children would have its turn.
            if (queued := queued + 1) > patience:
                break
    return best
