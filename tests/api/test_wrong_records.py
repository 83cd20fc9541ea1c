"""A record claims no name, place or confirmation that nobody gave it."""

import uuid
from concurrent.futures import ThreadPoolExecutor, wait

import pytest
from click.testing import CliRunner

from leafwise_cli.main import main
from leafwise_db.observations import records
from leafwise_db.storage import trash
from tests.support import world
from tests.support.survey import OTHER, OWN, patch, read_archive, small_survey


@pytest.fixture
def survey(tmp_path, request):
    url = getattr(request, "param", None) and request.getfixturevalue("postgres").new_database()
    with small_survey(tmp_path / "home", url) as started:
        yield started


def occurrences(admin, folder):
    (folder / "gbif.zip").write_bytes(admin.get("observations/export", format="dwca").content)
    return {each["organismName"]: each for each in read_archive(folder / "gbif.zip")[0]}


def test_only_a_confident_answer_names_a_record_and_only_a_scientific_name_is_a_taxon(
    survey, tmp_path
):
    admin, trees = survey.admin, {}
    for verdict in ("confident", "uncertain", "unknown_species"):
        survey.answer_with(verdict)
        trees[verdict] = survey.record(tree_id=verdict)
    for name in ("Stieleiche", "Quercia rossa", "Quercus"):
        trees[name] = survey.record(tree_id=name, species=name)
    patch(admin, trees["Stieleiche"], status="confirmed")

    assert [each["scientific_name"] for each in trees.values()][:3] == [OWN, None, None]
    terms = ("scientificName", "taxonRank", "genus", "vernacularName")
    assert {id_: [*map(it.get, terms)] for id_, it in occurrences(admin, tmp_path).items()} == {
        "confident": [OWN, "species", "Folium", ""],
        "Stieleiche": ["Plantae", "kingdom", "", "Stieleiche"],
        "Quercia rossa": ["Plantae", "kingdom", "", "Quercia rossa"],
        "Quercus": ["Quercus", "genus", "Quercus", ""],
    }
    assert "uncertain" in admin.get("observations/export").text

    unnamed = trees["uncertain"]
    assert patch(admin, unnamed, 422, status="confirmed")["code"] == "no_species"
    assert not patch(admin, unnamed, species=OTHER)["corrected"]
    remark = occurrences(admin, tmp_path)["uncertain"]["identificationRemarks"]
    assert remark == "Named by an admin of the survey."
    undone = patch(admin, unnamed, status="unconfirmed", as_recorded=True)
    assert (undone["scientific_name"], undone["version"]) == (None, unnamed["version"])


def test_a_confirmation_holds_only_for_what_the_admin_saw(survey):
    admin, app = survey.admin, survey.app
    tree = patch(admin, survey.record(species=OTHER), species=OWN)
    assert patch(app, tree, notes="Ivy", lat=tree["lat"], lon=tree["lon"])["status"] == "confirmed"
    assert patch(admin, tree, tree_id="7")["status"] == "confirmed"
    for change, region in (
        ({"tree_id": "8"}, "south"),
        ({"observed_at": "2020-05-01T12:00:00Z"}, "south"),
        ({"lat": 60, "lon": 10}, "north"),
        ({"lat": 60, "lon": 20.01}, "north"),
        ({"lat": -33.87, "lon": 151.21}, None),
    ):
        changed = patch(app, tree, **change)
        assert (changed["status"], changed["region"]) == ("unconfirmed", region)
        assert patch(admin, tree, status="confirmed")["scientific_name"] == OWN

    patch(app, tree, species="Sorbus domestica")
    for seen in ({}, {"seen": "unconfirmed"}, {"seen": tree["version"]}):
        assert patch(admin, tree, 409, status="confirmed", **seen)["code"] == "changed_meanwhile"
    home = {"LEAFWISE_HOME": str(survey.local.state.settings.home)}
    refused = CliRunner().invoke(main, ["observations", "confirm", tree["id"]], env=home)
    assert refused.exit_code == 1 and "changed the name to Sorbus domestica" in refused.stderr
    current = admin.get(f"observations/{tree['id']}").json()
    assert patch(admin, tree, status="confirmed", seen=current["version"])["status"] == "confirmed"


def test_a_request_that_is_sent_again_does_not_bring_back_what_was_deleted(survey):
    app = survey.app

    def record(key, expect):
        headers = {"Idempotency-Key": key}
        return app.post("observations", json=survey.body(), headers=headers, expect=expect)

    for client, key in ((app, "withdrawn by its owner"), (survey.admin, "by an admin")):
        client.delete(record(key, 201).headers["Location"])
        assert record(key, 409).json()["code"] == "upload_deleted"
    assert app.items("observations") == survey.local.stored("observations") == []

    once = {"Idempotency-Key": "a photo"}
    app.delete(app.send("identifications", world.LEAF, headers=once).headers["Location"])
    app.send("identifications", world.LEAF, headers=once, expect=409)
    given = {"headers": {"Idempotency-Key": "a leaf"}, "species": OWN}
    app.send("contributions", world.LEAF, **given)
    app.delete("me")
    app.send("contributions", world.LEAF, expect=409, **given)


@pytest.mark.parametrize("survey", ["postgresql"], indirect=True)
def test_adding_a_record_to_the_library_while_its_owner_erases_leaves_nothing(survey, monkeypatch):
    admin, local, get = survey.admin, survey.local, records.get
    for reads_before in (0, 1):
        owner = survey.app = admin.new_key("app", uuid.uuid4().hex)
        tree = survey.record(identification=owner.identify(world.LEAF)["id"], species=OWN)
        patch(admin, tree, status="confirmed")
        reads, erasures = [], []

        def erase_once_read(*arguments, owner=owner, at=reads_before, reads=reads, done=erasures):
            reads.append(get(*arguments))
            if len(reads) == at + 1:
                done.append(beside.submit(owner.delete, "me"))
                wait(done, 0.5 if at else None)  # the second read is under a lock that it needs
            return reads[-1]

        with monkeypatch.context() as patched, ThreadPoolExecutor(1) as beside:
            patched.setattr(records, "get", erase_once_read)
            assert admin.post(f"observations/{tree['id']}/contribute").status_code in (202, 404)
        erasures[0].result()
        local.work()
        trash.empty(local.state)
        assert admin.items("contributions") == local.stored("uploads") == []
        assert local.stored("observations") == local.stored("contributions") == []
