"""What the overview says needs attention, and when it stops saying so."""

from datetime import timedelta

import pytest
from sqlalchemy import update

from leafwise.imaging.drawing import SHAPES
from leafwise.models.catalogue import DEFAULT, SMALL
from leafwise.settings import Settings
from leafwise_db.jobs import workers
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Job
from tests.support.leaves import NAMES, files, photo


@pytest.fixture
def service(make_local, tmp_path):
    """Without weights, which makes it quick."""
    return make_local(weights=tmp_path)


def matters(admin):
    """By code, but for the missing worker: the tests do its work."""
    listed = admin.get("overview").json()["matters"]
    return {each["code"]: each for each in listed if each["code"] != "workers"}


def test_waiting_photos_contributions_and_workers_are_listed_for_those_they_concern(service):
    admin = service.admin
    assert [it["code"] for it in admin.get("overview").json()["matters"]] == [
        "workers",
        "library",
    ]
    admin.import_set(files())
    for slug in ("north", "south"):
        admin.create_region(slug)
    assert matters(admin) == {}

    app = admin.new_key("app", "an install")
    app.contribute(photo(SHAPES[0], 50), NAMES[SHAPES[0]], region="south")
    assert matters(admin)["contributions_waiting"]["region"] == "south"
    regions = admin.get("overview").json()["regions"]
    assert [(it["region"], it["specimens"], it["to_review"]) for it in regions] == [
        (None, 9, 0),
        ("north", None, 0),
        ("south", None, 1),
    ]
    northerner = admin.new_key("admin", regions=["north"])
    assert matters(northerner) == {}
    assert len(northerner.get("overview").json()["regions"]) == 1

    app.send("identifications", photo(), photo(SHAPES[1]))
    assert matters(northerner) == {}
    with service.state.write() as tx:
        tx.execute(update(Job).values(created_at=now() - timedelta(minutes=1)))
    assert matters(northerner)["photos_stuck"]["detail"].startswith("2 photos have waited")
    service.work()
    with service.state.write() as tx:
        workers.report(tx, "one", 1, "No weights.")
    assert list(matters(northerner)) == ["weights"]


def test_a_failed_job_is_listed_until_the_same_work_succeeds(service):
    admin = service.admin
    admin.import_set(files())
    cancelled = admin.upload_set(files([SHAPES[4]]), "Other").json()["id"]
    admin.post(f"jobs/{cancelled}/cancel", expect=200)
    assert matters(admin) == {}

    failed = admin.upload_set(files([SHAPES[3]]), "Spring").json()["id"]
    ending = {"state": "failed", "error": {"code": "crashed", "detail": "It crashed."}}
    with service.state.write() as tx:
        tx.execute(update(Job).filter_by(id=failed).values(finished_at=now(), **ending))
    matter = matters(admin)["job_failed"]
    assert (matter["job"], matter["detail"]) == (failed, "Import of Spring failed. It crashed.")
    admin.import_set(files([SHAPES[3]]), "Spring")
    assert matters(admin) == {}


def test_an_index_is_listed_for_as_long_as_its_leaves_are_held(service):
    admin, shapes = service.admin, SHAPES[:3]
    admin.import_set(files(shapes, range(8)))
    mislabelled = {
        f"{NAMES[wrong]}/{seed}.jpg": photo(shape, seed)
        for shape, wrong in zip(shapes, shapes[1:] + shapes[:1], strict=True)
        for seed in range(100, 120)
    }
    report = admin.import_set(mislabelled, "muddled")
    assert matters(admin)["index_held_back"]["index"] == report["index"]["id"]

    admin.delete(f"specimens/{admin.items('specimens', state='live')[0]['id']}")
    service.refit()
    assert list(matters(admin)) == ["index_held_back"]
    admin.delete(f"leaf-sets/{report['leaf_set']}")
    assert matters(admin) == {}


@pytest.mark.parametrize("database_url", [None])
def test_it_says_what_the_default_model_would_gain_unless_the_settings_ask_for_another(
    make_local, tmp_path, monkeypatch
):
    local = make_local(weights=tmp_path)
    local.admin.import_set(files(seeds=[0]))
    assert matters(local.admin) == {}

    monkeypatch.delenv("LEAFWISE_MODEL")
    monkeypatch.setattr(local.state, "settings", Settings(home=local.state.settings.home))

    detail = matters(local.admin)["older_model"]["detail"]
    assert f"{DEFAULT.top1:.0%}" in detail and f"{SMALL.top1:.0%}" in detail
