"""Pl@ntNet's organs, and what Leafwise takes each for."""

from collections.abc import Sequence

from leafwise.errors import InputError
from leafwise.photos.organs import ORGANS

NATIVE: dict[str, str] = {
    **{organ: organ for organ in ORGANS},
    "scan": "leaf",
    "seed": "fruit",
    "aerial": "habit",
    **dict.fromkeys(("branch", "bud", "anatomy"), "other"),
    # Either may hold a single leaf, or a whole shoot.
    **dict.fromkeys(("sheet", "drawing"), "auto"),
}
# Pl@ntNet's replies never say `auto`.
UNKNOWN = "other"


def of_each(given: Sequence[str], images: int) -> list[str]:
    organs = [organ.strip().lower() for organ in ",".join(given).split(",") if organ.strip()]
    if unknown := [organ for organ in organs if organ not in NATIVE]:
        raise InputError(f"An organ is one of {', '.join(NATIVE)}, not {unknown[0][:40]!r}.")
    if organs and len(organs) != images:
        raise InputError(f"Send as many organs as images ({images}), or none.")
    return organs or ["auto"] * images


def predicted(stated: str, *, traced: bool) -> dict[str, object]:
    """Leafwise tells no organs apart: it knows what it was told, and whether it traced a leaf."""
    if stated != "auto":
        return {"organ": stated, "score": 1}
    return {"organ": "leaf", "score": 1} if traced else {"organ": UNKNOWN, "score": 0}
