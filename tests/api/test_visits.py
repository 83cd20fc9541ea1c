"""What a visit does to its tree, and what its photos say of the tree's name."""

import csv
import io
from contextlib import closing

import pytest
from sqlalchemy import select

from leafwise.settings import Settings
from leafwise_db.backup import restoring, saving
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import TreeChange
from leafwise_db.state import State
from tests.support.local import Local
from tests.support.register import answer, confirmed, correct, plant, tree
from tests.support.survey import LOBED, OTHER, OWN, PLACE, patch, read_archive, small_survey

GLOBOSUM, GENUS = f"{OWN} 'Globosum'", OWN.split()[0]
FAR = {"lat": PLACE["lat"] + 0.018}


@pytest.fixture
def survey(tmp_path, database_url):
    with small_survey(tmp_path / "home", database_url) as survey:
        plant(survey.local, {"tree_id": "42", "name": GLOBOSUM, "girth_cm": 100, "height_m": 9})
        yield survey


def on(day):
    return {"observed_at": f"{day}T12:00:00+02:00"}


def facts(survey, *names, number="42"):
    found = tree(survey, number)
    return tuple(found[name] for name in names)


def codes(survey, visit):
    read = survey.admin.get(f"observations/{visit['id']}").json()
    return [each["code"] for each in read["concerns"]]


def test_a_confirmed_visit_updates_its_tree_and_undoing_that_restores_it(survey):
    before = tree(survey, "42")
    assert (before["last_visit"], before["photo_check"]) == (None, None)
    said = {"girth_cm": 120.5, "condition": "poor", "planted": True, "state": "standing"}
    visit = survey.record(tree_id="42", species=OTHER, lat=49.7913, **said, **on("2025-06-01"))
    assert said.items() <= visit.items()
    assert facts(survey, "version", "last_visit") == (before["version"], "2025-06-01")
    assert "other_species" in codes(survey, visit)

    patch(survey.admin, visit, status="confirmed")

    after = survey.admin.get(f"trees/{before['id']}").json()
    assert (said | {"scientific_name": OTHER, "height_m": 9}).items() <= after.items()
    assert after["latitude"] == PLACE["lat"]
    assert [(it["id"], it["tree"]["id"]) for it in after["visits"]] == [(visit["id"], after["id"])]
    logged = survey.admin.items("audit")[0]["things"][-1]
    assert {"field": "girth in cm", "old": "100.0", "new": "120.5"} in logged["changes"]

    patch(survey.admin, visit, status="unconfirmed")
    assert facts(survey, "version", "scientific_name") == (before["version"], GLOBOSUM)
    patch(survey.admin, visit, status="confirmed")
    assert patch(survey.app, visit, girth_cm=500)["status"] == "unconfirmed"
    assert facts(survey, "version") == (before["version"],)
    patch(survey.admin, visit, status="rejected")
    assert tree(survey, "42") == before


def test_visits_count_by_their_day_and_are_undone_in_any_order(survey):
    newer = confirmed(survey, tree_id="42", girth_cm=130, **on("2026-06-01"))
    older = confirmed(survey, tree_id="42", girth_cm=110, height_m=10, **on("2024-06-01"))
    assert facts(survey, "girth_cm", "height_m", "scientific_name") == (130, 10, GLOBOSUM)
    correct(survey, "42", height_m=12)

    patch(survey.admin, older, height_m=11)
    patch(survey.admin, newer, status="rejected")
    assert facts(survey, "girth_cm", "height_m", "last_visit") == (110, 12, "2024-06-01")
    patch(survey.admin, older, status="rejected")
    assert facts(survey, "girth_cm", "height_m", "last_visit") == (100, 12, None)


def test_a_correction_outlasts_an_earlier_visit_that_is_confirmed_after_it(survey):
    earlier = survey.record(tree_id="42", species=OWN, girth_cm=120)
    correct(survey, "42", species=OTHER)

    patch(survey.admin, earlier, status="confirmed")
    assert facts(survey, "scientific_name", "girth_cm") == (OTHER, 120)
    patch(survey.admin, earlier, species=LOBED)
    assert facts(survey, "scientific_name") == (LOBED,)
    confirmed(survey, tree_id="42", species=OWN, observed_at=now().isoformat())
    assert facts(survey, "scientific_name") == (OWN,)


