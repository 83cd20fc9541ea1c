from leafwise.drawing import SHAPES
from leafwise.sources import SpeciesFacts
from leafwise_db.library import species
from tests.support.client import names
from tests.support.leaves import NAMES, photo

FIRST, SECOND = (NAMES[shape] for shape in SHAPES[:2])


def ids(admin):
    return {each["scientific_name"]: each["id"] for each in admin.items("species")}


def test_a_renamed_species_keeps_its_id_and_answers_to_its_old_name(stocked):
    admin = stocked.admin
    species_id = ids(admin)[FIRST]

    change = {"scientific_name": "acer_rubrum L.", "common_names": {"de": ["Rot-Ahorn"]}}
    admin.request("PATCH", f"species/{species_id}", 200, json=change)

    best = admin.identify(photo(SHAPES[0], 50), lang="de-AT")["results"][0]["species"]
    assert (best["id"], best["scientific_name"]) == (species_id, "Acer rubrum")
    assert (best["genus"], best["common_name"], best["synonyms"]) == ("Acer", "Rot-Ahorn", [FIRST])
    admin.import_set({f"{FIRST}/new.jpg": photo(SHAPES[0], 40)})
    assert admin.get(f"species/{species_id}").json()["specimens"] == 4
    taken = admin.request("PATCH", f"species/{species_id}", 409, json={"scientific_name": SECOND})
    assert taken.json()["code"] == "name_taken"


def test_a_merged_species_leads_to_the_other_in_old_results_and_new(stocked):
    admin, known = stocked.admin, ids(stocked.admin)
    earlier = admin.identify(photo(SHAPES[0], 50))

    admin.post(f"species/{known[FIRST]}/merge", json={"into": SECOND}, expect=200)

    assert admin.get(f"species/{known[FIRST]}").json()["id"] == known[SECOND]
    for result in (admin.get(f"identifications/{earlier['id']}").json(), admin.identify(photo())):
        assert names(result) == [SECOND, NAMES[SHAPES[2]]]
    admin.post(f"species/{known[FIRST]}/merge", json={"into": SECOND}, expect=422)


def test_a_checklist_gives_names_that_can_all_be_searched(local):
    checklist = (
        "scientificName,family,vernacularName,language,synonyms\n"
        "Acer campestre L.,Sapindaceae,Érable champêtre,fr,Acer affine\n"
        "Quercus robur,Fagaceae,100% oak,en,\n"
    ).encode("utf-16")
    local.admin.create_region("alsace")

    report = local.admin.post(
        "checklists", files={"checklist": checklist}, data={"region": "alsace"}, expect=200
    ).json()

    assert (report["species"], report["created"]) == (2, 2)
    assert local.admin.get("regions/alsace").json()["listed_species"] == 2
    for query, expected in [
        ("erable", "Acer campestre"),
        ("ACER_AFFINE", "Acer campestre"),
        ("Quercus robur L.", "Quercus robur"),
        ("fagaceae", "Quercus robur"),
        ("%", "Quercus robur"),
    ]:
        assert [each["scientific_name"] for each in local.admin.items("species", q=query)] == [
            expected
        ]


def test_lists_are_paged_by_cursor(stocked):
    for path, count in (("species", 3), ("specimens", 9), ("jobs", 1)):
        seen, cursor = [], ""
        while cursor is not None:
            page = stocked.admin.get(path, limit=2, cursor=cursor).json()
            seen += [each["id"] for each in page["items"]]
            cursor = page["next_cursor"]
        assert len(seen) == len(set(seen)) == count
    assert stocked.admin.get("species", 422, cursor="x").json()["code"] == "invalid_cursor"


def test_a_specimen_is_relabelled_or_removed(stocked):
    admin = stocked.admin
    one, two, _ = admin.items("specimens", species=ids(admin)[FIRST])

    admin.request("PATCH", f"specimens/{one['id']}", 200, json={"species": SECOND})
    admin.delete(f"specimens/{two['id']}")

    counts = {each["scientific_name"]: each["specimens"] for each in admin.items("species")}
    assert (counts[FIRST], counts[SECOND]) == (1, 4)
    assert [each["scientific_name"] for each in admin.items("species", fewer_than=2)] == [FIRST]
    admin.get(two["photo_url"], expect=404)


def learn(local, species_id, **facts):
    offered = {
        "taxon_id": 48098,
        "name": "Acer rubrum",
        "family": "Sapindaceae",
        "common_names": {"en": ["red maple"], "de": ["Rot-Ahorn"]},
        "description": "A maple.",
        "description_credit": "Wikipedia, CC BY-SA",
        "link": "https://en.wikipedia.org/wiki/Acer_rubrum",
        "credit": "iNaturalist",
        "source_url": "https://www.inaturalist.org/taxa/48098",
    }
    with local.state.write() as tx:
        species.learn(tx, species_id, SpeciesFacts(**offered | facts))
    return local.admin.get(f"species/{species_id}").json()


def checklist(admin, text, expect=200, **fields):
    return admin.post("checklists", files={"checklist": text}, data=fields, expect=expect).json()


def edit(admin, species_id, expect=200, **change):
    return admin.request("PATCH", f"species/{species_id}", expect, json=change).json()


def test_a_source_fills_in_facts_with_its_credit_and_leaves_what_an_admin_typed(local):
    admin = local.admin
    checklist(admin, "scientificName\nAcer rubrum\n")
    maple = ids(admin)["Acer rubrum"]
    edit(admin, maple, common_names={"de": ["Roter Ahorn"]})

    learnt = learn(local, maple)

    assert learnt["common_names"] == {"de": ["Roter Ahorn"], "en": ["red maple"]}
    assert (learnt["family"], learnt["names_source"]) == ("Sapindaceae", "iNaturalist")
    assert learnt["description_source"] == "Wikipedia, CC BY-SA"
    assert learnt["outside_ids"] == {"inaturalist": "48098"}
    assert learn(local, maple) == learnt
    typed = edit(admin, maple, description="", family="Aceraceae", link="https://example.org/a")
    assert (typed["description"], typed["description_source"]) == ("", "")
    assert learn(local, maple) == typed
    assert "https://" in edit(admin, maple, 422, link="javascript:alert(1)")["detail"]
