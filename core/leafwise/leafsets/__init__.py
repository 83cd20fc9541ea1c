"""Leaf sets on disk: folders, manifests, archives and checklists. No photo is decoded here."""

from leafwise.leafsets.archives import check_archive
from leafwise.leafsets.checklists.merging import (
    ChecklistStream,
    Taxon,
    read_checklist,
    stream_checklist,
)
from leafwise.leafsets.export import Exported, manifest_csv, stream_archive
from leafwise.leafsets.opening import open_leaf_set
from leafwise.leafsets.records import Entry, LeafSet, Skipped

__all__ = [
    "ChecklistStream",
    "Entry",
    "Exported",
    "LeafSet",
    "Skipped",
    "Taxon",
    "check_archive",
    "manifest_csv",
    "open_leaf_set",
    "read_checklist",
    "stream_archive",
    "stream_checklist",
]
