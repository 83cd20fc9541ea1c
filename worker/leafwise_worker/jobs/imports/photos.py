"""Making specimens of a chunk's photos, which are either staged in the store or named by URL."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from leafwise.errors import InputError, LeafwiseError, NotFoundError
from leafwise.imaging import NEAR_DUPLICATE_BITS, read_photo
from leafwise.leafsets import Entry, Skipped
from leafwise.names import parse_name
from leafwise.sources.downloads import Downloader
from leafwise.sources.inaturalist.client import INaturalist
from leafwise.sources.inaturalist.photo_search import confirm_licences
from leafwise.sources.pacing import Pace
from leafwise.sources.remote_photos import RemotePhoto, is_strangers
from leafwise_db.jobs import leases, payloads, queues
from leafwise_db.library import gatherings, leaf_sets, revisions, species
from leafwise_db.library.revisions import NewSpecimen
from leafwise_db.schema.tables import Document, Job, Specimen
from leafwise_db.state import State, Transaction
from leafwise_db.storage import trash
from leafwise_worker.context import Context
from leafwise_worker.jobs import chunks
from leafwise_worker.jobs.imports import network, several_leaves
from leafwise_worker.jobs.ingest import Origin, describe, digest_of, ingest

# Later photos download while earlier ones are described, so a long chunk waits less for the
# network. It still commits after every `chunks.SIZE` photos.
REMOTE_CHUNK_SIZE = 4 * chunks.SIZE

Arrival = tuple[Origin, bytes] | Skipped


def staged_path(job_id: str, digest: str) -> str:
    return f"{queues.uploads_folder(job_id)}/{digest}"


def staged_item(entry: Entry, digest: str) -> payloads.PhotoItem:
    return {
        "file": entry.file,
        "species": entry.species,
        "provenance": entry.provenance,
        "digest": digest,
    }


def remote_item(photo: RemotePhoto) -> payloads.PhotoItem:
    return {"file": photo.url, "species": photo.species, "remote": asdict(photo)}


def already(copy: Specimen) -> str:
    return f"A duplicate: this photo is already in the library, as specimen {copy.id}."


@dataclass
class _Batch:
    """What has become of some items, and is not yet committed."""

    leaves: list[NewSpecimen] = field(default_factory=list)
    skipped: list[Document] = field(default_factory=list)
    arrived: list[str] = field(default_factory=list)
    several_leaves: list[Document] = field(default_factory=list)
    items: int = 0

    def add(self, other: "_Batch") -> None:
        for name, more in vars(other).items():
            setattr(self, name, getattr(self, name) + more)


@network.online
def run_chunk(context: Context, lease: leases.Lease) -> None:
    state, batch = context.state, _Batch()
    folder, each_leaf = _folder(state, lease.job), payloads.Import.of(lease.job).each_leaf
    try:
        for arrival in _arrivals(state, lease):
            batch.add(_take(context, arrival, folder, each_leaf=each_leaf))
            if batch.items == chunks.SIZE:
                full, batch = batch, _Batch()
                _commit(state, lease, full)
    except LeafwiseError:
        _commit(state, lease, batch)
        raise
    _commit(state, lease, batch)


def _folder(state: State, chunk: Job) -> str:
    """Where the pictures are stored. A dry run's are deleted with its uploads."""
    job_id, order = str(chunk.parent_id), payloads.Import.of(chunk)
    if order.dry_run:
        return f"{queues.uploads_folder(job_id)}/trial"
    with state.read() as tx:
        return f"{leaf_sets.folder(leaf_sets.get(tx, order.set_id).id)}/{job_id[:8]}"


def _arrivals(state: State, lease: leases.Lease) -> Iterator[Arrival]:
    order = payloads.Import.of(lease.job)
    items = payloads.Chunk[payloads.PhotoItem].of(lease.job).items
    staged = [item for item in items if "remote" not in item]
    remote = [RemotePhoto(**item["remote"]) for item in items[len(staged) :]]
    for item in staged:
        try:
            content = state.store.get(staged_path(str(lease.job.parent_id), item["digest"]))
        except NotFoundError as error:
            yield Skipped(item["file"], str(error))
        else:
            yield _origin(order, item), content
    if not remote:
        return
    for result in network.results(state, lease, partial(_download, state, remote, order.licences)):
        if isinstance(result, Skipped):
            yield result
        else:
            entry, content = result
            yield _origin(order, staged_item(entry, digest_of(content))), content


def _download(
    state: State, photos: Sequence[RemotePhoto], licences: list[str], pace: Pace
) -> Generator[tuple[Entry, bytes] | Skipped]:
    api = INaturalist(state.settings, pace, network.REACHED_HOSTS)
    checked = confirm_licences(api, photos, licences)
    allowed = [each for each in checked if isinstance(each, RemotePhoto)]
    downloader = Downloader(state.settings, pace, reached=network.REACHED_HOSTS)
    with (
        TemporaryDirectory(prefix="leafwise-") as folder,
        closing(downloader.download(allowed, Path(folder))) as downloads,
    ):
        for each in checked:
            result = each if isinstance(each, Skipped) else next(downloads)
            yield result if isinstance(result, Skipped) else (result, result.path.read_bytes())


