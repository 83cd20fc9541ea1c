"""Gathering, against a loopback server in the shape of iNaturalist."""

import io
import threading
import zipfile

import pytest
from PIL import Image
from sqlalchemy import update

from leafwise_db.jobs import queues
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Allowance, Job
from leafwise_worker.jobs.imports import gathering
from leafwise_worker.runtime import runner
from tests.support.client import names
from tests.support.drawn_sets import SPECIES
from tests.support.inaturalist import (
    DEAD_LINK,
    EMPTY_PAGE,
    FAR_AWAY,
    MUNICH,
    WEB_PAGE,
    FakeINaturalist,
    too_many_requests,
    unpaced,
)
from tests.support.leaves import photo
from tests.support.world import square

pytestmark = pytest.mark.usefixtures("weights")
on_sqlite = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)

HERE = dict(zip(("lat", "lon"), MUNICH, strict=True))
MAPLE = "Acer palmatum"


@pytest.fixture
def fake():
    with unpaced() as server:
        yield server


@pytest.fixture
def local(make_local, fake):
    return make_local(**fake.settings)


def order(local, expect=202, **fields):
    return local.admin.post("gatherings", json={"region": "munich", **fields}, expect=expect)


def gather(local, **fields):
    job = local.admin.follow(order(local, **fields))
    assert job["status"] == "done", job["error"]
    assert job["done"] == job["total"]
    return job["report"]


def maples(fake, count):
    return [fake.observe(MAPLE, photo("star", seed))[0] for seed in range(count)]


def files(local):
    return sorted(each["file"] for each in local.admin.items("specimens"))


def go_on(local):
    """As when a pause has ended."""
    with local.state.write() as tx:
        tx.execute(update(Allowance).values(earned_back_at=now()))
        tx.execute(update(Job).values(run_after=now()))


def test_one_gathering_makes_a_region_that_positions_pick(local, fake):
    fake.add_taxon(MAPLE, family="Sapindaceae", names=[("de", "Fächer-Ahorn")])
    fake.add_drawn(each=3).observe("Bellis perennis")
    fake.page_size = 2
    fake.fail("/v2/observations", EMPTY_PAGE, times=1, after=2)
    fake.fail("/v1/taxa", too_many_requests(), times=1)

    report = gather(local, **HERE)

    assert (report["imported"], report["species"], report["skipped"]) == (9, 3, [])
    assert report["index"]["status"] == "active"
    refused, repeated = fake.asked("/v1/taxa")
    assert repeated.at - refused.at >= 1
    result = local.admin.identify(photo("star", 50), lat=48.2, lon=11.4, lang="de")
    best = result["results"][0]
    assert (result["region"], best["species"]["common_name"]) == ("munich", "Fächer-Ahorn")
    assert best["species"]["family"] == "Sapindaceae"
    assert "observer" in best["similar"][0]["credit"]
    archive = local.admin.get(f"leaf-sets/{report['leaf_set']}/export").content
    manifest = zipfile.ZipFile(io.BytesIO(archive)).read("manifest.csv").decode()
    assert manifest.count("inaturalist.org/observations/") == manifest.count(",CC BY,") == 9
    assert local.stored("uploads") == []


def test_lost_photos_are_replaced_and_a_second_run_adds_only_what_is_missing(local, fake):
    urls = maples(fake, 7)
    fake.fail(urls[-1], DEAD_LINK)
    fake.fail(urls[-2], WEB_PAGE)

    first = gather(local, **HERE, per_species=3)
    assert (first["imported"], [each["file"] for each in first["skipped"]]) == (3, urls[-2:])
    fake.requests.clear()
    again = gather(local, per_species=3)
    assert (again["imported"], again["already_there"], again["species"]) == (0, 3, 1)
    assert fake.asked("/photos") == []

    removed = local.admin.items("specimens")[0]
    local.admin.delete(f"specimens/{removed['id']}")
    assert gather(local, per_species=10)["imported"] == 2
    assert files(local) == sorted(set(urls[:-2]) - {removed["file"]})


@on_sqlite
def test_it_survives_a_server_that_drops_one_connection_in_ten(local, fake):
    fake.add_drawn(each=3).drop_share = 0.1
    for _ in range(20):  # enough to be counted by month
        fake.observe(MAPLE, licences=[None])
    report = gather(local, **HERE)
    assert (report["imported"], report["skipped"]) == (9, [])
    assert fake.dropped >= 3


