"""Every route, with every kind of caller. A new route fails here until it is in ROUTES."""

import re
from dataclasses import dataclass, field
from types import SimpleNamespace

import pytest
import schemathesis

from leafwise.imaging.drawing import SHAPES
from tests.support import world
from tests.support.leaves import NAMES, files, photo, zipped
from tests.support.world import LEAF, SPECIES

# Who may call: anyone, a signed link's holder, any key, only the key and client that sent the
# thing, any admin, an admin of the region in question, an admin that is not limited to regions.
ANYONE, LINK, KEY, SENDER, ADMIN, LOCAL_ADMIN, GLOBAL_ADMIN = range(7)

SOUTH = {"region": "south"}


@dataclass
class Route:
    line: str
    who: int
    options: dict = field(default_factory=dict)
    status: int | None = None  # what an allowed request gets, where that is not a success

    def __post_init__(self):
        self.method, self.rule = self.line.split()

    def call(self, client, ids):
        path = re.sub(r"([\w-]+)/<[^>]+>", lambda m: f"{m[1]}/{ids.get(m[1], 1)}", self.rule)
        return client.request(self.method, re.sub("<[^>]+>", "1", path), **self.options)


def v1(line, who, status=None, **options):
    return Route(line.replace(" ", " /api/v1"), who, options, status)


