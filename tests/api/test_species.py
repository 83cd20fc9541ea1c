import pytest

from leafwise.imaging.drawing import SHAPES
from leafwise.leafsets import Taxon
from leafwise.sources.inaturalist.facts import SpeciesFacts
from leafwise_db.access.keys import Caller
from leafwise_db.library import species
from leafwise_db.operations.species import import_checklist
from tests.support.client import names
from tests.support.leaves import NAMES, photo
from tests.support.world import answer_photos_at_once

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


def test_a_synonym_is_removed_and_renaming_back_leaves_none_and_keeps_the_author(local):
    admin = local.admin
    checklist(admin, "scientificName,synonyms\nAcer rubrum L.,Rufacer rubrum\n")
    maple = ids(admin)["Acer rubrum"]
    before = admin.get(f"species/{maple}").json()

    assert edit(admin, maple, scientific_name="Acer rubum")["authorship"] == ""
    assert edit(admin, maple, scientific_name="Acer rubrum") == before
    edit(admin, maple, scientific_name="Rufacer rubrum Small")
    assert edit(admin, maple, scientific_name="Acer rubrum") == before

    path = f"species/{maple}/synonyms"
    assert admin.delete(path, 200, name="rufacer_rubrum").json()["synonyms"] == []
    admin.delete(path, 404, name="Acer rubrum")
    assert checklist(admin, "scientificName\nRufacer rubrum\nAcer rubum\n")["created"] == 2


def test_a_checklist_is_previewed_reports_its_renames_and_keeps_typed_names(local):
    admin = local.admin
    checklist(admin, "scientificName,family,common name\nSophora japonica,Leguminosae,pagoda\n")
    tree = ids(admin)["Sophora japonica"]
    typed = edit(admin, tree, common_names={"de": ["Schnurbaum"]}, description="Typed.")
    text = (
        "scientificName,synonyms,family,common name (de),description,link\n"
        "Styphnolobium japonicum,Sophora japonica,Fabaceae,Honigbaum,Listed.,https://example.org/s\n"
        "Acer rubrum,,,,A maple.,javascript:alert(1)\n"
    )

    preview = checklist(admin, text, dry_run="true")

    assert admin.items("species") == [typed]
    assert (preview["species"], preview["created"]) == (2, 1)
    assert preview["renamed"] == [{"old": "Sophora japonica", "new": "Styphnolobium japonicum"}]
    family, description = preview["changes"]
    assert "from 'Leguminosae' to 'Fabaceae'" in family
    assert "stays 'Typed.'" in description
    assert checklist(admin, text) == preview | {"dry_run": False}
    maple, tree = admin.items("species")
    assert tree["common_names"] == {"en": ["pagoda"], "de": ["Schnurbaum", "Honigbaum"]}
    assert (tree["description"], tree["link"]) == ("Typed.", "https://example.org/s")
    assert (maple["description"], maple["link"]) == ("A maple.", "")


def test_a_checklists_species_column_can_be_named(local):
    text = "scientificName,host\nViscum album,Malus domestica\n"
    checklist(local.admin, text, species_column="host")
    assert list(ids(local.admin)) == ["Malus domestica"]
    assert "nowhere" in checklist(local.admin, text, 422, species_column="nowhere")["detail"]


def test_a_checklist_reports_what_it_left_and_takes_it_when_told(local):
    admin, text = local.admin, "Art,Name\nAcer platanoides,Spitz-Ahorn\nNovagenus alba,\nOtros,\n"
    report = checklist(admin, text)
    assert [each["name"] for each in report["unknown_names"]] == ["Novagenus alba", "Otros"]
    assert (report["unused_columns"], report["created"]) == (["Name"], 1)

    checklist(admin, text, column="common_name_de=Name", accept="Novagenus; Other")
    assert list(ids(admin)) == ["Acer platanoides", "Novagenus alba"]
    assert checklist(admin, "Art\nNovagenus rubra\n")["created"] == 1  # the library knows it now
    assert "FIELD=HEADING" in checklist(admin, text, 422, column="Name")["detail"]
    for typed in ("Spitzahorn", "spitz ahorn", "Spitz\u2011Ahorn"):
        (maple,) = admin.items("species", q=typed)
        assert admin.get("species/lookup", name=typed).json()["species"]["id"] == maple["id"]


def test_others_write_between_the_steps_of_a_long_checklist(local):
    def taxa():
        for number in range(1200):
            if number % 400 == 0:  # would wait for ever on a transaction that holds the lock
                local.admin.create_region(f"at-{number}", species=["Acer rubrum"])
            yield Taxon(f"Class {number}")

    applied = import_checklist(local.state, Caller(None, "admin"), taxa(), "long.csv", None)

    assert (applied.species, applied.created) == (1200, 1200)
    assert len(local.admin.items("regions")) == 3


