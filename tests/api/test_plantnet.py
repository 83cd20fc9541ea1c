from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select

from leafwise.imaging.drawing import SHAPES
from leafwise_api.plantnet import synchronous
from leafwise_db.schema.tables import Identification
from tests.support import world
from tests.support.client import names
from tests.support.leaves import NAMES, blank_page, files, photo
from tests.support.servers import eventually
from tests.support.world import LEAF, SPECIES

LOCAL_SPECIES = NAMES[SHAPES[3]]


class PlantNetClient:
    """It sends its key in the query, and no header."""

    def __init__(self, local):
        self._key = {"api-key": local.admin.new_key("app").key}
        self.http = local.admin.with_key(None)

    def get(self, path, expect=200, **query):
        return self.http.get(f"/v2/{path}", expect, **self._key, **query).json()

    def identify(self, *images, project="all", organs=(), query=None, expect=200):
        return self.http.post(
            f"/v2/identify/{project}",
            params=self._key | (query or {}),
            files=[("images", (f"{n}.jpg", image)) for n, image in enumerate(images)],
            data={"organs": organs},
            expect=expect,
        )


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plantnet")
    with world.outline_service(folder, max_request_mb=1, cors_origins="http://app.test") as local:
        local.admin.import_set(files(SHAPES[3:4]), "northern", region="north")
        facts = {
            "scientific_name": f"{SPECIES} L.",
            "family": "Foliaceae",
            "common_names": {"en": ["drawn leaf"], "de": ["Malblatt", "Zeichenblatt"]},
            "outside_ids": {"gbif": "123"},
        }
        [listed] = local.admin.items("species", q=SPECIES)
        local.admin.request("PATCH", f"species/{listed['id']}", 200, json=facts)
        yield local


@pytest.fixture
def client(service):
    world.answer_photos_at_once(service)
    return PlantNetClient(service)


@pytest.fixture
def unanswered(service):
    service.state.nudge = lambda queue: None
    return PlantNetClient(service)


def message_of(reply):
    body = reply.json()
    assert reply.headers["Content-Type"] == "application/json"
    assert list(body) == ["statusCode", "error", "message"]
    assert body["statusCode"] == reply.status_code
    return body["message"]


def identifications_in(service):
    with service.state.read() as tx:
        return tx.scalar(select(func.count()).select_from(Identification))


def test_the_reply_has_plantnets_shape_and_the_native_ranking(service, client):
    reply = client.identify(LEAF, LEAF, organs=["leaf", "auto"], query={"lang": "de"}).json()

    native = service.admin.identify(LEAF, LEAF)
    assert [r["species"]["scientificNameWithoutAuthor"] for r in reply["results"]] == names(native)
    assert reply["results"][0] == {
        "score": native["results"][0]["score"],
        "species": {
            **taxon(SPECIES, "L."),
            "genus": taxon("Folium"),
            "family": taxon("Foliaceae"),
            "commonNames": ["Malblatt", "Zeichenblatt"],
        },
        "gbif": {"id": "123"},
    }
    assert list(reply["results"][1]) == ["score", "species"]
    assert reply["results"][1]["species"]["family"] == taxon("")
    images = reply["query"].pop("images")
    assert reply["query"] == {
        "project": "all",
        "organs": ["leaf", "auto"],
        "includeRelatedImages": False,
        "noReject": False,
    }
    assert reply["predictedOrgans"] == [
        {"image": images[n], "filename": f"{n}.jpg", "organ": "leaf", "score": 1} for n in (0, 1)
    ]
    assert (reply["language"], reply["preferedReferential"]) == ("de", "all")
    assert reply["bestMatch"] == f"{SPECIES} L."
    assert reply["version"].startswith("Leafwise")
    assert reply["remainingIdentificationRequests"] == 299


def taxon(name, authorship=""):
    return {
        "scientificNameWithoutAuthor": name,
        "scientificNameAuthorship": authorship,
        "scientificName": f"{name} {authorship}".strip(),
    }


def test_related_images_carry_the_credit_and_nothing_of_the_collection(client):
    query = {"include-related-images": "true", "nb-results": 1, "organs": "leaf", "type": "kt"}
    reply = client.identify(LEAF, query=query)

    [result] = reply.json()["results"]
    image = result["images"][0]
    assert (image["author"], image["license"]) == ("Drawn by Leafwise", "CC0")
    assert image["citation"] == "Drawn by Leafwise, CC0"
    for size in "oms":
        assert client.http.get(image["url"][size]).headers["Content-Type"].startswith("image/")
    assert image["date"]["timestamp"] > 1e12
    assert "1999" not in image["date"]["string"]
    assert world.COLLECTOR not in reply.text
    assert world.LOCALITY not in reply.text


def test_a_project_is_a_region(client):
    leaf = photo(SHAPES[3], 50)
    assert client.identify(leaf, project="north").json()["bestMatch"] == LOCAL_SPECIES
    for project in ("all", "k-world-flora", "south"):
        assert LOCAL_SPECIES not in client.identify(leaf, project=project).text
    assert "atlantis" in message_of(client.identify(leaf, project="atlantis", expect=404))


def test_no_leaf_is_species_not_found_unless_rejection_is_off(client):
    assert client.identify(blank_page(), expect=404).json() == {
        "statusCode": 404,
        "error": "Not Found",
        "message": "Species not found",
    }
    assert client.identify(blank_page(), query={"no-reject": "true"}).json()["results"] == []