# In an order in which each can succeed.
ROUTES = [
    *(
        Route(f"GET {path}", ANYONE)
        for path in ("/healthz", "/readyz", "/openapi.json", "/v2/_status")
    ),
    Route("GET /metrics", ADMIN),
    v1("GET /pictures/specimens/<id:id>/<picture>", LINK, 403),
    v1("GET /pictures/identifications/<id>/<id:position>", LINK, 403),
    v1("GET /pictures/observations/<id>/<id:position>", LINK, 403),
    v1("GET /pictures/observations/<id>/<id:position>/published", LINK, 403),
    Route(
        "POST /v2/identify/<project>?include-related-images=true", KEY, {"files": {"images": LEAF}}
    ),
    Route("GET /v2/projects", KEY),
    Route("GET /v2/projects/<project>/species", KEY),
    Route("GET /v2/species", KEY),
    Route("GET /v2/languages", KEY),
    v1("GET /me", KEY),
    v1("GET /me/data", KEY),
    v1("GET /me/export", KEY),
    v1("GET /me/link", KEY),
    v1("GET /identifications", KEY),
    v1("DELETE /identifications?idempotency_key=lost", KEY),
    v1("GET /species", KEY),
    v1("GET /species/<id:id>", KEY),
    v1("GET /species/<id:id>/pictures", KEY),
    v1("GET /species/lookup?name=Folium", KEY),
    v1("GET /regions", KEY),
    v1("GET /regions/<slug>", KEY),
    v1("GET /leaf-sets", KEY),
    v1("GET /leaf-sets/<id:id>", KEY),
    v1("GET /contributions", KEY),
    v1("POST /identifications", KEY, files={"photo": LEAF}, data=SOUTH),
    v1("POST /contributions", KEY, files={"photo": LEAF}, data=SOUTH | {"species": SPECIES}),
    v1("GET /identifications/<id>", SENDER),
    v1("GET /contributions/<id>", SENDER),
    v1("POST /identifications/<id>/refine", SENDER, json={"hint": {"rect": [0, 0, 1, 1]}}),
    v1("POST /identifications/<id>/confirm", SENDER, json={"species": SPECIES}),
    v1("POST /contributions/<id>/review", LOCAL_ADMIN, json={"decision": "accept"}),
    v1("DELETE /identifications/<id>", SENDER),
    v1("DELETE /contributions/<id>", SENDER),
    v1("DELETE /contributions", KEY),
    v1("GET /observations", KEY),
    v1("POST /observations", KEY, 404, json={"identification": "gone", "lat": 49.7, "lon": 9.9}),
    v1("GET /observations/map?region=south", LOCAL_ADMIN),
    v1("GET /observations/export?region=south", LOCAL_ADMIN),
    v1("GET /observations/accuracy?region=south", LOCAL_ADMIN),
    v1("GET /observations/<id>", SENDER),
    v1("PATCH /observations/<id>", SENDER, json={"tree_id": "7"}),
    v1("POST /observations/<id>/contribute", LOCAL_ADMIN, 409),
    v1("DELETE /observations/<id>/contribute", LOCAL_ADMIN),
    v1("DELETE /observations/<id>", SENDER),
    v1("GET /trees", KEY),
    v1("GET /trees/map?region=south", LOCAL_ADMIN),
    v1("GET /trees/<id:id>", KEY, 404),
    v1("PATCH /trees/<id:id>", ADMIN, 409, json={"seen": "0" * 16}),
    v1("DELETE /trees/<id:id>", ADMIN),
    v1("GET /trees/export?region=south", LOCAL_ADMIN),
    v1("POST /trees/imports", LOCAL_ADMIN, files={"register": "id,lat\n1,45"}, data=SOUTH),
    v1("GET /registers", ADMIN),
    v1("PUT /registers/<slug>", LOCAL_ADMIN, json={"shown_to_apps": False}),
    v1("GET /overview", ADMIN),
    v1("GET /workers", ADMIN),
    v1("GET /models", ADMIN),
    v1("GET /species/export", ADMIN),
    v1("GET /jobs?region=south", LOCAL_ADMIN),
    v1("GET /jobs/<id>", LOCAL_ADMIN),
    v1("POST /jobs/<id>/cancel", LOCAL_ADMIN, 409),
    v1("POST /jobs/<id>/dismiss", LOCAL_ADMIN, 409),
    v1("POST /jobs/<id>/resume", LOCAL_ADMIN, 409),
    v1("GET /indexes?region=south", LOCAL_ADMIN),
    v1("GET /indexes/<id:id>", LOCAL_ADMIN),
    v1("GET /accuracy?region=south", LOCAL_ADMIN),
    v1("POST /indexes/rollback", LOCAL_ADMIN, json=SOUTH),
    v1("POST /indexes/<id:id>/activate", LOCAL_ADMIN),
    v1("POST /reindex", LOCAL_ADMIN, json=SOUTH),
    v1("POST /comparisons", GLOBAL_ADMIN, json=SOUTH),
    v1("POST /studies", LOCAL_ADMIN, json=SOUTH),
    v1("GET /specimens?region=south", LOCAL_ADMIN),
    v1("GET /suspects?region=south", LOCAL_ADMIN),
    v1("POST /specimens/audit", LOCAL_ADMIN, json=SOUTH),
    v1("POST /specimens/<id:id>/keep", LOCAL_ADMIN, 409),
    v1("DELETE /specimens/<id:id>/keep", LOCAL_ADMIN, 409),
    v1("GET /specimens/<id:id>", LOCAL_ADMIN),
    v1("PATCH /specimens/<id:id>", LOCAL_ADMIN, json={"species": NAMES[SHAPES[2]]}),
    v1("POST /specimens/<id:id>/refine", LOCAL_ADMIN, json={"hint": None}),
    v1("DELETE /specimens/<id:id>", LOCAL_ADMIN),
    v1("GET /leaf-sets/<id:id>/export", LOCAL_ADMIN),
    v1("DELETE /leaf-sets/<id:id>", LOCAL_ADMIN),
    v1(
        "POST /leaf-sets",
        LOCAL_ADMIN,
        files={"archive": zipped(files())},
        data=SOUTH | {"name": "a"},
    ),
    v1("POST /gatherings", LOCAL_ADMIN, json=SOUTH),
    v1("POST /packs/<region>", LOCAL_ADMIN),
    v1("GET /packs", KEY),
    v1("GET /packs/<region>", KEY, 404),
    v1("GET /packs/<region>/files/<sha256>", KEY, 404),
    v1("DELETE /packs/<region>", LOCAL_ADMIN),
    v1("PATCH /regions/<slug>", LOCAL_ADMIN, json={"name": "The South"}),
    v1("PUT /default-region", GLOBAL_ADMIN, json=SOUTH),
    v1("DELETE /default-region", GLOBAL_ADMIN),
    v1("POST /regions", GLOBAL_ADMIN, json={"slug": "west"}),
    v1("DELETE /regions/<slug>", GLOBAL_ADMIN),
    v1("PATCH /species/<id:id>", GLOBAL_ADMIN, json={"family": "Foliaceae"}),
    v1("POST /species/<id:id>/synonyms", GLOBAL_ADMIN, json={"name": "Folium vetus"}),
    v1("DELETE /species/<id:id>/synonyms", GLOBAL_ADMIN, params={"name": "Folium vetus"}),
    v1("POST /species/<id:id>/merge", GLOBAL_ADMIN, json={"into": NAMES[SHAPES[2]]}),
    v1("POST /checklists", GLOBAL_ADMIN, files={"checklist": "scientificName\nAcer rubrum\n"}),
    v1("GET /keys", GLOBAL_ADMIN),
    v1("POST /keys", GLOBAL_ADMIN, json={"role": "admin"}),
    v1("POST /keys/<id:id>/rotate", GLOBAL_ADMIN),
    v1("DELETE /keys/<id:id>", GLOBAL_ADMIN),
    v1("GET /audit", GLOBAL_ADMIN),
    v1("DELETE /me", KEY),
    v1(f"GET /senders?reference={'0' * 32}", GLOBAL_ADMIN, 404),
    v1(f"DELETE /senders?reference={'0' * 32}", GLOBAL_ADMIN, 404),
]
# These serve files that are the same for everyone.
STATIC_BLUEPRINTS = ("pages", "docs")