def test_a_manifests_common_name_finds_its_species(stocked):
    admin = stocked.admin
    edit(admin, ids(admin)[FIRST], common_names={"en": ["Japanese maple"]})
    manifest = "file,species\na.jpg,japanese maple\n"

    admin.import_set({"a.jpg": photo(SHAPES[0], 40), "manifest.csv": manifest})

    assert [each["specimens"] for each in admin.items("species", q="maple")] == [4]


def test_needs_are_sorted_searched_and_downloaded_and_regions_lists_stay_apart(stocked):
    admin = stocked.admin
    admin.create_region("north")
    checklist(admin, f"scientificName\nTilia cordata\nUlmus glabra\n{FIRST}\n", region="north")
    admin.import_set({f"{FIRST}/a.jpg": photo(SHAPES[0], 40)}, region="north")
    needs = {"fewer_than": 10, "order": "need"}

    seen, cursor = [], ""
    while cursor is not None:
        page = admin.get("species", region="north", limit=1, cursor=cursor, **needs).json()
        seen += [each["scientific_name"] for each in page["items"]]
        cursor = page["next_cursor"]

    assert seen == ["Tilia cordata", "Ulmus glabra", FIRST]
    assert admin.items("species", region="global", q="tilia", **needs) == []
    table = admin.get("species/export", region="north", q="folium", **needs).content
    assert table.decode("utf-8-sig").splitlines()[1:] == [f"{FIRST},,,,4,1"]


def test_lists_carry_an_etag_that_every_change_of_names_outdates(local):
    admin = local.admin
    checklist(admin, "scientificName\nAcer rubrum\n")
    maple = ids(admin)["Acer rubrum"]

    for path, change in [
        ("/v2/species", lambda: edit(admin, maple, common_names={"en": ["red maple"]})),
        ("/v2/languages", lambda: learn(local, maple)),
        ("species", lambda: admin.post(f"species/{maple}/synonyms", json={"name": "Acer x"})),
        ("/v2/species", lambda: checklist(admin, "scientificName\nTilia cordata\n")),
    ]:
        known = {"If-None-Match": admin.get(path).headers["ETag"]}
        admin.request("GET", path, 304, headers=known)
        change()
        admin.request("GET", path, 200, headers=known)


def test_an_app_key_gets_a_species_pictures_and_their_credit_wherever_they_show(stocked):
    admin, source = stocked.admin, "https://example.org/observations/1"
    manifest = (
        "file,species,credit,licence,source_url,locality\n"
        f"a.jpg,Ilex nova,A walker,CC BY 4.0,{source},The mill\n"
        "b.jpg,Ilex nova,A runner,CC0,javascript:alert(1),The mill\n"
    )
    leaves = {"a.jpg": photo(SHAPES[4], 1), "b.jpg": photo(SHAPES[4], 2)}
    admin.import_set(leaves | {"manifest.csv": manifest})
    phone = admin.new_key("app", "phone-1")

    reply = phone.get(f"species/{ids(admin)['Ilex nova']}/pictures")

    expected = {("A walker", source), ("A runner", None)}
    assert {(each["credit"], each["source_url"]) for each in reply.json()["items"]} == expected
    assert "mill" not in reply.text
    similar = phone.identify(photo(SHAPES[4], 3))["results"][0]["similar"]
    assert {(each["credit"], each["source_url"]) for each in similar} == expected
    answer_photos_at_once(stocked)
    path = "/v2/identify/all?include-related-images=true"
    images = phone.post(path, files={"images": leaves["a.jpg"]}).json()["results"][0]["images"]
    assert {(each["author"], each.get("sourceUrl")) for each in images} == expected
    assert f"A walker, CC BY 4.0, {source}" in [each["citation"] for each in images]


@pytest.mark.parametrize("database_url", [None])
def test_a_checklists_preview_names_its_new_species_and_near_misses(local):
    def send(*names, **fields):
        parts = {"checklist": ("list.csv", "\n".join(["scientificName", *names]))}
        return local.admin.post("checklists", files=parts, data=fields, expect=200).json()

    send("Acer platanoides", "Tilia cordata")
    preview = send("Tilia cordata", "Acer platanoids", "Ulmus glabra", dry_run="true")

    assert preview["new_species"] == ["Acer platanoids", "Ulmus glabra"]
    assert preview["near_misses"] == [{"name": "Acer platanoids", "similar": ["Acer platanoides"]}]
