"""Fitting a region's index again, and activating it unless it is worse than the one in use."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from sqlalchemy import ColumnElement, false, select

from leafwise.errors import UnavailableError
from leafwise.index.checks import Comparison, compare_libraries, score_library
from leafwise.index.fitted import fit_index
from leafwise.index.own_weights import shortfall, with_own_weights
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
    species,
)
from leafwise_db.library.descriptors import Member
from leafwise_db.schema.tables import (
    GLOBAL,
    Document,
    IndexVersion,
    Job,
    Region,
    Specimen,
    answering,
)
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
    is_reindex: bool = False
    model: Model | None = None  # to move to
    features: list[str] | None = None
    force: bool = False  # activate it whatever the check finds


@dataclass(frozen=True)
class Stored:
    """An index that is in the store but not yet in the database."""

    version: IndexVersion
    specimens: Collection[int]


@dataclass(frozen=True)
class Fit:
    region_id: int
    revision: int
    # None: the region has no leaves of its own, so the global index should answer there.
    new: Stored | None
    # The old library fitted again: without what has been withdrawn, if a refit is held back; or
    # for a rollback to go back to, if the global library has no index before a move.
    fallback: Stored | None = None

    @property
    def stored(self) -> list[Stored]:
        return [each for each in (self.fallback, self.new) if each is not None]


def _unchecked(reason: str) -> Document:
    return {"scored": False, "worse": False, "reason": reason}


def _prepare(context: Context, region_id: int, proposal: Proposal | None) -> Fit:
    offered, features = (proposal.offered, proposal.features) if proposal else (None, None)
    model = (proposal and proposal.model) or context.describers.current()
    with context.state.read() as tx:
        revision, old_version = revisions.install(tx).revision, models.current(tx)
        own, serving = indexes.active(tx, region_id), indexes.serving(tx, region_id)
        # The index also counts as its own the leaves that this model has not described yet.
        # Otherwise they would be held once it is active.
        answers = descriptors.live_ids(tx, region_id)
        specimens = descriptors.live_ids(tx, region_id, offered)
        members = descriptors.live(tx, model.version, region_id, offered)
        specimens.update(member.specimen for member in members)
        in_index = indexes.member_ids(tx, serving.id) if serving else set()
        # An import's leaves that answer beside the index passed their check on another model.
        imported = (Specimen.region_id == region_id, Specimen.contribution_id.is_(None))
        fitted = in_index.union(tx.scalars(select(Specimen.id).where(*imported, answering.ANSWERS)))
        old_model, live = model, []
        with suppress(UnavailableError):  # a model that is gone leaves nothing to compare with
            old_model = context.describers.model(old_version or model.version)
            live = descriptors.live(tx, old_model.version, region_id)
    old = [member for member in live if member.specimen in fitted]
    old_features = serving.features if serving else None
    features = old_features if features is None else features or None
    is_distinct = any(each.region != GLOBAL for each in members) or (own and own.features)
    if region_id != GLOBAL and not (proposal and proposal.is_reindex) and not is_distinct:
        return Fit(region_id, revision, None)

    new = fit_and_store(context, region_id, revision, model, members, features)
    if old == members and features == old_features:
        new.check = _unchecked("Not compared: no leaf was added.")
    else:
        comparison = compare_libraries(
            named_library(context, old_model, old, region_id),
            named_library(context, model, members, region_id),
            old_columns=columns(old_features),
            new_columns=columns(features),
            reviewed=specimens == answers,
        )
        new.check = _as_document(comparison)
    fit = Fit(region_id, revision, Stored(new, specimens))
    has_old = own is not None or fitted != in_index
    if new.check["worse"] and proposal is None and has_old and fitted & specimens != in_index:
        reason, kept = "a withdrawal is never held back", fitted & specimens
    elif region_id == GLOBAL and own is None and old_model != model:
        reason, kept, old = "it is the library as it was before a move", answers, live
    else:
        return fit
    version = fit_and_store(context, region_id, revision, old_model, old, old_features)
    version.check = _unchecked(f"Not compared: {reason}.")
    return replace(fit, fallback=Stored(version, kept))


def _as_document(comparison: Comparison) -> Document:
    check = {
        "scored": comparison.scored,
        "worse": comparison.worse,
        "reason": comparison.reason,
        "labels_checked": comparison.labels.checked,
        "labels_contradicted": comparison.labels.contradicted,
    }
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
    with context.state.read() as tx:
        genus_of = species.genera(tx)
    index = with_own_weights(fit_index(references, outline_columns=columns(features)), genus_of)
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
        origin={"note": shortfall(index)},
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


def _record(tx: Transaction, job: Job, fit: Fit, new: IndexVersion) -> None:
    """Put a fit into the database, with how its leaves differ from those of the active one."""
    own, set_name = indexes.active(tx, fit.region_id), payloads.Import.of(job).name or None
    for each in fit.stored:
        maker = {"job": job.id, "kind": job.kind, "leaf_set": set_name}
        each.version.origin = (each.version.origin or {}) | maker
        indexes.add(tx, each.version, each.specimens)
    inside, before = answering.is_member(new.id), answering.is_member(own.id if own else None)
    added = held_leaves.batches(tx, fit.region_id, inside, ~before)
    left_out = held_leaves.batches(tx, fit.region_id, ~inside, held_leaves.KEPT_OUT)
    new.check = new.check | {
        "added": [batch._asdict() for batch in added],
        "left_out": [batch._asdict() for batch in left_out],
    }


def _hold_together(tx: Transaction, versions: Sequence[IndexVersion]) -> None:
    """A move takes all regions or none. If any is worse for it, each index says which and why."""
    reasons = [
        f"{tx.get_one(Region, each.region_id).name}: {each.check['reason']}"
        for each in versions
        if each.check["worse"]
    ]
    for each in versions if reasons else ():
        reason = f"A move takes all regions or none. {' '.join(reasons)}"
        each.check = each.check | {"worse": True, "reason": reason}


def _commit(
    tx: Transaction, job: Job, fits: Sequence[Fit], proposal: Proposal | None
) -> list[Document]:
    """The first fit is of the job's region. In a move, the others follow its activation."""
    fit, own = fits[0], indexes.active(tx, job.region_id)
    if fit.new is None:
        if own is not None:
            activations.activate(tx, fit.region_id, None, fit.revision)
        return []
    made = {each.new.version: each for each in fits if each.new}
    if len(made) > 1:
        _hold_together(tx, list(made))
    passes = not fit.new.version.check["worse"] or (proposal and proposal.force)
    for version, each in made.items():
        _record(tx, job, each, version)
        if (passes or proposal is None) and revisions.install(tx).revision == each.revision:
            queues.drop_once(tx, "refit", each.region_id)
    if fit.fallback or not (passes or proposal):
        # If a refit is worse, the old index is activated again. The leaves accepted since then,
        # which made it worse, stop answering and are held.
        old = fit.fallback.version if fit.fallback else own
        activations.activate(tx, fit.region_id, old, fit.revision)
    if passes:
        activations.activate(tx, fit.region_id, fit.new.version, fit.revision)
    outcomes = [_outcome(tx, version) for version in made]
    for each in fits:
        indexes.drop_earlier_of_job(tx, each.region_id, [one.version for one in each.stored])
        indexes.prune(tx, each.region_id, tx.state.settings.kept_indexes)
    descriptors.prune(tx)
    name_vectors.prune(tx)
    return outcomes


