"""Each region's history of activations: taking a step, stepping back, and what a step changes.

An install is on one model. So a step to an index of another model takes every region with it.
"""

from collections.abc import Collection
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, func, select, update

from leafwise.errors import ConflictError
from leafwise_db.jobs import queues
from leafwise_db.library import descriptors, held_leaves, models, name_vectors, regions, revisions
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import (
    GLOBAL,
    Activation,
    Document,
    IndexVersion,
    Specimen,
    answering,
)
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
    _switch(tx, _step_to(tx, region_id, index.id if index else None), since)


def _step_to(tx: Transaction, region_id: int, index_id: int | None) -> Activation:
    step = next(iter(_steps(tx, region_id, 1)), None)
    if step is None and region_id != GLOBAL:
        step = _new_step(tx, region_id, None)
    if step is None or step.index_id != index_id:
        step = _new_step(tx, region_id, index_id)
    return step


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
    _switch(tx, steps[1], None, is_undo=True)


def moves(tx: Transaction, index_id: int | None) -> bool:
    """Whether activating this index would move the install to another model."""
    return index_id is not None and tx.get_one(IndexVersion, index_id).model != models.current(tx)


def _switch(tx: Transaction, step: Activation, since: int | None, *, is_undo: bool = False) -> None:
    is_move, model = moves(tx, step.index_id), models.current(tx)
    index = _put_in_force(tx, step, since)
    # The recorded model is the one that holds while no index is active.
    revisions.install(tx).model = index.model if index else model
    if index is not None and is_move:
        unify(tx, index.model, index.origin, is_undo=is_undo)
    elif step.region_id == GLOBAL:
        revisions.request_refit(tx, revisions.fitted_regions(tx))


def _put_in_force(tx: Transaction, step: Activation, since: int | None) -> IndexVersion | None:
    step.revision = revisions.advance(tx)
    step.since = step.revision if since is None else since
    old = tx.scalar(select(IndexVersion).filter_by(region_id=step.region_id, active=True))
    new = tx.get_one(IndexVersion, step.index_id) if step.index_id else None
    if new is not old:
        tx.execute(update(IndexVersion).filter_by(region_id=step.region_id).values(active=False))
    if new is not old and new is not None:
        new.active, new.activated_at = True, now()
        regions.note_first_species(tx, step.region_id)
    return new


def unify(
    tx: Transaction, model: str, origin: Document | None = None, *, is_undo: bool = False
) -> None:
    """Put every region on this model, with the same leaves answering there as before.

    Jobs then supply what the model lacks: descriptors, names, and a fit to each region's leaves.
    """
    active = select(IndexVersion).filter_by(active=True).order_by(IndexVersion.region_id)
    for index in tx.scalars(active).all():
        if index.model != model:
            _follow(tx, index.region_id, model, origin, is_undo=is_undo)
    for index in tx.scalars(active).all():
        in_scope = (Specimen.region_id.in_(regions.scope(index.region_id)), answering.IS_FILED)
        differing = answering.is_member(index.id) != answering.ANSWERS
        if tx.scalar(select(Specimen.id).where(*in_scope, differing).limit(1)):
            revisions.request_refit(tx, [index.region_id])
    name_vectors.request(tx)
    if descriptors.outdated(tx, model, embeds=False):
        queues.add_once(tx, "reindex", GLOBAL, timedelta())


def _follow(
    tx: Transaction, region_id: int, model: str, origin: Document | None, *, is_undo: bool
) -> None:
    """Take the fullest kept index of the model that brings no held leaf back.

    Among equals that is the one which the same job made, or else the one before. The answering
    leaves that it lacks count as accepted since.
    """

    def leaves(condition: ColumnElement[bool]) -> set[int]:
        own = (Specimen.region_id == region_id, answering.IS_FILED)
        return set(tx.scalars(select(Specimen.id).where(*own, condition)))

    live, before = leaves(answering.ANSWERS), previous(tx, region_id)
    earlier = before.index_id if before else None
    kept = tx.scalars(select(IndexVersion).filter_by(region_id=region_id, model=model)).all()
    members = {index: leaves(answering.is_member(index.id)) for index in kept}
    chosen = max(
        (index for index in kept if members[index] <= live),
        key=lambda it: (len(members[it]), it.origin == origin, it.id == earlier, it.id),
        default=None,
    )
    if is_undo and chosen is not None and chosen.id == earlier:
        tx.delete(_steps(tx, region_id, 1)[0])
    _put_in_force(tx, _step_to(tx, region_id, chosen.id if chosen else None), None)
    if beside := sorted(live - members[chosen] if chosen else live):
        revision = revisions.advance(tx)
        accepted = [{"id": id_, "accepted_revision": revision} for id_ in beside]
        tx.execute(update(Specimen), accepted)
        revisions.request_refit(tx, [region_id])


def forget(tx: Transaction, region_id: int, index_ids: Collection[int] | None = None) -> None:
    """Delete the history up to the last step with one of these indexes, or else all of it.

    Deleting only their own steps would make a rollback skip over them.
    """
    steps = [Activation.region_id == region_id]
    if index_ids is not None:
        last = select(func.max(Activation.id)).where(Activation.index_id.in_(index_ids))
        steps.append(Activation.id <= (tx.scalar(last) or 0))
    tx.execute(delete(Activation).where(*steps))
