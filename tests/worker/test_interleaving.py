"""A process that has more than one job in hand: between photos, and while it writes an outcome."""

import signal
import threading
from contextlib import closing

import pytest
from sqlalchemy import update

from leafwise.settings import Settings
from leafwise_db.jobs import leases, queues
from leafwise_db.schema import migrate
from leafwise_db.schema.tables import Job
from leafwise_db.storage.store import store_down
from leafwise_worker.context import Context
from leafwise_worker.runtime import runner


@pytest.fixture
def context(tmp_path, database_url):
    settings = Settings(home=tmp_path, database_url=database_url)
    with closing(Context(migrate.open_state(settings))) as context:
        yield context


@pytest.fixture
def handle(monkeypatch):
    runner.end_jobs_in_background()
    yield lambda handler: monkeypatch.setitem(runner.HANDLERS, "identify", handler)
    runner.wind_down()


def add(context, job_id, **columns):
    with context.state.write() as tx:
        queues.add(tx, "identify", queues.PHOTOS, job_id, **columns)


def row(context, job_id):
    with context.state.read() as tx:
        job = tx.get_one(Job, job_id)
    return job.state, job.attempts


def finish(context, lease):
    with leases.finishing(context.state, lease):
        pass


def test_several_photos_give_way_only_to_a_fresh_single_one_whose_turn_has_come(context, handle):
    order = []

    def handler(context, lease):
        for _ in range(lease.job.photos - 1):
            lease.give_way()
            assert signal.getitimer(signal.ITIMER_REAL)[0] > 0
        finish(context, lease)
        order.append(lease.job.id)

    handle(handler)
    add(context, "five", turn=5, photos=5)
    add(context, "tried before", turn=6, attempts=1)
    add(context, "two", turn=7, photos=2)
    add(context, "single", turn=8)
    add(context, "later", turn=10)
    while runner.run_next(context, queues.PHOTOS):
        pass
    assert order == ["single", "five", "tried before", "two", "later"]


def test_a_first_attempt_is_written_behind_and_a_later_one_before_the_next_begins(context, handle):
    may_write, writers = threading.Event(), []

    def handler(context, lease):
        def write():
            writers.append(threading.current_thread())
            assert may_write.wait(30)
            if lease.job.attempts == 1:
                raise store_down("gone")
            finish(context, lease)

        lease.last_steps.append(write)

    handle(handler)
    add(context, "a")
    assert runner.run_next(context, queues.PHOTOS)
    assert row(context, "a") == ("running", 1)
    may_write.set()
    runner.wind_down()
    assert row(context, "a") == ("queued", 0)

    with context.state.write() as tx:
        tx.execute(update(Job).values(attempts=1, run_after=Job.created_at))
    assert runner.run_next(context, queues.PHOTOS)
    assert row(context, "a") == ("done", 2)
    assert writers[0] is not writers[1] is threading.current_thread()
