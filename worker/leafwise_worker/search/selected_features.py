"""An index's choice of outline features: names in the database, columns in a fit."""

from collections.abc import Sequence

from leafwise.errors import InputError
from leafwise.features import OUTLINE_CLASSES, feature_names

OUTLINE_NAMES = feature_names(OUTLINE_CLASSES)


def columns(names: Sequence[str] | None) -> list[int] | None:
    if not names:
        return None
    if unknown := sorted(set(names) - set(OUTLINE_NAMES)):
        raise InputError(
            f"These are not outline features: {', '.join(unknown[:5])}. Take names from a study.",
            "unknown_feature",
        )
    return sorted({OUTLINE_NAMES.index(name) for name in names})
