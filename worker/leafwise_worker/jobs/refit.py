"""Fitting a region's index again, and activating it unless it is worse than the one in use."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import ColumnElement

from leafwise.errors import UnavailableError
from leafwise.index.checks import compare_libraries, score_library
from leafwise.index.fitted import fit_index
from leafwise.index.references import References
from leafwise.models.catalogue import Model
from leafwise_db.jobs import leases, payloads, queues
from leafwise_db.library import (
    activations,
    descriptors,
    held_leaves,
    indexes,
    models,
    name_vectors,
    revisions,
)
from leafwise_db.library.descriptors import Member
from leafwise_db.schema.tables import GLOBAL, Document, IndexVersion, Job, answering
from leafwise_db.state import Transaction
from leafwise_db.storage import trash
from leafwise_worker.context import Context
from leafwise_worker.jobs.learn_names import named_library
from leafwise_worker.search import index_files
from leafwise_worker.search.index_files import columns


@dataclass(frozen=True)
class Proposal:
    """What an import or a re-index proposes. If it is held back, nothing changes."""

    offered: ColumnElement[bool]  # leaves that do not answer yet
    model: Model | None = None  # of a re-index
    features: list[str] | None = None


@dataclass(frozen=True)
class Stored:
    """An index that is in the store but not yet in the database."""

    version: IndexVersion
    specimens: Collection[int]


@dataclass(frozen=True)
class Fit:
    region_id: int
    revision: int
    after: int  # the revision of the region's last activation, when the library was read
    # None: the region has no leaves of its own, so the global index should answer there.
    new: Stored | None
    # If the fit is held back: the old library fitted again without what has been withdrawn.
    fallback: Stored | None = None

    @property
    def stored(self) -> list[Stored]:
        return [each for each in (self.fallback, self.new) if each is not None]


def _unchecked(reason: str) -> Document:
    return {"scored": False, "worse": False, "reason": reason}


def _model_for(context: Context, tx: Transaction, region_id: int) -> Model:
    """A region follows the library's model, once that has described all of its leaves."""
    own, version = indexes.active(tx, region_id), models.current(tx)
    if version is None:
        return context.describers.current()
    if own and descriptors.outdated(tx, version, embeds=False, region_id=region_id):
        version = own.model
    return context.describers.model(version)


def _prepare(context: Context, region_id: int, proposal: Proposal | None) -> Fit:
    offered, rebuild = (proposal.offered, proposal.model) if proposal else (None, None)
    features = proposal.features if proposal else None
    with context.state.read() as tx:
        revision, after = revisions.install(tx).revision, activations.last_change(tx, region_id)
        own, serving = indexes.active(tx, region_id), indexes.serving(tx, region_id)
        model = old_model = rebuild or _model_for(context, tx, region_id)
        # The index also counts as its own the leaves that this model has not described yet.
        # Otherwise they would be held once it is active.
        specimens = descriptors.live_ids(tx, region_id, offered)
        members = descriptors.live(tx, model.version, region_id, offered)
        specimens.update(member.specimen for member in members)
        fitted, old = set(), []
        if serving is not None:
            with suppress(UnavailableError):  # a model that is gone leaves nothing to compare with
                old_model = context.describers.model(serving.model)
                fitted = indexes.member_ids(tx, serving.id)
                live = descriptors.live(tx, serving.model, region_id)
                old = [member for member in live if member.specimen in fitted]
    old_features = serving.features if serving else None
    features = old_features if features is None else features or None
    is_distinct = any(each.region != GLOBAL for each in members) or (own and own.features)
    if region_id != GLOBAL and not rebuild and not is_distinct:
        return Fit(region_id, revision, after, None)

    references = named_library(context, model, members, region_id)
    if serving is None or not old:
        check = _unchecked("Not compared: there is no earlier library.")
    elif old == members and features == old_features:
        check = _unchecked("Not compared: no leaf was added.")
    else:
        old_references = named_library(context, old_model, old, region_id)
        check = _compare(old_references, references, old_features, features)

    new = fit_and_store(context, region_id, revision, model, members, features)
    new.check = check
    fallback = None
    if check["worse"] and proposal is None and own is not None and not fitted <= specimens:
        version = fit_and_store(context, region_id, revision, old_model, old, old_features)
        version.check = _unchecked("Not compared: a withdrawal is never held back.")
        fallback = Stored(version, fitted & specimens)
    return Fit(region_id, revision, after, Stored(new, specimens), fallback)


def _compare(
    old: References, new: References, old_features: list[str] | None, features: list[str] | None
) -> Document:
    comparison = compare_libraries(
        old, new, old_columns=columns(old_features), new_columns=columns(features)
    )
    check = {"scored": comparison.scored, "worse": comparison.worse, "reason": comparison.reason}
    if not comparison.scored:
        return check
    return check | {
        "n": comparison.n,
        "old_top1": comparison.old,
        "new_top1": comparison.new,
        "standard_error": comparison.standard_error,
    }