def test_photos_answer_wave_by_wave_and_one_rollback_undoes_them_all(local, fake, monkeypatch):
    def answering():
        return len(local.admin.items("specimens", state="live"))

    monkeypatch.setattr(gathering, "_FIRST_WAVE", 1)
    fake.add_drawn(each=2).observe("Hedera helix", photo("oval"))
    path, seen = order(local, **HERE, max_species=3).headers["Location"], []
    while runner.run_next(local.context, queues.BATCH):
        seen.append((answering(), local.admin.get(path).json()["status"]))

    assert list(dict.fromkeys(seen)) == [(0, "running"), (2, "running"), (6, "done")]
    job = local.admin.get(path).json()
    assert (job["done"], job["total"], "waves" in job["report"]) == (6, 6, False)
    assert len(local.admin.items("species", region="munich")) == 4
    assert len(local.admin.items("indexes")) == 1
    local.admin.post("indexes/rollback", json={"region": "munich"})
    assert answering() == 0


@on_sqlite
def test_species_answer_by_name_before_any_search_and_no_plant_is_no_specimen(
    make_local, fake, standard, data
):
    local = make_local(**fake.settings, model=standard, starter=True)
    maple, other = sorted((data / "wild-trees/Acer platanoides").iterdir())[:2]
    fake.observe("Acer platanoides", maple.read_bytes)
    [pet] = fake.observe("Acer platanoides", min((data / "everyday/pets").iterdir()).read_bytes)
    fake.observe("Tilia cordata")
    fake.fail("/v1/taxa", too_many_requests(3600), times=1)
    reply = order(local, **HERE, max_species=1)

    local.work()
    answer = local.admin.identify(other.read_bytes(), **HERE)
    assert (answer["region"], len(fake.requests)) == ("munich", 2)
    assert (names(answer)[0], answer["results"][0]["known_by"]) == ("Acer platanoides", "name")

    go_on(local)
    report = local.admin.follow(reply)["report"]
    assert (report["imported"], report["by_name"]) == (1, 1)
    assert report["skipped"] == [{"file": pet, "reason": "The photo shows no plant."}]


@on_sqlite
def test_near_copies_and_closed_licences_stay_out(local, fake):
    smaller = io.BytesIO()
    Image.open(io.BytesIO(photo("star"))).resize((300, 300)).save(smaller, "JPEG", quality=90)
    for content in (photo("star"), photo("star"), smaller.getvalue()):
        fake.observe(MAPLE, content)
    fake.observe(MAPLE, photo("star", 1), photo("star", 2), licences=["cc-by-nc", None])

    report = gather(local, **HERE)
    assert report["imported"] == 1
    assert [each["reason"][:11] for each in report["skipped"]] == ["A near-copy"] * 2
    local.admin.get(local.admin.items("specimens")[0]["photo_url"])

    fake.requests.clear()
    assert gather(local, licences=["CC BY-NC"])["imported"] == len(fake.asked("/photos")) == 1


@on_sqlite
def test_a_dry_run_lists_the_cost_and_changes_nothing(local, fake):
    fake.add_drawn().add_place("Munich, BY, DE")
    report = gather(local, place="Munich, Germany", per_species=3, max_species=2, dry_run=True)
    assert [(each["name"], each["photos"]) for each in report["by_species"]] == [
        (name, 3) for name in list(SPECIES)[:2]
    ]
    assert (report["imported"], report["photos"], report["minutes"]) == (0, 6, 1)
    assert report["megabytes"] > 0
    assert report["requests"] > len(fake.requests)
    assert fake.asked("/photos") == local.admin.items("regions") == []


@on_sqlite
def test_the_species_come_from_an_area_taxa_or_an_inventory(local, fake):
    fake.add_drawn(each=1).observe("Bellis perennis")
    fake.observe("Ginkgo biloba", at=FAR_AWAY)
    local.admin.create_region("munich", area=square(11, 48, 1))

    def listed(report):
        return [each["name"] for each in report["by_species"]]

    assert listed(gather(local, dry_run=True)) == list(SPECIES)
    assert listed(gather(local, taxa=["Bellis"], dry_run=True)) == ["Bellis perennis"]
    rows = ["1,Salix alba", "2,Ginkgo biloba", "3,Ginkgo biloba", "4,Quercus nova"]
    inventory = {"checklist": ("trees.csv", "\n".join(["tree_id,spc_latin", *rows]))}
    form = {"region": "munich", "dry_run": "true"}
    report = local.admin.follow(local.admin.post("gatherings", files=inventory, data=form))[
        "report"
    ]
    assert listed(report) == ["Ginkgo biloba", "Salix alba"]
    assert [each["file"] for each in report["skipped"]] == ["Quercus nova"]


