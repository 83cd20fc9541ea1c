"""Cancelling and resuming long jobs, and dismissing their failures."""

from leafwise.errors import ConflictError
from leafwise_db.access import audit_log
from leafwise_db.access.keys import Caller
from leafwise_db.jobs import queues
from leafwise_db.schema.tables import Job
from leafwise_db.state import Transaction


def cancel(tx: Transaction, caller: Caller, job_id: str) -> Job:
    with audit_log.entry(tx, caller, "Cancel a job", own(tx, caller, job_id)):
        return queues.cancel(tx, job_id)


def resume(tx: Transaction, caller: Caller, job_id: str) -> Job:
    with audit_log.entry(tx, caller, "Resume a job", own(tx, caller, job_id)):
        return queues.resume(tx, job_id)


def dismiss(tx: Transaction, caller: Caller, job_id: str) -> Job:
    """Take a job's failure off the overview. It stays in the list of jobs."""
    job = own(tx, caller, job_id)
    if job.error is None:
        raise ConflictError("The job has not failed.", "not_failed")
    with audit_log.entry(tx, caller, "Dismiss a job's failure", job):
        job.error = job.error | {"dismissed": True}
    return job


def own(tx: Transaction, caller: Caller, job_id: str) -> Job:
    """The job, if it is in a region that the caller acts in."""
    job = queues.get(tx, job_id)
    caller.require_region(job.region_id)
    return job
