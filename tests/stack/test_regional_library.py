"""A library that changes under a running service: PostgreSQL, Redis, S3, gunicorn and Celery."""

from contextlib import closing

import pytest

from leafwise.imaging.drawing import SHAPES
from tests.api.test_contributions import review
from tests.support.client import names
from tests.support.inaturalist import MUNICH, FakeINaturalist
from tests.support.leaves import NAMES, files, photo
from tests.support.servers import S3, eventually


@pytest.fixture(scope="module")
def s3():
    with closing(S3()) as server:
        yield server


@pytest.fixture
def inaturalist():
    with FakeINaturalist() as server:
        yield server


@pytest.fixture
def stack(make_stack, postgres, redis_server, s3, inaturalist, weights):
    stack = make_stack(
        database_url=postgres.new_database(),
        broker_url=redis_server.url,
        storage_url=s3.new_store(),
        starter=False,
        lease_seconds=4,
        refit_delay_seconds=1,
        **inaturalist.settings,
    )
    stack.env |= s3.env
    stack.api()
    return stack


def settled(admin):
    return all(job["status"] == "done" for job in admin.items("jobs"))


def test_local_leaves_mend_an_answer_in_their_region_only_until_withdrawn(stack):
    stack.worker(concurrency=2)
    admin = stack.client()
    local_form = SHAPES[3]
    query = photo(local_form, 50)
    admin.import_set(files(SHAPES[:3], range(4)))
    # Here, the species that the library finds least likely grows leaves of this form.
    species = names(admin.identify(query))[-1]
    for slug in ("here", "there"):
        admin.create_region(slug)
    phone = admin.new_key("app", "phone-1")

    def answer(region):
        results = phone.identify(query, region=region)["results"]
        return [(each["species"]["scientific_name"], round(each["score"], 6)) for each in results]

    before = answer("here")
    assert before[0][0] != species

    sent = [phone.contribute(photo(local_form, seed), species, region="here") for seed in range(3)]
    assert answer("here") == before
    for each in sent:
        admin.post(f"contributions/{each['id']}/review", json={"decision": "accept"}, expect=200)
    assert answer("here")[0][0] == species
    eventually(lambda: settled(admin))
    assert admin.items("indexes", region="here")[0]["active"]
    assert answer("here")[0][0] == species
    assert answer("there") == before

    phone.delete("contributions", expect=200)
    assert answer("here")[0][0] == before[0][0]
    eventually(lambda: settled(admin))
    assert answer("here") == before

    def answering_species():
        return set(names(phone.identify(query, region="here")))

    known = answering_species()
    for shape in SHAPES[4:6]:
        admin.import_set(files([shape], [0]), NAMES[shape])
        assert answering_species() == known | {NAMES[shape]}
        assert admin.post("indexes/rollback", expect=200).json()["id"] == 1
        assert answering_species() == known
    index = admin.follow(admin.post("reindex"))["report"]["index"]
    assert [batch["name"] for batch in index["check"]["left_out"]] == [
        NAMES[s] for s in SHAPES[4:6]
    ]
    assert answering_species() == known


def test_slips_are_mended_and_every_process_answers_as_the_console_says(stack, inaturalist):
    worker = stack.worker(concurrency=2)
    admin = stack.client()
    phone = admin.new_key("app", "phone-1")
    first, late, sent_in, gathered = SHAPES[:2], SHAPES[2], SHAPES[3], SHAPES[4]

    def answering(region=None):
        eventually(lambda: all(job["finished_at"] for job in admin.items("jobs")))
        found = set(names(phone.identify(photo(SHAPES[0], 50), region=region)))
        live = admin.items("specimens", state="live")
        shown = (each for each in live if each["region"] in (None, region))
        assert found == {each["species"]["scientific_name"] for each in shown}
        return found

    leaf_set = admin.import_set(files(first))["leaf_set"]
    known = answering()
    archive = admin.get(f"leaf-sets/{leaf_set}/export").content
    admin.delete(f"leaf-sets/{leaf_set}")
    admin.import_set(archive)
    assert admin.import_set(files(first), "originals")["imported"] == 0

    job = admin.upload_set(files([late], range(40)), "late").headers["Location"]
    eventually(lambda: admin.get(job).json()["done"])
    admin.post(f"{job}/cancel", expect=200)
    assert answering() == known
    assert admin.post(f"{job}/resume").ok
    assert answering() == known | {NAMES[late]}
    admin.post("indexes/rollback", expect=200)
    assert answering() == known

    sent = phone.contribute(photo(sent_in, 1), NAMES[sent_in])
    review(admin, sent, "reject")
    review(admin, sent, "undo")
    review(admin, sent, new_species=True)
    review(admin, sent, "reject", 409, seen="pending")
    assert answering() == known | {NAMES[sent_in]}
    specimen = admin.items("specimens", state="live")[-1]
    admin.get(specimen["thumbnail_url"])
    admin.request("PATCH", f"specimens/{specimen['id']}", 200, json={"species": NAMES[first[0]]})
    assert answering() == known

    inaturalist.add_drawn({"Acer palmatum": gathered}, each=3)
    order = {"region": "munich", "lat": MUNICH[0], "lon": MUNICH[1], "per_species": 3}
    assert admin.follow(admin.post("gatherings", json=order))["report"]["imported"] == 3
    assert (answering("munich"), answering()) == (known | {"Acer palmatum"}, known)
    assert worker.poll() is None


def test_killing_the_worker_during_an_import_and_a_reindex_loses_and_repeats_nothing(stack):
    worker = stack.worker()
    admin = stack.client()
    contents = files(SHAPES[:4], range(6))

    def killed_midway(reply):
        nonlocal worker
        job = eventually(lambda: (j := admin.get(reply.headers["Location"]).json())["done"] and j)
        stack.kill(worker)
        assert job["done"] < job["total"]
        worker = stack.worker()
        return admin.follow(reply)["report"]

    imported = killed_midway(admin.upload_set(contents))
    extracted = killed_midway(admin.post("reindex", json={"everything": True}))

    assert (imported["imported"], imported["skipped"]) == (len(contents), [])
    assert (extracted["extracted"], extracted["index"]["specimens"]) == (len(contents),) * 2
    assert sorted(each["file"] for each in admin.items("specimens")) == sorted(contents)
    assert admin.top(photo(SHAPES[1], 50)) == NAMES[SHAPES[1]]
