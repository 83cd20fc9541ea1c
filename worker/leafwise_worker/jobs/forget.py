"""Taking withdrawn leaves out of the files of all kept indexes.

A file lists its leaves and holds each species' mean, which for a species of one leaf is that leaf.
A worker drops them as it opens an index, so the new file answers as the old one did.
"""

from datetime import timedelta

import numpy as np
from sqlalchemy import select

from leafwise.arrays import Ints
from leafwise.errors import UnavailableError
from leafwise.index.fitted import Index
from leafwise_db.jobs import leases
from leafwise_db.schema.tables import Descriptor, IndexVersion, Job
from leafwise_db.storage import trash
from leafwise_worker.context import Context
from leafwise_worker.search import index_files

_FITTING = ("import", "gather", "reindex", "refit")
# How long an old file is kept for workers that are about to read it, and how long this job waits
# for a fit that is under way.
_WAIT = timedelta(seconds=30)


def run(context: Context, lease: leases.Lease) -> None:
    state = context.state
    with leases.holding(state, lease) as (tx, job):
        # Such a fit may have read the leaves before they were withdrawn.
        if tx.scalar(select(Job.id).where(Job.state == "running", Job.kind.in_(_FITTING)).limit(1)):
            leases.postpone(tx, job, _WAIT)
            return
        versions = tx.scalars(select(IndexVersion)).all()
        described = np.fromiter(tx.scalars(select(Descriptor.id)), np.int64)
    for version in versions:
        if (index := _without_withdrawn(context, version, described)) is not None:
            _replace_file(context, lease, version, index)
    with leases.holding(state, lease) as (tx, job):
        tx.delete(job)


def _without_withdrawn(context: Context, version: IndexVersion, described: Ints) -> Index | None:
    try:
        model = context.describers.model(version.model)
    except UnavailableError:  # its model is gone, so the index only waits to be pruned
        return None
    index = index_files.read(context.state.store, version, model, context.matrices)
    if index is None or (kept := np.isin(index.references.rows, described)).all():
        return None
    return index.updated(context.matrices.references(model, []), index.references.specimens[~kept])


def _replace_file(context: Context, lease: leases.Lease, old: IndexVersion, index: Index) -> None:
    file, digest = index_files.write(context.state.store, index)
    try:
        with leases.holding(context.state, lease, changes_library=True) as (tx, _):
            version = tx.get(IndexVersion, old.id)
            if version is None or version.file != old.file:
                trash.discard(tx, file)
                return
            version.file, version.digest = file, digest
            trash.discard_later(tx, old.file, _WAIT)
    except leases.LeaseLostError:
        trash.try_delete(context.state, file)
        raise
