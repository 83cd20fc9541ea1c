"""Extracting again what is outdated, in chunks, while the old index serves; then one swap."""

from datetime import timedelta

from sqlalchemy import select

from leafwise.errors import InputError, NotFoundError
from leafwise.imaging import read_photo
from leafwise_db.jobs import leases, queues
from leafwise_db.library import descriptors, revisions, specimens
from leafwise_db.schema.tables import GLOBAL, Job, Specimen
from leafwise_db.state import State
from leafwise_worker import starter
from leafwise_worker.context import Context
from leafwise_worker.jobs import chunks, refit
from leafwise_worker.jobs.ingest import describe, store_views
from leafwise_worker.search.extractors import current_version, stored_form
from leafwise_worker.search.selected_features import columns


def queue_if_outdated(state: State, *, embeds: bool) -> None:
    """After an upgrade, or once the weights have arrived, bring the library up to date."""
    with state.write() as tx:
        revisions.lock(tx)
        under_way = select(Job.id).where(Job.kind == "reindex", Job.state.not_in(queues.FINAL))
        if not tx.scalar(under_way) and descriptors.outdated(tx, current_version(), embeds=embeds):
            queues.add_once(tx, "reindex", GLOBAL, timedelta())


def run(context: Context, lease: leases.Lease) -> None:
    (_conclude if lease.job.step else _plan)(context, lease)


def _plan(context: Context, lease: leases.Lease) -> None:
    payload, region_id = lease.job.payload, lease.job.region_id
    columns(payload.get("features"))
    embeds = context.extractors.embedder(look_now=True) is not None
    with leases.holding(context.state, lease, changes_library=True) as (tx, job):
        starter.update(tx, current_version())
        outdated = descriptors.outdated(
            tx,
            current_version(),
            embeds=embeds,
            region_id=None if region_id == GLOBAL else region_id,
            everything=payload.get("everything", False),
        )
        job.payload = payload | {"embeds": embeds}
        items = [{"id": id_, "file": f"specimen {id_}"} for id_ in outdated]
        leases.fan_out(tx, job, items, chunks.SIZE)


def run_chunk(context: Context, lease: leases.Lease) -> None:
    state, version = context.state, current_version()
    context.extractors.embedder(look_now=lease.job.payload["embeds"])
    extracted, skipped = {}, []
    for item in lease.job.payload["items"]:
        with state.read() as tx:
            specimen = tx.get_one(Specimen, item["id"])
        if specimen.folder is None:
            continue
        try:
            photo = read_photo(state.store.get(specimens.picture_path(specimen.folder, "photo")))
            description = describe(context, photo, specimen.hint, version)
        except (InputError, NotFoundError) as error:
            skipped.append(chunks.skip(item["file"], error))
            continue
        store_views(state.store, specimen.folder, photo, description)
        extracted[specimen.id] = stored_form(version, description)
    with leases.holding(state, lease, changes_library=True) as (tx, job):
        descriptors.replace(tx, extracted)
        leases.finish(tx, job, {"count": len(extracted), "skipped": skipped})


def _conclude(context: Context, lease: leases.Lease) -> None:
    with context.state.read() as tx:
        extracted, skipped = chunks.collect(tx, lease.job.id)
    report = {"extracted": extracted, "skipped": skipped}
    refit.conclude(context, lease, report, rebuild=True, features=lease.job.payload.get("features"))
