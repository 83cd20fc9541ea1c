"""Leaf identification: images in, answers out. docs/reference/python.md describes these names."""

import importlib

# Imported on first use, so that the light modules load without OpenCV or scikit-learn.
# __init__.pyi repeats the list for type checkers.
_HOMES = {
    "Identification": "recogniser",
    "LeafwiseError": "errors",
    "Recogniser": "recogniser",
    "evaluate": "evaluation",
    "feature_names": "features",
    "feature_table": "evaluation",
    "paper_model": "evaluation",
    "photo_features": "features.photo",
    "read_photo": "imaging",
    "search_svm": "evaluation",
    "segment": "segmentation",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
