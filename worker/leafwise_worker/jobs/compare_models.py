"""Comparing models on a sample of a library. They describe it one after another, a step each.

The specimens' descriptors are stored as a re-index stores them, so a move finds them there. Until
the job ends, its report holds the sample and what is known of each model so far.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace

import numpy as np
from sqlalchemy import select

from leafwise.errors import InputError, LeafwiseError, NotFoundError, UnavailableError
from leafwise.imaging import read_photo
from leafwise.index import model_choice
from leafwise.index.references import References
from leafwise.models.catalogue import CATALOGUE, Model
from leafwise.models.lookup import find_model
from leafwise.models.species_names import require_vectors
from leafwise_db.jobs import leases, payloads, queues
from leafwise_db.library import descriptors, species, specimens
from leafwise_db.library.descriptors import Member
from leafwise_db.observations import real_use, records
from leafwise_db.schema.tables import GLOBAL, Document, Job, Observation, Specimen
from leafwise_db.state import Transaction
from leafwise_worker.context import Context
from leafwise_worker.jobs import chunks, learn_names, model_cost, reindex
from leafwise_worker.jobs.ingest import describe
from leafwise_worker.search.describers import VECTOR_TYPE, stored_form

_TIMED_PHOTOS = 7
_MOST_OBSERVATIONS = 300
_LEAST_DESCRIBED = 0.8  # of the sample. A model that fails on more would shrink it for all.
_UNSCORED = dict.fromkeys(("n", "top1", "top5", "standard_error", "gain", "gain_error"))


def run(context: Context, lease: leases.Lease) -> None:
    with _no_waiting():
        notes = lease.job.report or _plan(context, lease.job)
    if len(notes["models"]) < len(notes["names"]):
        _try_next(context, lease, notes)
        return
    report = _conclusion(context, lease.job, notes)
    with leases.holding(context.state, lease) as (tx, job):
        leases.finish(tx, job, report)


def _plan(context: Context, job: Job) -> Document:
    """The library's own model comes first, whether or not it was asked for: gains are over it."""
    order, current = payloads.CompareModels.of(job), context.describers.current()
    with context.state.read() as tx:
        members = descriptors.live(tx, current.version, job.region_id)
    library = _by_tree(context, job, context.matrices.references(current, members))
    return {
        "sample": model_choice.sample(library, order.photos).specimens.tolist(),
        "library": len(library),
        "names": list(dict.fromkeys([current.id, *order.models])),
        "models": [],
    }


def _confirmed(tx: Transaction, job: Job) -> list[real_use.Confirmed]:
    return real_use.confirmed(tx, None if job.region_id == GLOBAL else job.region_id)


def _by_tree(context: Context, job: Job, library: References) -> References:
    """The photos of all visits to one tree are of one plant."""
    with context.state.read() as tx:
        trees = {id_: each.plant for each in _confirmed(tx, job) for id_ in each.specimens}
    groups = map(trees.get, library.specimens.tolist(), library.groups.tolist())
    return replace(library, groups=np.fromiter(groups, np.int64))


def _observations(tx: Transaction, job: Job, sample: Sequence[int]) -> list[real_use.Confirmed]:
    """The newest of the sample's species, or none if they are too few."""
    known = set(tx.scalars(select(Specimen.species_id).where(Specimen.id.in_(sample))))
    found = [each for each in _confirmed(tx, job) if each.species in known]
    return found[:_MOST_OBSERVATIONS] if len(found) >= model_choice.FEWEST_OBSERVATIONS else []


@contextmanager
def _no_waiting() -> Iterator[None]:
    """A missing model is no outage here: waiting for it would hold up the others."""
    try:
        yield
    except UnavailableError as error:
        if error.code not in ("weights_missing", "extractor_missing"):
            raise
        raise LeafwiseError(str(error), error.code) from error


def _load(context: Context, model: Model, download: bool) -> None:
    if download:
        context.describers.require(model)
    if not context.describers.get(model, look_now=True).embeds:
        raise UnavailableError("Its weights have not been downloaded.", "weights_missing")


