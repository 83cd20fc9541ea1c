"""Each region's history of activations: taking a step, stepping back, and what a step changes."""

from collections.abc import Collection
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, func, select, update

from leafwise.errors import ConflictError
from leafwise_db.jobs import queues
from leafwise_db.library import descriptors, held_leaves, name_vectors, regions, revisions
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import GLOBAL, Activation, IndexVersion, answering
from leafwise_db.state import Transaction


class Consequences(NamedTuple):
    leaving: list[held_leaves.Batch]
    returning: list[held_leaves.Batch]


def _steps(tx: Transaction, region_id: int, most: int) -> list[Activation]:
    """The latest first."""
    steps = select(Activation).filter_by(region_id=region_id).order_by(Activation.id.desc())
    return list(tx.scalars(steps.limit(most)))


def last_change(tx: Transaction, region_id: int) -> int:
    """The revision at which the region's current index became active."""
    return next((step.revision for step in _steps(tx, region_id, 1)), 0)


def previous(tx: Transaction, region_id: int) -> Activation | None:
    """The step that a rollback goes back to."""
    return next(iter(_steps(tx, region_id, 2)[1:]), None)


def consequences(tx: Transaction, region_id: int, index_id: int | None) -> Consequences:
    """What an admin's activation of this index would do to the region's own leaves."""
    then = answering.answers_under(index_id, revisions.install(tx).revision)

    def batches(*conditions: ColumnElement[bool]) -> list[held_leaves.Batch]:
        return held_leaves.batches(tx, region_id, *conditions)

    return Consequences(batches(answering.ANSWERS, ~then), batches(~answering.ANSWERS, then))


def activate(
    tx: Transaction, region_id: int, index: IndexVersion | None, since: int | None = None
) -> None:
    """Let an index answer; with None, the global one in this region.

    A new fit counts as active `since` it read the library, or the leaves that were accepted while
    it was computed would be lost. If the index is already in force, only that moment moves.
    """
    revisions.lock(tx)
    index_id = index.id if index else None
    step = next(iter(_steps(tx, region_id, 1)), None)
    if step is None and region_id != GLOBAL:
        step = _new_step(tx, region_id, None)
    if step is None or step.index_id != index_id:
        step = _new_step(tx, region_id, index_id)
    _put_in_force(tx, step, since)


def _new_step(tx: Transaction, region_id: int, index_id: int | None) -> Activation:
    step = Activation(region_id=region_id, index_id=index_id, since=0, revision=0)
    tx.add(step)
    tx.flush()
    return step


def roll_back(tx: Transaction, region_id: int) -> None:
    revisions.lock(tx)
    steps = _steps(tx, region_id, 2)
    if len(steps) < 2:
        raise ConflictError("There is no earlier index to go back to.", "no_earlier_index")
    tx.delete(steps[0])
    _put_in_force(tx, steps[1], None)


def _put_in_force(tx: Transaction, step: Activation, since: int | None) -> None:
    step.revision = revisions.advance(tx)
    step.since = step.revision if since is None else since
    old = tx.scalar(select(IndexVersion).filter_by(region_id=step.region_id, active=True))
    new = tx.get_one(IndexVersion, step.index_id) if step.index_id else None
    if new is not old:
        tx.execute(update(IndexVersion).filter_by(region_id=step.region_id).values(active=False))
    if new is not old and new is not None:
        new.active, new.activated_at = True, now()
        regions.note_first_species(tx, step.region_id)
        moves = old is not None and old.model != new.model
        if moves:
            name_vectors.request(tx)
        if moves and descriptors.outdated(tx, new.model, embeds=False):
            queues.add_once(tx, "reindex", GLOBAL, timedelta())  # for leaves that came meanwhile
    if step.region_id == GLOBAL:
        revisions.request_refit(tx, revisions.fitted_regions(tx))


def forget(tx: Transaction, region_id: int, index_ids: Collection[int] | None = None) -> None:
    """Delete the history up to the last step with one of these indexes, or else all of it.

    Deleting only their own steps would make a rollback skip over them.
    """
    steps = [Activation.region_id == region_id]
    if index_ids is not None:
        last = select(func.max(Activation.id)).where(Activation.index_id.in_(index_ids))
        steps.append(Activation.id <= (tx.scalar(last) or 0))
    tx.execute(delete(Activation).where(*steps))
