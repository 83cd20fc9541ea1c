"""A decision names the version that it saw, and undoing it restores all that it changed."""

import time
from contextlib import closing

import pytest
from sqlalchemy import func, select, update

from leafwise.settings import Settings
from leafwise_db.library import regions, species_counts
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Base, Contribution, Species, Suspect
from leafwise_db.submissions import contributions
from tests.support.commands import Commands
from tests.support.encoders import write_encoder
from tests.support.leaves import files, photo
from tests.support.local import Local
from tests.support.survey import LOBED, OTHER, OWN, SHAPE, Survey, patch


@pytest.fixture
def survey(tmp_path, database_url):
    model = write_encoder(tmp_path / "model")
    settings = Settings(home=tmp_path, database_url=database_url, model=model, starter=False)
    with closing(Local(settings)) as local:
        local.admin.import_set(files(seeds=[0, 1]))
        yield Survey(local)


def doubt(survey, name=OWN, looks_like=LOBED):
    """Makes a suspect of a specimen, as an audit would."""
    by_name = {each["species"]["scientific_name"]: each for each in survey.admin.items("specimens")}
    specimen, other = by_name[name], by_name[looks_like]["species"]["id"]
    labels = {"species_id": specimen["species"]["id"], "looks_like_id": other}
    with survey.local.state.write() as tx:
        tx.add(Suspect(specimen_id=specimen["id"], reason="other_species", doubt=900, **labels))
    return specimen


def test_the_second_of_two_admins_changes_nothing_and_is_told(survey):
    first, second = survey.admin, survey.admin.new_key("admin")
    tree = patch(first, survey.record(species=OWN), status="confirmed")
    corrected = patch(first, tree, species=OTHER, seen=tree["version"])
    assert OTHER in patch(second, tree, 409, species=LOBED, seen=tree["version"])["detail"]
    patch(first, tree, species=OTHER, seen=tree["version"])  # a repeated request
    assert patch(first, tree, species=OWN, seen=corrected["version"])["version"] == tree["version"]

    renamed = survey.record(species=OWN, tree_id="2")
    patch(survey.app, renamed, species=OTHER)
    patch(first, renamed, 409, status="confirmed", seen=renamed["version"])

    specimen = doubt(survey)
    path, seen = f"specimens/{specimen['id']}", {"seen": specimen["version"]}
    first.post(f"{path}/keep", params=seen, expect=204)
    second.request("PATCH", path, 409, json={"species": LOBED, **seen})
    first.delete(f"{path}/keep")
    first.request("PATCH", path, 200, json={"species": OTHER, **seen})
    assert OTHER in second.request("PATCH", path, 409, json={"species": LOBED, **seen}).text
    second.delete(path, 409, **seen)
    assert first.get(path).json()["species"]["scientific_name"] == OTHER

    review = f"contributions/{survey.app.contribute(photo(SHAPE, 51), OWN)['id']}/review"
    accepted = first.post(review, json={"decision": "accept"}, expect=200).json()
    again = {"decision": "accept", "seen": accepted["version"]}
    second.post(review, json=again | {"species": OTHER}, expect=200)
    first.post(review, json=again | {"decision": "undo"}, expect=409)


