"""Long jobs, and the workers that run them."""

from leafwise_api.routes.blueprint import Reply, Routes, polled
from leafwise_api.schemas import jobs as schemas
from leafwise_api.schemas.fields import Wait
from leafwise_api.service import caller, service, state
from leafwise_db.jobs import queues, workers
from leafwise_db.library import regions
from leafwise_db.operations import jobs as operations
from leafwise_db.state import Transaction

blueprint = Routes("jobs", __doc__)


@blueprint.on("GET /jobs", "admin", schemas.JobPage)
def listing(tx: Transaction, query: schemas.JobQuery) -> schemas.JobPage:
    """List imports, gatherings, re-indexes, comparisons and other long jobs, newest first"""
    page = queues.listing(tx, query.window, query.kind, regions.visible(tx, caller(), query.region))
    return schemas.JobPage.of(page, lambda job: schemas.Job.of(job, with_report=False))


@blueprint.on("GET /jobs/<id>", "admin", schemas.Job)
def read(id: str, query: Wait) -> Reply:
    """Follow a job's progress, and read its report"""
    with state().read() as tx:
        operations.own(tx, caller(), id)
    service().waiting_room.wait(id, query.wait)
    with state().read() as tx:
        job = operations.own(tx, caller(), id)
        return polled(schemas.Job.of(job), finished=job.state in queues.FINAL)


@blueprint.on("POST /jobs/<id>/cancel", "admin", schemas.Job, refusals=[409])
def cancel(tx: Transaction, id: str) -> schemas.Job:
    """Stop a job; what it has done stays done"""
    return schemas.Job.of(operations.cancel(tx, caller(), id))


@blueprint.on("POST /jobs/<id>/resume", "admin", schemas.Job, refusals=[409])
def resume(tx: Transaction, id: str) -> schemas.Job:
    """Go on with a job that was cancelled in the last week"""
    return schemas.Job.of(operations.resume(tx, caller(), id))


@blueprint.on("POST /jobs/<id>/dismiss", "admin", schemas.Job, refusals=[409])
def dismiss(tx: Transaction, id: str) -> schemas.Job:
    """Take a failed job off the overview"""
    return schemas.Job.of(operations.dismiss(tx, caller(), id))


@blueprint.on("GET /workers", "admin", schemas.Workers)
def list_workers(tx: Transaction) -> schemas.Workers:
    """The workers that are alive, and what waits for them"""
    return schemas.Workers(
        workers=[schemas.Worker.of(worker) for worker in workers.alive(tx)],
        queues=schemas.Queue.each(tx),
    )
