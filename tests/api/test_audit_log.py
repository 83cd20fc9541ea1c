"""The audit log, through the API and the command line, and replacing a key's secret."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from leafwise.imaging.drawing import SHAPES
from leafwise_cli.main import main
from tests.support.leaves import NAMES, files, photo
from tests.support.world import square

FIRST, SECOND, THIRD = (NAMES[shape] for shape in SHAPES[:3])


@pytest.fixture
def service(make_local, tmp_path):
    """Without weights, which makes it quick."""
    return make_local(weights=tmp_path)


@pytest.fixture
def leafwise(service, monkeypatch, database_url):
    monkeypatch.setenv("LEAFWISE_HOME", str(service.state.settings.home))
    if database_url:
        monkeypatch.setenv("LEAFWISE_DATABASE_URL", database_url)
    return lambda *args: CliRunner().invoke(main, args, prog_name="leafwise")


def newest(admin):
    return admin.get("audit", limit=1).json()["items"][0]


def told(admin):
    """Of the newest entry: by each thing's name, its event and its changes."""
    return {
        thing["name"]: (
            thing["event"],
            {change["field"]: (change["old"], change["new"]) for change in thing["changes"]},
        )
        for thing in newest(admin)["things"]
    }


def named_key(admin, role, name):
    created = admin.post("keys", json={"role": role, "name": name}, expect=201).json()
    return created["id"], admin.with_key(created["key"], "an install")


def test_an_entry_names_who_did_what_to_which_thing_with_old_and_new_values(service):
    desk_id, desk = named_key(service.admin, "admin", "Herbarium desk")
    app_id, _ = named_key(desk, "app", "Open day")
    desk.delete(f"keys/{app_id}")
    entry = newest(desk)
    assert (entry["actor"], entry["action"]) == (f"key {desk_id}", f"DELETE /api/v1/keys/{app_id}")
    assert (entry["actor_name"], entry["title"]) == ("Herbarium desk", "Revoke a key")
    assert told(desk) == {"Open day": ("changed", {"status": ("in use", "revoked")})}

    desk.create_region("south", name="Süd")
    assert told(desk) == {"Süd": ("created", {"name": (None, "Süd"), "slug": (None, "south")})}
    desk.import_set(files(), "Drawn")
    assert list(told(desk)) == ["Import of Drawn (Global library)"]
    desk.request("PATCH", "regions/south", 200, json={"name": "South", "species": [FIRST, THIRD]})
    changes = {"name": ("Süd", "South"), "listed species": (None, "2")}
    assert told(desk) == {"Süd": ("changed", changes)}

    desk.import_set(files([SHAPES[3]]), "Later")
    desk.post("indexes/rollback", expect=200)
    assert told(desk)["Index 1 (Global library)"][1] == {"status": ("not active", "active")}
    desk.delete(f"leaf-sets/{desk.items('leaf-sets')[-1]['id']}")

    leaf = desk.items("specimens", species=desk.items("species", q=FIRST)[0]["id"])[0]
    desk.request("PATCH", f"specimens/{leaf['id']}", 200, json={"species": SECOND})
    assert told(desk) == {f"No. {leaf['id']}, {FIRST}": ("changed", {"species": (FIRST, SECOND)})}

    desk.post(f"species/{leaf['species']['id']}/merge", json={"into": THIRD}, expect=200)
    assert next(iter(told(desk).items())) == (FIRST, ("changed", {"merged into": (None, THIRD)}))
    assert told(desk)[THIRD] == ("changed", {"synonyms": (None, FIRST)})

    (leaf_set,) = desk.items("leaf-sets")
    desk.get(f"leaf-sets/{leaf_set['id']}/export", format="csv")
    assert told(desk) == {"Drawn": ("unchanged", {})}
    desk.delete(f"leaf-sets/{leaf_set['id']}")
    removed, *leaves, rest = newest(desk)["things"]
    assert (removed["name"], removed["event"]) == ("Drawn", "removed")
    assert (len(leaves), rest["name"]) == (5, "4 more")


def test_commands_are_entered_alike(service, leafwise):
    service.admin.create_region("south", name="Süd")
    assert leafwise("regions", "update", "south", "--name", "South").exit_code == 0
    entry = newest(service.admin)
    assert (entry["actor"], entry["action"]) == ("command line", "leafwise regions update")
    assert entry["title"] == "Change a region"
    assert told(service.admin) == {"Süd": ("changed", {"name": ("Süd", "South")})}


