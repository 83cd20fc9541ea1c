"""Fitting a region's index again, and activating it unless it is worse than the one in use."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from leafwise.errors import UnavailableError
from leafwise.index.checks import compare_libraries, score_library
from leafwise.index.fitted import fit_index
from leafwise.index.references import References
from leafwise.models.model import Model
from leafwise_db.jobs import leases, queues
from leafwise_db.library import descriptors, indexes, models, revisions
from leafwise_db.library.descriptors import Member
from leafwise_db.schema.tables import GLOBAL, Document, IndexVersion
from leafwise_db.state import Transaction
from leafwise_db.storage import trash
from leafwise_worker.context import Context
from leafwise_worker.search import index_files
from leafwise_worker.search.selected_features import columns


@dataclass(frozen=True)
class Fit:
    """A fit that is in the store but not yet in the database."""

    region_id: int
    replaces: int | None
    # None: the region has no leaves of its own, so the global index should answer there.
    version: IndexVersion | None
    newcomers: frozenset[int] = frozenset()
    # If the fit is held back: the old library fitted again without what has been withdrawn.
    fallback: IndexVersion | None = None

    @property
    def versions(self) -> list[IndexVersion]:
        return [each for each in (self.fallback, self.version) if each is not None]


def _unchecked(reason: str) -> Document:
    return {"scored": False, "worse": False, "reason": reason}


def _model_for(context: Context, tx: Transaction, region_id: int) -> Model:
    """A region follows the library's model, once that has described all of its leaves."""
    own, version = indexes.active(tx, region_id), models.current(tx)
    if version is None:
        return context.extractors.current()
    if own and descriptors.outdated(tx, version, embeds=False, region_id=region_id):
        version = own.extractor
    return context.extractors.model(version)


def _prepare(
    context: Context, region_id: int, rebuild: Model | None, features: list[str] | None
) -> Fit:
    """`rebuild` is the model of a re-index, which gives held leaves another chance."""
    with context.state.read() as tx:
        revision = revisions.install(tx).revision
        own, serving = indexes.active(tx, region_id), indexes.serving(tx, region_id)
        model = old_model = rebuild or _model_for(context, tx, region_id)
        members = descriptors.live(tx, model.version, region_id, with_held=rebuild is not None)
        fitted, old = set(), []
        if serving is not None:
            with suppress(UnavailableError):  # a model that is gone leaves nothing to compare with
                old_model = context.extractors.model(serving.extractor)
                fitted = indexes.member_ids(serving)
                live = descriptors.live(tx, serving.extractor, region_id)
                old = [member for member in live if member.specimen in fitted]
    old_features = serving.features if serving else None
    features = old_features if features is None else features or None
    replaces = own.id if own else None
    is_distinct = any(each.region != GLOBAL for each in members) or (own and own.features)
    if region_id != GLOBAL and not rebuild and not is_distinct:
        return Fit(region_id, replaces, None)

    references = context.matrices.references(model, members)
    if serving is None or not old:
        check = _unchecked("Not compared: there is no earlier library.")
    elif old == members and features == old_features:
        check = _unchecked("Not compared: no leaf was added.")
    else:
        old_references = context.matrices.references(old_model, old)
        check = _compare(old_references, references, old_features, features)

    def version(model: Model, members: Sequence[Member], names: list[str] | None) -> IndexVersion:
        return _fit(context, region_id, revision, model, members, names)

    new = version(model, members, features)
    new.check = check
    fallback = None
    if check["worse"] and own is not None and len(old) < len(fitted):
        fallback = version(old_model, old, old_features)
        fallback.check = _unchecked("Not compared: a withdrawal is never held back.")
    newcomers = frozenset(member.specimen for member in members) - fitted
    return Fit(region_id, replaces, new, newcomers, fallback)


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


def _fit(
    context: Context,
    region_id: int,
    revision: int,
    model: Model,
    members: Sequence[Member],
    features: list[str] | None,
) -> IndexVersion:
    references = context.matrices.references(model, members)
    index = fit_index(references, outline_columns=columns(features))
    file, digest = index_files.write(context.state.store, index)
    score = score_library(references)
    return IndexVersion(
        region_id=region_id,
        extractor=model.version,
        revision=revision,
        file=file,
        digest=digest,
        specimen_count=len(members),
        species_count=len({member.species for member in members}),
        members=indexes.pack(member.specimen for member in members),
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


def _commit(tx: Transaction, fit: Fit) -> Document | None:
    if fit.version is None:
        indexes.deactivate(tx, fit.region_id)
        return None
    if revisions.install(tx).revision == fit.version.revision:
        queues.drop_once(tx, "refit", fit.region_id)
    for version in fit.versions:
        tx.add(version)
        tx.flush()
    if fit.version.check["worse"]:
        held = indexes.hold(tx, fit.region_id, fit.newcomers)
        fit.version.check = fit.version.check | {"held": held}
        if fit.fallback is not None:
            indexes.activate(tx, fit.fallback)
    else:
        indexes.activate(tx, fit.version)
    indexes.prune(tx, fit.region_id, tx.state.settings.kept_indexes)
    descriptors.prune(tx)
    return {
        "id": fit.version.id,
        "status": indexes.status(fit.version),
        "specimens": fit.version.specimen_count,
        "species": fit.version.species_count,
        "check": fit.version.check,
    }


def conclude(
    context: Context,
    lease: leases.Lease,
    report: Document,
    *,
    rebuild: Model | None = None,
    features: list[str] | None = None,
) -> None:
    """End a job with a new fit of its region. The swap and the report commit together.

    A move to another model goes on to the regions with an index of their own, and ends after them.
    """
    with context.state.read() as tx:
        moves = rebuild is not None and rebuild.version != models.current(tx)
        regions = sorted(revisions.fitted_regions(tx)) if moves else []
    first = _swap(
        context, lease, lease.job.region_id, rebuild, features, None if regions else report
    )
    if regions:
        for region_id in regions if first and first["status"] == "active" else ():
            _swap(context, lease, region_id, None, None, None)
        with leases.holding(context.state, lease) as (tx, job):
            leases.finish(tx, job, report | {"index": first})


def _swap(
    context: Context,
    lease: leases.Lease,
    region_id: int,
    rebuild: Model | None,
    features: list[str] | None,
    report: Document | None,
) -> Document | None:
    """With a report, the job ends in the same commit."""
    while True:
        fit = _prepare(context, region_id, rebuild, features)
        try:
            with leases.holding(context.state, lease, changes_library=True) as (tx, job):
                active = indexes.active(tx, fit.region_id)
                # Otherwise another fit or a rollback came first, and the check is against that.
                if (active.id if active else None) == fit.replaces:
                    outcome = _commit(tx, fit)
                    if report is not None:
                        leases.finish(tx, job, report | {"index": outcome})
                    return outcome
        except leases.LeaseLostError:
            _abandon(context, fit)
            raise
        _abandon(context, fit)


def _abandon(context: Context, fit: Fit) -> None:
    for version in fit.versions:
        trash.try_delete(context.state, version.file)


def run(context: Context, lease: leases.Lease) -> None:
    conclude(context, lease, {})
