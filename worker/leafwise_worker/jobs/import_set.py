"""Importing a leaf set: read it, hand its photos out in chunks, then report and refit."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path

from leafwise.errors import InputError, NotFoundError
from leafwise.imaging import read_photo
from leafwise.leafsets import Entry, LeafSet, open_leaf_set
from leafwise.names import near_misses, parse_name
from leafwise.sniff import sniff
from leafwise_db.jobs import leases, queues
from leafwise_db.library import leaf_sets, revisions, species
from leafwise_db.library.leaf_sets import ImportOrder
from leafwise_db.schema.tables import Document, Job, Specimen
from leafwise_db.state import State, Transaction
from leafwise_db.storage import trash
from leafwise_worker.context import Context
from leafwise_worker.jobs import chunks, refit
from leafwise_worker.jobs.ingest import Origin, digest_of, ingest


def run(context: Context, lease: leases.Lease) -> None:
    (_conclude if lease.job.step else _plan)(context, lease)


@contextmanager
def _opened(state: State, job: Job, order: ImportOrder) -> Iterator[LeafSet]:
    if order.path is not None:
        with open_leaf_set(Path(order.path), state.settings.limits) as leaf_set:
            yield leaf_set
        return
    with (
        state.store.local_copy(leaf_sets.archive_path(job.id)) as archive,
        open_leaf_set(archive, state.settings.limits) as leaf_set,
    ):
        yield leaf_set


def _plan(context: Context, lease: leases.Lease) -> None:
    state, order = context.state, ImportOrder(**lease.job.payload)
    items: list[Document] = []
    with _opened(state, lease.job, order) as leaf_set:
        skipped = [chunks.skip(each.file, each.reason) for each in leaf_set.skipped]
        first_with: dict[str, str] = {}
        for entry in leaf_set.entries:
            try:
                content = _read(state, entry)
                digest = digest_of(content)
                if first_with.setdefault(digest, entry.file) != entry.file:
                    raise InputError(f"A duplicate of {first_with[digest]}.")
                with state.read() as tx:
                    _require_new(tx, lease.job.region_id, digest)
            except InputError as error:
                skipped.append(chunks.skip(entry.file, error))
                continue
            if not order.dry_run:
                state.store.put(_staged(lease.job.id, digest), content)
            items.append({**asdict(entry), "path": None, "digest": digest})
    with state.read() as tx:
        report = {"imported": 0, "skipped": skipped, **_names_report(tx, items)}
    with leases.holding(state, lease, changes_library=True) as (tx, job):
        if order.dry_run or not items:
            leases.finish(tx, job, report | {"dry_run": order.dry_run, "would_import": len(items)})
            return
        credit, licence = order.credit or leaf_set.credit, order.licence or leaf_set.licence
        target = leaf_sets.ensure(tx, order.name, job.region_id, credit, licence)
        # In order, so that species ids do not depend on which chunk ends first.
        for name in dict.fromkeys(item["species"] for item in items):
            species.ensure(tx, name)
        job.payload = job.payload | {"leaf_set": target.id}
        job.report = report
        leases.fan_out(tx, job, items, chunks.SIZE)


def _staged(job_id: str, digest: str) -> str:
    return f"{queues.uploads_folder(job_id)}/{digest}"


def _read(state: State, entry: Entry) -> bytes:
    parse_name(entry.species)
    try:
        with entry.path.open("rb") as stream:
            sniff(stream, state.settings.limits)
            return stream.read()
    except OSError as error:
        raise InputError(f"The file cannot be read: {error.strerror}.") from error


def _require_new(tx: Transaction, region_id: int, digest: str) -> None:
    if copy := revisions.find_copy(tx, region_id, digest):
        raise InputError(_already(copy))


def _already(copy: Specimen) -> str:
    return f"A duplicate: this photo is already in the library, as specimen {copy.id}."


def _names_report(tx: Transaction, items: list[Document]) -> Document:
    new: Counter[str] = Counter()
    spelling: dict[str, str] = {}
    known = set(species.known_names(tx))
    for given, count in Counter(item["species"] for item in items).items():
        found = species.by_name(tx, given)
        if found is None or found.scientific_name not in known:
            name = parse_name(given)
            new[spelling.setdefault(name.key, name.scientific)] += count
    others = sorted({*known, *new})
    near = {name: near_misses(name, others) for name in sorted(new)}
    return {
        "new_species": sorted(new),
        "near_misses": [{"name": name, "similar": like} for name, like in near.items() if like],
    }


def run_chunk(context: Context, lease: leases.Lease) -> None:
    state, parent_id = context.state, str(lease.job.parent_id)
    set_id = lease.job.payload["leaf_set"]
    with state.read() as tx:
        leaf_sets.get(tx, set_id)
    leaves, skipped = [], []
    for item in lease.job.payload["items"]:
        digest, plant = item["digest"], item["provenance"].get("plant_id")
        group = f"{set_id} {parse_name(item['species']).key} {plant}" if plant else digest
        origin = Origin(item["species"], item["file"], digest, group, item["provenance"])
        try:
            photo = read_photo(state.store.get(_staged(parent_id, digest)), state.settings.limits)
            folder = f"{leaf_sets.folder(set_id)}/{parent_id[:8]}/{digest[:32]}"
            leaves.append(ingest(context, photo, origin, folder)[0])
        except (InputError, NotFoundError) as error:
            skipped.append(chunks.skip(item["file"], error))
    with leases.holding(state, lease, changes_library=True) as (tx, job):
        leaf_sets.get(tx, set_id)
        labelled = []
        for leaf in leaves:
            if copy := revisions.find_copy(tx, job.region_id, leaf.digest):
                skipped.append(chunks.skip(leaf.file, _already(copy)))
                trash.discard(tx, str(leaf.folder))
            else:
                labelled.append((leaf, species.ensure(tx, leaf.given_name).id))
        revisions.add(tx, labelled, job.region_id, leaf_set_id=set_id)
        leases.finish(tx, job, {"count": len(labelled), "skipped": skipped})


def _conclude(context: Context, lease: leases.Lease) -> None:
    with context.state.read() as tx:
        imported, skipped = chunks.collect(tx, lease.job.id)
        leaf_set = leaf_sets.get(tx, lease.job.payload["leaf_set"])
    planned = lease.job.report or {}
    report = planned | {
        "imported": imported,
        "skipped": sorted([*planned["skipped"], *skipped], key=lambda each: each["file"]),
        "leaf_set": leaf_set.id,
    }
    refit.conclude(context, lease, report)