def test_the_log_keeps_no_secret_no_position_and_no_credit(service):
    admin = service.admin
    admin.import_set(files())
    admin.create_region("south", area=square(7.4321, 43.8765, 9))
    assert told(admin)["south"][1]["area"] == (None, "a new one")
    sent = admin.new_key("app", "an install").contribute(
        photo(SHAPES[0], 50), FIRST, credit="A private credit", lat=49.7913, lon=9.9534
    )
    admin.post(f"contributions/{sent['id']}/review", json={"decision": "accept"}, expect=200)
    assert newest(admin)["things"][0]["name"].startswith(FIRST)
    admin.delete(f"contributions/{sent['id']}")
    assert newest(admin)["things"][0]["changes"] == [
        {"field": "status", "old": "accepted", "new": "withdrawn"}
    ]
    named_key(admin, "app", f"In place of {admin.key}")
    admin.post("gatherings", json={"region": "south", "place": "48,11"}, expect=202)

    log = admin.get("audit").text
    for private in ("lw_", "private credit", "49.79", "9.953", "7.4321", "48,11"):
        assert private not in log


def test_a_reindex_is_logged_in_plain_words_and_a_gathering_names_its_region(service):
    admin = service.admin
    admin.create_region("south", name="Süd", area=square(0, 35, 20))

    admin.post("reindex", json={"region": "south"}, expect=202)
    assert newest(admin)["title"] == "Re-index the library"
    assert list(told(admin)) == ["Re-index (Süd)"]
    for order, name in [({"region": "south"}, "Süd"), ({"region": "new", "place": "Ulm"}, "new")]:
        admin.post("gatherings", json=order, expect=202)
        assert newest(admin)["title"] == f"Gather photos for {name}"
        assert list(told(admin)) == [f"Gathering ({name})"]


def test_a_refused_change_leaves_no_entry(service):
    service.admin.create_region("south")
    entries = service.admin.items("audit")
    service.admin.request("PATCH", "regions/south", 422, json={"name": "S", "species": ["?"]})
    assert service.admin.items("audit") == entries
    assert service.admin.get("regions/south").json()["name"] == "south"


def test_no_entry_outlives_an_erasure_that_follows_its_change_at_once(service):
    admin = service.admin
    admin.import_set(files())
    app = admin.new_key("app", "an install")
    place = {"identification": app.identify(photo())["id"], "lat": 49.79, "lon": 9.96}
    tree = app.post("observations", json=place, expect=201).json()["id"]
    admin.request("PATCH", f"observations/{tree}", 200, json={"species": NAMES[SHAPES[0]]})
    made = []

    def erase_once_committed(queue):
        """A nudge is sent right after the commit, while the request has yet to reply."""
        service.state.nudge = lambda queue: None
        made.extend(each["id"] for each in app.items("contributions"))
        app.delete("me")

    with ThreadPoolExecutor(1) as beside:
        service.state.nudge = lambda queue: beside.submit(erase_once_committed, queue).result()
        admin.post(f"observations/{tree}/contribute")

    assert newest(admin)["title"] == "Add an observation's photos to the library"
    assert len(made) == 1
    assert [id_ for id_ in (tree, *made) if id_ in admin.get("audit").text] == []


def test_a_rotated_key_stops_and_its_users_keep_what_is_theirs(service, leafwise):
    service.admin.import_set(files())
    key_id, old = named_key(service.admin, "app", "Open day")
    own = f"identifications/{old.identify(photo())['id']}"

    printed = leafwise("keys", "rotate", str(key_id)).stdout
    second = old.with_key(printed.removesuffix("\n"), "an install")
    old.get(own, 401)
    second.get(own)
    second.with_key(second.key, "another install").get(own, 404)
    assert told(service.admin) == {
        "Open day": ("changed", {"secret": ("the old one", "a new one")})
    }

    third = service.admin.post(f"keys/{key_id}/rotate", expect=200).json()
    assert (third["id"], third["name"]) == (key_id, "Open day")
    assert third["link"].endswith(third["key"])
    second.get(own, 401)
    old.with_key(third["key"], "an install").get(own)

    service.admin.delete(f"keys/{key_id}")
    service.admin.post(f"keys/{key_id}/rotate", expect=409)
    refused = leafwise("keys", "rotate", str(key_id))
    assert (refused.exit_code, refused.stdout) == (1, "")


def test_revoking_the_last_admin_key_warns(service, leafwise):
    service.admin.create_region("south")
    service.admin.new_key("admin", regions=["south"])
    spare = json.loads(leafwise("keys", "create", "--role", "admin", "--json").stdout)
    assert "No admin key" not in leafwise("keys", "revoke", str(spare["id"])).stderr
    assert "No admin key" in leafwise("keys", "revoke", service.admin.key).stderr