@pytest.mark.parametrize("leaving", ["withdrawal", "erasure"])
def test_a_tree_keeps_what_was_confirmed_and_nothing_of_who_came(survey, leaving):
    own = {"notes": "By my house", "credit": "A volunteer", "lat": 49.79131}
    visit = confirmed(survey, tree_id="42", species=OTHER, girth_cm=120, **own, **on("2025-06-01"))
    later = survey.record(tree_id="42", girth_cm=999, **on("2026-06-01"))
    added = confirmed(survey, tree_id="43", girth_cm=30)

    for path in [f"observations/{it['id']}" for it in (visit, later, added)] * (
        leaving == "withdrawal"
    ):
        survey.app.delete(path)
    if leaving == "erasure":
        survey.app.request("DELETE", "me").raise_for_status()

    kept = survey.admin.get(f"trees/{tree(survey, '42')['id']}").json()
    assert (kept["scientific_name"], kept["girth_cm"], kept["visits"]) == (OTHER, 120, [])
    assert (kept["last_visit"], kept["photo_check"]) == ("2025-06-01", "cannot_tell")
    assert facts(survey, "girth_cm", "latitude", number="43") == (30, PLACE["lat"])
    assert kept["answer"] is None and survey.local.stored("observations") == []
    with survey.local.state.read() as tx:
        history = str(tx.execute(select(TreeChange.__table__)).all())
    assert not any(str(each) in history for each in (visit["id"], *own.values()))


def test_a_new_number_joins_the_register_only_while_a_visit_is_confirmed(survey):
    first = survey.record(tree_id="43", girth_cm=30)
    assert tree(survey, "43") is None and codes(survey, first) == ["new_tree"]

    patch(survey.admin, first, status="confirmed")
    made = tree(survey, "43")
    assert survey.admin.items("audit")[0]["things"][-1]["name"] == "Tree 43 (south)"
    assert (made["scientific_name"], made["girth_cm"], made["region"]) == (OWN, 30, "south")
    patch(survey.admin, first, girth_cm=31)
    second = confirmed(survey, tree_id="43", **FAR)
    assert facts(survey, "id", "latitude", number="43") == (made["id"], PLACE["lat"])

    patch(survey.admin, first, tree_id="42")
    assert facts(survey, "girth_cm", "latitude", number="43") == (None, FAR["lat"])
    assert facts(survey, "girth_cm") == (31,)
    patch(survey.admin, second, status="unconfirmed")
    assert tree(survey, "43") is None


def test_a_far_visit_is_flagged_to_admins_and_its_photos_wait_for_them(survey):
    answer(survey, {OTHER: 0.99, LOBED: 0.01}, "confident")
    visit = survey.record(tree_id="42", accuracy_m=5000, **FAR)
    assert visit["tree"] is None and "42" not in str(visit["concerns"])
    read = survey.admin.get(f"observations/{visit['id']}").json()
    assert read["concerns"][0]["detail"] == "It was recorded 2,002 m from tree 42."
    assert facts(survey, "photo_check") == ("cannot_tell",)

    patch(survey.admin, visit, species=OWN)
    assert facts(survey, "photo_check") == ("contradicts",)
    assert "far_from_tree" not in codes(survey, survey.record(tree_id="42", lat=49.7915))


def test_a_tree_is_gone_by_a_photo_of_no_plant(survey, tmp_path):
    survey.answer_with("no_leaf")
    survey.app.post("observations", json=survey.body(tree_id="42"), expect=422)
    visit = confirmed(survey, tree_id="42", state="gone")

    assert facts(survey, "state", "scientific_name") == ("gone", GLOBOSUM)
    assert facts(survey, "photo_check") == ("cannot_tell",)
    survey.admin.post(f"observations/{visit['id']}/contribute", expect=409)
    assert survey.admin.get("observations/accuracy").json()["overall"]["top1"]["n"] == 0
    (tmp_path / "a.zip").write_bytes(survey.admin.get("observations/export", format="dwca").content)
    assert [each["occurrenceStatus"] for each in read_archive(tmp_path / "a.zip")[0]] == ["absent"]
    assert "tree_gone" in codes(survey, survey.record(tree_id="42", species=OWN))


