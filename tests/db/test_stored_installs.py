"""What earlier releases left on disk, and their backups. `tests.support.stored_install` makes them.

Never make a released one again to get this to pass: users have installs just like it.
"""

import json
import shutil
import sqlite3
import tarfile
from contextlib import closing
from importlib.metadata import version

import pytest

from leafwise.settings import Settings
from leafwise_db.backup import restoring
from leafwise_db.state import State
from tests.support import world
from tests.support.client import names
from tests.support.encoders import write_encoder
from tests.support.local import Local
from tests.support.stored_install import FOLDER, trees_of

RELEASES = sorted(file.name.removesuffix(".tar.xz") for file in FOLDER.glob("*.tar.xz"))
EARLIER = ("0.1.0", "0.2.0")  # the releases whose starter was silhouettes
with_old_starter = pytest.mark.parametrize("stored", EARLIER, indirect=True)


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
        assert {each["known_by"] for each in answered["results"]} == {"photos"}
        app.get(answered["results"][0]["similar"][0]["thumbnail_url"])
        contribution = app.get(f"contributions/{expected['contribution']['id']}").json()
        assert contribution["status"] == expected["contribution"]["status"]
        assert len(admin.items("specimens")) == expected["specimens"]
        observations = app.items("observations")
        assert [each["id"] for each in observations] == expected.get("observations", [])
        for each in observations:
            app.get(each["photos"][0]["url"])
        if "trees" in expected:
            for now, then in zip(trees_of(admin), expected["trees"], strict=True):
                assert now.items() >= then.items()

        local.work()
        queued = app.get(f"identifications/{expected['queued']['id']}").json()
        assert names(queued)[0] == expected["queued"]["species"]
        assert queued["index_version"] == answered["index_version"], "The index keeps its id."
        assert not queued["outline_only"]

        job = admin.follow(admin.post("reindex", json={"everything": True}))
        assert (job["status"], job["report"]["skipped"]) == ("done", [])
        assert job["report"]["index"]["status"] == "active"
        assert admin.items("indexes")[0]["model"] == "dinov2-small"
        again = app.identify(app.get(queued["photos"][0]["url"]).content)
        assert names(again)[0] == expected["queued"]["species"]


def test_this_release_has_a_stored_install():
    assert version("leafwise") in RELEASES


def test_a_stored_install_opens_and_answers(stored):
    assert_works(Settings(home=stored / "home", model="dinov2-base"), stored)


def test_its_backup_restores_and_answers(stored, database_url):
    settings = Settings(home=stored / "restored", database_url=database_url)
    with closing(State(settings)) as state, (stored / "backup.tar").open("rb") as file:
        restoring.Backup(file).restore(state, None)
    assert_works(settings, stored)


def add_old_starter(home, *, alone):
    """The stored installs were made without it. Its specimens had no photos, and came first."""
    with closing(sqlite3.connect(home / "leafwise.db")) as database, database:
        database.executescript(f"""
            INSERT INTO leaf_sets (id, region_id, name, credit, licence, created_at)
                SELECT 9, 1, 'starter', 'doi:10.24432/C5RG76', 'CC BY 4.0', created_at
                FROM leaf_sets;
            UPDATE specimens SET folder = NULL, digest = 'starter ' || id, leaf_set_id = 9
                WHERE species_id = 1 AND leaf_set_id = 1 OR {alone:d} AND leaf_set_id = 1;
            UPDATE indexes SET "check" = json_set("check", '$.scored', json('true'), '$.n', 1600);
            DELETE FROM descriptors WHERE {alone:d} AND specimen_id = 7;
            DELETE FROM specimens WHERE {alone:d} AND id = 7;
        """)
        return database.execute("SELECT scientific_name FROM species WHERE id = 1").fetchone()[0]


@with_old_starter
def test_the_old_starter_leaves_its_species_and_the_index_is_fitted_without_it(stored):
    kept = add_old_starter(stored / "home", alone=False)
    with closing(Local(Settings(home=stored / "home"))) as local:
        admin = local.admin
        starter = next(each for each in admin.items("leaf-sets") if each["name"] == "starter")
        assert starter["specimens"] == 0 and starter["species"] > 500
        assert [each["starter"] for each in admin.items("species", q=kept)] == [True]
        [index] = admin.items("indexes")
        assert (index["id"], index["specimens"], index["species"]) == (1, 4, 2)
        assert (index["check"]["scored"], index["check"]["n"]) == (False, None)
        assert len(local.stored("indexes")) == 1


@with_old_starter
def test_an_install_with_only_the_old_starter_takes_the_model_of_a_new_one(stored):
    add_old_starter(stored / "home", alone=True)
    encoder = write_encoder(stored / "encoder")
    with closing(Local(Settings(home=stored / "home", model=encoder))) as local:
        models = local.admin.get("models").json()["items"]
        assert [each["id"] for each in models if each["active"]] == [encoder]
        assert local.admin.items("indexes") == local.admin.items("specimens") == []


def test_a_refinement_of_the_first_release_goes_with_its_original(tmp_path):
    """That release stored a refinement as one more identification, with a copy of the photo."""
    with tarfile.open(FOLDER / "0.1.0.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    home, expected = tmp_path / "home", json.loads((tmp_path / "expected.json").read_text())
    original, refined, unrelated = expected["answered"]["id"], "a" * 32, "b" * 32
    with closing(sqlite3.connect(home / "leafwise.db")) as database, database:
        for id_ in (refined, unrelated):
            for table, column, change in (
                ("jobs", "id", "idempotency_key = NULL"),
                ("identifications", "id", "created_at = '2999-01-01 00:00:00.000000'"),
                ("identification_photos", "identification_id", """hint = '{"rect": [0,0,1,1]}'"""),
            ):
                database.executescript(f"""
                    CREATE TEMP TABLE one AS SELECT * FROM {table} WHERE {column} = '{original}';
                    UPDATE one SET {column} = '{id_}', {change};
                    INSERT INTO {table} SELECT * FROM one;
                    DROP TABLE one;
                """)
            folders = home / "store" / "identifications"
            shutil.copytree(folders / original, folders / id_)
    (folders / unrelated / "0").write_bytes(b"another photo of the same size")

    with closing(Local(Settings(home=home, weights=tmp_path))) as local:
        app = local.admin.with_key(*expected["app"])
        app.get(f"identifications/{refined}")
        app.delete(f"identifications/{original}")
        app.get(f"identifications/{refined}", 404)
        assert local.stored("identifications") == [f"identifications/{unrelated}/0"]


def test_an_upgrade_takes_back_a_guessed_name_and_recalls_a_lost_correction(tmp_path):
    with tarfile.open(FOLDER / "0.2.0.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    home, expected = tmp_path / "home", json.loads((tmp_path / "expected.json").read_text())
    change = {"field": "species", "old": "Betula nana", "new": "Folium ovatum"}
    reopened = {"kind": "observation", "id": expected["observations"][0], "changes": [change]}
    with closing(sqlite3.connect(home / "leafwise.db")) as database, database:
        database.execute("UPDATE audit SET things = ? WHERE id = 1", [json.dumps([reopened])])
        database.execute(
            "UPDATE observations SET answer = json_set(answer, '$.verdict', 'unknown_species')"
        )

    with closing(Local(Settings(home=home, weights=tmp_path))) as local:
        listing = {"area": world.square(11, 48, 1), "sensitive_species": ["Betula nana"]}
        local.admin.create_region("munich", **listing)
        [tree] = local.admin.items("observations")
    assert tree["scientific_name"] is None and tree["suggestions"]
    assert tree["sensitive_because"]["code"] == "earlier_name"