def test_the_identification_can_be_deleted_through_the_native_api(service, client):
    app = service.admin.new_key("app")
    reply = app.post("/v2/identify/all", files={"images": LEAF}, expect=200)
    app.delete(f"identifications/{reply.headers['Leafwise-Identification']}")


@pytest.mark.parametrize(
    ("images", "options", "status", "words"),
    [
        ([LEAF], {"organs": ["petal"]}, 400, "drawing, not 'petal'"),
        ([LEAF, LEAF], {"query": {"organs": ["leaf", "root"]}}, 400, "not 'root'"),
        ([LEAF, LEAF], {"organs": ["leaf"]}, 400, "as many organs"),
        ([], {"query": {"images": "leaf.jpg"}}, 400, "URLs are not fetched"),
        ([LEAF] * 6, {}, 400, "1 to 5"),
        ([LEAF], {"query": {"nb-results": 0}}, 400, "nb-results"),
        ([LEAF[: len(LEAF) // 2]], {}, 400, ""),
        ([b"some text"], {}, 415, "image"),
        ([LEAF + bytes(1_100_000)], {}, 413, "1 MB"),
        ([LEAF], {"query": {"api-key": "lw_00"}}, 401, "unknown"),
        ([LEAF], {"query": {"api-key": ""}}, 401, "api-key"),
    ],
    ids=lambda value: value if isinstance(value, str | int) else "",
)
def test_a_refusal_has_plantnets_shape_and_names_the_cause(client, images, options, status, words):
    assert words in message_of(client.identify(*images, **options, expect=status))


def test_wrong_addresses_and_methods_have_that_shape_too(client):
    for path in ("/v2", "/v2/diseases"):
        assert "/docs" in message_of(client.http.get(path, 404))
    assert "POST" in message_of(client.http.get("/v2/identify/all", 405))
    assert client.http.get("/v2x", 404).json()["code"] == "not_found"


@pytest.mark.parametrize("database_url", [None])
def test_an_empty_library_is_409_and_a_rate_limit_429(make_local, tmp_path):
    local = make_local(client_rate_limit="1/hour", weights=tmp_path)
    world.answer_photos_at_once(local)
    client = PlantNetClient(local)

    assert "no leaves" in message_of(client.identify(LEAF, expect=409))
    reply = client.identify(LEAF, expect=429)
    assert "limit" in message_of(reply)
    assert int(reply.headers["Retry-After"]) > 0


def test_more_can_wait_than_there_are_database_connections(service, unanswered):
    room = service.app.extensions["leafwise"].waiting_room
    with ThreadPoolExecutor(12) as pool:
        replies = [pool.submit(unanswered.identify, LEAF) for _ in range(12)]
        eventually(lambda: len(room) == 12, 40, "twelve waiting requests")
        assert service.state.engine.pool.checkedout() <= 1  # the room's own
        service.work()
    assert {reply.result().json()["bestMatch"] for reply in replies} == {f"{SPECIES} L."}


def test_a_request_that_no_worker_answers_leaves_no_work_behind(service, unanswered, monkeypatch):
    monkeypatch.setattr(synchronous, "PATIENCE_SECONDS", 0.1)
    before = identifications_in(service)

    reply = unanswered.identify(LEAF, expect=503)

    assert "in time" in message_of(reply)
    assert "Retry-After" in reply.headers
    assert identifications_in(service) == before
    assert service.stored("uploads") == []


def test_a_full_waiting_room_refuses_before_it_accepts(service, unanswered, monkeypatch):
    monkeypatch.setitem(service.app.extensions, "leafwise", service.app.extensions["leafwise"])
    world.limit_long_polls(service, 0)
    assert "Too many" in message_of(unanswered.identify(LEAF, expect=503))


def test_projects_are_all_and_the_regions(client):
    counts = [(each["id"], each["speciesCount"]) for each in client.get("projects")]
    assert counts == [("all", 3), ("north", 4), ("south", 3)]
    assert [each["id"] for each in client.get("projects", lat=60, lon=10)] == ["north", "all"]
    assert [each["id"] for each in client.get("projects", lat=-60, lon=10)] == ["all"]
    client.get("projects", 400, lat=60)


def test_species_are_listed_by_prefix_and_page(client):
    everything = client.get("projects/north/species")
    assert len(everything) == 4
    assert client.get("projects/north/species", pageSize=3, page=2) == everything[3:]
    assert client.get("species", page=2) == []
    [found] = client.get("species", prefix=SPECIES[:-1].lower(), lang="de")
    assert found == {
        "id": found["id"],
        "scientificNameWithoutAuthor": SPECIES,
        "scientificNameAuthorship": "L.",
        "commonNames": ["Malblatt", "Zeichenblatt"],
        "gbifId": 123,
    }
    assert client.get("species", prefix="%") == []


def test_languages_and_status(client):
    assert client.get("languages") == ["de", "en"]
    assert client.http.get("/v2/_status").json() == {"status": "ok"}


def test_only_the_origins_in_the_settings_may_call_from_a_browser(client):
    def allowed(origin, method, path):
        headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
        reply = client.http.request(method, path, headers=headers)
        return reply.headers.get("Access-Control-Allow-Origin")

    for request in (("OPTIONS", "/api/v1/identifications"), ("POST", "/v2/identify/all")):
        assert allowed("http://app.test", *request) == "http://app.test"
        assert allowed("http://other.test", *request) is None