def routes_for(*who):
    chosen = [route for route in ROUTES if route.who in who]
    return pytest.mark.parametrize("route", chosen, ids=lambda route: route.line)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """For requests that change nothing."""
    with world.outline_service(tmp_path_factory.mktemp("access")) as local:
        app, ids = world.populate(local)
        admin = local.admin
        revoked = admin.new_key("admin")
        admin.delete(f"keys/{revoked.get('me').json()['id']}")
        yield SimpleNamespace(
            local=local,
            ids=ids,
            admin=admin,
            app=app,
            revoked=revoked,
            other_app=admin.new_key("app", "first install"),
            pupil=admin.new_key("identify", "a pupil", regions=["north"]),
            monitor=admin.new_key("monitor"),
            contributor=admin.new_key("contributor"),
            northern_contributor=admin.new_key("contributor", regions=["north"]),
            northern_admin=admin.new_key("admin", regions=["north"]),
        )


def test_the_table_has_every_route(site):
    served = {
        (method, rule.rule)
        for rule in site.local.app.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.endpoint.partition(".")[0] not in STATIC_BLUEPRINTS or method != "GET"
    }
    assert served == {(route.method, route.rule.partition("?")[0]) for route in ROUTES}


@routes_for(KEY, SENDER, ADMIN, LOCAL_ADMIN, GLOBAL_ADMIN)
def test_no_key_a_wrong_key_and_a_revoked_key_are_refused(site, route):
    for client in (site.admin.with_key(None), site.admin.with_key("lw_00"), site.revoked):
        assert route.call(client, site.ids).status_code == 401


def test_a_monitors_key_reads_the_metrics_and_nothing_else(site):
    for route in ROUTES:
        if route.who not in (ANYONE, LINK):
            status = 200 if route.rule == "/metrics" else 403
            assert route.call(site.monitor, site.ids).status_code == status, route.line


def test_an_identify_key_names_plants_anywhere_and_can_share_nothing(site):
    shares = re.compile("/(contributions|observations|leaf-sets|confirm|trees)")
    for route in ROUTES:
        if route.who not in (ANYONE, LINK):
            is_barred = route.who not in (KEY, SENDER) or bool(shares.search(route.rule))
            assert (route.call(site.pupil, site.ids).status_code == 403) == is_barred, route.line
    site.pupil.with_key(site.pupil.key).get("identifications", 403)
    created = site.admin.post("keys", json={"role": "identify"}, expect=201).json()
    assert created["link"].endswith(f"/#key={created['key']}")


@routes_for(ANYONE)
def test_monitoring_needs_no_key_and_names_no_one(site, route):
    reply = route.call(site.admin.with_key(None), site.ids)
    assert reply.status_code == 200
    assert not any(site.ids[name] in reply.text for name in ("identifications", "contributions"))


@routes_for(LINK)
def test_no_key_stands_in_for_a_signature(site, route):
    for client in (site.admin.with_key(None), site.app, site.admin):
        assert route.call(client, site.ids).json()["code"] == "invalid_link"


def test_a_signature_opens_only_its_own_picture(site):
    stranger = site.admin.with_key(None)
    link = site.admin.get(f"specimens/{site.ids['specimens']}").json()["mask_url"]
    assert stranger.get(link).headers["Content-Type"] == "image/png"
    stranger.get(link.replace("/mask", "/photo"), 403)
    stranger.get(link.replace("expires=", "expires=1"), 403)


def test_only_the_plantnet_routes_take_a_key_in_the_query(site):
    stranger = site.admin.with_key(None)
    stranger.get(f"/v2/species?api-key={site.app.key}")
    stranger.get(f"/api/v1/species?api-key={site.app.key}", 401)


@routes_for(ADMIN, LOCAL_ADMIN, GLOBAL_ADMIN)
def test_other_roles_cannot_do_an_admins_work(site, route):
    for client in (site.app, site.contributor, site.northern_contributor):
        assert route.call(client, site.ids).status_code == 403


@routes_for(LOCAL_ADMIN, GLOBAL_ADMIN)
def test_an_admin_of_one_region_cannot_act_in_another(site, route):
    hidden = "/contributions/" in route.rule or "/observations/<id>" in route.rule
    code = route.call(site.northern_admin, site.ids).json()["code"]
    assert code == ("not_found" if hidden else "outside_region")


