"""Photos of other organs and of plants as they stand, from the request to the library."""

import io
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from leafwise.imaging.drawing import SHAPES
from leafwise.settings import Settings
from tests.support.client import names
from tests.support.leaves import NAMES, files, photo
from tests.support.local import Local
from tests.support.thickets import thicket
from tests.support.world import answer_photos_at_once

ON_PAPER, OUTDOORS = NAMES[SHAPES[0]], "Dumus viridis"
LEAF, BUSH = photo(SHAPES[0], 50), thicket(50)
BOX = {"rect": [0.02, 0.02, 0.96, 0.96]}


@pytest.fixture(scope="module")
def admin(tmp_path_factory, weights):
    """Its library has three species on paper, and one outdoors, where one photo is of bark."""
    with closing(Local(Settings(home=tmp_path_factory.mktemp("home"), starter=False))) as local:
        local.admin.import_set(files())
        rows = "".join(f"{n}.jpg,{OUTDOORS},{'' if n else 'bark'}\n" for n in range(3))
        wild = {f"{n}.jpg": thicket(n) for n in range(3)}
        local.admin.import_set(wild | {"manifest.csv": f"file,species,organ\n{rows}"}, "wild")
        answer_photos_at_once(local)
        yield local.admin


def shown(result):
    return [(each["organ"], len(each["leaves"])) for each in result["photos"]]


def test_a_plant_as_it_stands_is_judged_whole(admin):
    result = admin.identify(BUSH)

    assert names(result)[0] == OUTDOORS
    assert (result["photos"][0]["outline"], shown(result)) == ([], [("auto", 0)])
    assert not result["hint_would_help"]


def test_an_organ_holds_for_all_photos_or_for_one_each(admin):
    assert shown(admin.identify(LEAF, LEAF, organ="flower")) == [("flower", 0)] * 2
    each = admin.identify(LEAF, BUSH, organ=["leaf", "fruit"])
    assert shown(each) == [("leaf", 1), ("fruit", 0)]
    assert each["photos"][0]["leaves"] == [each["photos"][0]["outline"]]
    assert shown(admin.identify(LEAF, organ="")) == [("auto", 1)]


@pytest.mark.parametrize(
    ("organ", "words"), [("petal", "no organ 'petal'"), (["leaf"] * 3, "3 organs for 2 photos")]
)
def test_a_wrong_organ_is_refused_with_its_cause(admin, organ, words):
    problem = admin.send("identifications", LEAF, LEAF, organ=organ, expect=422).json()

    assert problem["code"] == "invalid_organ"
    assert words in problem["detail"]


def test_a_refinement_keeps_the_organs(admin):
    first = admin.identify(LEAF, LEAF, organ=["leaf", "bark"])

    refined = admin.follow(admin.post(f"identifications/{first['id']}/refine", json={"hint": BOX}))

    assert shown(refined) == [("leaf", 1), ("bark", 0)]


def test_every_leaf_on_a_page_is_outlined(admin):
    half = np.asarray(Image.open(io.BytesIO(LEAF)))
    page = io.BytesIO()
    Image.fromarray(np.hstack([half, half[:, ::-1]])).save(page, "PNG")

    [found] = admin.identify(page.getvalue())["photos"]

    left, right = sorted(np.mean(leaf, axis=0)[0] for leaf in found["leaves"])
    assert left < 0.4 < 0.6 < right


def test_a_confirmation_gives_each_specimen_its_organ(admin):
    asked = admin.identify(photo(SHAPES[0], 51), thicket(51), organ=["auto", "flower"])

    sent = admin.post(f"identifications/{asked['id']}/confirm", json={"species": ON_PAPER})

    made = admin.follow(sent)
    if made["status"] == "pending":
        admin.post(f"contributions/{made['id']}/review", json={"decision": "accept"}, expect=200)
    own = [each for each in admin.items("specimens") if each["contribution"] == made["id"]]
    assert [each["provenance"].get("organ") for each in own] == [None, "flower"]
    admin.delete(f"contributions/{made['id']}")


def test_a_contribution_takes_an_organ(admin):
    made = admin.contribute(thicket(53), OUTDOORS, organ="fruit")

    [own] = [each for each in admin.items("specimens") if each["contribution"] == made["id"]]
    admin.delete(f"contributions/{made['id']}")
    assert own["provenance"]["organ"] == "fruit"


def test_a_trusted_photo_outdoors_raises_no_concern(admin):
    made = admin.contribute(thicket(52), OUTDOORS)
    admin.delete(f"contributions/{made['id']}")

    assert (made["status"], made["concerns"]) == ("accepted", [])


@pytest.mark.parametrize("database_url", [None])
def test_a_new_name_waits_for_review_even_from_a_trusted_key(weights, local):
    made = local.admin.new_key("contributor").contribute(LEAF, "Novum inauditum")

    assert made["status"] == "pending"
    assert [each["code"] for each in made["concerns"]] == ["new_species"]
    assert local.admin.items("species") == []


def plantnet(admin, *images, organs=()):
    files = [("images", ("photo.jpg", image)) for image in images]
    path = "/v2/identify/all?include-related-images=true"
    return admin.post(path, files=files, data={"organs": organs}, expect=200).json()


def test_plantnet_is_told_of_a_leaf_only_where_one_was_traced_or_stated(admin):
    reply = plantnet(admin, LEAF, BUSH, BUSH, organs=["auto", "auto", "flower"])

    predicted = [(each["organ"], each["score"]) for each in reply["predictedOrgans"]]
    assert predicted == [("leaf", 1), ("other", 0), ("flower", 1)]
    for picture, organs in ((LEAF, ["leaf"] * 3), (BUSH, ["bark", "other", "other"])):
        best = plantnet(admin, picture)["results"][0]
        assert sorted(image["organ"] for image in best["images"]) == organs


def test_plantnets_own_organs_are_accepted(admin):
    organs = ["scan", "seed", "bud", "branch", "sheet"]

    assert plantnet(admin, *[LEAF] * 5, organs=organs)["query"]["organs"] == organs
