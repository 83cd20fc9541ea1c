"""What every photo store promises: a folder, and a bucket on a real S3 server."""

import io
import os
import shutil
from contextlib import closing
from datetime import timedelta

import pytest

from leafwise.errors import InputError, NotFoundError, UnavailableError
from leafwise.settings import Settings
from leafwise_db.schema import migrate
from leafwise_db.schema.columns import now
from leafwise_db.storage import s3
from leafwise_db.storage.store import FolderStore
from tests.support.servers import S3, free_port


@pytest.fixture(scope="module")
def server():
    with closing(S3()) as server, pytest.MonkeyPatch.context() as patch:
        for name, value in server.env.items():
            patch.setenv(name, value)
        yield server


@pytest.fixture(params=["folder", "s3"])
def store(request, tmp_path):
    if request.param == "folder":
        store = FolderStore(tmp_path / "store")
    else:
        store = s3.S3Store(request.getfixturevalue("server").new_store())
    store.prepare()
    with closing(store):
        yield store


def paths(store, folder=""):
    return sorted(path for path, _ in store.walk(folder))


def test_files_come_back_as_they_were_last_put(store):
    store.put("a/b", b"first")
    store.put("a/b", io.BytesIO(b"second"))
    store.put("a/empty", b"")
    assert (store.get("a/b"), store.get("a/empty")) == (b"second", b"")
    with store.local_copy("a/b") as copy:
        assert copy.read_bytes() == b"second"
    assert all(abs(now() - written) < timedelta(minutes=10) for _, written in store.walk())


def test_a_large_file_goes_in_parts(store, monkeypatch):
    monkeypatch.setattr(s3, "ONE_REQUEST_BYTES", 1)
    content = os.urandom(9 << 20)
    store.put("large", io.BytesIO(content))
    with store.local_copy("large") as copy:
        assert copy.read_bytes() == content


def test_deleting_a_folder_spares_those_whose_names_begin_alike(store):
    for path in ("sets/1/a/photo", "sets/1/b", "sets/10/a", "sets/1x", "index"):
        store.put(path, b"x")
    assert paths(store, "sets/1") == ["sets/1/a/photo", "sets/1/b"]
    for path in ("sets/1", "sets/1", "index", "never/there"):
        store.delete(path)
    assert paths(store) == ["sets/10/a", "sets/1x"]


def test_a_missing_file_is_not_an_outage(store):
    assert paths(store, "nothing") == []
    with pytest.raises(NotFoundError):
        store.get("nothing")
    with pytest.raises(NotFoundError), store.local_copy("nothing"):
        pass


def assert_down(store, match):
    with closing(store):
        for call in (store.check, lambda: store.get("a"), lambda: store.put("a", b"x")):
            with pytest.raises(UnavailableError, match=match):
                call()


def test_an_unmounted_folder_is_an_outage_and_not_made_anew_by_a_start(tmp_path):
    settings = Settings(home=tmp_path)
    migrate.open_state(settings).close()
    shutil.rmtree(tmp_path / "store")
    with closing(migrate.open_state(settings)) as state:
        assert_down(state.store, "not mounted")


def test_a_write_that_fails_leaves_the_old_file_and_no_other(tmp_path):
    class Failing(io.BytesIO):
        def read(self, _size):
            raise OSError(28, "No space left on device")

    store = FolderStore(tmp_path)
    store.prepare()
    store.put("a/b", b"old")
    with pytest.raises(UnavailableError, match="No space"):
        store.put("a/b", Failing())
    assert [file.read_bytes() for file in (tmp_path / "a").iterdir()] == [b"old"]


def test_wrong_credentials_and_a_stopped_server_are_outages(server, monkeypatch):
    stopped = server.new_store().replace(server.endpoint, f"http://127.0.0.1:{free_port()}")
    assert_down(s3.S3Store(stopped), "Connection")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    assert_down(s3.S3Store(server.new_store()), "denied|Signature")


def test_a_missing_bucket_is_not_taken_for_a_missing_file(server):
    with closing(s3.S3Store(server.new_store("absent"))) as store:
        for call in (store.prepare, lambda: store.get("a"), store.local_copy("a").__enter__):
            with pytest.raises(UnavailableError, match=r"(?i)no ?such ?bucket"):
                call()


@pytest.mark.parametrize("place", ["s3://key:secret@bucket?", "s3:///x?", "s3://bucket?endpont=x&"])
def test_a_malformed_url_is_explained(server, place):
    with pytest.raises(InputError, match="s3://BUCKET"):
        s3.S3Store(f"{place}endpoint={server.endpoint}")
