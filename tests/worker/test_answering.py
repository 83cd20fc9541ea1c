"""What answers is what the active index says, whatever an admin has done before."""

import pytest
from sqlalchemy import select

from leafwise.imaging.drawing import SHAPES
from leafwise.index import fitted
from leafwise.index.checks import score_library
from leafwise_db.library.specimens import picture_path
from leafwise_db.schema.tables import GLOBAL, Descriptor, Specimen
from leafwise_worker.search import index_files
from leafwise_worker.search.index_files import columns
from tests.support.client import names
from tests.support.encoders import write_encoder
from tests.support.leaves import NAMES, files, photo
from tests.support.tending import answering, decide_checks, import_unchecked

NEW, OTHER = SHAPES[4:6]


@pytest.fixture
def make(make_local, tmp_path):
    model = write_encoder(tmp_path / "encoder")
    return lambda **settings: make_local(**{"model": model, "refit_delay_seconds": 3600} | settings)


@pytest.fixture
def local(make):
    local = make()
    local.admin.import_set(files(), "first")
    return local


@pytest.fixture
def failing(monkeypatch):
    """Makes every later check find the new library worse."""
    return lambda: decide_checks(monkeypatch, {"worse": True})


def sources(local, region=None):
    """The sets that answer, with None for contributions. The API must say the same."""
    live = local.admin.items("specimens", state="live")
    own = [each for each in live if each["region"] in (None, region)]
    assert set(answering(local, region)) == {each["id"] for each in own}
    return {each["leaf_set"] for each in own}


def roll_back(local, **body):
    return local.admin.post("indexes/rollback", json=body, expect=200).json()["id"]


def reindex(local, **body):
    return local.admin.follow(local.admin.post("reindex", json=body))["report"]["index"]


def standing(local, region="global"):
    return local.admin.get("indexes", region=region).json()["standing"]


def counted(batches):
    return {batch["name"]: batch["leaves"] for batch in batches}


def accept(local, shape, seed, **fields):
    admin = local.admin
    sent = admin.contribute(photo(shape, seed), NAMES[shape], **fields)
    review = {"decision": "accept", "new_species": True}
    admin.post(f"contributions/{sent['id']}/review", json=review, expect=200)


def test_a_rollback_never_returns_to_an_index_that_was_rolled_back(local):
    admin = local.admin
    admin.import_set(files([NEW]), "bad")
    assert roll_back(local) == 1
    good = admin.import_set(files([OTHER]), "good")["index"]["id"]

    assert (roll_back(local), sources(local)) == (1, {"first"})

    admin.post("indexes/2/activate", expect=200)
    assert sources(local) == {"first", "bad"}
    admin.post(f"indexes/{good}/activate", expect=200)
    assert sources(local) == {"first", "good"}
    assert (roll_back(local), sources(local)) == (2, {"first", "bad"})


def test_a_running_or_cancelled_import_answers_nothing_until_it_is_resumed(local):
    admin = local.admin
    job = import_unchecked(local, files([NEW]), "stopped")
    assert sources(local) == {"first"}
    assert standing(local)["held"] == [], "Its turn has yet to come."

    admin.post(f"{job}/cancel", expect=200)
    accept(local, SHAPES[0], 30)
    local.refit()
    assert counted(reindex(local)["check"]["left_out"]) == {"stopped": 3}
    assert NAMES[NEW] not in names(admin.identify(photo(NEW, 50)))

    assert admin.post(f"{job}/resume").ok
    local.work()
    assert sources(local) == {"first", "stopped", None}


@pytest.mark.parametrize("name", [NAMES[NEW], "Folium mendum"])
def test_a_cancelled_import_can_be_sent_again_as_it_was_or_mended(local, name):
    admin = local.admin
    admin.post(f"{import_unchecked(local, files([NEW]), 'stopped')}/cancel", expect=200)

    again = {f"{name}/{seed}.jpg": photo(NEW, seed) for seed in range(3)}
    assert admin.import_set(again, "stopped")["imported"] == 3

    assert admin.top(photo(NEW, 50)) == name
    assert admin.items("specimens", state="held") == []
    admin.get(admin.items("specimens")[-1]["thumbnail_url"])


