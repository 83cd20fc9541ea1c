"""Activating an index, rolling back, re-indexing, comparing models, and studying features."""

from dataclasses import replace

from sqlalchemy import select

from leafwise.errors import ConflictError, ForbiddenError, InputError
from leafwise_db.access import audit_log
from leafwise_db.access.keys import Caller
from leafwise_db.jobs import payloads, queues
from leafwise_db.library import activations, indexes, regions, revisions
from leafwise_db.schema.tables import GLOBAL, IndexVersion, Job, LeafSet
from leafwise_db.state import Transaction


def activate(tx: Transaction, caller: Caller, index_id: int) -> IndexVersion:
    """From now on this index's own leaves answer, and no others."""
    revisions.lock(tx)
    index = indexes.get(tx, index_id)
    caller.require_region(index.region_id)
    _require_right_to_move(tx, caller, index_id)
    former = None if index.active else indexes.active(tx, index.region_id)
    with audit_log.entry(tx, caller, "Activate an index", index, former):
        if not index.active:
            activations.activate(tx, index.region_id, index)
    return index


def roll_back(
    tx: Transaction, caller: Caller, slug: str | None, seen: int | None = None
) -> IndexVersion | None:
    """Returns the index that answers now, if any. `seen` is the one that is to be left."""
    revisions.lock(tx)
    region_id = regions.own(tx, caller, slug)
    if seen not in (None, current := indexes.position(tx, region_id)[1]):
        raise ConflictError(
            f"Index {current} has become active meanwhile. Nothing was changed.", "index_changed"
        )
    step = activations.previous(tx, region_id)
    earlier = indexes.get(tx, step.index_id) if step and step.index_id else None
    _require_right_to_move(tx, caller, earlier.id if earlier else None)
    rows = (earlier, indexes.active(tx, region_id))
    with audit_log.entry(tx, caller, "Go back to the index before", *rows, region=slug):
        activations.roll_back(tx, region_id)
    return indexes.serving(tx, region_id)


def _require_right_to_move(tx: Transaction, caller: Caller, index_id: int | None) -> None:
    if activations.moves(tx, index_id) and not caller.administers(GLOBAL):
        raise ForbiddenError(
            f"Index {index_id} is of another model, and would move every region to that. "
            "This takes an admin of all regions."
        )


def reindex(
    tx: Transaction, caller: Caller, slug: str | None, order: payloads.Reindex, study_id: str | None
) -> Job:
    """With a study, the index is fitted on the outline features that the study selected."""
    region_id = regions.own(tx, caller, slug)
    own_sets = tx.scalars(select(LeafSet.id).filter_by(region_id=region_id))
    if unknown := set(order.held_sets).difference(own_sets):
        raise InputError(f"The region has no leaf set {min(unknown)}.", "unknown_leaf_set")
    if order.model is not None and region_id != GLOBAL:
        raise InputError("A model serves the whole library, so name no region with it.")
    if study_id is not None:
        done = queues.get(tx, study_id)
        if done.kind != "study" or done.state != "done" or done.report is None:
            raise InputError("That job is not a finished study. Run a study first.", "not_a_study")
        order = replace(order, features=done.report["selected"])
    job = queues.add(tx, "reindex", queues.BATCH, region_id=region_id, payload=order)
    if order.model is not None:
        queues.supersede(tx, job, "move")
    elif caller.key_id is None:
        queues.supersede(tx, job, region_id)
    title = "Move the library to another model" if order.model else "Re-index the library"
    audit_log.record(tx, caller, title, job, region=slug, study=study_id, model=order.model)
    return job


def compare_models(
    tx: Transaction, caller: Caller, slug: str | None, order: payloads.CompareModels
) -> Job:
    """On the library of a region, or of the default one. It replaces one under way there."""
    caller.require_global_admin()
    region_id = regions.resolve(tx, slug) if slug else regions.default(tx).id
    job = queues.add(tx, "compare", queues.BATCH, region_id=region_id, payload=order)
    queues.supersede(tx, job, region_id)
    asked = {"region": slug, "models": order.models, "download": order.download}
    audit_log.record(tx, caller, "Compare models", job, **asked)
    return job


def study(tx: Transaction, caller: Caller, slug: str | None) -> Job:
    job = queues.add(tx, "study", queues.BATCH, region_id=regions.own(tx, caller, slug))
    audit_log.record(tx, caller, "Study which outline features matter", job, region=slug)
    return job
