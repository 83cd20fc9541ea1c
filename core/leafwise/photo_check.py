"""Whether an answer for a tree's photos bears out the name that a register gives the tree."""

from collections.abc import Sequence
from typing import Literal

from leafwise.names import agree

Check = Literal["agrees", "contradicts", "cannot_tell"]

# A name is contradicted if the answer leaves it no more than this probability.
# `python -m benchmarks.recognition.photo_check` chooses it on half of wild-trees' species.
CONTRADICTED_BELOW = 0.02


def support(name: str, results: Sequence[tuple[str, float]]) -> float:
    """The probability of the results that agree with the name."""
    return sum(score for other, score in results if agree(name, other))


def most_support(name: str, results: Sequence[tuple[str, float]]) -> float:
    """As `support`. A name that is not among the results may be the next after them."""
    scores = [score for _, score in results]
    return support(name, results) or min(*scores, max(0.0, 1 - sum(scores)))


def check(
    name: str,
    results: Sequence[tuple[str, float]],
    verdict: str,
    below: float = CONTRADICTED_BELOW,
) -> Check:
    """`results` are names and their scores, best first, from a library that knows the name."""
    if not results or verdict == "unknown_species":
        return "cannot_tell"
    if support(name, results) > 0.5:
        return "agrees"
    return "contradicts" if most_support(name, results) < below else "cannot_tell"
