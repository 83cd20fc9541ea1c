"""Leaves that are in the library but do not answer: counting them by set, and picking some.

An import or a re-index offers the picked ones to its new index, and they answer if that passes.
"""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ColumnElement, and_, false, func, or_, select, update

from leafwise_db.jobs import queues
from leafwise_db.schema.tables import Job, LeafSet, Specimen, answering
from leafwise_db.state import Transaction


class Batch(NamedTuple):
    """Leaves of one set, or contributed ones."""

    leaf_set: int | None
    name: str | None
    leaves: int


def _by_import(condition: ColumnElement[bool]) -> ColumnElement[bool]:
    return select(Job.id).where(Job.id == Specimen.job_id, condition).correlate(Specimen).exists()


# Held, and not merely waiting for the end of its import.
KEPT_OUT = and_(answering.IS_HELD, ~_by_import(Job.state.not_in(queues.FINAL)))
# Left by an import that was cancelled, failed or was superseded before its check.
ABANDONED = and_(_by_import(Job.state == "failed"), answering.IS_HELD)


def batches(tx: Transaction, region_id: int, *conditions: ColumnElement[bool]) -> list[Batch]:
    """A region's own leaves that meet the conditions, the largest batch first."""
    rows = tx.execute(
        select(LeafSet.id, LeafSet.name, func.count())
        .select_from(Specimen)
        .outerjoin(LeafSet)
        .where(Specimen.region_id == region_id, answering.IS_FILED, *conditions)
        .group_by(LeafSet.id, LeafSet.name)
        .order_by(func.count().desc(), func.coalesce(LeafSet.id, 0))
    )
    return [Batch._make(row) for row in rows]


def adopt_downloads(tx: Transaction, job: Job, leaf_set_id: int) -> None:
    """Give a job what a stopped one downloaded for the set, so that each photo is fetched once."""
    downloaded = (Specimen.leaf_set_id == leaf_set_id, Specimen.file.ilike("http%://%"))
    tx.execute(update(Specimen).where(*downloaded, ABANDONED).values(job_id=job.id))


def chosen(leaf_set_ids: Collection[int], *, contributions: bool) -> ColumnElement[bool]:
    """The held leaves that an admin gives another chance."""
    contributed = Specimen.contribution_id.is_not(None) if contributions else false()
    return and_(or_(Specimen.leaf_set_id.in_(leaf_set_ids), contributed), KEPT_OUT)
