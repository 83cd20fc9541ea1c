"""Imports, gatherings and moves that are stopped, repeated or run side by side."""

import csv
import io

import numpy as np
import pytest
from PIL import Image
from sqlalchemy import update

from leafwise.imaging.drawing import SHAPES
from leafwise_db.jobs import leases, queues
from leafwise_db.schema.tables import IndexVersion
from leafwise_worker.runtime import runner
from tests.support.commands import Commands
from tests.support.encoders import write_encoder
from tests.support.inaturalist import MUNICH, unpaced
from tests.support.leaves import NAMES, files, photo, write_folder
from tests.support.tending import answering, decide_checks, models_answering
from tests.support.thickets import thicket

on_sqlite = pytest.mark.parametrize("database_url", [None])
NEAR = ("--near", "{},{}".format(*MUNICH))


@pytest.fixture
def fake():
    with unpaced() as server:
        yield server.add_drawn(each=2)


@pytest.fixture
def encoders(tmp_path):
    return write_encoder(tmp_path / "fine"), write_encoder(tmp_path / "coarse", cell=8)


@pytest.fixture
def local(make_local, fake, encoders):
    return make_local(model=encoders[0], refit_delay_seconds=3600, **fake.settings)


@pytest.fixture
def leafwise(local, fake):
    return Commands(local, fake.environment)


def states(admin):
    return [each["state"] for each in admin.items("specimens")]


def matters(admin):
    listed = admin.get("overview").json()["matters"]
    return {each["code"]: each for each in listed if each["code"] != "workers"}


@on_sqlite
def test_a_killed_import_is_finished_by_running_it_again(local, leafwise, tmp_path):
    folder = write_folder(tmp_path / "leaves", files())
    leafwise.killed(2, "import", folder)
    [dead] = local.admin.items("jobs")
    assert set(states(local.admin)) == {"held"} and dead["id"] in leafwise.doctor("jobs")

    assert leafwise.json("import", folder)["imported"] == 9

    assert states(local.admin) == ["live"] * 9 and dead["id"] not in leafwise.doctor("jobs")
    assert local.admin.get(f"jobs/{dead['id']}").json()["error"]["code"] == "superseded"
    assert matters(local.admin) == {} and local.stored("uploads") == []


@on_sqlite
def test_what_a_killed_gathering_downloaded_answers_after_the_next(local, leafwise, fake):
    local.admin.create_region("munich")
    gather = ("gather", "--region", "munich", *NEAR, "--per-species", 2)
    leafwise.killed(7, *gather)
    assert states(local.admin) == ["held"] * 6

    assert leafwise.json(*gather)["index"]["specimens"] == 6

    assert states(local.admin) == ["live"] * 6
    here = dict(zip(("lat", "lon"), MUNICH, strict=True))
    local.admin.request("PUT", "default-region", 200, json={"region": "global"})
    assert local.admin.identify(photo("star", 9), **here)["region"] == "munich"
    assert "Global library" in matters(local.admin)["default_region_empty"]["detail"]

    assert "No index" in leafwise("indexes", "rollback", "--region", "munich")
    assert "Held, and not answering: 6" in leafwise(*gather)


def test_two_imports_into_one_set_each_answer_for_their_own_leaves(local):
    admin = local.admin
    first, second = (admin.upload_set(files(SHAPES[:2], [n, n + 1])) for n in (0, 2))
    for _ in range(2):
        runner.run_next(local.context, queues.BATCH)
    with local.state.write() as tx:
        held = [leases.claim_part_of(tx, each.json()["id"]) for each in (first, second)]
    for lease in held:
        runner.run(local.context, lease)

    checks = [admin.follow(each)["report"]["index"]["check"] for each in (first, second)]

    assert [check["added"][0]["leaves"] for check in checks] == [4, 4]
    admin.post("indexes/rollback", expect=200)
    assert {each["file"][-5] for each in admin.items("specimens", state="live")} == {"0", "1"}


@on_sqlite
def test_a_killed_move_does_not_come_back_after_a_rollback(local, leafwise, encoders):
    local.admin.import_set(files(seeds=[0]))
    leafwise.killed(1, "reindex", "--model", encoders[1])
    leafwise("reindex", "--model", encoders[1])
    assert models_answering(local) == {encoders[1]}

    assert f"now on the model {encoders[0]}" in leafwise("indexes", "rollback")
    leafwise.serve()

    assert models_answering(local) == {encoders[0]}


def test_a_move_takes_all_regions_or_none_and_a_rollback_takes_all(
    local, leafwise, encoders, monkeypatch
):
    admin, (fine, coarse), verdict = local.admin, encoders, {"worse": False}
    decide_checks(monkeypatch, verdict)
    admin.create_region("north", name="The North")
    first = admin.import_set(files(seeds=[0]), region="north")["index"]["id"]

    verdict["worse"] = True
    held = leafwise.json("reindex", "--model", coarse)["index"]
    assert held["status"] == "held_back" and "The North: Top-1 fell." in held["check"]["reason"]
    assert models_answering(local) == {fine}

    northerner = admin.new_key("admin", regions=["north"])
    northerner.post(
        f"indexes/{admin.items('indexes', region='north')[0]['id']}/activate", expect=403
    )
    leafwise("indexes", "activate", held["id"])
    assert models_answering(local) == {coarse}
    assert admin.get("indexes", region="global").json()["standing"]["rollback"]["moves"]
    admin.post("indexes/rollback", expect=200)
    assert models_answering(local) == {fine}
    assert admin.get("accuracy", region="north").json()["id"] == first

    leafwise("reindex", "--model", coarse, "--force")
    verdict["worse"] = False
    admin.import_set(files(seeds=[1]), region="north")
    verdict["worse"] = True
    leafwise("indexes", "rollback")
    assert models_answering(local) == {fine} and len(answering(local, "north")) == 6
    leafwise.serve()
    assert models_answering(local) == {fine} and len(answering(local, "north")) == 6