def test_rejecting_and_reopening_keep_the_correction_and_can_be_undone_whole(survey):
    admin = survey.admin
    tree = patch(admin, survey.record(species=OTHER), species=OWN)
    path = f"observations/{tree['id']}/contribute"
    made = admin.follow(admin.post(path))
    admin.post(f"contributions/{made['id']}/review", json={"decision": "accept"}, expect=200)

    def in_library():
        own = [each for each in admin.items("specimens", state="live") if each["contribution"]]
        assert all(admin.get(each["photo_url"]) for each in own)
        return [each["species"]["scientific_name"] for each in own]

    for status in ("rejected", "unconfirmed"):
        assert patch(admin, tree, status=status)["scientific_name"] == OWN
        assert in_library() == []
        survey.local.refit()
        assert patch(admin, tree, status="confirmed")["version"] == tree["version"]
        assert in_library() == [OWN]
    patch(admin, tree, species=LOBED)
    assert in_library() == [LOBED]

    patch(admin, tree, status="rejected")
    with survey.local.state.write() as tx:
        tx.execute(update(Contribution).values(kept_until=now()))
        assert contributions.delete_expired(tx) == 1
    assert patch(admin, tree, status="confirmed")["contribution"] is None
    admin.follow(admin.post(path))
    admin.delete(path)
    assert admin.get(f"observations/{tree['id']}").json()["contribution"] is None

    new = survey.record(species="Sorbus domestica", tree_id="2")
    patch(admin, new, species=OWN)
    undone = patch(admin, new, status="unconfirmed", species=new["given_name"])
    assert (undone["version"], undone["species"]) == (new["version"], None)


def test_no_table_names_a_species_after_its_merge(survey):
    admin, state = survey.admin, survey.local.state
    admin.create_region("north", species=[OWN, "Folium vetus"], sensitive_species=[OWN])
    tree = patch(admin, survey.record(species=OWN, tree_id="1"), status="confirmed")
    gone = tree["species"]["id"]
    survey.app.contribute(photo(SHAPE, 51), OWN)
    doubted = [doubt(survey, OWN, LOBED)["id"], doubt(survey, LOBED, OWN)["id"]]
    doubt(survey, OTHER, OWN)  # the merge settles this one
    older = admin.get("species/lookup", name="Folium vetus").json()["species"]["id"]
    admin.post(f"species/{older}/merge", json={"into": OWN}, expect=200)
    with state.write() as tx:
        row = {"species_id": gone, "leaf_set_id": admin.items("leaf-sets")[0]["id"]}
        tx.execute(Base.metadata.tables["starter_species"].insert().values(row))
        species_counts.record_inventory(tx, regions.resolve(tx, "north"), {gone: 40})

    def naming_it():
        keys = (key for table in Base.metadata.tables.values() for key in table.foreign_keys)
        columns = [key.parent for key in keys if key.references(Species.__table__)]
        with state.read() as tx:
            return {str(c): tx.scalar(select(func.count()).where(c == gone)) for c in columns}

    assert all(naming_it().values()), "Give the species a row in each table that can name one."
    admin.post(f"species/{gone}/merge", json={"into": OTHER}, expect=200)

    assert not any(naming_it().values())
    assert sorted(each["specimen"]["id"] for each in admin.items("suspects")) == sorted(doubted)


def test_a_genus_finds_its_species_and_a_name_needs_letters(survey):
    admin = survey.admin
    names = (OWN, OTHER, "Folium novum", "Foliumia alia")
    trees = [survey.record(species=name) for name in names]
    found = admin.items("observations", species="folium")
    assert {each["scientific_name"] for each in found} == set(names[:3])
    assert admin.get("observations/export", species="Folium").text.count("Folium ") == 3

    path = f"species/{trees[0]['species']['id']}"
    refused = admin.request("PATCH", path, 422, json={"scientific_name": "???"})
    assert refused.json()["code"] == "invalid_name"
    assert admin.post(f"{path}/synonyms", json={"name": "???"}).json()["code"] == "invalid_name"


@pytest.mark.parametrize("database_url", [None])
def test_a_commands_since_begins_at_local_midnight(survey, monkeypatch, request):
    request.addfinalizer(time.tzset)
    early = survey.record(species=OWN, observed_at="2025-05-17T07:30:00+10:00")
    survey.record(species=OWN, observed_at="2025-05-16T23:30:00+10:00")
    with monkeypatch.context() as zone:
        zone.setenv("TZ", "AEST-10")
        time.tzset()
        found = Commands(survey.local, {}).json("observations", "list", "--since", "2025-05-17")
    assert [each["id"] for each in found] == [early["id"]]