def test_a_reindex_brings_back_only_the_held_leaves_that_are_asked_for(local):
    admin = local.admin
    later = admin.import_set(files([NEW]), "later")["leaf_set"]
    accept(local, OTHER, 0)
    roll_back(local)

    assert counted(reindex(local)["check"]["left_out"]) == {"later": 3, None: 1}
    assert sources(local) == {"first"}
    reindex(local, held_contributions=True)
    assert sources(local) == {"first", None}
    reindex(local, held_sets=[later])
    assert sources(local) == {"first", None, "later"}
    admin.post("reindex", json={"held_sets": [99]}, expect=422)


def test_the_list_says_what_made_each_index_and_what_a_switch_would_change(local):
    admin = local.admin
    admin.import_set(files([NEW]), "later")
    reindex(local)

    made_by = [(i["made_by"]["kind"], i["made_by"]["leaf_set"]) for i in admin.items("indexes")]
    assert made_by == [("reindex", None), ("import", "later"), ("import", "first")]
    back = standing(local)["rollback"]
    assert (back["index"], back["leaving"], back["returning"]) == (2, [], [])
    roll_back(local, seen=3)
    stale = admin.post("indexes/rollback", json={"seen": 3}, expect=409)
    assert stale.json()["code"] == "index_changed"
    assert counted(standing(local)["rollback"]["leaving"]) == {"later": 3}

    roll_back(local)
    accept(local, OTHER, 0)
    switch = admin.get("indexes/2").json()["activation"]
    assert (counted(switch["leaving"]), counted(switch["returning"])) == ({None: 1}, {"later": 3})
    assert standing(local)["rollback"] is None


def test_an_index_on_selected_features_shows_their_scores(make_local, tmp_path):
    local = make_local(weights=tmp_path)
    # One form under four names, so that the score hangs on the features.
    alike = {f"{NAMES[SHAPES[seed % 4]]}/{seed}.jpg": photo(seed=seed) for seed in range(24)}
    local.admin.import_set(alike)
    references = local.context.searchers.get(GLOBAL).index.references
    selection = ["hocs.area_r3_b9"]

    shown = local.admin.get(f"indexes/{reindex(local, features=selection)['id']}").json()

    by_species = {each["species"]["id"]: (each["right"], each["n"]) for each in shown["by_species"]}
    assert by_species == score_library(references, columns(selection)).by_species
    assert by_species != score_library(references).by_species


def test_a_relabelled_specimen_answers_under_its_new_name_at_once(make, monkeypatch):
    monkeypatch.setattr(fitted, "FEW_PHOTOS", 0)  # as in a library of ordinary size
    local = make()
    admin, right, wrong = local.admin, NAMES[SHAPES[0]], NAMES[SHAPES[1]]
    slips = {f"{wrong}/slip{seed}.jpg": photo(NEW, seed) for seed in range(2)}
    admin.import_set(files() | slips)
    assert admin.top(photo(NEW, 0)) == wrong

    for specimen in admin.items("specimens"):
        if specimen["file"] in slips:
            admin.request("PATCH", f"specimens/{specimen['id']}", 200, json={"species": right})

    result = admin.identify(photo(NEW, 0))
    assert (names(result)[0], result["index_version"]) == (right, 1)


def test_a_corrected_mask_changes_the_stored_mask_and_the_descriptor(local):
    specimen = local.admin.items("specimens")[0]["id"]

    def stored():
        with local.state.read() as tx:
            mask = picture_path(tx.get_one(Specimen, specimen).folder, "mask")
            vector = tx.scalar(select(Descriptor.vector).filter_by(specimen_id=specimen))
        return local.state.store.get(mask), vector

    before = stored()
    hint = {"hint": {"rect": [0.1, 0.1, 0.8, 0.45]}}
    local.admin.follow(local.admin.post(f"specimens/{specimen}/refine", json=hint))

    assert all(old != new for old, new in zip(before, stored(), strict=True))
    assert specimen in answering(local)