@on_sqlite
def test_twelve_wrong_labels_are_held_and_a_report_says_what_was_not_checked(
    local, leafwise, tmp_path
):
    shapes = ("oval", "star", "fan")
    said = leafwise("import", write_folder(tmp_path / "sound", files(shapes, range(7))))
    assert "labels were not checked" in said and "Not compared" in said
    rotated = {
        f"{NAMES[wrong]}/{seed}.jpg": photo(shape, seed)
        for shape, wrong in zip(shapes, shapes[1:] + shapes[:1], strict=True)
        for seed in range(20, 24)
    }

    index = local.admin.import_set(rotated, "rotated")["index"]

    assert (index["status"], index["check"]["labels_contradicted"]) == ("held_back", 12)
    assert "contradicts 12" in matters(local.admin)["index_held_back"]["detail"]
    local.admin.delete(f"specimens/{local.admin.items('specimens')[0]['id']}")
    assert local.admin.get("overview").json()["regions"][0]["specimens"] == 20


@on_sqlite
def test_a_failed_gathering_is_listed_until_it_works_or_is_dismissed(local, fake):
    admin = local.admin

    def gather(region, place):
        order = {"region": region, "place": place, "per_species": 1, "name": "München"}
        return admin.follow(admin.post("gatherings", json=order))

    gather("munich", "Munich")
    assert "Gathering failed" in matters(admin)["job_failed"]["detail"]
    fake.add_place("Munich, Germany")
    done = gather("munich", "Munich")
    assert matters(admin) == {} and admin.get("regions/munich").json()["name"] == "München"

    admin.post(f"jobs/{done['id']}/dismiss", expect=409)
    admin.post(f"jobs/{gather('atlantis', 'Atlantis')['id']}/dismiss", expect=200)
    assert matters(admin) == {}


@on_sqlite
def test_a_study_says_how_many_photos_have_no_outline(local):
    admin = local.admin
    outdoors = {f"{NAMES['oval']}/t{seed}.jpg": thicket(seed) for seed in range(2)}
    admin.import_set(files(SHAPES[:2], [0]) | outdoors)
    assert "2 of 4" in admin.follow(admin.post("studies"))["error"]["detail"]
    admin.import_set(files(SHAPES[:2], [1, 2]))
    report = admin.follow(admin.post("studies"))["report"]
    assert (report["n"], report["left_out"]) == (6, 2)


@on_sqlite
def test_a_specimen_keeps_its_credit_licence_and_mask_through_uploads_and_an_export(
    local, leafwise, tmp_path
):
    admin, name = local.admin, "Herbarium 2024/25"
    admin.import_set(files(SHAPES[:1], [0]), name, credit="A herbarium", licence="CC BY-NC 4.0")
    admin.import_set(files(SHAPES[:1], [1]), name)
    leaf_set = admin.import_set(files(SHAPES[:1], [2]), name, credit="A visitor")["leaf_set"]
    first = admin.items("specimens")[0]
    hint = {"hint": {"rect": [0.1, 0.1, 0.8, 0.45]}}
    uncorrected = admin.get(first["mask_url"]).content
    admin.follow(admin.post(f"specimens/{first['id']}/refine", json=hint))

    def belongings():
        return [
            (each["leaf_set"], each["credit"], each["licence"], "mask_hint" in each["provenance"])
            for each in admin.items("specimens")
        ]

    def mask():
        content = admin.get(admin.items("specimens")[0]["mask_url"]).content
        return np.asarray(Image.open(io.BytesIO(content)).convert("1"))

    terms = [("A herbarium", "CC BY-NC 4.0")] * 2 + [("A visitor", "")]
    assert belongings() == [(name, *each, False) for each in terms]
    assert admin.get(f"leaf-sets/{leaf_set}").json()["licence"] == ""
    manifest = admin.get(f"leaf-sets/{leaf_set}/export", format="csv").content.decode("utf-8-sig")
    assert [(it["credit"], it["licence"]) for it in csv.DictReader(io.StringIO(manifest))] == terms
    corrected = mask()
    assert (
        corrected.sum() < 0.8 * np.asarray(Image.open(io.BytesIO(uncorrected)).convert("1")).sum()
    )

    leafwise("sets", "export", name, tmp_path / "out.zip")
    admin.delete(f"leaf-sets/{leaf_set}")
    leafwise("import", tmp_path / "out.zip")

    assert belongings() == [(name, *each, False) for each in terms]
    assert (mask() != corrected).mean() < 0.01


@on_sqlite
def test_an_upgrade_brings_a_region_that_was_left_on_another_model_along(local, leafwise, encoders):
    local.admin.create_region("north")
    first = local.admin.import_set(files(seeds=[0]), region="north")["index"]["id"]
    leafwise("reindex", "--model", encoders[1])
    with local.state.write() as tx:
        north = IndexVersion.region_id == tx.get(IndexVersion, first).region_id
        tx.execute(update(IndexVersion).where(north).values(active=False))
        tx.get(IndexVersion, first).active = True
        queues.add(tx, "upgrade", queues.BATCH)

    local.work()

    assert models_answering(local) == {encoders[1]} and len(answering(local, "north")) == 3
