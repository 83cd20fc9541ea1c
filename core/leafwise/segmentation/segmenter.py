"""The segmenters: each is a version, and the tuned numbers that give its masks."""

from dataclasses import dataclass, replace

from leafwise.segmentation.tuning import (
    Assembly,
    Choice,
    CutOuts,
    Edges,
    Foreign,
    Guessing,
    Hints,
    Paper,
    Petioles,
    Plainness,
    Sheets,
    Stalks,
    Things,
    Tracing,
    Walks,
    Weighing,
)


@dataclass(frozen=True)
class Segmenter:
    version: str  # descriptors and caches are keyed by it, so other masks need another version
    cut_outs: CutOuts
    paper: Paper
    sheets: Sheets
    things: Things
    foreign: Foreign
    choice: Choice
    plainness: Plainness
    guessing: Guessing
    tracing: Tracing
    weighing: Weighing
    edges: Edges
    stalks: Stalks
    assembly: Assembly
    petioles: Petioles
    hints: Hints
    walks: Walks


# Stored descriptors were computed from its masks, which must therefore never change.
FIRST_SEGMENTER = Segmenter(
    version="1",
    cut_outs=CutOuts(),
    paper=Paper(),
    sheets=Sheets(),
    things=Things(),
    foreign=Foreign(),
    choice=Choice(),
    plainness=Plainness(),
    guessing=Guessing(),
    tracing=Tracing(),
    weighing=Weighing(),
    edges=Edges(),
    stalks=Stalks(),
    assembly=Assembly(),
    petioles=Petioles(),
    hints=Hints(),
    walks=Walks(),
)

SEGMENTER = replace(FIRST_SEGMENTER, version="2")
