"""The default recogniser: outline features and DINOv2 embeddings under a fitted metric."""

from leafwise.recognition.embedder import Embedder, load_embedder
from leafwise.recognition.extractor import EXTRACTOR_VERSION, Description, Extractor
from leafwise.recognition.flaws import FLAWS
from leafwise.recognition.index import Index, fit_index
from leafwise.recognition.references import References
from leafwise.recognition.scoring import Comparison, LibraryScore, compare_libraries, score_library
from leafwise.recognition.vectors import outline_of
from leafwise.recognition.verdicts import Answer, Candidate

__all__ = [
    "EXTRACTOR_VERSION",
    "FLAWS",
    "Answer",
    "Candidate",
    "Comparison",
    "Description",
    "Embedder",
    "Extractor",
    "Index",
    "LibraryScore",
    "References",
    "compare_libraries",
    "fit_index",
    "load_embedder",
    "outline_of",
    "score_library",
]
