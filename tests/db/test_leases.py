"""Leases and the sweeper, on both databases. Time passes by moving the rows' moments back."""

import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import select, text, update

from leafwise.errors import UnavailableError
from leafwise.settings import Settings
from leafwise_db.jobs import leases, queues, sweeper, tallies, workers
from leafwise_db.schema import migrate
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Chore, Job, Trash, TrashHold, Worker
from leafwise_db.storage import trash
from leafwise_db.storage.store import store_down

PAST = now() - timedelta(hours=2)


@pytest.fixture
def nudges():
    return []


@pytest.fixture
def state(tmp_path, database_url, nudges):
    settings = Settings(home=tmp_path, database_url=database_url, lease_seconds=600)
    with closing(migrate.open_state(settings, nudges.append)) as state:
        yield state


def add(state, queue=queues.PHOTOS, kind="identify"):
    with state.write() as tx:
        return queues.add(tx, kind, queue).id


def row(state, job_id):
    with state.read() as tx:
        return tx.get(Job, job_id)


def backdate(state, *columns):
    with state.write() as tx:
        for column in columns:
            tx.execute(update(column.class_).values({column: PAST}))


def let_leases_expire(state):
    backdate(state, Job.lease_until, Chore.due_at)
    sweeper.sweep(state)


def finish(state, lease, report=None):
    with leases.holding(state, lease) as (tx, job):
        leases.finish(tx, job, report)


def stored(state):
    return sorted(path for path, _ in state.store.walk())


def test_a_nudge_follows_the_commit_and_a_rollback_sends_none(state, nudges):
    with pytest.raises(KeyError), state.write() as tx:
        queues.add(tx, "identify", queues.PHOTOS)
        raise KeyError
    with state.write() as tx:
        queues.add(tx, "identify", queues.PHOTOS)
        assert nudges == []
    assert nudges == [queues.PHOTOS]


def test_jobs_are_claimed_oldest_first(state):
    ids = [add(state) for _ in range(4)]
    assert [leases.claim(state, queues.PHOTOS).job.id for _ in ids] == ids
    assert leases.claim(state, queues.PHOTOS) is None


def test_racing_workers_claim_each_job_once(state):
    ids = [add(state) for _ in range(40)]

    def claim_all(_):
        return [lease.job.id for lease in iter(lambda: leases.claim(state, queues.PHOTOS), None)]

    with ThreadPoolExecutor(6) as pool:
        claimed = [job_id for each in pool.map(claim_all, range(6)) for job_id in each]
    assert sorted(claimed) == sorted(ids)


def test_a_worker_that_wakes_after_its_lease_writes_nothing(state):
    job_id = add(state)
    frozen = leases.claim(state, queues.PHOTOS)
    let_leases_expire(state)
    second = leases.claim(state, queues.PHOTOS)
    with pytest.raises(leases.LeaseLostError):
        finish(state, frozen, {"by": "frozen"})
    with pytest.raises(leases.LeaseLostError), leases.finishing(state, frozen):
        pass
    finish(state, second, {"by": "second"})
    for late in (frozen, second):
        with pytest.raises(leases.LeaseLostError):
            finish(state, late, {"by": "late"})
    assert (row(state, job_id).state, row(state, job_id).report) == ("done", {"by": "second"})


def test_a_renewed_lease_is_kept_and_a_lost_one_cannot_be_renewed(state):
    job_id = add(state)
    first = leases.claim(state, queues.PHOTOS)
    backdate(state, Job.lease_until)
    leases.renew(state, first)
    sweeper.reclaim(state)
    assert row(state, job_id).lease == first.token

    let_leases_expire(state)
    leases.claim(state, queues.PHOTOS)
    backdate(state, Job.lease_until)
    leases.renew(state, first)
    assert row(state, job_id).lease_until == PAST


def test_a_job_that_kills_every_worker_fails_and_its_photos_go(state):
    job_id = add(state)
    state.store.put(f"{queues.uploads_folder(job_id)}/0", b"photo")
    state.store.put(f"identifications/{job_id}/0", b"working copy")
    for _ in range(leases.MAX_ATTEMPTS):
        assert leases.claim(state, queues.PHOTOS).job.id == job_id
        let_leases_expire(state)
    assert (row(state, job_id).state, row(state, job_id).error["code"]) == ("failed", "worker_died")
    assert stored(state) == []
    with state.read() as tx:
        assert tallies.read(tx) == {
            ("failures", "identify worker_died"): 1,
            ("retries", "identify worker_died"): leases.MAX_ATTEMPTS - 1,
        }


def test_outages_use_up_no_attempts(state):
    job_id = add(state)
    for _ in range(2 * leases.MAX_ATTEMPTS):
        with leases.holding(state, leases.claim(state, queues.PHOTOS)) as (tx, job):
            leases.postpone(tx, job, timedelta(hours=1))
        assert leases.claim(state, queues.PHOTOS) is None
        backdate(state, Job.run_after)
    assert (row(state, job_id).state, row(state, job_id).attempts) == ("queued", 0)


