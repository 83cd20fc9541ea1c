"""The segmenters: each is a version, and the tuned numbers that give its masks."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Segmenter:
    version: str  # descriptors and caches are keyed by it, so other masks need another version


# Stored descriptors were computed from its masks, which must therefore never change.
FIRST_SEGMENTER = Segmenter(version="1")

SEGMENTER = replace(FIRST_SEGMENTER, version="2")
