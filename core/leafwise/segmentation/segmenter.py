"""The segmenters: each is a version, and the tuned numbers that give its masks."""

from dataclasses import dataclass, replace

from leafwise.segmentation.tuning import (
    Assembly,
    Choice,
    CutOuts,
    Edges,
    FaintEnds,
    Foreign,
    Gloss,
    Guessing,
    Hints,
    Outdoors,
    PaleMargins,
    Paper,
    Petioles,
    Plainness,
    Several,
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
    outdoors: Outdoors | None
    guessing: Guessing
    tracing: Tracing
    weighing: Weighing
    pale_margins: PaleMargins | None
    edges: Edges
    stalks: Stalks
    assembly: Assembly
    gloss: Gloss | None
    faint_ends: FaintEnds | None
    several: Several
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
    outdoors=None,
    guessing=Guessing(),
    tracing=Tracing(),
    weighing=Weighing(),
    pale_margins=None,
    edges=Edges(),
    stalks=Stalks(),
    assembly=Assembly(),
    gloss=None,
    faint_ends=None,
    several=Several(),
    petioles=Petioles(),
    hints=Hints(),
    walks=Walks(),
)

SEGMENTER = replace(
    FIRST_SEGMENTER,
    version="2",
    outdoors=Outdoors(),
    pale_margins=PaleMargins(),
    gloss=Gloss(),
    faint_ends=FaintEnds(),
)