def test_one_deadly_item_takes_no_other_of_its_chunk_with_it(state):
    job_id = add(state, queues.BATCH, "import")
    with leases.holding(state, leases.claim(state, queues.BATCH)) as (tx, job):
        leases.fan_out(tx, job, ["a", "deadly", "b", "c", "d"], size=3)
    finished = []
    while (lease := leases.claim(state, queues.BATCH)).job.id != job_id:
        if "deadly" in lease.job.payload["items"]:
            let_leases_expire(state)
        else:
            finished += lease.job.payload["items"]
            finish(state, lease)
    assert sorted(finished) == ["a", "b", "c", "d"]
    assert (lease.job.step, lease.job.done, lease.job.total) == (1, 5, 5)


def test_batch_work_leaves_a_process_for_photos(state):
    with state.write() as tx:
        workers.report(tx, "here", 3, None)
        tx.flush()
        tx.execute(update(Worker).values(seen_at=now() + timedelta(hours=1)))
    for _ in range(3):
        add(state, queues.BATCH, "refit")
    first, second, third = (leases.claim(state, queues.BATCH) for _ in range(3))
    assert (bool(first), bool(second), third) == (True, True, None)
    finish(state, first)
    assert leases.claim(state, queues.BATCH)


def test_the_sweeper_sends_a_lost_nudge_again_once_a_round(state, nudges, monkeypatch):
    monkeypatch.setattr(sweeper, "SWEEP_EVERY", timedelta(hours=1))
    add(state)
    nudges.clear()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(sweeper.sweep, [state] * 4))
    assert nudges == [queues.PHOTOS]


def test_old_uploads_without_a_job_are_deleted(state):
    queued = add(state)
    for job_id in (queued, "orphan", "under-way"):
        state.store.put(f"uploads/{job_id}/0", b"photo")
    for job_id in (queued, "orphan"):
        os.utime(state.store.root / f"uploads/{job_id}/0", (PAST.timestamp(),) * 2)
    sweeper.tidy(state)
    assert stored(state) == sorted([f"uploads/{queued}/0", "uploads/under-way/0"])


def test_a_deletion_that_met_a_store_outage_is_made_up_for(state):
    state.store.put("identifications/a/0", b"photo")
    (state.store.root / ".leafwise-store").unlink()
    with state.write() as tx:
        trash.discard(tx, "identifications/a")
    backdate(state, Trash.due_at)
    with pytest.raises(UnavailableError):
        trash.empty(state)
    state.store.prepare()
    assert stored(state) == ["identifications/a/0"]
    backdate(state, Trash.due_at)
    trash.empty(state)
    assert stored(state) == []


def test_a_file_that_cannot_be_deleted_holds_up_no_other(state, monkeypatch):
    delete = state.store.delete

    def delete_all_but_one(path):
        if path == "0":
            raise store_down("Permission denied")
        delete(path)

    monkeypatch.setattr(state.store, "delete", delete_all_but_one)
    with state.write() as tx:
        for number in range(250):
            trash.discard_later(tx, str(number), timedelta())
    state.store.put("249", b"photo")
    trash.empty(state)
    with state.read() as tx:
        assert (tx.scalars(select(Trash.path)).all(), stored(state)) == (["0"], [])


def test_a_hold_puts_off_deletions_until_it_ends(state):
    state.store.put("a", b"photo")
    with trash.held(state):
        with state.write() as tx:
            trash.discard(tx, "a")
        backdate(state, Trash.due_at)
        trash.empty(state)
        assert stored(state) == ["a"]
    trash.empty(state)
    assert stored(state) == []


def test_a_hold_that_lapsed_stops_nothing_and_tells_its_holder(state):
    state.store.put("a", b"photo")
    with pytest.raises(UnavailableError, match="Start again"), trash.held(state):
        backdate(state, TrashHold.until)
        trash.try_delete(state, "a")
    assert stored(state) == []


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_a_process_frozen_in_a_transaction_loses_its_locks_and_sees_an_outage(state):
    job_id = add(state)
    lease = leases.claim(state, queues.PHOTOS)
    with pytest.raises(UnavailableError), leases.holding(state, lease) as (tx, job):
        assert tx.scalar(text("SHOW idle_in_transaction_session_timeout")) == "15min"
        tx.execute(text("SET LOCAL idle_in_transaction_session_timeout = '50ms'"))
        let_leases_expire(state)  # waits for the row's lock
        leases.finish(tx, job)
    assert row(state, job_id).state == "queued"


def test_emptying_ends_though_what_cannot_be_deleted_is_due_again(state, monkeypatch):
    tried = []

    def refuse(path):
        assert path not in tried
        tried.append(path)
        raise store_down("Permission denied")

    monkeypatch.setattr(state.store, "delete", refuse)
    monkeypatch.setattr(trash, "RETRY_AFTER", timedelta(microseconds=1))
    with state.write() as tx:
        trash.discard_later(tx, "a", timedelta())
    trash.empty(state)
    assert tried == ["a"]
