"""Running one long job from a command, on this machine's cores.

It is an ordinary job: a running service helps with it, and finishes it if the command is killed.
"""

import time
from collections.abc import Callable
from multiprocessing.process import BaseProcess

from leafwise.arrays import Progress
from leafwise.errors import LeafwiseError
from leafwise.settings import Settings
from leafwise_db.jobs import leases, queues, sweeper
from leafwise_db.schema.tables import Document, Job
from leafwise_db.state import State, Transaction
from leafwise_worker.context import Context
from leafwise_worker.jobs import chunks
from leafwise_worker.runtime import runner
from leafwise_worker.runtime.processes import spawn

# Starting a process takes about as long as a few chunks.
_CHUNKS_WORTH_A_PROCESS = 3


def _run_a_part(context: Context, job_id: str, *, chunks_only: bool = False) -> bool:
    with context.state.write() as tx:
        lease = leases.claim_part_of(tx, job_id, chunks_only=chunks_only)
    return lease is not None and runner.run(context, lease)


def _help(settings: Settings, job_id: str) -> None:
    runner.use_one_thread()
    context = Context(State(settings), cached=True)
    while _run_a_part(context, job_id, chunks_only=True):
        pass


def run_job(
    context: Context, queue: Callable[[Transaction], Job], processes: int, progress: Progress
) -> Document:
    """Queue a job, work on it until it ends, and return its report."""
    runner.use_one_thread()
    state = context.state
    with state.write() as tx:
        job_id = queue(tx).id
        # Claimed before the commit: the first step may need files that only this machine has.
        lease = leases.claim_part_of(tx, job_id)
    if lease is not None:
        runner.run(context, lease)
    job = finish(context, job_id, processes, progress)
    if job.error is not None:
        raise LeafwiseError(job.error["detail"], job.error["code"])
    return job.report or {}


def finish(
    context: Context, job_id: str, processes: int = 1, progress: Progress | None = None
) -> Job:
    """Work on a queued job until it ends."""
    state = context.state
    others: list[BaseProcess] = []
    step = 0
    try:
        while True:
            with state.read() as tx:
                job = tx.get_one(Job, job_id)
            if progress is not None:
                progress(job.done, job.total)
            if job.state in queues.FINAL:
                return job
            if job.step != step:  # the others end when a step has no more chunks
                step, others = job.step, [each for each in others if each.is_alive()]
            worthwhile = (job.total - job.done) // (_CHUNKS_WORTH_A_PROCESS * chunks.SIZE)
            while len(others) < min(processes - 1, worthwhile):
                others.append(spawn(_help, state.settings, job_id))
            if not _run_a_part(context, job_id):
                state.store.check()
                state.require_space()
                sweeper.reclaim(state)
                time.sleep(0.1)
    finally:
        for process in others:
            process.terminate()
            process.join()
