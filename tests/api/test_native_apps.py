"""What an app needs that is not written by hand, or not in English."""

import re
from pathlib import Path

import pytest

from leafwise.imaging.drawing import SHAPES
from leafwise.index.verdicts import ADVICE, REASONS, Answer
from leafwise.models.descriptor import REASON_CODES
from leafwise.study.telling_apart import LOBED_MARGIN, PHRASES, READABLE
from tests.support import world
from tests.support.leaves import NAMES, blank_page, files, photo

IGNORED = "Leafwise-Ignored"


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    with world.outline_service(tmp_path_factory.mktemp("native")) as local:
        world.answer_photos_at_once(local)
        yield local


def test_a_species_is_taken_by_name_by_id_and_as_released_clients_send_it(local):
    admin = local.admin
    first, second, third = admin.items("species")
    path = f"specimens/{admin.items('specimens', species=first['id'])[0]['id']}"

    def relabel(expect=200, **body):
        return admin.request("PATCH", path, expect, json=body).json()

    assert relabel(species=None, species_id=second["id"])["species"]["id"] == second["id"]
    assert relabel(species=third["id"])["species"]["id"] == third["id"]
    assert relabel(species=first["scientific_name"])["species"]["id"] == first["id"]
    assert "not both" in relabel(422, species="Acer rubrum", species_id=1)["detail"]
    assert "as 'species', or an id as 'species_id'" in relabel(422)["detail"]
    merge = f"species/{first['id']}/merge"
    assert admin.post(merge, json={"into_id": first["id"]}).json()["code"] == "same_species"
    as_java_does = (None, "Grünflächenamt".encode("latin-1"), "text/plain; charset=ISO-8859-1")
    parts = {"photo": photo(seed=7), "credit": as_java_does}
    sent = admin.post("contributions", files=parts, data={"species_id": first["id"]}, expect=202)
    read = admin.get(sent.headers["Location"]).json()
    assert (read["given_name"], read["credit"]) == (first["scientific_name"], "Grünflächenamt")


def test_ignored_fields_are_named_wherever_they_are_sent(local):
    admin = local.admin

    def ignored(method, path, expect=200, **options):
        return admin.request(method, path, expect, **options).headers.get(IGNORED)

    assert ignored("PATCH", "species/1", json={"famly": "X", "family": "Y"}) == "famly"
    assert ignored("PATCH", "species/1?dry_run=1", data={"famly": "X"}) == "dry_run, famly"
    assert ignored("PATCH", "species/1", json={"family": "Y"}) is None
    assert ignored("POST", "species/1/synonyms", 422, json={"nmae": "X"}) == "nmae"
    assert ignored("GET", "species?limit=1&lnag=de") == "lnag"
    assert ignored("GET", "species?limit=1") is None  # though the list is cached
    assert ignored("GET", "leaf-sets/1?lang=de") == "lang"
    assert ignored("DELETE", "specimens/999", 404, json={"force": True}) == "force"
    assert ignored("DELETE", "specimens/999", 404, data="{broken") is None
    assert ignored("GET", f"/v2/species?api-key={admin.key}&pageSize=1&size=1") == "size"
    assert ignored("GET", admin.items("specimens")[0]["photo_url"]) is None

    parts = [("photo[]", world.LEAF), ("images", world.LEAF), ("picture", b"x")]
    sent = admin.post("identifications", files=parts, data={"topk": 1, "organ": "leaf"})
    assert sent.headers[IGNORED] == "topk, picture, images"
    refine, hint = f"{sent.headers['Location']}/refine", {"rect": [0, 0, 1, 1]}
    assert ignored("POST", refine, 202, json={"hint": hint}) is None
    assert ignored("POST", refine, 202, json={"hint": hint, "top_k": 1}) == "top_k"

    odd = {"ä,\r\nSet-Cookie: a": 1, "\ud800": 1} | {f"{n}{'x' * 999}": 1 for n in range(99)}
    text = ignored("PATCH", "species/1", json=odd)
    assert text.startswith("%C3%A4%2C%0D%0ASet-Cookie%3A%20a, ") and len(text) < 2100


def test_an_app_can_say_the_reason_and_the_difference_from_codes(local):
    local.admin.import_set(files(SHAPES[:3], range(3, 16)), "more")
    leaf, blank = local.admin.identify(photo(SHAPES[1], 60)), local.admin.identify(blank_page())

    assert leaf["results"][0]["species"]["scientific_name"] == NAMES[SHAPES[1]]
    assert "outline_only" in leaf["advice"] and blank["reason_code"] == "no_leaf"
    for result in (leaf, blank):
        first = REASONS[result["reason_code"]].format(**result["reason_values"])
        assert " ".join([first, *map(ADVICE.get, result["advice"])]) == result["reason"]
    assert leaf["difference"]["traits"]
    for trait in leaf["difference"]["traits"]:
        assert PHRASES[trait["code"]].removeprefix("with ") in leaf["difference"]["text"]
        pair = LOBED_MARGIN if trait["code"] in LOBED_MARGIN else READABLE[trait["feature"]]
        assert trait["code"] == pair[trait["first"] > trait["second"]]

    genus_only = Answer("uncertain", "genus_only", [], "Acer", [], False, False)
    assert genus_only.reason_values == {"genus": "Acer"} and "Acer" in genus_only.reason


def test_the_docs_list_every_code():
    listed = re.findall(
        r"`(\w+)`", (Path(__file__).parents[2] / "docs/reference/api.md").read_text()
    )
    assert {*REASONS, *ADVICE, *PHRASES} <= set(listed)
    assert set(REASONS) == set(REASON_CODES)