@on_sqlite
def test_an_order_that_cannot_work_says_why_and_makes_no_region(local, fake):
    for fields, code in [
        ({}, "no_place"),
        ({"lat": 48}, "incomplete_position"),
        (HERE | {"radius": 0}, "invalid_place"),
        (HERE | {"region": "München"}, "invalid_slug"),
        (HERE | {"licences": ["all rights reserved"]}, "unknown_licence"),
    ]:
        assert order(local, 422, **fields).json()["code"] == code
    for fields, code in [({"place": "Atlantis"}, "unknown_place"), (HERE, "no_species")]:
        assert local.admin.follow(order(local, **fields))["error"]["code"] == code
    assert local.admin.items("regions") == []


@on_sqlite
def test_with_the_service_out_of_reach_the_job_fails_at_its_first_attempt(make_local, fake):
    with FakeINaturalist() as gone:
        local = make_local(**gone.settings)
    path = order(local, **HERE).headers["Location"]
    runner.run_next(local.context, queues.BATCH)
    assert "Cannot reach iNaturalist" in local.admin.get(path).json()["error"]["detail"]


def test_an_outage_halfway_stops_the_job_and_keeps_its_photos(local, fake):
    fake.add_drawn(each=2)
    path = order(local, **HERE).headers["Location"]
    for _ in ("plan", "first search", "its photos"):
        runner.run_next(local.context, queues.BATCH)
    fake.fail("/v", WEB_PAGE, times=2)
    local.work()

    error = local.admin.get(path).json()["error"]
    assert (error["code"], len(files(local))) == ("source_unavailable", 2)
    assert gather(local)["imported"] == 4


@on_sqlite
def test_a_long_refusal_puts_the_job_off(local, fake):
    maples(fake, 1)
    fake.fail("/v2/observations", too_many_requests(3600), times=1, after=1)
    reply = order(local, **HERE)
    local.work()
    job = local.admin.get(reply.headers["Location"]).json()
    assert (job["status"], bool(job["paused_until"])) == ("running", True)

    go_on(local)
    assert local.admin.follow(reply)["report"]["imported"] == 1


def test_a_job_that_waits_for_a_download_can_be_cancelled_and_resumed(local, fake):
    urls = maples(fake, 3)
    reply = order(local, **HERE)
    path = reply.headers["Location"]
    released = threading.Event()

    def cancel_and_stall(request):
        if urls[-1].endswith(request.path) and not released.is_set():
            local.admin.post(f"{path}/cancel")
            released.wait()

    fake.on_request = cancel_and_stall
    local.work()
    assert local.admin.get(path).json()["error"]["code"] == "cancelled"
    released.set()

    local.admin.post(f"{path}/resume", expect=200)
    assert local.admin.follow(reply)["report"]["imported"] == 3
    assert files(local) == urls


@on_sqlite
def test_a_species_of_which_no_photo_is_found_goes_on_the_regions_list(make_local, fake, tmp_path):
    local = make_local(**fake.settings, model="standard", starter=True, weights=tmp_path)
    [url] = maples(fake, 1)
    fake.fail(url, DEAD_LINK, times=1)

    report = gather(local, **HERE)

    assert (report["species"], report["by_name"]) == (0, 1)
    [listed] = local.admin.items("species", region="munich", starter=False)
    assert listed["scientific_name"] == report["by_species"][0]["name"]


def test_the_starter_is_retired_on_request_once_there_are_photos(make_local, fake):
    local = make_local(**fake.settings, starter=True)
    [url] = maples(fake, 1)
    fake.fail(url, DEAD_LINK, times=1)

    def sets():
        return [each["name"] for each in local.admin.items("leaf-sets")]

    assert gather(local, **HERE, retire_starter=True)["species"] == 0
    assert sets() == ["starter"]
    gather(local, retire_starter=True)
    assert sets() == ["inaturalist-munich"]
