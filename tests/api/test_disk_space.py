"""A disk that runs short takes no more work, and finishes what it has."""

import io
import shutil

import pytest
from sqlalchemy import update

from leafwise_db.jobs import queues
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Job
from leafwise_worker.runtime import runner
from tests.support import leaves, raw_http, world

MB = 1_000_000


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with world.outline_service(tmp_path_factory.mktemp("service")) as local:
        yield local


@pytest.fixture
def leave_free(monkeypatch):
    """On a disk of 2 GB, whose reserve is 100 MB."""
    usage = shutil.disk_usage(".")._replace(total=2000 * MB)
    return lambda mb: monkeypatch.setattr(
        shutil, "disk_usage", lambda _: usage._replace(free=mb * MB)
    )


def test_uploads_are_refused_while_accepted_photos_finish_and_can_be_deleted(service, leave_free):
    admin = service.admin
    accepted = admin.send("identifications", world.LEAF)
    leave_free(99)
    assert admin.follow(accepted)["status"] == "done"
    location, hint = accepted.headers["Location"], {"rect": [0.1, 0.1, 0.8, 0.8]}
    for refused in (
        admin.send("identifications", world.LEAF, expect=503),
        admin.send("contributions", world.LEAF, species=world.SPECIES, expect=503),
        admin.post(f"{location}/refine", json={"hint": hint}, expect=503),
        admin.upload_set(leaves.files(), expect=503),
    ):
        assert (refused.json()["code"], "Retry-After" in refused.headers) == ("no_space", True)
    assert service.stored("uploads") == []
    assert "100 MB" in admin.get("/readyz").json()["missing"]["space"]
    admin.delete(location)


@pytest.mark.parametrize(("length", "most_read"), [("declared", 0), ("undeclared", 4 * MB)])
def test_a_large_upload_is_refused_before_its_end(service, leave_free, length, most_read):
    leave_free(102)
    content = raw_http.PART + world.LEAF + bytes(10 * MB) + raw_http.END
    body = io.BytesIO(content)
    framing = {"CONTENT_LENGTH": "", "wsgi.input_terminated": True}
    reply = service.app.test_client().post(
        raw_http.UPLOAD,
        headers=service.admin.headers | raw_http.MULTIPART,
        input_stream=body,
        environ_overrides=framing if length == "undeclared" else {},
    )
    assert reply.json["code"] == "no_space"
    assert body.tell() <= most_read
    service.admin.identify(world.LEAF)


def test_an_import_waits_for_space(service, leave_free):
    reply = service.admin.upload_set(leaves.files(seeds=[7]), "later")
    assert runner.run_next(service.context, queues.BATCH)
    before = service.stored()
    leave_free(99)
    service.work()
    assert service.stored() == before
    leave_free(500)
    with service.state.write() as tx:
        tx.execute(update(Job).filter_by(state="queued").values(run_after=now()))
    assert service.admin.follow(reply)["report"]["imported"] == 3