def fit_and_store(
    context: Context,
    region_id: int,
    revision: int,
    model: Model,
    members: Sequence[Member],
    features: list[str] | None,
) -> IndexVersion:
    references = named_library(context, model, members, region_id)
    index = fit_index(references, outline_columns=columns(features))
    file, digest = index_files.write(context.state.store, index)
    score = score_library(references, columns(features))
    return IndexVersion(
        region_id=region_id,
        model=model.version,
        revision=revision,
        file=file,
        digest=digest,
        specimen_count=len(members),
        species_count=len({member.species for member in members}),
        features=features,
        score=None
        if score is None
        else {
            "n": score.n,
            "top1": score.top1,
            "top5": score.top5,
            "by_species": [[id_, right, n] for id_, (right, n) in score.by_species.items()],
            "confused": score.confused,
        },
    )


def _commit(tx: Transaction, job: Job, fit: Fit, proposal: Proposal | None) -> Document | None:
    region_id, own = fit.region_id, indexes.active(tx, fit.region_id)
    if fit.new is None:
        if own is not None:
            activations.activate(tx, region_id, None, fit.revision)
        return None
    version, is_current = fit.new.version, revisions.install(tx).revision == fit.revision
    set_name = payloads.Import.of(job).name or None
    for each in fit.stored:
        each.version.origin = {"job": job.id, "kind": job.kind, "leaf_set": set_name}
        indexes.add(tx, each.version, each.specimens)
    inside = answering.is_member(version.id)
    added = held_leaves.batches(
        tx, region_id, inside, ~answering.is_member(own.id if own else None)
    )
    left_out = held_leaves.batches(tx, region_id, ~inside, held_leaves.KEPT_OUT)
    worse = version.check["worse"]
    if not worse or proposal is None:
        if is_current:
            queues.drop_once(tx, "refit", region_id)
        # If the fit is worse, the old index is activated again. The leaves accepted since then,
        # which made it worse, stop answering and are held.
        old = fit.fallback.version if fit.fallback else own
        activations.activate(tx, region_id, old if worse else version, fit.revision)
    held = held_leaves.batches(tx, region_id, inside, answering.IS_HELD) if worse else []
    version.check = version.check | {
        "held": sum(batch.leaves for batch in held),
        "added": [batch._asdict() for batch in added],
        "left_out": [batch._asdict() for batch in left_out],
    }
    indexes.prune(tx, region_id, tx.state.settings.kept_indexes)
    descriptors.prune(tx)
    name_vectors.prune(tx)
    return {
        "id": version.id,
        "status": indexes.status(version),
        "specimens": version.specimen_count,
        "species": version.species_count,
        "check": version.check,
    }


def conclude(
    context: Context, lease: leases.Lease, report: Document, proposal: Proposal | None = None
) -> None:
    """End a job with a new fit of its region. The swap and the report commit together.

    A move to another model goes on to the regions with an index of their own, and ends after them.
    """
    if lease.job.kind in ("import", "gather"):
        proposal = Proposal(held_leaves.imported_by(lease.job))
    with context.state.read() as tx:
        moves = proposal and proposal.model and proposal.model.version != models.current(tx)
        regions = sorted(revisions.fitted_regions(tx)) if moves else []
    first = _swap(context, lease, lease.job.region_id, proposal, None if regions else report)
    if regions:
        moving = regions if first and first["status"] == "active" else []
        others = [_swap(context, lease, region_id, None, None) for region_id in moving]
        report = report | {"regional_indexes": list(filter(None, others))}
        with leases.holding(context.state, lease) as (tx, job):
            leases.finish(tx, job, report | {"index": first})


def _swap(
    context: Context,
    lease: leases.Lease,
    region_id: int,
    proposal: Proposal | None,
    report: Document | None,
) -> Document | None:
    """With a report, the job ends in the same commit."""
    while True:
        fit = _prepare(context, region_id, proposal)
        try:
            with leases.holding(context.state, lease, changes_library=True) as (tx, job):
                # If another fit or a rollback came first, the comparison is stale: start again.
                if activations.last_change(tx, region_id) == fit.after:
                    outcome = _commit(tx, job, fit, proposal)
                    if report is not None:
                        leases.finish(tx, job, report | {"index": outcome})
                    return outcome
        except leases.LeaseLostError:
            _abandon(context, fit)
            raise
        _abandon(context, fit)


def _abandon(context: Context, fit: Fit) -> None:
    for each in fit.stored:
        trash.try_delete(context.state, each.version.file)


def run(context: Context, lease: leases.Lease) -> None:
    conclude(context, lease, {})
