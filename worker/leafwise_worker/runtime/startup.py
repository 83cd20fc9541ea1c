"""Making an install ready for work."""

import logging
from contextlib import closing

from joblib import cpu_count
from sqlalchemy import select

from leafwise.models.lookup import find_model
from leafwise.settings import Settings
from leafwise_db.jobs import queues
from leafwise_db.library import models, revisions, starter
from leafwise_db.schema import migrate
from leafwise_db.schema.tables import Job
from leafwise_db.state import Nudge, State
from leafwise_worker.context import Context
from leafwise_worker.jobs import learn_names
from leafwise_worker.runtime import inline, runner

log = logging.getLogger(__name__)


def open_install(
    settings: Settings | None = None, nudge: Nudge | None = None, *, cached: bool = False
) -> Context:
    """The install's library: on a recorded model, with the starter, and with any upgrade done."""
    state = migrate.open_state(settings or Settings(), nudge)
    try:
        starter.load_once(state)
        _record_model(state)
        _finish_upgrade(state)
    except BaseException:
        state.close()
        raise
    return Context(state, cached=cached)


def _record_model(state: State) -> None:
    """All processes follow the record. Until there are photos, LEAFWISE_MODEL may change it."""
    settings = state.settings
    with state.read() as tx:
        recorded = models.current(tx)
        if recorded and (models.is_fixed(tx) or "model" not in settings.model_fields_set):
            return
    if (version := find_model(settings.model, settings).version) != recorded:
        with state.write() as tx:
            revisions.lock(tx).model = version
            revisions.advance(tx)
        learn_names.queue_if_lacking(state)


def _finish_upgrade(state: State) -> None:
    """No photo is answered before this ends. Processes that start together share the work."""
    with state.read() as tx:
        open_jobs = select(Job.id).where(Job.kind == "upgrade", Job.state.not_in(queues.FINAL))
        if (job_id := tx.scalar(open_jobs)) is None:
            return
    # Warnings, since a command shows those without having set up any logging.
    log.warning("Bringing the library's indexes up to this release, once. It resumes if stopped.")
    tenths = 0

    def progress(done: int, total: int) -> None:
        nonlocal tenths
        if done and tenths != (tenths := 10 * done // total):
            log.warning("Described %d of %d photos again.", done, total)

    runner.use_one_thread()
    # In a context of its own, so that the caller is not left holding the networks.
    with closing(Context(State(state.settings))) as context:
        job = inline.finish(context, job_id, cpu_count(), progress)
    if job.error is not None:
        log.error("That failed: %s Run `leafwise reindex`.", job.error["detail"])
