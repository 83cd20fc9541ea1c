"""What becomes of a job when something goes wrong while it runs."""

import gc
import io
import signal

import numpy as np
import pytest
from PIL import ExifTags, Image
from sqlalchemy import event, update

from leafwise.imaging import read_photo
from leafwise_db.jobs import leases, queues, sweeper
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Job
from leafwise_db.storage.store import store_down
from leafwise_worker.jobs import identify, reindex
from leafwise_worker.runtime import runner
from tests.support import leaves
from tests.support.servers import eventually


@pytest.fixture
def local(make_local, tmp_path):
    local = make_local(weights=tmp_path, lease_seconds=0.2)
    local.admin.import_set(leaves.files(seeds=[0]))
    return local


def test_a_finished_job_leaves_nothing_for_the_garbage_collector(local):
    """A cycle that holds a photo lives until a full collection, and a worker's memory creeps."""
    local.admin.identify(leaves.photo("lobed", 1))
    local.admin.send("identifications", leaves.photo("lobed", 2))
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        local.work()
        gc.collect()
        kept = {type(each).__name__ for each in gc.garbage}
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    assert not kept & {"Photo", "Outcome", "BytesIO", "Transaction"}


def job_of(local, reply):
    with local.state.read() as tx:
        return tx.get_one(Job, reply.json()["id"])


def photos_kept(local):
    return local.stored("uploads") + local.stored("identifications")


def test_a_bug_is_tried_again_and_then_fails_without_telling_the_client_its_words(
    local, monkeypatch
):
    monkeypatch.setattr(identify, "identify", lambda *_: {}["a private path"])
    reply = local.admin.send("identifications", leaves.photo())
    result = local.admin.follow(reply)
    assert (result["status"], result["error"]["code"]) == ("failed", "internal_error")
    assert "private" not in str(result)
    assert job_of(local, reply).attempts == leases.MAX_ATTEMPTS
    assert photos_kept(local) == []


def test_no_result_is_committed_until_its_photo_is_stored(local):
    def refuse(*_):
        raise store_down("No space left on device")

    reply = local.admin.send("identifications", leaves.photo())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(local.state.store, "put", refuse)
        local.work()
    assert (job_of(local, reply).state, job_of(local, reply).attempts) == ("queued", 0)
    with local.state.write() as tx:
        tx.execute(update(Job).values(run_after=now()))
    assert local.admin.follow(reply)["status"] == "done"
    assert photos_kept(local) == [f"identifications/{reply.json()['id']}/0"]


def test_a_photo_deleted_in_mid_job_does_not_come_back(local, monkeypatch):
    reply, decode = local.admin.send("identifications", leaves.photo()), identify.decode

    def decode_as_it_is_deleted(*args):
        local.admin.delete(reply.headers["Location"])
        return decode(*args)

    monkeypatch.setattr(identify, "decode", decode_as_it_is_deleted)
    local.work()
    assert photos_kept(local) == []


def test_a_slow_job_keeps_renewing_its_lease(local, monkeypatch):
    reply, decode = local.admin.send("identifications", leaves.photo()), identify.decode

    def decode_slowly(*args):
        first = job_of(local, reply).lease_until
        eventually(lambda: job_of(local, reply).lease_until > first)
        return decode(*args)

    monkeypatch.setattr(identify, "decode", decode_slowly)
    assert local.admin.follow(reply)["status"] == "done"


def test_a_job_of_a_newer_release_is_left_for_its_workers(local):
    with local.state.write() as tx:
        job_id = queues.add(tx, "not_invented_yet", queues.BATCH).id
    assert not runner.run_next(local.context, queues.BATCH)
    with local.state.read() as tx:
        job = tx.get_one(Job, job_id)
    assert (job.state, job.attempts) == ("queued", 0)


def test_the_stored_copy_of_a_jpeg_is_close_to_it_and_has_no_metadata(local):
    exif, upload = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Artist] = "a private name"
    picture = Image.open(io.BytesIO(leaves.photo(size=640)))
    picture.save(upload, "JPEG", exif=exif, comment="a private note")
    result = local.admin.identify(upload.getvalue())
    stored = local.admin.get(result["photos"][0]["url"]).content
    assert stored.startswith(b"\xff\xd8")
    assert b"private" not in stored
    assert np.abs(read_photo(stored).rgb - read_photo(upload.getvalue()).rgb.astype(int)).mean() < 1


def test_an_alarm_is_set_against_a_decoder_that_hangs(local, monkeypatch):
    left, decode = [], identify.decode

    def decode_noting_the_alarm(*args):
        left.append(signal.getitimer(signal.ITIMER_REAL)[0])
        return decode(*args)

    monkeypatch.setattr(identify, "decode", decode_noting_the_alarm)
    local.admin.identify(leaves.photo())
    assert 0 < left[0] <= 300
    assert signal.getitimer(signal.ITIMER_REAL)[0] == 0


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_nothing_on_a_photos_way_reads_through_the_history(local):
    """SQLite plans without statistics, so a small table's plan is also a large one's."""
    seen = {}

    @event.listens_for(local.state.engine, "before_cursor_execute")
    def note(_connection, _cursor, statement, values, _context, many):
        if statement.startswith(("SELECT", "UPDATE", "DELETE")):
            seen[statement] = values[0] if many else values

    reply = local.admin.send("identifications", leaves.photo(), headers={"Idempotency-Key": "a"})
    local.admin.get(reply.headers["Location"], wait=0.05)
    local.admin.follow(reply)
    local.admin.get("/metrics")
    sweeper.sweep(local.state)
    sweeper.tidy(local.state)
    reindex.queue_if_outdated(local.state, embeds=False)
    local.admin.delete(reply.headers["Location"])
    with local.state.read() as tx:
        steps = [
            step.detail
            for statement, values in seen.items()
            for step in tx.connection().exec_driver_sql(f"EXPLAIN QUERY PLAN {statement}", values)
        ]
    assert any(step.startswith("SEARCH jobs") for step in steps)
    assert [step for step in steps if step.startswith(("SCAN jobs", "SCAN identif"))] == []