def test_a_leaf_whose_review_is_undone_stops_answering_though_the_index_has_it(local):
    accept(local, OTHER, 0)
    local.refit()
    (sent,) = local.admin.items("contributions")
    local.admin.post(f"contributions/{sent['id']}/review", json={"decision": "undo"}, expect=200)
    assert sources(local) == {"first"}


def test_a_leaf_accepted_during_a_fit_goes_on_answering(local, monkeypatch):
    write = index_files.write

    def slow(*arguments):
        monkeypatch.undo()
        accept(local, OTHER, 0)
        return write(*arguments)

    monkeypatch.setattr(index_files, "write", slow)
    assert local.admin.import_set(files([NEW]), "later")["index"]["specimens"] == 12
    assert sources(local) == {"first", "later", None}
    local.refit()
    assert local.admin.get("accuracy").json()["specimens"] == 13


def test_a_held_back_import_takes_no_contribution_with_it_but_a_refit_does(local, failing):
    accept(local, OTHER, 0)
    failing()
    check = local.admin.import_set(files([NEW]), "bad")["index"]["check"]
    assert (check["held"], counted(check["added"])) == (3, {"bad": 3, None: 1})
    assert sources(local) == {"first", None}

    local.refit()
    assert sources(local) == {"first"}
    assert counted(standing(local)["held"]) == {"bad": 3, None: 1}


def test_regions_follow_a_global_rollback_and_roll_back_their_own_leaves(local):
    admin = local.admin
    admin.import_set(files([NEW]), "later")
    for slug in ("fitted", "bare"):
        admin.create_region(slug)
    admin.import_set(files([OTHER]), "local", region="fitted")
    accept(local, OTHER, 9, region="bare")
    assert sources(local, "fitted") == {"first", "later", "local"}
    assert sources(local, "bare") == {"first", "later", None}

    roll_back(local)
    assert sources(local, "fitted") == {"first", "local"}
    assert sources(local, "bare") == {"first", None}

    assert (roll_back(local, region="fitted"), sources(local, "fitted")) == (1, {"first"})
    local.refit()
    assert sources(local, "fitted") == {"first"}
    admin.post("indexes/rollback", json={"region": "fitted"}, expect=409)


def test_pruning_spares_the_way_back_and_then_ends_the_history(make, failing):
    local = make(kept_indexes=1)
    local.admin.create_region("north")
    for name, shape in zip("abc", SHAPES, strict=False):
        local.admin.import_set(files([shape], [0]), name, region="north")
    failing()
    local.admin.import_set(files([NEW], [0]), "bad", region="north")

    assert [index["id"] for index in local.admin.items("indexes")] == [4, 3, 2]
    assert (roll_back(local, region="north"), sources(local, "north")) == (2, {"a", "b"})
    local.admin.post("indexes/rollback", json={"region": "north"}, expect=409)


def test_held_leaves_stay_held_through_a_move_and_its_rollback(local, make, tmp_path):
    local.admin.import_set(files([NEW]), "bad")
    roll_back(local)
    other = write_encoder(tmp_path / "other", cell=8)
    local = make(home=local.state.settings.home, model=other)

    reindex(local, model=other)
    local.admin.import_set(files([OTHER]), "after")
    assert sources(local) == {"first", "after"}
    roll_back(local)
    assert (roll_back(local), sources(local)) == (1, {"first"})

    # These have never been described by the first model.
    (after,) = [each for each in standing(local)["held"] if each["name"] == "after"]
    reindex(local, held_sets=[after["leaf_set"]])
    assert sources(local) == {"first", "after"}
