"""Describing again what is outdated, in chunks, while the old index serves; then one swap.

An admin's order may name a model to move to. A job without an order only catches up: it describes
what the library's model lacks, or the `specimens` that it names, and ends with an ordinary refit.
"""

from collections.abc import Iterable
from datetime import timedelta

from sqlalchemy import select

from leafwise.errors import InputError, LeafwiseError, NotFoundError, UnavailableError
from leafwise.imaging import read_photo
from leafwise.models.catalogue import Model
from leafwise.models.lookup import find_model
from leafwise_db.jobs import leases, payloads, queues
from leafwise_db.library import descriptors, held_leaves, models, revisions, specimens
from leafwise_db.library.revisions import NewDescriptor
from leafwise_db.schema.tables import GLOBAL, Document, Job, Specimen
from leafwise_db.state import State, Transaction
from leafwise_worker.context import Context
from leafwise_worker.jobs import chunks, learn_names, refit
from leafwise_worker.jobs.ingest import describe, store_views
from leafwise_worker.search.describers import stored_form
from leafwise_worker.search.index_files import columns


def queue_if_outdated(state: State, *, embeds: bool) -> None:
    """Once the weights have arrived, bring the library up to date."""
    with state.write() as tx:
        revisions.lock(tx)
        under_way = select(Job.id).where(Job.kind == "reindex", Job.state.not_in(queues.FINAL))
        version = models.current(tx)
        if (
            version
            and not tx.scalar(under_way)
            and descriptors.outdated(tx, version, embeds=embeds)
        ):
            queues.add_once(tx, "reindex", GLOBAL, timedelta())


def run(context: Context, lease: leases.Lease) -> None:
    (_conclude if lease.job.step else _plan)(context, lease)


def _target(context: Context, job: Job) -> Model:
    """Moving to another model takes its weights: outlines alone would be no move."""
    describers, name = context.describers, payloads.Reindex.of(job).model
    try:
        if name is None:
            return describers.current()
        model = find_model(name, context.state.settings)
        with context.state.read() as tx:
            is_move = model.version != models.current(tx)
        if is_move:
            describers.require(model)
    except UnavailableError as error:  # trying again would not help, so the job fails
        raise LeafwiseError(str(error), error.code) from error
    return model


def _outdated(tx: Transaction, job: Job, *, everything: bool = False) -> list[int]:
    planned = payloads.ByModel.of(job)
    return descriptors.outdated(
        tx,
        planned.version,
        embeds=planned.embeds,
        region_id=None if job.region_id == GLOBAL else job.region_id,
        everything=everything,
    )


def _plan(context: Context, lease: leases.Lease) -> None:
    order = payloads.Reindex.of(lease.job)
    columns(order.features)
    model = _target(context, lease.job)
    embeds = context.describers.get(model, look_now=True).embeds
    with leases.holding(context.state, lease, changes_library=True) as (tx, job):
        payloads.ByModel(model.version, embeds).save(job)
        outdated = _outdated(tx, job, everything=bool(order.everything))
        hand_out(tx, job, sorted({*outdated, *order.specimens}))


def hand_out(tx: Transaction, job: Job, specimen_ids: Iterable[int]) -> None:
    """Have `run_chunk` describe these specimens, by the model that the job's payload names."""
    items = [payloads.SpecimenItem(id=id_, file=_file(id_)) for id_ in specimen_ids]
    leases.fan_out(tx, job, items, chunks.SIZE)


def _file(specimen_id: int) -> str:
    return f"specimen {specimen_id}"


def _model_of(context: Context, job: Job) -> Model:
    return context.describers.model(payloads.ByModel.of(job).version, download=True)


def _extract(
    context: Context, job: Job, specimen_ids: Iterable[int]
) -> tuple[dict[int, NewDescriptor], list[Document]]:
    state, model = context.state, _model_of(context, job)
    if payloads.ByModel.of(job).embeds:
        context.describers.require(model)
    extracted, skipped = {}, []
    for specimen_id in specimen_ids:
        with state.read() as tx:
            specimen = tx.get(Specimen, specimen_id)
        if specimen is None or specimen.folder is None:  # withdrawn since the job was planned
            continue
        try:
            photo = read_photo(state.store.get(specimens.picture_path(specimen.folder, "photo")))
            look = describe(context, model, photo, specimen.hint, specimen.provenance)
        except (InputError, NotFoundError) as error:
            skipped.append(chunks.skip(_file(specimen_id), error))
            continue
        store_views(state.store, specimen.folder, photo, look)
        extracted[specimen.id] = stored_form(model, look.description)
    return extracted, skipped


def run_chunk(context: Context, lease: leases.Lease) -> None:
    items = payloads.Chunk[payloads.SpecimenItem].of(lease.job).items
    extracted, skipped = _extract(context, lease.job, (item["id"] for item in items))
    with leases.holding(context.state, lease, changes_library=True) as (tx, job):
        descriptors.replace(tx, extracted)
        leases.finish(tx, job, {"count": len(extracted), "skipped": skipped})


def _conclude(context: Context, lease: leases.Lease) -> None:
    job, model, order = lease.job, _model_of(context, lease.job), payloads.Reindex.of(lease.job)
    with context.state.read() as tx:
        count, skipped = chunks.collect(tx, job.id)
        failed = {each["file"] for each in skipped}
        # Those that were on their way in while the job was planned.
        late = [id_ for id_ in _outdated(tx, job) if _file(id_) not in failed]
    extracted, also_skipped = _extract(context, job, late)
    with leases.holding(context.state, lease, changes_library=True) as (tx, _):
        descriptors.replace(tx, extracted)
    if order.model is not None:  # so that species without photos go on answering after a move
        learn_names.compute(context, model)
    report = {
        "extracted": count + len(extracted),
        "skipped": skipped + also_skipped,
        "model": model.id,
    }
    proposal = None
    if order.is_ordered:
        offered = held_leaves.chosen(order.held_sets, contributions=order.held_contributions)
        target = model if order.model else None
        proposal = refit.Proposal(offered, True, target, order.features, order.force)
    refit.conclude(context, lease, report, proposal)
