"""What becomes of a job when something goes wrong while it runs."""

import io

import numpy as np
import pytest
from PIL import ExifTags, Image
from sqlalchemy import update

from leafwise.imaging import read_photo
from leafwise_db import jobs, leases
from leafwise_db.columns import now
from leafwise_db.store import store_down
from leafwise_db.tables import Job
from leafwise_worker import identify, runner
from tests.support import leaves
from tests.support.servers import eventually


@pytest.fixture
def local(make_local, tmp_path):
    local = make_local(weights=tmp_path, lease_seconds=0.2)
    local.admin.import_set(leaves.files(seeds=[0]))
    return local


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
        job_id = jobs.add(tx, "not_invented_yet", jobs.BATCH).id
    assert not runner.run_next(local.context, jobs.BATCH)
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
