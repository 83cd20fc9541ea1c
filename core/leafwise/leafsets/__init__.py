"""Leaf sets on disk: folders, manifests, archives and checklists. No photo is decoded here."""

from leafwise.leafsets.opening import open_leaf_set
from leafwise.leafsets.records import Entry, LeafSet, Skipped

__all__ = ["Entry", "LeafSet", "Skipped", "open_leaf_set"]
