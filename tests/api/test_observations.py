"""Recording trees, and what owners and admins may do with the records."""

import pytest
from sqlalchemy import update

from leafwise_db.observations.real_use import Rate
from leafwise_db.schema.tables import Identification
from leafwise_db.storage import trash
from tests.support import world
from tests.support.leaves import photo
from tests.support.survey import LOBED, OTHER, OWN, PLACE, SHAPE, Survey, patch


@pytest.fixture
def survey(tmp_path, database_url):
    with world.outline_service(tmp_path, database_url=database_url) as local:
        yield Survey(local)


def ids(client, **query):
    return [each["id"] for each in client.items("observations", **query)]


def test_an_observation_is_its_owners_and_its_admins_until_it_is_withdrawn(survey):
    admin, app, local = survey.admin, survey.app, survey.local
    asked = survey.body(tree_id="T-1", notes="Hollow", observed_at="2026-05-31T23:30:00-02:00")
    once = {"Idempotency-Key": "first"}

    made = app.post("observations", json=asked, headers=once, expect=201)

    tree, path = made.json(), made.headers["Location"]
    assert asked.items() <= tree.items()
    assert (tree["scientific_name"], tree["region"], tree["licence"]) == (OWN, "south", "CC BY 4.0")
    app.post("observations", json=asked | {"notes": ""}, headers=once, expect=422)
    for fault, status in [
        ({"lat": 91}, 422),
        ({"observed_at": "2026-05-31T23:30:00"}, 422),
        ({"observed_at": "2999-01-01T00:00:00Z"}, 422),
        ({"licence": "CC BY-SA 4.0"}, 422),
        ({"species": "?"}, 422),
        ({"species_id": 999}, 404),
        ({"identification": "another's"}, 404),
    ]:
        app.post("observations", json=asked | fault, expect=status)
    assert local.stored("observations") == [f"observations/{tree['id']}/0"]

    with local.state.write() as tx:
        tx.execute(update(Identification).values(expired=True))
    assert app.post("observations", json=asked, expect=409).json()["code"] == "photo_expired"
    app.delete(f"identifications/{asked['identification']}")
    assert app.post("observations", json=asked, headers=once, expect=201).json()["id"] == tree["id"]
    link = app.get(path).json()["photos"][0]["url"]
    assert app.get(link).content[:2] in (b"\xff\xd8", b"\x89P")

    northern, southern = (admin.new_key("admin", regions=[slug]) for slug in ("north", "south"))
    for stranger in (app.with_key(app.key, "another phone"), northern):
        assert ids(stranger) == []
        for method in ("GET", "PATCH", "DELETE"):
            stranger.request(method, path, 404)
    assert northern.get("observations/map").json()["clusters"] == []
    assert tree["id"] not in northern.get("observations/export").text
    app.with_key(app.key).get("observations", 403)
    assert ids(app) == ids(southern) == [tree["id"]] and ids(southern, mine=True) == []
    patch(app, tree, 403, status="confirmed")
    patch(southern, tree, 403, licence="CC0")
    patch(app, tree, 422, lat=1)
    changed = patch(app, tree, notes=None, licence="cc0", lat=49.5, lon=9.5)
    assert (changed["notes"], changed["licence"], changed["lat"]) == ("", "CC0 1.0", 49.5)
    assert changed["tree_id"] == "T-1"

    app.delete(path)
    app.get(path, 404)
    app.get(link, 404)
    assert local.stored("observations") == []


def test_admins_find_confirm_and_correct_the_doubtful_first(survey):
    admin, app = survey.admin, survey.app
    likely = survey.record(species=OWN, observed_at="2026-06-01T12:00:00Z", notes="By the mill")
    unlikely = survey.record(species=OTHER, lat=49.0, observed_at="2026-04-01T12:00:00Z")
    new = survey.record(species="Sorbus domestica", lat=-17.0, lon=179.9, accuracy_m=80)
    assert (
        survey.record(species=OWN, observed_at="2026-06-01T12:00:00Z", notes="By the mill")["id"]
        == likely["id"]
    )

    assert ids(admin, order="doubtful")[-1] == likely["id"]
    first = admin.get("observations", order="doubtful", limit=2).json()
    assert ids(admin, order="doubtful", cursor=first["next_cursor"]) == [likely["id"]]
    assert ids(admin, since="2026-05-01", region="south") == [likely["id"]]
    assert ids(admin, species=OTHER) == ids(admin, bbox="9,48,10,49.1") == [unlikely["id"]]
    assert (
        ids(admin, species="sorbus domestica") == ids(admin, bbox="179,-20,-179,0") == [new["id"]]
    )
    admin.get("observations", 422, bbox="9,50,10,49")
    assert (new["species"], new["region"]) == (None, None)
    assert [each["code"] for each in new["concerns"]] == [
        "new_species",
        "disagreement",
        "vague_place",
    ]
    world_wide = admin.get("observations/map", bbox="-180,-90,180,90", across=4).json()["clusters"]
    assert sorted((each["count"], each["observation"]) for each in world_wide) == [
        (1, new["id"]),
        (2, None),
    ]
    assert len(admin.get("observations/map", bbox="9,48,11,50").json()["clusters"]) == 2
    assert "2 observations wait to be confirmed." in admin.get("overview").text

    corrected = patch(admin, unlikely, species=OWN, seen="unconfirmed")
    assert (corrected["status"], corrected["corrected"], corrected["given_name"]) == (
        "confirmed",
        True,
        OTHER,
    )
    [thing] = admin.items("audit")[0]["things"]
    assert [(each["old"], each["new"]) for each in thing["changes"]] == [
        ("unconfirmed", "confirmed"),
        (OTHER, OWN),
    ]
    patch(admin.new_key("admin"), unlikely, 409, status="rejected", seen="unconfirmed")
    assert patch(admin, unlikely, status="unconfirmed", species=OTHER)["corrected"] is False
    patch(admin, new, 409, status="confirmed", new_species=False)
    assert patch(admin, new, status="confirmed")["species"]["genus"] == "Sorbus"
    assert admin.get("species/lookup", name="Sorbus domestica").json()["species"]
    patch(admin, likely, status="confirmed", notes="At 49.79123 north")
    assert patch(app, likely, species=OWN)["status"] == "confirmed"
    assert patch(app, likely, species=LOBED)["status"] == "unconfirmed"
    assert not any(secret in admin.get("audit").text for secret in ("mill", "49.79"))

    patch(admin, likely, species=OTHER)
    merged = unlikely["species"]["id"]
    admin.post(f"species/{merged}/merge", json={"into": LOBED}, expect=200)
    survivor = app.get(f"observations/{likely['id']}").json()
    assert (survivor["scientific_name"], survivor["corrected"]) == (LOBED, False)
    admin.request(
        "PATCH",
        f"species/{survivor['species']['id']}",
        200,
        json={"scientific_name": "Folium novum"},
    )
    assert {each["scientific_name"] for each in admin.items("observations", species=OTHER)} == {
        "Folium novum"
    }
    assert len(ids(admin, species="Folium novum")) == 2


