"""Features judged by decision trees (Liu, Cocea and Ding, 2017). See docs/research/study.md."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from leafwise.study.classifiers import (
        C45Classifier,
        NaiveBayesClassifier,
        NeighboursClassifier,
        PerceptronClassifier,
    )
    from leafwise.study.datasets.reading import read_table
    from leafwise.study.datasets.table import Table
    from leafwise.study.datasets.writing import write_table
    from leafwise.study.library_report import study_library
    from leafwise.study.liu2017.comparison import compare
    from leafwise.study.selectors import CFSSelector, RankingSelector, TreeSelector, WrapperSelector
    from leafwise.study.telling_apart import Contrast, tell_apart
    from leafwise.study.trees.rule_network import network_svg

__all__ = [
    "C45Classifier",
    "CFSSelector",
    "Contrast",
    "NaiveBayesClassifier",
    "NeighboursClassifier",
    "PerceptronClassifier",
    "RankingSelector",
    "Table",
    "TreeSelector",
    "WrapperSelector",
    "compare",
    "network_svg",
    "read_table",
    "study_library",
    "tell_apart",
    "write_table",
]

# Imported on first use, so that a worker that only calls `tell_apart` never loads scikit-learn.
_MODULES = {
    "liu2017.comparison": ("compare",),
    "telling_apart": ("Contrast", "tell_apart"),
    "datasets.writing": ("write_table",),
    "library_report": ("study_library",),
    "trees.rule_network": ("network_svg",),
    "datasets.reading": ("read_table",),
    "datasets.table": ("Table",),
    "classifiers": tuple(name for name in __all__ if name.endswith("Classifier")),
    "selectors": tuple(name for name in __all__ if name.endswith("Selector")),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