def _origin(order: payloads.Import, item: payloads.PhotoItem) -> Origin:
    plant, name, digest = item["provenance"].get("plant_id"), item["species"], item["digest"]
    group = f"{order.leaf_set} {parse_name(name).key} {plant}" if plant else digest
    hint, provenance = leaf_sets.hint_of(item["provenance"])
    terms = {"credit": order.credit, "licence": order.licence}
    lacking = {key: text for key, text in terms.items() if text and not provenance.get(key)}
    return Origin(name, item["file"], digest, group, provenance | lacking, hint)


def _take(context: Context, arrival: Arrival, folder: str, *, each_leaf: bool) -> _Batch:
    """A photo's leaves are committed together, so an outage halfway through it keeps none."""
    if isinstance(arrival, Skipped):
        return _Batch(skipped=[chunks.skip(arrival.file, arrival.reason)], items=1)
    origin, content = arrival
    taken = _Batch(arrived=[origin.file], items=1)
    model = context.describers.current()
    try:
        photo = read_photo(content, context.state.settings.limits)
        # A stranger's label is no word that the photo shows a plant, as the user's own is.
        judged = is_strangers(origin.file, origin.provenance.get("plant_id", ""))
        look = describe(context, model, photo, origin.hint, origin.provenance, judged=judged)
    except InputError as error:
        taken.skipped.append(chunks.skip(origin.file, error))
        return taken
    is_chosen = origin.hint or several_leaves.is_separated(origin.provenance)
    if len(look.leaves) > 1 and not is_chosen:
        taken.several_leaves.append({"file": origin.file, "leaves": len(look.leaves)})
    if not (each_leaf and taken.several_leaves):
        taken.leaves.append(ingest(context, photo, origin, _place(folder, origin), {model: look}))
        return taken
    for own, leaf in several_leaves.each_leaf(photo, look, origin):
        try:
            taken.leaves.append(ingest(context, own, leaf, _place(folder, leaf)))
        except InputError as error:
            taken.skipped.append(several_leaves.skip(leaf, error))
    return taken


def _place(folder: str, origin: Origin) -> str:
    # The name depends on the file's name too. Otherwise two copies would share a folder, and
    # discarding the duplicate would delete the original.
    name = digest_of(ascii((origin.digest, origin.file, origin.given_name)).encode())[:32]
    return f"{folder}/{name}"


def _commit(state: State, lease: leases.Lease, batch: _Batch) -> None:
    if not batch.items:
        return
    with leases.holding(state, lease, changes_library=True) as (tx, job):
        # Near-copies are dropped only from downloads. In a user's own files they are deliberate.
        is_open_data = "remote" in payloads.Chunk[payloads.Item].of(job).items[0]
        seen = revisions.fingerprints(tx, [job.region_id]) if is_open_data else []
        fresh: list[NewSpecimen] = []
        copies = []
        for leaf in batch.leaves:
            if reason := _copy_of(tx, job.region_id, leaf, seen, fresh if is_open_data else []):
                copies.append(several_leaves.skip(leaf, reason))
                trash.discard(tx, str(leaf.folder))
            else:
                fresh.append(leaf)
        if not payloads.Import.of(job).dry_run:
            _add(tx, job, fresh, batch.arrived)
        report = {"count": len(fresh), "skipped": batch.skipped + copies}
        report |= {"already_there": len(copies), "several_leaves": batch.several_leaves}
        chunks.settle(tx, job, batch.items, report)


def _copy_of(
    tx: Transaction,
    region_id: int,
    leaf: NewSpecimen,
    seen: Sequence[tuple[int, int]],
    fresh: Sequence[NewSpecimen],
) -> str | None:
    """Why the photo adds nothing to the region's, or to those that are added with it."""
    if copy := leaf_sets.accepted_copy(tx, region_id, leaf.digest, leaf.copy_digest):
        return already(copy)
    for specimen_id, fingerprint in seen:
        if _look_alike(leaf.fingerprint, fingerprint) and _is_accepted(tx, specimen_id):
            return f"A near-copy of specimen {specimen_id}."
    for other in fresh:
        if leaf.digest == other.digest or _look_alike(leaf.fingerprint, other.fingerprint):
            return f"A near-copy of {other.file}."
    return None


def _look_alike(one: int | None, other: int | None) -> bool:
    if one is None or other is None:
        return False
    return ((one ^ other) % 2**64).bit_count() <= NEAR_DUPLICATE_BITS


def _is_accepted(tx: Transaction, specimen_id: int) -> bool:
    return tx.get_one(Specimen, specimen_id).state in revisions.ACCEPTED


def _add(tx: Transaction, chunk: Job, leaves: Sequence[NewSpecimen], arrived: list[str]) -> None:
    set_id = leaf_sets.get(tx, payloads.Import.of(chunk).set_id).id
    for leaf in leaves:
        leaf_sets.supersede_contribution(tx, chunk.region_id, leaf)
    labelled = [(leaf, species.ensure(tx, leaf.given_name).id) for leaf in leaves]
    revisions.add(tx, labelled, chunk.region_id, leaf_set_id=set_id, job_id=chunk.parent_id)
    if chunk.kind == "gather_chunk":
        gatherings.remember(tx, set_id, arrived)
