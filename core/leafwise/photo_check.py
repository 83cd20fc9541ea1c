"""Whether an answer for a tree's photos bears out the name that a register gives the tree."""

from collections.abc import Sequence
from typing import Literal

from leafwise.names import agree

Check = Literal["agrees", "contradicts", "cannot_tell"]

# A name is contradicted if the answer leaves it less than this probability.
# `python -m benchmarks.recognition photo_check` chooses them on half of wild-trees' species.
_BELOW_WITH_ONE_PHOTO, _BELOW_WITH_SEVERAL = 0.006, 0.027


def threshold(photos: int, verdict: str) -> float:
    """One photo misleads more often than several, unless its answer is confident."""
    return _BELOW_WITH_ONE_PHOTO if photos == 1 and verdict != "confident" else _BELOW_WITH_SEVERAL


def support(name: str, results: Sequence[tuple[str, float]]) -> float:
    """The probability of the results that agree with the name."""
    return sum(score for other, score in results if agree(name, other))


def check(name: str, results: Sequence[tuple[str, float]], verdict: str, below: float) -> Check:
    """`results` are names and their scores, best first, from a library that knows the name."""
    if not results or verdict == "unknown_species":
        return "cannot_tell"
    own, scores = support(name, results), [score for _, score in results]
    if own > 0.5:
        return "agrees"
    # A name that is not among the results may be the next after them.
    at_most = own or min(*scores, 1 - sum(scores))
    return "contradicts" if at_most < below else "cannot_tell"
