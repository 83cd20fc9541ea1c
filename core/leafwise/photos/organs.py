"""Which part of a plant a photo shows, as its sender says."""

from collections.abc import Sequence
from typing import Literal, cast, get_args

from leafwise.errors import InputError

Organ = Literal["auto", "leaf", "flower", "fruit", "bark", "habit", "other"]
ORGANS: tuple[Organ, ...] = get_args(Organ)


def may_be_leaf(organ: str) -> bool:
    return organ not in ORGANS[2:]


def organ_of_each(given: str | Sequence[str] | None, photos: int) -> list[Organ]:
    """An organ for each photo, given none, one for all the photos, or one for each."""
    organs = [given] if isinstance(given, str) else list(given or ["auto"])
    if unknown := [organ for organ in organs if organ not in ORGANS]:
        raise InputError(
            f"There is no organ {unknown[0]!r}. Choose from {', '.join(ORGANS)}.", "invalid_organ"
        )
    if len(organs) not in (1, photos):
        raise InputError(
            f"There are {len(organs)} organs for {photos} photos. Give one, or one for each.",
            "invalid_organ",
        )
    return cast(list[Organ], organs * (photos // len(organs)))
