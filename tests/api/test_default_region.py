"""Which region answers a photo, in every way in."""

import json

import pytest
from click.testing import CliRunner

from leafwise.imaging.drawing import SHAPES
from leafwise_cli.main import main
from tests.support.leaves import NAMES, files, photo, write_folder
from tests.support.world import LEAF, SPECIES, answer_photos_at_once, square

IN_THE_NORTH, AT_SEA = {"lat": 60, "lon": 10}, {"lat": -40, "lon": -20}


@pytest.fixture
def service(make_local, tmp_path_factory):
    """The south got photos before the older north, and the global library has none."""
    local = make_local(weights=tmp_path_factory.mktemp("no weights"))
    local.admin.create_region("north", area=square(0, 55, 20))
    local.admin.create_region("south", name="The South", area=square(0, 35, 20))
    local.admin.import_set(files(SHAPES[:2]), region="south")
    local.admin.import_set(files(SHAPES[1:3]), region="north")
    return local


def default_of(client):
    return client.get("regions").json()["default"]


def test_a_name_comes_before_a_position_a_key_and_the_default(service):
    app, northern = service.admin.new_key("app"), service.admin.new_key("app", regions=["north"])

    answer = app.identify(LEAF)
    assert (answer["region"], answer["region_name"]) == ("south", "The South")
    assert answer["results"][0]["species"]["scientific_name"] == SPECIES
    assert app.identify(LEAF, **AT_SEA)["region"] == "south"
    assert app.identify(LEAF, **IN_THE_NORTH)["region"] == "north"
    assert app.identify(LEAF, region="south", **IN_THE_NORTH)["region"] == "south"
    assert app.identify(LEAF, region="global")["region"] is None
    assert northern.identify(LEAF, **AT_SEA)["region"] == "north"
    assert northern.identify(LEAF, lat=40, lon=10)["region"] == "south"
    assert [key.get("me").json()["default_region"] for key in (app, northern)] == ["south", "north"]

    answer_photos_at_once(service)
    for key, region in ((app, "south"), (northern, "north")):
        reply = key.post("/v2/identify/all", files={"images": LEAF}, expect=200).json()
        assert reply["preferedReferential"] == region
        assert key.get("/v2/species").json() == key.get(f"/v2/projects/{region}/species").json()


def test_a_contribution_goes_where_it_would_be_answered_and_only_an_app_key_goes_anywhere(service):
    admin = service.admin
    app, limited = (admin.new_key(role, regions=["north"]) for role in ("app", "admin"))

    assert admin.contribute(photo(SHAPES[0], 51), SPECIES)["region"] == "south"
    assert app.contribute(photo(SHAPES[0], 52), SPECIES, region="south")["region"] == "south"
    assert limited.contribute(photo(SHAPES[0], 53), SPECIES)["region"] == "north"
    limited.send("contributions", LEAF, species=SPECIES, region="south", expect=403)
    limited.post("reindex", expect=403)
    admin.post("keys", json={"role": "app", "regions": ["north", "south"]}, expect=422)


def test_the_default_follows_the_library_until_an_admin_chooses(service):
    admin = service.admin
    assert default_of(admin) == {"region": "south", "name": "The South", "is_chosen": False}
    assert [each["is_default"] for each in admin.items("regions")] == [False, True]

    admin.create_region("park", species=[NAMES[SHAPES[3]]])
    app = admin.new_key("app", regions=["park"])
    assert default_of(admin)["region"] == "south"
    for leaf_set in admin.items("leaf-sets"):
        admin.delete(f"leaf-sets/{leaf_set['id']}")
    assert default_of(admin)["region"] == "park"
    admin.import_set(files(SHAPES[:2]))
    assert default_of(admin)["region"] is None

    admin.request("PUT", "default-region", 404, json={"region": "atlantis"})
    chosen = admin.request("PUT", "default-region", 200, json={"region": "north"}).json()
    assert chosen == default_of(admin) == {"region": "north", "name": "north", "is_chosen": True}
    assert admin.identify(LEAF)["region"] == "north"
    assert admin.delete("default-region", 200).json()["region"] is None

    admin.request("PUT", "default-region", 200, json={"region": "park"})
    admin.delete("regions/park")
    assert admin.identify(LEAF)["region"] is app.identify(LEAF)["region"] is None


def test_commands_follow_the_same_rule(service, monkeypatch, database_url, tmp_path):
    monkeypatch.setenv("LEAFWISE_HOME", str(service.state.settings.home))
    monkeypatch.setenv("LEAFWISE_WEIGHTS", str(service.state.settings.weights))
    if database_url:
        monkeypatch.setenv("LEAFWISE_DATABASE_URL", database_url)
    folder = write_folder(tmp_path, {"tree.jpg": LEAF})

    def run(*args):
        result = CliRunner().invoke(main, list(map(str, args)))
        assert result.exit_code == 0, result.output
        return result.stdout

    def answered_by(*args):
        return json.loads(run("identify", "--json", *args))[0]["region"]

    assert "Region: The South" in run("identify", folder / "tree.jpg")
    assert answered_by(folder, "--lat", "-40", "--lon", "-20") == "south"
    assert "north (chosen" in run("regions", "default", "north")
    assert answered_by(folder) == "north"
    assert "south (automatic)" in run("regions", "default", "--automatic")
    key = run("keys", "create", "--role", "app", "--region", "north").strip()
    assert service.admin.with_key(key).identify(LEAF)["region"] == "north"
