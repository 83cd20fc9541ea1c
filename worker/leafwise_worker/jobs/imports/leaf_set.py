"""Importing a leaf set: its files, and on request the photos that its tables name by URL."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from leafwise.errors import InputError, NotFoundError
from leafwise.leafsets import Entry, LeafSet, open_leaf_set
from leafwise.names import parse_name
from leafwise.photos.headers import count_pages, sniff
from leafwise.sources.addresses import parse_target
from leafwise.sources.remote_photos import RemotePhoto
from leafwise.sources.url_rows import ALREADY_HELD, PhotoSelection
from leafwise_db.jobs import leases, payloads
from leafwise_db.library import leaf_sets, regions, species
from leafwise_db.library.leaf_sets import ImportOrder
from leafwise_db.schema.tables import GLOBAL, Document, Job
from leafwise_db.state import State
from leafwise_worker.context import Context
from leafwise_worker.jobs import chunks
from leafwise_worker.jobs.imports import photos, several_leaves, steps
from leafwise_worker.jobs.ingest import digest_of


@dataclass
class _Plan:
    name: str
    region_id: int
    credit: str
    licence: str
    staged: list[payloads.PhotoItem] = field(default_factory=list)
    remote: list[payloads.PhotoItem] = field(default_factory=list)
    skipped: list[Document] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # A table's rows, by reason. Only the first few of each are in `skipped`.
    left_out: Counter[str] = field(default_factory=Counter)
    already_there: int = 0


def run(context: Context, lease: leases.Lease) -> None:
    if not lease.job.step:
        _hand_out(context.state, lease)
        return
    with context.state.read() as tx:
        report = several_leaves.reported(tx, lease.job, steps.outcome(tx, lease.job))
    steps.conclude(context, lease, report)


def _hand_out(state: State, lease: leases.Lease) -> None:
    order = ImportOrder.of(lease.job)
    plan = _Plan(order.name, lease.job.region_id, order.credit, order.licence)
    with _located(state, lease.job, order) as path:
        _read_set(state, lease.job, path, order, plan)
    labels = [item["species"] for item in (*plan.staged, *plan.remote)]
    report = {
        "imported": 0,
        "already_there": plan.already_there,
        "skipped": plan.skipped,
        "left_out": [{"reason": why, "rows": n} for why, n in plan.left_out.most_common()],
        "several_leaves": [],
        "notes": list(dict.fromkeys(plan.notes)),
    }
    with state.read() as tx:
        report |= steps.names_report(tx, labels)
    # A stopped import may have downloaded all that this one would.
    may_adopt = order.fetch and plan.already_there and not order.dry_run
    if order.dry_run or not (labels or may_adopt):
        # A dry run downloads nothing, so it counts every URL as a photo that it would import.
        report |= {"dry_run": order.dry_run, "would_import": len(plan.remote)}
        plan.remote = []
    with leases.holding(state, lease, changes_library=True) as (tx, job):
        job.region_id, job.report = plan.region_id, report
        replace(order, name=plan.name).save(job)
        if not (plan.staged or plan.remote or may_adopt):
            steps.finish_without_index(tx, job, report)
            return
        if not order.dry_run:
            steps.make_room(tx, job, labels, plan.credit, plan.licence)
        chunks.hand_out(
            tx, job, (plan.staged, chunks.SIZE), (plan.remote, photos.REMOTE_CHUNK_SIZE)
        )


@contextmanager
def _located(state: State, job: Job, order: ImportOrder) -> Iterator[Path]:
    if order.path is not None:
        yield Path(order.path)
        return
    with state.store.local_copy(leaf_sets.upload_path(job.id, order)) as path:
        yield path


def _read_set(state: State, job: Job, path: Path, order: ImportOrder, plan: _Plan) -> None:
    with state.read() as tx:
        held = leaf_sets.fetched_urls(tx, plan.region_id) if order.fetch else ()
        accepted = {*order.accept, *species.accepted_names(tx)}
    selection = PhotoSelection(order.licences, order.per_species, held, order.licence)
    with open_leaf_set(
        path,
        state.settings.limits,
        species_column=order.species_column,
        columns=order.columns,
        accept=accepted,
        by_url=selection.add if order.fetch else None,
    ) as leaf_set:
        plan.remote = [photos.remote_item(photo) for photo in _hosts_in_turn(selection.photos)]
        plan.left_out, plan.already_there = selection.left_out, selection.left_out[ALREADY_HELD]
        plan.credit, plan.licence = plan.credit or leaf_set.credit, plan.licence or leaf_set.licence
        if not order.is_named:
            plan.name = leaf_set.name.strip()[: leaf_sets.MAX_NAME] or plan.name
        plan.notes += leaf_set.notes
        skipped = (*selection.examples, *leaf_set.skipped)
        plan.skipped += [chunks.skip(each.file, each.reason) for each in skipped]
        if order.follows_export and leaf_set.region:
            _follow_export(state, leaf_set, plan)
        _stage(state, job, leaf_set, plan, each_leaf=order.each_leaf)


def _hosts_in_turn(found: list[RemotePhoto]) -> list[RemotePhoto]:
    """Interleave the hosts, to spread the load and so that one dead host does not stop the job."""
    taken: Counter[str] = Counter()

    def turn(photo: RemotePhoto) -> int:
        taken[host := parse_target(photo.url).authority] += 1
        return taken[host]

    return sorted(found, key=turn)


def _follow_export(state: State, leaf_set: LeafSet, plan: _Plan) -> None:
    said = f"The set was exported from the region {leaf_set.region!r}"
    try:
        with state.read() as tx:
            plan.region_id = regions.resolve(tx, leaf_set.region)
    except NotFoundError:
        plan.notes.append(f"{said}, which is not here. It goes to the global library.")
    if plan.region_id != GLOBAL:
        plan.notes.append(f"{said}, and goes there. To put it elsewhere, name a region.")


def _stage(state: State, job: Job, leaf_set: LeafSet, plan: _Plan, *, each_leaf: bool) -> None:
    first_with: dict[str, str] = {}
    for entry in leaf_set.entries:
        try:
            content = _read(state, entry)
            own = digest_of(content)
            digest, provenance = leaf_sets.original_of(entry.provenance, own)
            if first_with.setdefault(digest, entry.file) != entry.file:
                raise InputError(f"A duplicate of {first_with[digest]}.")
            with state.read() as tx:
                copy = leaf_sets.accepted_copy(tx, plan.region_id, digest, own)
            # Only a chunk can tell whether the library has all the leaves of a photo.
            if copy and (not each_leaf or several_leaves.is_separated(provenance)):
                plan.already_there += 1
                raise InputError(photos.already(copy))
        except InputError as error:
            plan.skipped.append(chunks.skip(entry.file, error))
            continue
        if (pages := count_pages(entry.path, state.settings.limits)) > 1:
            reason = f"Only the first of its {pages} pages is imported. Save each as a file."
            plan.skipped.append(chunks.skip(f"{entry.file}, after page 1", reason))
        state.store.put(photos.staged_path(job.id, digest), content)
        plan.staged.append(photos.staged_item(replace(entry, provenance=provenance), digest))


def _read(state: State, entry: Entry) -> bytes:
    parse_name(entry.species)
    leaf_sets.hint_of(entry.provenance)
    try:
        with entry.path.open("rb") as stream:
            sniff(stream, state.settings.limits)
            return stream.read()
    except OSError as error:
        raise InputError(f"The file cannot be read: {error.strerror}.") from error