def _outcome(tx: Transaction, version: IndexVersion) -> Document:
    inside = answering.is_member(version.id)
    held = held_leaves.batches(tx, version.region_id, inside, answering.IS_HELD)
    version.check = version.check | {"held": sum(batch.leaves for batch in held)}
    return {
        "id": version.id,
        "status": indexes.status(version),
        "specimens": version.specimen_count,
        "species": version.species_count,
        "check": version.check,
        "note": indexes.note(version),
    }


def _premises(
    tx: Transaction, job: Job, proposal: Proposal | None
) -> tuple[str | None, dict[int, int]]:
    """The library's model, and the regions to fit, each with the revision of its last switch."""
    current = models.current(tx)
    is_move = proposal and proposal.model and proposal.model.version != current
    region_ids = [job.region_id, *(sorted(revisions.fitted_regions(tx)) if is_move else ())]
    return current, {each: activations.last_change(tx, each) for each in region_ids}


def conclude(
    context: Context,
    lease: leases.Lease,
    report: Document,
    proposal: Proposal | None = None,
    end: Callable[[Transaction, Job, Document], None] = leases.finish,
) -> None:
    """End a job with a new fit of its region. The swap and the report commit together.

    A move to another model also fits the regions that have an index of their own. A job that goes
    on after the swap gives its own `end`.
    """
    for_others = proposal and Proposal(false(), is_reindex=True, model=proposal.model)
    while True:
        with context.state.read() as tx:
            premises = _premises(tx, lease.job, proposal)
        fits = [
            _prepare(context, each, proposal if each == lease.job.region_id else for_others)
            for each in premises[1]
        ]
        try:
            with leases.holding(context.state, lease, changes_library=True) as (tx, job):
                # If another fit or a rollback came first, the comparison is stale: start again.
                if _premises(tx, job, proposal) == premises:
                    made = _commit(tx, job, fits, proposal)
                    regional = {"regional_indexes": made[1:]} if made[1:] else {}
                    end(tx, job, report | regional | {"index": next(iter(made), None)})
                    return
        except leases.LeaseLostError:
            _abandon(context, fits)
            raise
        _abandon(context, fits)


def _abandon(context: Context, fits: Sequence[Fit]) -> None:
    for fit in fits:
        for each in fit.stored:
            trash.try_delete(context.state, each.version.file)


def run(context: Context, lease: leases.Lease) -> None:
    conclude(context, lease, {})
