"""Refits, holding back, rollback and re-indexing."""

import pytest
from sqlalchemy import select

from leafwise.imaging.drawing import SHAPES
from leafwise_db.schema.tables import Descriptor
from leafwise_worker.jobs import reindex
from tests.support.client import names
from tests.support.leaves import NAMES, files, photo

pytestmark = pytest.mark.usefixtures("weights")

NEW = SHAPES[4]


def statuses(admin):
    return [index["status"] for index in admin.items("indexes")]


def stored_descriptors(local):
    with local.state.read() as tx:
        return tx.execute(select(Descriptor.model, Descriptor.embedded)).all()


def test_a_burst_of_leaves_causes_one_refit(stocked):
    for seed in (30, 31, 32):
        assert stocked.admin.contribute(photo(seed=seed), NAMES[SHAPES[0]])["status"] == "accepted"
    assert len(stocked.admin.items("jobs", kind="refit")) == 1

    stocked.refit()

    newest, _ = stocked.admin.items("indexes")
    assert (newest["status"], newest["specimens"]) == ("active", 12)
    assert not newest["check"]["scored"]
    assert stocked.admin.identify(photo())["index_version"] == newest["id"]


def test_a_worse_library_is_held_back_with_its_leaves_until_an_admin_activates_it(
    make_local, tmp_path
):
    local = make_local(weights=tmp_path)
    admin, shapes = local.admin, SHAPES[:4]
    admin.import_set(files(shapes, range(12)))
    mislabelled = {
        f"{NAMES[wrong]}/{seed}.jpg": photo(shape, seed)
        for shape, wrong in zip(shapes, shapes[1:] + shapes[:1], strict=True)
        for seed in range(100, 130)
    }
    query = photo(shapes[0], 50)
    before = admin.identify(query)["results"]

    held = admin.import_set(mislabelled, name="muddled")["index"]

    assert (held["status"], held["check"]["held"]) == ("held_back", 120)
    assert held["check"]["new_top1"] < held["check"]["old_top1"] - 0.02
    assert admin.identify(query)["results"][0]["score"] == pytest.approx(before[0]["score"], 0.01)
    assert admin.get("accuracy").json()["top1"] > 0.9

    again = admin.follow(admin.post("reindex"))["report"]["index"]
    assert (again["status"], again["specimens"]) == ("active", 48)
    named = [batch["name"] for batch in held["check"]["added"] + again["check"]["left_out"]]
    assert named == ["muddled"] * 2

    admin.delete(f"specimens/{admin.items('specimens', state='live')[0]['id']}")
    local.refit()
    assert admin.get("accuracy").json()["specimens"] == 47

    admin.post(f"indexes/{held['id']}/activate", expect=200)
    assert len(admin.items("specimens", state="live")) == 167
    assert admin.get("accuracy").json()["confused"]


def test_a_rollback_holds_newer_leaves_and_revives_none(stocked):
    admin = stocked.admin
    admin.import_set(files([NEW]), name="newer")
    gone = admin.items("species", q=NAMES[SHAPES[0]])[0]
    for specimen in admin.items("specimens", species=gone["id"]):
        admin.delete(f"specimens/{specimen['id']}")

    assert admin.post("indexes/rollback", expect=200).json()["id"] == 1

    result = admin.identify(photo(NEW, 50))
    assert result["index_version"] == 1
    assert set(names(result)) == {NAMES[SHAPES[1]], NAMES[SHAPES[2]]}
    assert admin.post("indexes/rollback", expect=409).json()["code"] == "no_earlier_index"
    stocked.refit()
    assert NAMES[NEW] not in names(admin.identify(photo(NEW, 50)))
    admin.post("indexes/2/activate", expect=200)
    assert names(admin.identify(photo(NEW, 50)))[0] == NAMES[NEW]
    assert NAMES[SHAPES[0]] not in names(admin.identify(photo()))


def test_old_indexes_are_pruned_with_their_files(make_local):
    local = make_local(kept_indexes=1)
    local.admin.import_set(files())
    for _ in range(3):
        local.admin.follow(local.admin.post("reindex"))
    assert statuses(local.admin) == ["active", "retired"]
    assert len(local.stored("indexes")) == 2


def test_leaves_imported_without_weights_are_embedded_once_those_arrive(make_local, tmp_path):
    offline = make_local(weights=tmp_path)
    offline.admin.import_set(files())
    assert not any(embedded for _, embedded in stored_descriptors(offline))
    online = make_local(home=offline.state.settings.home)

    reindex.queue_if_outdated(online.state, embeds=True)
    online.work()

    assert [embedded for _, embedded in stored_descriptors(online)] == [True] * 9
    assert not online.admin.identify(photo())["outline_only"]
    assert offline.admin.top(photo(SHAPES[1], 50)) == NAMES[SHAPES[1]]


def test_a_damaged_index_file_is_mended(make_local):
    first = make_local()
    first.admin.import_set(files())
    first.state.store.put(first.stored("indexes")[0], b"rubbish")
    local = make_local(home=first.state.settings.home)

    assert local.admin.top(photo(SHAPES[1], 50)) == NAMES[SHAPES[1]]
    local.refit()
    assert statuses(local.admin) == ["active", "retired"]


def test_a_study_selects_features_for_an_index_and_results_say_what_differs(make_local, tmp_path):
    local = make_local(weights=tmp_path)
    admin = local.admin
    admin.import_set(files(SHAPES[:4], range(12)))

    study = admin.follow(admin.post("studies"))
    job = admin.follow(admin.post("reindex", json={"study": study["id"]}))

    assert study["report"]["features"][0]["importance"] > 0
    index = admin.get(f"indexes/{job['report']['index']['id']}").json()
    assert index["features"] == study["report"]["selected"]
    assert index["check"]["scored"]
    assert admin.identify(photo(SHAPES[0], 50))["difference"]["accuracy"] > 0.8
    unknown = admin.follow(admin.post("reindex", json={"features": ["smell"]}))
    assert unknown["error"]["code"] == "unknown_feature"
