"""Finishing an upgrade that changed what descriptors or index files hold. A migration queues it.

Photos are described again where they lack a descriptor, one model at each step. Then every kept
index is fitted again to its own specimens. It keeps its id and its place in the history.
"""

from sqlalchemy import select

from leafwise.errors import UnavailableError
from leafwise.models.catalogue import Model
from leafwise_db.jobs import leases, payloads
from leafwise_db.library import activations, descriptors, indexes, models, revisions
from leafwise_db.schema.tables import IndexVersion, answering
from leafwise_db.state import Transaction
from leafwise_db.storage import trash
from leafwise_worker.context import Context
from leafwise_worker.jobs import refit, reindex

_FIGURES = ("n", "old_top1", "new_top1", "standard_error")
_CHECK_OUTDATED = "It was compared with the index before on leaves that have since been removed."


def run(context: Context, lease: leases.Lease) -> None:
    with context.state.read() as tx:
        versions = sorted(models.kept(tx))
        kept = tx.scalars(select(IndexVersion).order_by(IndexVersion.id)).all()
    present = {version: model for version in versions if (model := _find(context, version))}
    last_described = payloads.ByModel.of(lease.job).version
    for version, model in present.items():
        if version > last_described and _hand_out(context, lease, model):
            return
    for index in kept:
        if index.model in present:
            _refit(context, lease, index, present[index.model])
    with leases.holding(context.state, lease, changes_library=True) as (tx, job):
        # An earlier release could leave a region on another model than the global library's.
        if len({index.model for index in kept if index.active}) > 1:
            activations.unify(tx, str(models.current(tx)))
        leases.finish(tx, job)


def _find(context: Context, version: str) -> Model | None:
    """None if its files are gone. Its indexes could not answer before the upgrade either."""
    try:
        return context.describers.model(version, download=True)
    except UnavailableError:
        return None


def _undescribed(tx: Transaction, model: Model) -> list[int]:
    """A model that is kept only for rollbacks needs just the photos of its own indexes."""
    lacking = descriptors.outdated(tx, model.version, embeds=False)
    if model.version in models.in_use(tx):
        return lacking
    own = tx.scalars(select(IndexVersion.id).filter_by(model=model.version)).all()
    return sorted(set(lacking) & set().union(*(indexes.member_ids(tx, each) for each in own)))


def _hand_out(context: Context, lease: leases.Lease, model: Model) -> bool:
    """Whether there are photos for this model to describe."""
    with context.state.read() as tx:
        lacking = _undescribed(tx, model)
    if lacking:
        context.describers.fetch()
        embeds = context.describers.get(model, look_now=True).embeds
        with leases.holding(context.state, lease) as (tx, job):
            payloads.ByModel(model.version, embeds).save(job)
            reindex.hand_out(tx, job, lacking)
    return bool(lacking)


def _refit(context: Context, lease: leases.Lease, old: IndexVersion, model: Model) -> None:
    with context.state.read() as tx:
        own = (answering.is_member(old.id), answering.IS_FILED)
        members = descriptors.members(tx, model.version, *own)
    new = refit.fit_and_store(context, old.region_id, old.revision, model, members, old.features)
    with leases.holding(context.state, lease, changes_library=True) as (tx, _):
        index = tx.get(IndexVersion, old.id)
        trash.discard(tx, index.file if index else new.file)
        if index is not None:
            if index.specimen_count != new.specimen_count and index.check["scored"]:
                kept = {key: each for key, each in index.check.items() if key not in _FIGURES}
                index.check = kept | {"scored": False, "reason": _CHECK_OUTDATED}
            for column in ("file", "digest", "specimen_count", "species_count", "score"):
                setattr(index, column, getattr(new, column))
            revisions.advance(tx)