def _try_next(context: Context, lease: leases.Lease, notes: Document) -> None:
    state, order, sample = context.state, payloads.CompareModels.of(lease.job), notes["sample"]
    name = notes["names"][len(notes["models"])]
    with state.read() as tx:
        kept = select(Specimen).where(Specimen.id.in_(sample), Specimen.folder.is_not(None))
        present = tx.scalars(kept.order_by(Specimen.id)).all()
        observed = _observations(tx, lease.job, sample)
    photos = []
    for each in present[:: len(present) // _TIMED_PHOTOS + 1]:
        with suppress(NotFoundError):
            photos.append(state.store.get(specimens.picture_path(each.folder or "", "photo")))
    try:
        is_own = not notes["models"]
        model = (
            context.describers.current()
            if is_own
            else find_model(name, state.settings, download=order.download)
        )
        _load(context, model, order.download)
        row: Document = {"id": name, "version": model.version}
        row |= model_cost.measure(model, state.settings, photos)
    except LeafwiseError as error:
        row = {"id": name, "problem": str(error)}
    else:
        learn_names.compute(context, model, {each.species_id or 0 for each in present})
    with leases.holding(state, lease, changes_library=True) as (tx, job):
        job.report = notes | {"models": [*notes["models"], row]}
        if "problem" in row:
            chunks.hand_out(tx, job, ([], chunks.SIZE))
            return
        replace(order, version=model.version, versions=[*order.versions, model.version]).save(job)
        lacking = set(descriptors.outdated(tx, model.version, embeds=True)).intersection(sample)
        leaves = [payloads.SpecimenItem(id=id_, file=f"specimen {id_}") for id_ in sorted(lacking)]
        seen = [payloads.ObservationItem(observation=it.id, file="observation") for it in observed]
        chunks.hand_out(tx, job, (leaves, chunks.SIZE), (seen, chunks.SIZE))


def _staged(job_id: str, versions: Sequence[str], observation_id: str) -> str:
    """Where an observation's descriptor by the last of these models is, until the job ends."""
    return f"{queues.uploads_folder(job_id)}/{len(versions)}/{observation_id}"


def run_chunk(context: Context, lease: leases.Lease) -> None:
    state, order = context.state, payloads.CompareModels.of(lease.job)
    with _no_waiting():
        model = context.describers.model(order.version, download=order.download)
        _load(context, model, order.download)
    items = payloads.Chunk[payloads.ObservationItem].of(lease.job).items
    if "observation" not in items[0]:
        reindex.run_chunk(context, lease)
        return
    for id_ in (item["observation"] for item in items):
        with state.read() as tx:
            observation = tx.get(Observation, id_)
        if observation is not None:
            with suppress(InputError, NotFoundError):  # then no model is scored on it
                photo, first = state.store.get(records.photo_path(id_, 0)), observation.photos[0]
                look = describe(
                    context, model, read_photo(photo), first["hint"], first, judged=True
                )
                path = _staged(str(lease.job.parent_id), order.versions, id_)
                state.store.put(path, stored_form(model, look.description).vector)
    with leases.holding(state, lease) as (tx, job):
        leases.finish(tx, job, {"count": len(items), "skipped": []})


def _described(
    context: Context,
    job: Job,
    version: str,
    members: Sequence[Member],
    observed: Sequence[real_use.Confirmed],
) -> model_choice.Described:
    order = payloads.CompareModels.of(job)
    model, versions = context.describers.model(version, download=order.download), order.versions
    if model.names:  # another worker may have run it
        require_vectors(model.names, context.state.settings, download=order.download)
    library = context.names.added_to(context.matrices.references(model, members), job.region_id)
    matrix = np.zeros((len(observed), model.layout.size), VECTOR_TYPE)
    for row, each in enumerate(observed):
        with suppress(NotFoundError):
            path = _staged(job.id, versions[: versions.index(version) + 1], each.id)
            matrix[row] = np.frombuffer(context.state.store.get(path), VECTOR_TYPE)
    rows = np.arange(len(observed))
    labels = np.array([(it.species, it.plant) for it in observed], np.int64).reshape(-1, 2)
    seen = References(model, matrix, rows, rows, labels[:, 0], labels[:, 1], 0 * rows, rows < 0)
    return model_choice.Described(
        _by_tree(context, job, library), seen.take(rows[matrix.any(axis=1)])
    )


def _conclusion(context: Context, job: Job, notes: Document) -> Document:
    rows, current = {each["id"]: dict(each) for each in notes["models"]}, notes["names"][0]
    with context.state.read() as tx:
        genus_of, observed = species.genera(tx), _observations(tx, job, notes["sample"])
        sample = descriptors.live_ids(tx, job.region_id).intersection(notes["sample"])
        members = {
            id_: descriptors.members(tx, row["version"], Specimen.id.in_(sample), descriptors.WHOLE)
            for id_, row in rows.items()
            if "version" in row
        }
    described = {}
    for id_, own in members.items():
        try:
            if len(own) < _LEAST_DESCRIBED * len(sample):
                raise LeafwiseError(f"It described only {len(own):,} of {len(sample):,} photos.")
            described[id_] = _described(context, job, rows[id_]["version"], own, observed)
        except LeafwiseError as error:
            rows[id_]["problem"] = str(error)
    if not described:
        reasons = " ".join(f"{id_}: {row['problem']}" for id_, row in rows.items())
        raise LeafwiseError(f"No model could be scored. {reasons}", "weights_missing")
    scores = model_choice.compare(described, current, genus_of)
    best = model_choice.recommended(scores, current)
    found = [_row(row, scores.get(id_), current, best) for id_, row in rows.items()]
    return {
        "models": sorted(found, key=lambda row: (row["top1"] is None, -(row["top1"] or 0))),
        "photos": len(sample),
        "library_photos": notes["library"],
        "advice": _advice(scores, current, best),
    }


def _row(known: Document, scores: model_choice.Scores | None, current: str, best: str) -> Document:
    entry = next((model for model in CATALOGUE if model.id == known["id"]), None)
    return {
        "id": known["id"],
        "active": known["id"] == current,
        "recommended": scores is not None and known["id"] == best,
        **(asdict(scores.plants) if scores else _UNSCORED),
        "observations": asdict(scores.observations) if scores and scores.observations else None,
        **{name: known.get(name) for name in ("ms", "megabytes", "problem")},
        "licence": entry.licence if entry else "",
        "caution": entry.caution if entry else "",
    }


def _advice(scores: dict[str, model_choice.Scores], current: str, best: str) -> str:
    if current not in scores:
        return f"No move is recommended, since the library's model, {current}, was not scored."
    if len(scores) == 1:
        return f"Only the library's model, {current}, was scored."
    if best == current:
        return f"Stay on {current}: no other model is better by more than the noise."
    gains = (
        f"{100 * each.gain:+.1f} ± {100 * each.gain_error:.1f} points on {each.n:,} {what}"
        for each, what in zip(scores[best], ("held-out photos", "observations"), strict=True)
        if each and each.gain is not None and each.gain_error is not None
    )
    return f"Move to {best}. Against {current}, its top-1 is {' and '.join(gains)}."