def test_a_confirmed_observation_is_a_specimen_only_on_its_owners_terms(survey):
    admin, app, local = survey.admin, survey.app, survey.local
    tree = survey.record(credit="A volunteer", licence="CC BY-NC")
    path = f"observations/{tree['id']}"

    def contribute():
        made = admin.follow(admin.post(f"{path}/contribute"))
        if made["status"] == "pending":
            admin.post(
                f"contributions/{made['id']}/review", json={"decision": "accept"}, expect=200
            )
        return made

    admin.post(f"{path}/contribute", expect=409)
    patch(admin, tree, status="confirmed")
    made = contribute()
    assert contribute()["id"] == made["id"] == app.items("contributions")[0]["id"]
    [specimen] = admin.items("specimens", region="south")
    assert (specimen["credit"], specimen["licence"]) == ("A volunteer", "CC BY-NC 4.0")
    assert str(PLACE["lat"]) not in admin.get(f"specimens/{specimen['id']}").text

    assert patch(app, tree, credit="")["contribution"] is None
    assert admin.items("specimens", region="south") == []
    app.delete(f"contributions/{contribute()['id']}")
    assert admin.post(f"{path}/contribute", expect=409).json()["code"] == "withdrawn"

    for leave in ("withdrawn", "erased"):
        tree = patch(admin, survey.record(tree_id=leave), status="confirmed")
        path = f"observations/{tree['id']}"
        contribute()
        assert len(admin.items("specimens", region="south")) == 1
        if leave == "withdrawn":
            app.delete(path)
        else:
            assert admin.delete("senders", 200, reference=tree["id"]).json()["observations"] == 2
        assert admin.items("specimens", region="south") == []
    trash.empty(local.state)
    assert ids(admin) == local.stored("observations") == local.stored("contributions") == []


def test_real_use_counts_each_answer_once_against_what_a_person_said(survey):
    admin, app = survey.admin, survey.app

    def record(month, seed, top_k=5, **fields):
        asked = app.identify(photo(SHAPE, seed), top_k=top_k)["id"]
        when = f"2026-{month}-01T00:30:00+02:00"
        return survey.record(identification=asked, observed_at=when, **fields)

    right = record("05", 60, species=OWN)
    survey.record(
        identification=right["identification"],
        species=OWN,
        observed_at=right["observed_at"],
        tree_id="again",
    )
    app.post(
        f"identifications/{right['identification']}/confirm", json={"species": OWN}, expect=202
    )
    patch(admin, record("05", 61, species=OWN), species=OTHER)
    record("06", 62, species="Sorbus domestica", lat=60)
    record("06", 63, top_k=1, species=OWN)
    record("06", 64)  # nobody chose its name
    patch(admin, record("06", 65, species=OWN), status="rejected")
    app.post(f"identifications/{survey.identification}/confirm", json={"species": OWN}, expect=202)

    report = admin.get("observations/accuracy").json()

    def counts(rates):
        return [(rates[name]["right"], rates[name]["n"]) for name in ("top1", "top5")]

    assert (counts(report["overall"]), counts(report["confirmed"])) == (
        [(3, 5), (3, 4)],
        [(0, 1), (1, 1)],
    )
    assert {each["region"]: counts(each)[0] for each in report["by_region"]} == {
        None: (1, 1),
        "north": (0, 1),
        "south": (2, 3),
    }
    assert {each["scientific_name"]: counts(each)[0] for each in report["by_species"]} == {
        OTHER: (0, 1),
        "Sorbus domestica": (0, 1),
        OWN: (3, 3),
    }
    months = {each["month"]: counts(each)[0] for each in report["by_month"]}
    assert len(months) == 3 and months["2026-05"] == months["2026-06"] == (1, 2)
    checked = admin.get("observations/accuracy", confirmed=True, region="south").json()
    assert [each["scientific_name"] for each in checked["by_species"]] == [OTHER]
    admin.post(f"species/{right['species']['id']}/merge", json={"into": OTHER}, expect=200)
    assert counts(admin.get("observations/accuracy").json()["overall"])[0] == (4, 5)


@pytest.mark.parametrize(("right", "n"), [(0, 1), (20, 20), (81, 263)])
def test_the_interval_is_wilsons(right, n):
    from scipy.stats import binomtest

    expected = binomtest(right, n).proportion_ci(method="wilson")
    assert Rate(right, n).interval == pytest.approx(tuple(expected), abs=1e-6)
