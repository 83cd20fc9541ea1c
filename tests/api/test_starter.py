"""The starter's names among a library's own species. Where they disagree, the user's word wins."""

import pytest

from leafwise.sources.inaturalist.facts import SpeciesFacts
from leafwise_db.library import species
from tests.support.leaves import photo

ACERIFOLIA, HISPANICA = "Platanus × acerifolia", "Platanus × hispanica"


@pytest.fixture
def admin(make_local, tmp_path):
    return make_local(starter=True, weights=tmp_path).admin


def listed(admin, **query):
    return [each["scientific_name"] for each in admin.items("species", **query)]


def lookup(admin, name):
    return admin.get("species/lookup", name=name).json()["species"]


def checklist(admin, text, **fields):
    files = {"checklist": ("list.csv", text)}
    return admin.post("checklists", files=files, data=fields, expect=200).json()


def test_its_species_can_be_found_but_need_no_leaves(admin):
    admin.create_region("north", species=["Tilia cordata"])
    admin.import_set({"Acer rubrum/a.jpg": photo()})

    assert len(listed(admin)) > 500
    assert listed(admin, starter=False) == ["Acer rubrum", "Tilia cordata"]
    assert listed(admin, starter=False, region="global") == ["Acer rubrum"]
    assert listed(admin, order="need") == ["Tilia cordata", "Acer rubrum"]
    assert listed(admin, fewer_than=5, region="north") == ["Tilia cordata"]
    for region, is_backdrop in (("north", False), ("global", True)):
        [lime] = admin.items("species", q="Tilia cordata", region=region)
        assert lime["starter"] is is_backdrop
    slip = admin.get("species/lookup", name="Fagus sylvatika").json()
    assert slip["near_misses"][0]["scientific_name"] == "Fagus sylvatica"


def test_removing_it_keeps_the_species_that_the_library_has_made_its_own(admin):
    admin.import_set({"Acer rubrum/a.jpg": photo()})
    starter = next(each for each in admin.items("leaf-sets") if each["name"] == "starter")

    admin.delete(f"leaf-sets/{starter['id']}")

    [kept] = admin.items("species")
    assert (kept["scientific_name"], kept["family"]) == ("Acer rubrum", "Sapindaceae")


def test_an_import_names_its_species_and_keeps_apart_what_the_starter_joins(admin):
    plane = lookup(admin, HISPANICA)
    labels = (ACERIFOLIA, "Acer ginnala", "Acer tataricum")

    report = admin.import_set({f"{name}/a.jpg": photo(seed=n) for n, name in enumerate(labels)})

    assert report["mapped_names"] == []
    assert listed(admin, starter=False) == sorted(labels)
    assert lookup(admin, HISPANICA)["id"] == lookup(admin, ACERIFOLIA)["id"] == plane["id"]


def test_a_checklist_overrules_its_names_and_synonyms(admin):
    report = checklist(
        admin,
        "scientific_name,synonyms,common_name\n"
        f"{ACERIFOLIA},,Street plane\n"
        "Acer saccharum,Acer saccharinum,\n"
        "Ulmus glabra,Ulmus procera,Red maple\n",
    )

    assert report["conflicts"] == []
    assert listed(admin, starter=False) == ["Acer saccharum", ACERIFOLIA, "Ulmus glabra"]
    assert lookup(admin, HISPANICA)["common_name"] == "Street plane"
    assert lookup(admin, "Acer saccharinum")["scientific_name"] == "Acer saccharum"
    assert lookup(admin, "Ulmus procera")["scientific_name"] == "Ulmus glabra"
    assert lookup(admin, "Ulmus minor")["scientific_name"] == "Ulmus minor"
    assert lookup(admin, "red maple")["scientific_name"] == "Ulmus glabra"


def test_its_names_in_other_languages_give_way_to_inaturalists_and_a_checklists(
    make_local, tmp_path
):
    local = make_local(starter=True, weights=tmp_path)
    oak = lookup(local.admin, "Stiel-Eiche")
    assert (oak["scientific_name"], oak["names_source"]) == ("Quercus robur", "model-labelled")

    found = SpeciesFacts(
        56133, "Quercus robur", "", {"de": ["Sommereiche"], "en": ["Common oak"]}, *[""] * 5
    )
    with local.state.write() as tx:
        species.learn(tx, oak["id"], found)
    checklist(local.admin, "scientific_name,common_name_fr\nQuercus robur,Gravelin\n")

    names = lookup(local.admin, "Quercus robur")["common_names"]
    assert (names["de"], names["fr"]) == (["Sommereiche", "Stiel-Eiche"], ["Gravelin"])
    assert (names["it"], names["en"][0]) == (["Farnia"], "English oak")


def test_a_species_may_be_renamed_to_one_of_its_names_but_not_to_the_librarys_own(admin):
    admin.import_set({"Acer rubrun/a.jpg": photo(), "Tilia cordata/a.jpg": photo(seed=1)})
    path = f"species/{lookup(admin, 'Acer rubrun')['id']}"

    admin.request("PATCH", path, 409, json={"scientific_name": "Tilia cordata"})
    mended = admin.request("PATCH", path, 200, json={"scientific_name": "Acer rubrum"}).json()

    assert (mended["family"], mended["specimens"]) == ("Sapindaceae", 1)
    assert [each["id"] for each in admin.items("species", q="Acer rubrum")] == [mended["id"]]
