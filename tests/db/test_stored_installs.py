"""What earlier releases left on disk, and their backups. `tests.support.stored_install` makes them.

Never make a released one again to get this to pass: users have installs just like it.
"""

import json
import tarfile
from contextlib import closing
from importlib.metadata import version

import pytest

from leafwise.settings import Settings
from leafwise_db.backup import restoring
from leafwise_db.state import State
from leafwise_worker.jobs import reindex
from tests.support.client import names
from tests.support.local import Local
from tests.support.stored_install import FOLDER

RELEASES = sorted(file.name.removesuffix(".tar.xz") for file in FOLDER.glob("*.tar.xz"))


@pytest.fixture(params=RELEASES)
def stored(request, tmp_path, weights):
    with tarfile.open(FOLDER / f"{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def assert_works(settings, stored):
    expected = json.loads((stored / "expected.json").read_text())
    with closing(Local(settings)) as local:
        admin, app = local.admin.with_key(expected["admin"]), local.admin.with_key(*expected["app"])
        answered = app.get(f"identifications/{expected['answered']['id']}").json()
        assert names(answered) == expected["answered"]["names"]
        app.get(answered["results"][0]["similar"][0]["thumbnail_url"])
        contribution = app.get(f"contributions/{expected['contribution']['id']}").json()
        assert contribution["status"] == expected["contribution"]["status"]
        assert len(admin.items("specimens")) == expected["specimens"]
        observations = app.items("observations")
        assert [each["id"] for each in observations] == expected.get("observations", [])
        for each in observations:
            app.get(each["photos"][0]["url"])

        # As a worker does at its start.
        reindex.queue_if_outdated(local.state, embeds=True)
        local.work()
        queued = app.get(f"identifications/{expected['queued']['id']}").json()
        assert names(queued)[0] == expected["queued"]["species"]
        assert queued["index_version"] == answered["index_version"], "The old index must serve."

        job = admin.follow(admin.post("reindex", json={"everything": True}))
        assert (job["status"], job["report"]["skipped"]) == ("done", [])
        assert job["report"]["index"]["status"] == "active"
        assert admin.items("indexes")[0]["model"] == "dinov2-small"
        again = app.identify(app.get(queued["photos"][0]["url"]).content)
        assert names(again)[0] == expected["queued"]["species"]


def test_this_release_has_a_stored_install():
    assert version("leafwise") in RELEASES


def test_a_stored_install_opens_and_answers(stored):
    assert_works(Settings(home=stored / "home"), stored)


def test_its_backup_restores_and_answers(stored, database_url):
    settings = Settings(home=stored / "restored", database_url=database_url)
    with closing(State(settings)) as state, (stored / "backup.tar").open("rb") as file:
        restoring.restore(state, file)
    assert_works(settings, stored)