@routes_for(SENDER)
def test_what_one_install_sent_does_not_exist_for_others(site, route):
    others = [site.app.with_key(site.app.key, client) for client in ("second install", None)]
    others += [site.other_app, site.contributor, site.northern_admin]
    if "/identifications/" in route.rule:
        others.append(site.admin)
    for client in others:
        assert route.call(client, site.ids).status_code == 404


def test_a_limited_key_cannot_change_the_global_library_or_another_region(site):
    admin, leaf = site.northern_admin, photo(SHAPES[0], 60)
    for place in ({"region": "global"}, SOUTH, {"lat": 49.79, "lon": 9.95}):
        for client in (admin, site.northern_contributor):
            client.send("contributions", leaf, species=SPECIES, expect=403, **place)
    admin.upload_set(files(), expect=403)
    admin.delete("leaf-sets/1", 403)
    for order in ({"region": "new"}, {"region": "north", "retire_starter": True}):
        admin.post("gatherings", json=order | {"lat": 60, "lon": 10}, expect=403)
    for path in ("reindex", "studies", "indexes/rollback"):
        admin.post(path, expect=403)
    own = admin.get("regions/north").json()["area"]
    admin.request("PATCH", "regions/north", 200, json={"area": own})
    admin.request("PATCH", "regions/north", 403, json={"area": world.square(9, 49, 2)})
    assert admin.get("regions/north").json()["area"] == own


def test_a_misspelt_limit_makes_no_key(site):
    site.admin.post("keys", json={"role": "admin", "region": "north"}, expect=422)


def test_lists_hold_nothing_of_other_senders_or_regions(site):
    for path in ("contributions", "specimens", "indexes", "jobs"):
        assert site.admin.items(path)
        assert site.northern_admin.items(path) == []
    assert len(site.app.items("contributions")) == 1
    for client in (site.app.with_key(site.app.key, "second"), site.other_app, site.contributor):
        assert client.items("contributions") == []
    site.app.with_key(site.app.key).get("contributions", 403)


def test_no_one_withdraws_the_contributions_of_others_in_bulk(site):
    [seen] = site.admin.items("contributions")
    for target in ({"sender": seen["sender"]}, {"key_id": seen["key_id"]}):
        site.other_app.delete("contributions", 403, **target)
        site.contributor.delete("contributions", 403, **target)
        assert site.northern_admin.delete("contributions", 200, **target).json() == {"withdrawn": 0}
    site.app.with_key(site.app.key).delete("contributions", 403)
    assert site.other_app.delete("contributions", 200).json() == {"withdrawn": 0}


def test_each_route_serves_its_callers_as_documented_and_admins_are_audited(tmp_path):
    private = (world.COLLECTOR, world.LOCALITY, world.POSITION, "1999-08-11")
    with world.outline_service(tmp_path) as local:
        app, ids = world.populate(local)
        admin = local.admin
        southern_admin = admin.new_key("admin", regions=["south"])
        callers = {ADMIN: southern_admin, LOCAL_ADMIN: southern_admin, GLOBAL_ADMIN: admin}
        spec = schemathesis.openapi.from_dict(admin.get("/openapi.json").json())
        seen_by_admins = ""

        for route in ROUTES:
            client = callers.get(route.who, app)
            entries = admin.items("audit")
            reply = route.call(client, ids)

            assert reply.status_code == route.status if route.status else reply.ok, reply.text
            path = re.sub(r"<(?:id:)?(\w+)>", r"{\1}", route.rule.partition("?")[0])
            if path != "/openapi.json":
                spec[path][route.method].validate_response(_as_response(reply))
            if client is app:
                own = [world.POSITION] if path.endswith("/me/export") else []
                assert [secret for secret in private if secret in reply.text] == own, route.line
                assert len(admin.items("audit")) == len(entries)
                continue
            seen_by_admins += reply.text
            if reply.ok and (route.method != "GET" or path.endswith("/export")):
                newest, *older = admin.items("audit")
                assert older == entries, route.line
                assert newest["actor"] == f"key {client.get('me').json()['id']}"
                assert newest["action"] == f"{route.method} {reply.request.path_url.split('?')[0]}"

        added = admin.send("contributions", LEAF, species=SPECIES).json()
        assert admin.items("audit")[0]["detail"]["contribution"] == added["id"]
        assert all(secret in seen_by_admins for secret in private)
        assert "lw_" not in admin.get("audit").text


def _as_response(reply):
    headers = {name: [value] for name, value in reply.headers.items()}
    return schemathesis.Response(reply.status_code, headers, reply.content, reply.request, 0, True)
