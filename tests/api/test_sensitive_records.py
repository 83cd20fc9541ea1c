"""What may be of a sensitive species gives its place away to no one, by no route."""

import csv
import io

import pytest

from tests.support import world
from tests.support.leaves import photo
from tests.support.survey import LOBED, OTHER, OWN, PLACE, SHAPE, patch, small_survey

RARE = "Betula nana"


@pytest.fixture
def survey(tmp_path):
    with small_survey(tmp_path / "home") as started:
        yield started


def protect(admin, *names, region="south"):
    admin.request("PATCH", f"regions/{region}", 200, json={"sensitive_species": names})


def exported(admin, **query):
    text = admin.get("observations/export", **query).text
    return {row["id"]: row for row in csv.DictReader(io.StringIO(text, newline=""))}


def is_exact(admin, tree):
    return float(exported(admin)[tree["id"]]["latitude"]) == tree["lat"]


def test_an_exported_id_opens_nothing(survey):
    nameless = survey.app.with_key(survey.app.key)
    asked = nameless.identify(photo(SHAPE, 51))["id"]
    body = survey.body(identification=asked, species=RARE)
    made = nameless.post("observations", json=body, expect=201)
    survey.record(species=RARE)

    published = exported(survey.admin)
    assert len(published) == 2
    for id_ in published:
        for reference in (id_, f"{id_}-", f"{id_}-{'0' * 24}"):
            for method in ("GET", "PATCH", "DELETE"):
                nameless.request(method, f"observations/{reference}", 404, json={"notes": "x"})

    assert patch(nameless, made.json(), notes="Mine")["id"] == made.json()["id"]
    assert patch(survey.admin, made.json(), status="confirmed")["id"] in published
    nameless.delete(made.headers["Location"])


def test_a_record_that_may_be_sensitive_is_coarse_until_an_admin_says_otherwise(survey):
    admin, app = survey.admin, survey.app
    typed = ["Betula nana?", "Betula cf. nana", "Betula nanna", "B. nana", "Betula", "Zwergbirke"]
    trees = {name: survey.record(species=name) for name in [*typed, RARE, "Betula pendula"]}
    renamed, reopened = (survey.record(species=name, tree_id="2") for name in (RARE, OWN))
    patch(app, renamed, species=OWN)
    patch(admin, reopened, species=RARE)
    patch(admin, reopened, status="unconfirmed", as_recorded=True)
    moved = survey.record(species=RARE, tree_id="3")

    protect(admin, RARE)

    moved = patch(app, moved, lat=60.123456, lon=9.953456)
    coarse = {id_ for id_, row in exported(admin).items() if row["data_generalizations"]}
    assert coarse == {
        each["id"] for each in (*map(trees.get, [*typed, RARE]), renamed, reopened, moved)
    }

    assert not is_exact(admin, patch(admin, trees["Betula nanna"], status="confirmed"))
    patch(app, trees["Betula nanna"], 403, sensitive=False)
    assert is_exact(admin, patch(admin, trees["Betula nanna"], sensitive=False))
    assert not is_exact(admin, patch(app, trees["Betula nanna"], lat=49.512345, lon=9.5))
    assert patch(admin, trees[RARE], 409, sensitive=False)["code"] == "listed_as_sensitive"
    assert is_exact(admin, patch(admin, reopened, status="confirmed"))
    assert not is_exact(admin, patch(admin, reopened, status="unconfirmed"))
    assert not is_exact(admin, patch(admin, trees["Betula pendula"], sensitive=True))


def test_the_recognisers_answer_and_a_species_former_genus_count_too(survey):
    admin = survey.admin
    mistaken = survey.record(species=OTHER)
    protect(admin, OWN)
    assert (
        admin.get(f"observations/{mistaken['id']}").json()["sensitive_because"]["code"] == "answer"
    )
    assert not is_exact(admin, mistaken)
    assert is_exact(admin, patch(admin, mistaken, status="confirmed"))

    protect(admin, "Sorbus")
    tree = patch(admin, survey.record(species="Sorbus domestica"), status="confirmed")
    path = f"species/{tree['species']['id']}"
    admin.request("PATCH", path, 200, json={"scientific_name": "Cormus domestica"})
    assert not is_exact(admin, tree)
    admin.request(
        "DELETE", f"{path}/synonyms", params={"name": "Sorbus domestica"}
    ).raise_for_status()
    assert not is_exact(admin, tree)


def test_an_app_key_sees_neither_the_list_nor_a_sensitive_records_photo(survey):
    admin, app = survey.admin, survey.app
    tree = patch(admin, survey.record(species=OWN, credit="The warden"), status="confirmed")
    made = admin.follow(admin.post(f"observations/{tree['id']}/contribute"))
    admin.post(f"contributions/{made['id']}/review", json={"decision": "accept"}, expect=200)
    asked = app.identify(photo(SHAPE, 50), **PLACE)["id"]

    def shown():
        paths = (f"species/{tree['species']['id']}/pictures", f"identifications/{asked}")
        return ["The warden" in app.get(path).text for path in paths]

    assert shown() == [True, True]
    patch(admin, tree, sensitive=True)
    assert shown() == [False, False]
    patch(admin, tree, sensitive=False)
    protect(admin, OWN, RARE)
    assert shown() == [False, False]
    assert app.items(f"species/{tree['species']['id']}/pictures"), "A leaf set's pictures stay."

    northern = admin.new_key("admin", regions=["north"])
    for client in (app, admin.new_key("contributor"), northern):
        assert RARE not in client.get("regions").text + client.get("regions/south").text
    assert RARE in admin.get("regions/south").json()["sensitive_species"]
    assert survey.record(species=RARE)["sensitive"] is None


def test_the_export_of_a_small_region_does_not_place_its_sensitive_records(survey):
    admin = survey.admin
    wide = survey.record(species=RARE, lat=45.123, lon=5.123)
    admin.create_region("park", area=world.square(9.95, 49.79, 0.01))
    rare, common = survey.record(species=RARE), survey.record(species=LOBED)
    protect(admin, RARE)

    assert list(exported(admin, region="park")) == [common["id"]]
    assert list(exported(admin.new_key("admin", regions=["park"]))) == [common["id"]]
    assert list(exported(admin, region="south")) == [wide["id"]]
    assert exported(admin)[rare["id"]]["region"] == ""
