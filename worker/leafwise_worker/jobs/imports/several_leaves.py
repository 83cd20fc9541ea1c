"""Photos that hold several leaves: making a specimen of each, or warning that one was taken."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from leafwise.imaging import Photo
from leafwise.models.describer import Look
from leafwise.segmentation.separation import separate
from leafwise_db.jobs import payloads, queues
from leafwise_db.library.revisions import NewSpecimen
from leafwise_db.schema.tables import Document, Job
from leafwise_db.state import Transaction
from leafwise_worker.jobs import chunks
from leafwise_worker.jobs.ingest import Origin, digest_of

# In a specimen's provenance, and so in an export: which leaf of its photo it is, as "2 of 5".
_NUMBER = "leaf_in_photo"


def is_separated(provenance: Mapping[str, str]) -> bool:
    return _NUMBER in provenance


def each_leaf(photo: Photo, look: Look, origin: Origin) -> Iterator[tuple[Photo, Origin]]:
    """A photo of each leaf, with a digest that is the same at every import.

    The leaf that the whole photo stands for keeps the photo's digest. So it is not doubled if the
    photo is imported whole as well, before or after.
    """
    leaves = look.leaves
    chosen = int(np.argmax([np.count_nonzero(leaf.mask & look.leaf.mask) for leaf in leaves]))
    digests = [digest_of(f"{origin.digest} leaf {n}".encode()) for n in range(1, len(leaves))]
    digests.insert(chosen, origin.digest)
    for number, (own, digest) in enumerate(zip(separate(photo, leaves), digests, strict=True), 1):
        provenance = origin.provenance | {_NUMBER: f"{number} of {len(leaves)}"}
        yield own, replace(origin, digest=digest, provenance=provenance)


def skip(leaf: Origin | NewSpecimen, reason: object) -> Document:
    number = leaf.provenance.get(_NUMBER)
    return chunks.skip(leaf.file, f"Leaf {number}: {reason}" if number else reason)


def reported(tx: Transaction, job: Job, report: Document) -> Document:
    """An import's report, with the photos in which its chunks found several leaves."""
    reports = (chunk.report or {} for chunk in queues.chunks(tx, job.id))
    found = [each for one in reports for each in one.get("several_leaves", ())]
    found.sort(key=lambda each: each["file"])
    notes = [_note(found, separated=payloads.Import.of(job).each_leaf)] if found else []
    return report | {"several_leaves": found, "notes": report["notes"] + notes}


def _note(found: list[Document], *, separated: bool) -> str:
    photos = "One photo holds" if len(found) == 1 else f"{len(found):,} photos hold"
    said = f"{photos} several leaves, {sum(each['leaves'] for each in found):,} in all"
    if separated:
        return f"{said}. Each leaf counts by itself."
    return (
        f"{said}, and only one leaf of a photo counts. For the others, import again with "
        "“Make a specimen of each leaf” (--each-leaf)."
    )
