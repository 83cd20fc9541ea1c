"""Finding the specimens that the rest of their library contradicts."""

import numpy as np
from sqlalchemy import ColumnElement, and_, true

from leafwise.index.audit import find_suspects
from leafwise.index.references import References
from leafwise_db.jobs import leases, payloads
from leafwise_db.library import descriptors, indexes, suspects
from leafwise_db.schema.tables import Document, Specimen, Suspect
from leafwise_worker.context import Context
from leafwise_worker.jobs import learn_names


def _library(context: Context, region_id: int, offered: ColumnElement[bool]) -> References:
    """What answers in a region, plus the `offered` leaves, which may be held or newly imported."""
    model = context.describers.current()
    with context.state.read() as tx:
        if serving := indexes.serving(tx, region_id):
            model = context.describers.model(serving.model)
        members = descriptors.live(tx, model.version, region_id, offered)
    return learn_names.named_library(context, model, members, region_id)


def examine(context: Context, lease: leases.Lease, *which: ColumnElement[bool]) -> Document:
    """Judge each of these specimens by the rest of its region's library; record the suspects."""
    with context.state.read() as tx:
        by_region = suspects.examinable(tx, *which)
    examined: set[int] = set()
    found = []
    for region_id, ids in by_region.items():
        library = _library(context, region_id, and_(true(), *which))
        among = np.isin(library.specimens, ids)
        if among.any():
            examined.update(library.specimens[among].tolist())
            found += find_suspects(library, among)
    rows = [
        Suspect(
            specimen_id=each.specimen,
            species_id=each.species,
            looks_like_id=each.looks_like,
            reason=each.reason,
            doubt=round(each.doubt * 1000),
        )
        for each in found
    ]
    with leases.holding(context.state, lease, changes_library=True) as (tx, _):
        return {"examined": len(examined), "suspects": suspects.record(tx, examined, rows)}


def run(context: Context, lease: leases.Lease) -> None:
    regions = payloads.AuditLabels.of(lease.job).regions
    report = examine(
        context, lease, *([] if regions is None else [Specimen.region_id.in_(regions)])
    )
    with leases.holding(context.state, lease) as (tx, job):
        leases.finish(tx, job, report)