def test_the_photo_check_follows_the_register_and_the_species(survey):
    answer(survey, {OWN: 0.9, OTHER: 0.0995, LOBED: 0.0005})
    plant(survey.local, {"tree_id": "7", "name": "Tilia cordata"})
    survey.record(tree_id="42")
    assert tree(survey, "42")["answer"]["species"]["scientific_name"] == OWN

    checks = {
        name: correct(survey, "42", species=name)["photo_check"]
        for name in (GLOBOSUM, GENUS, OTHER, "Tilia cordata", None, LOBED)
    }

    assert checks == {
        **dict.fromkeys((GLOBOSUM, GENUS), "agrees"),
        # The library has no photo of the lime, so no answer could have borne it out.
        **dict.fromkeys((OTHER, "Tilia cordata", None), "cannot_tell"),
        LOBED: "contradicts",
    }
    survey.record(tree_id="8")
    plant(survey.local, {"tree_id": "8", "name": LOBED})
    assert [it["tree_id"] for it in survey.admin.items("trees", photo_check="contradicts")] == [
        "42",
        "8",
    ]
    lobed = tree(survey, "42")["species"]["id"]
    survey.admin.post(f"species/{lobed}/merge", json={"into": OWN}, expect=200)
    assert facts(survey, "scientific_name", "photo_check") == (OWN, "agrees")


def test_a_cultivar_that_is_taken_for_its_species_is_neither_doubtful_nor_a_miss(survey):
    answer(survey, {OWN: 0.9, OTHER: 0.1}, "confident")
    wrong, cultivar = survey.record(species=OTHER), survey.record(species=GLOBOSUM)
    doubtful = survey.admin.items("observations", order="doubtful")
    assert [each["id"] for each in doubtful] == [wrong["id"], cultivar["id"]]
    assert codes(survey, cultivar) == ["new_species"]

    patch(survey.admin, cultivar, status="confirmed", tree_id="9")
    assert survey.admin.get("observations/accuracy").json()["overall"]["top1"]["right"] == 1
    made = tree(survey, "9")
    assert (made["species"]["scientific_name"], made["cultivar"]) == (OWN, "Globosum")


def test_exports_say_which_tree_it_was_and_that_it_was_planted(survey, tmp_path):
    correct(survey, "42", planted=True)
    survey.record(tree_id="42", girth_cm=120, condition="=good")
    survey.record(tree_id="42", notes="Again")
    survey.record(tree_id="no such tree")
    patch(survey.admin, survey.record(tree_id="42", girth_cm=7), sensitive=True)

    (tmp_path / "a.zip").write_bytes(survey.admin.get("observations/export", format="dwca").content)
    rows = sorted(read_archive(tmp_path / "a.zip")[0], key=lambda row: row["organismName"])
    assert [row["degreeOfEstablishment"] for row in rows] == ["", "cultivated", "cultivated", ""]
    hidden, one, other, unknown = (row["organismID"] for row in rows)
    assert one == other and one.startswith("urn:uuid:") and hidden == unknown == ""
    table = csv.DictReader(io.StringIO(survey.admin.get("observations/export").text))
    assert sorted(row["girth_cm"] for row in table) == ["", "", "", "120.0"]


def test_measurements_that_cannot_be_are_refused(survey):
    for fault in (
        {"girth_cm": 0},
        {"height_m": 900},
        {"state": "felled"},
        {"condition": "x" * 101},
    ):
        reply = survey.app.post("observations", json=survey.body(**fault), expect=422)
        assert next(iter(fault)) in reply.json()["detail"]


def test_a_restored_backup_has_the_register_and_can_still_undo_a_visit(survey, tmp_path):
    correct(survey, "42", planted=True)
    visit = confirmed(survey, tree_id="42", girth_cm=120)
    withdrawn = confirmed(survey, tree_id="42", height_m=11)
    saving.write(survey.local.state, backup := io.BytesIO())
    survey.app.delete(f"observations/{withdrawn['id']}")
    settings = Settings(home=tmp_path / "new", weights=tmp_path, starter=False)

    with closing(State(settings)) as state:
        backup.seek(0)
        replayed = restoring.Backup(backup).restore(state, str(tmp_path / "home" / "tombstones"))

    with closing(Local(settings)) as local:
        assert replayed.deleted == 1 and local.admin.items("trees") == survey.admin.items("trees")
        patch(local.admin, visit, status="unconfirmed")
        assert [(it["girth_cm"], it["height_m"]) for it in local.admin.items("trees")] == [
            (100, 11)
        ]
