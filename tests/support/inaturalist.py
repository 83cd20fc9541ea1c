"""A loopback server that answers in the shape of iNaturalist's API, and serves its photos.

It is also a proxy that leads to itself, whatever host is asked for.
"""

import json
import math
import random
import re
import socket
import struct
import threading
import time
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from unittest import mock
from urllib.parse import parse_qsl, urlsplit

from leafwise.sources import pacing
from tests.support.drawn_sets import SPECIES
from tests.support.leaves import photo

MUNICH, FAR_AWAY = (48.14, 11.58), (-33.9, 151.2)
_ANNOTATIONS = {
    **{"leaf": (36, 38), "leaf buds": (36, 37), "no live leaves": (36, 40)},
    **{"flower": (12, 13), "fruit": (12, 14), "flower buds": (12, 15)},
}
# Those of its parameters that this server acts on. v2 refuses one that it does not know.
_PARAMETERS = """id id_below taxon_id iconic_taxa quality_grade captive photos photo_license term_id
    term_value_id month place_id lat lng radius swlat swlng nelat nelng page per_page order order_by
    fields"""
_KINGDOMS = {"Plantae": 47126, "Animalia": 1}
# The other fields of the real replies. Leafwise reads none of them but `spam`, so they are null.
_TAXON_FIELDS = """ancestry atlas_id complete_species_count current_synonymous_taxon_ids
    default_photo extinct flag_counts iconic_taxon_id parent_id rank_level taxon_changes_count
    taxon_schemes_count endemic min_species_ancestry min_species_taxon_id threatened introduced
    native photos_locked created_at universal_search_rank conservation_status observations_count"""
_OBSERVATION_FIELDS = """cached_votes_total comments comments_count community_taxon_id created_at
    created_at_details created_time_zone description faves faves_count flags geoprivacy
    ident_taxon_ids identifications identifications_count identifications_most_agree
    identifications_most_disagree identifications_some_agree map_scale mappable non_owner_ids
    oauth_application_id obscured observation_photos observed_on_details observed_on_string
    observed_time_zone ofvs outlinks owners_identification_from_vision place_guess place_ids
    positional_accuracy preferences private_location project_ids project_ids_with_curator_id
    project_ids_without_curator_id project_observations public_positional_accuracy quality_metrics
    reviewed_by site_id sounds spam species_guess tags taxon_geoprivacy time_observed_at
    time_zone_offset updated_at uuid votes"""


@dataclass
class Answer:
    """What a fault answers with. `drip` is the seconds between its bytes, headers included."""

    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    drip: float = 0


DROPPED = Answer(0)  # the connection is reset
DEAD_LINK = Answer(404)
SERVER_ERROR = Answer(503)
WEB_PAGE = Answer(200, b"<!DOCTYPE html><title>Gone</title>", {"Content-Type": "image/jpeg"})
EMPTY_PAGE = Answer(200, b'{"total_results": 9, "page": 1, "per_page": 0, "results": []}')


def too_many_requests(seconds=1):
    return Answer(429, headers={"Retry-After": str(seconds)})


@dataclass
class Request:
    path: str
    query: dict
    headers: dict
    at: float


class FakeINaturalist:
    """Use it in a `with`. Its attributes may be changed while it runs.

    `page_size` caps every page. `photo_delay` and `api_delay` are seconds before each answer.
    `drop_share` of the connections are reset, some before TLS or the request is read, and some
    halfway through the reply. `api_bytes` counts the API's replies. `on_request` is called with
    each request before it is answered.
    """

    def __init__(self, tls=None):
        self.page_size, self.photo_delay, self.api_delay = 500, 0, 0
        self.drop_share, self.dropped, self.api_bytes = 0, 0, 0
        self.tls, self.tunnel_tls, self._dice = tls, None, random.Random(1)
        self._by_taxon = defaultdict(list)
        self.on_request = lambda request: None
        self.requests, self.most_at_once = [], 0
        self.taxa, self.observations, self.places = {}, [], []
        self._photos, self._faults, self._ids = {}, [], count(1001)
        self._lock, self._at_once = threading.Lock(), 0
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, self))
        self.port = self._server.server_port
        self.root = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def settings(self):
        """Keywords for `Settings` that send everything here."""
        return {
            "inaturalist_url": f"{self.root}/v1",
            "fetch_private_hosts": f"127.0.0.1:{self.port}",
        }

    @property
    def environment(self):
        return {f"LEAFWISE_{key.upper()}": value for key, value in self.settings.items()}

    def asked(self, prefix):
        return [request for request in self.requests if request.path.startswith(prefix)]

    def fail(self, prefix, answer, times=math.inf, after=0):
        """Give `answer` for a path or URL with this start, once `after` requests have passed."""
        self._faults.append([prefix.removeprefix(self.root), answer, times, after])

    def add_drawn(self, species=SPECIES, each=4):
        for name, shape in species.items():
            for seed in range(each):
                self.observe(name, partial(photo, shape, seed), organs=["leaf"])
        return self

    def add_folder(self, folder, keep=lambda path: True):
        """An observation in Munich for each photo in a folder of species folders."""
        for path in filter(keep, sorted(folder.glob("*/*.jpg"))):
            self.observe(path.parent.name.replace("_", " ").capitalize(), path.read_bytes)
        return self

    def add_place(self, display_name, at=MUNICH, radius_km=20, within=()):
        """As iNaturalist has it: "Munich, BY, DE". `within` are the ids of wider places."""
        (lat, lon), reach = at, radius_km / 111
        corners = [(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]
        ring = [[lon + x * reach, lat + y * reach] for x, y in corners]
        place = {
            "id": (key := next(self._ids)),
            "ancestor_place_ids": [*within, key] if within else None,
            **{"slug": str(key), "place_type": 7, "admin_level": None, "bbox_area": 4 * reach**2},
            "name": display_name.split(",")[0],
            "display_name": display_name,
            "location": f"{lat},{lon}",
            "bounding_box_geojson": {"type": "Polygon", "coordinates": [ring]},
            "geometry_geojson": None,
        }
        self.places.append((place, at, radius_km))
        return place["id"]

    def add_taxon(self, name, *, family="Arboraceae", kingdom="Plantae", names=(), synonyms=()):
        """A species or a genus, below its ancestors. `names` are pairs of locale and name."""
        genus, words = name.split()[0], len(name.split())
        line = [(family, "family"), (genus, "genus")]
        if words > 1:
            rank = "hybrid" if "×" in name else "species" if words == 2 else "subspecies"
            line += [(" ".join(name.split()[:2]), "species")] * (rank == "subspecies")
            line.append((name, rank))
        ancestors = []
        for text, rank in line:
            if (text, kingdom) not in self.taxa:
                key = next(self._ids)
                self.taxa[text, kingdom] = {
                    "id": key,
                    "name": text,
                    "rank": rank,
                    "is_active": True,
                    **dict.fromkeys(_TAXON_FIELDS.split()),
                    "iconic_taxon_name": kingdom,
                    "ancestor_ids": [_KINGDOMS[kingdom], *(a["id"] for a in ancestors), key],
                    "ancestors": list(ancestors),
                    "names": [{"name": text, "locale": "sci", "is_valid": True}],
                    "wikipedia_url": f"https://en.wikipedia.org/wiki/{text}",
                    "wikipedia_summary": f"<i><b>{text}</b></i> has leaves &amp; roots.",
                }
            taxon = self.taxa[text, kingdom]
            ancestors.append({key: taxon[key] for key in ("id", "name", "rank")})
        taxon["names"] += [{"name": n, "locale": at, "is_valid": True} for at, n in names]
        taxon["names"] += [{"name": n, "locale": "sci", "is_valid": False} for n in synonyms]
        return taxon

    def observe(
        self, name, *contents, licences=None, at=MUNICH, organs=(), user=None, month=None, **fields
    ):
        """Add an observation, and give its photos' URLs. A content is bytes, or gives them.

        `fields` replace those of the reply. With `captive=True` its grade is casual.
        """
        key, contents = next(self._ids), contents or [photo]
        user, photos = user or f"observer{len(self.observations)}", []
        for content, licence in zip(contents, licences or ["cc-by"] * len(contents), strict=True):
            self._photos[number := next(self._ids)] = content
            terms = f"some rights reserved ({licence.upper()})" if licence else None
            credit = f"(c) {user}, {terms or 'all rights reserved'}"
            photos.append(
                {
                    "id": number,
                    "license_code": licence,
                    "url": f"{self.root}/photos/{number}/square.jpg",
                    "attribution": "no rights reserved" if licence == "cc0" else credit,
                    "original_dimensions": {"width": 2048, "height": 1536},
                    "flags": [],
                }
            )
        self.observations.append(
            {
                "id": key,
                "uri": f"https://www.inaturalist.org/observations/{key}",
                "taxon": self._brief(self.add_taxon(name)),
                "user": {"id": key, "login": user, "name": None},
                "observed_on": f"2023-{month or 4 + len(self.observations) % 7:02}-15",
                "quality_grade": "casual" if fields.get("captive") else "research",
                "captive": False,
                "license_code": "cc-by",
                "num_identification_agreements": 1,
                "num_identification_disagreements": 0,
                "annotations": [
                    {"controlled_attribute_id": term, "controlled_value_id": value, "vote_score": 0}
                    for term, value in map(_ANNOTATIONS.get, organs)
                ],
                "location": f"{at[0]},{at[1]}",
                "geojson": {"type": "Point", "coordinates": [at[1], at[0]]},
                "photos": photos,
                **fields,
            }
        )
        for taxon_id in self.observations[-1]["taxon"]["ancestor_ids"]:
            self._by_taxon[str(taxon_id)].append(self.observations[-1])
        return [each["url"].replace("square", "medium") for each in photos]

    def answer(self, request):
        is_photo = request.path.startswith("/photos/")
        with self._lock:
            self.requests.append(request)
            fault = self._fault(request.path)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            self.on_request(request)
            time.sleep(self.photo_delay if is_photo else self.api_delay)
            answer = fault or (self._photo(request.path) if is_photo else self._api(request))
            self.api_bytes += 0 if is_photo else len(answer.body)
            return answer
        finally:
            with self._lock:
                self._at_once -= 1

    def drop(self):
        """When the next connection is reset, if it is."""
        with self._lock:
            is_dropped = self._dice.random() < self.drop_share
            self.dropped += is_dropped
            return is_dropped and ("at once", "halfway")[self.dropped % 2]

    def _fault(self, path):
        for fault in self._faults:
            prefix, answer, times, after = fault
            if path.startswith(prefix) and times > 0:
                fault[3 if after else 2] -= 1
                if not after:
                    return answer
        return None

    def _photo(self, path):
        _, _, number, name = path.split("/")
        content = self._photos.get(int(number))
        if content is None or name != "medium.jpg":
            return DEAD_LINK
        return Answer(200, content() if callable(content) else content)

    def _api(self, request):
        query, most = request.query, 30
        version, *route = request.path.split("/")[1:]
        unknown = query.keys() - set(_PARAMETERS.split())
        if version == "v2" and (unknown or not query.get("radius", "1").isdecimal()):
            return Answer(422)
        match [version, *route]:
            case ["v1" | "v2", "observations"]:
                results, most = self._observations(query), 200
                results.sort(key=lambda each: each["id"], reverse=query.get("order") != "asc")
            case ["v1" | "v2", "observations", "species_counts"]:
                results, most = self._species_counts(query), 500
            case ["v1", "taxa"]:
                results = self._search_taxa(query)
            case ["v1", "taxa", ids]:
                hidden = () if query.get("all_names") == "true" else ("names",)
                found = [t for t in self.taxa.values() if str(t["id"]) in ids.split(",")]
                return _json(len(found), [_without(taxon, *hidden) for taxon in found])
            case ["v1", "places", "autocomplete"]:
                results, most = self._places(query), 10
            case ["v1", "search"] if query["sources"] == "places":
                results = [{"type": "Place", "record": each} for each in self._places(query)]
            case ["v1", "places", ids]:
                results = [place for place, *_ in self.places if str(place["id"]) in ids.split(",")]
            case _:
                return DEAD_LINK
        size = min(int(query.get("per_page", 30)), most, self.page_size)
        start = (int(query.get("page", 1)) - 1) * size
        page = results[start : start + size]
        if route == ["observations"]:
            page = [dict.fromkeys(_OBSERVATION_FIELDS.split()) | each for each in page]
        if version == "v2":
            page = _only(_rison(query.get("fields", "(uuid:!t)")), page)
        return _json(len(results), page)

    def _places(self, query):
        return [each for each, *_ in self.places if query["q"].lower() in each["name"].lower()]

    def _observations(self, query):
        def any_of(key, values):
            return key not in query or not set(query[key].split(",")).isdisjoint(map(str, values))

        taxa = query["taxon_id"].split(",") if "taxon_id" in query else ()
        of_taxa = {each["id"]: each for taxon in taxa for each in self._by_taxon[taxon]}
        return [
            each
            for each in (of_taxa.values() if taxa else self.observations)
            if any_of("month", [int(each["observed_on"][5:7])])
            and each["id"] < int(query.get("id_below", 2**62))
            and any_of("id", [each["id"]])
            and any_of("iconic_taxa", [each["taxon"]["iconic_taxon_name"]])
            and any_of("quality_grade", [each["quality_grade"]])
            and any_of("captive", [json.dumps(each["captive"])])
            and any_of("photo_license", [p["license_code"] for p in each["photos"]])
            and any_of("term_id", [a["controlled_attribute_id"] for a in each["annotations"]])
            and any_of("term_value_id", [a["controlled_value_id"] for a in each["annotations"]])
            and self._within(each["geojson"]["coordinates"][::-1], query)
        ]

    def _within(self, at, query):
        if "place_id" in query:
            return any(
                str(place["id"]) == query["place_id"] and _km(at, centre) <= radius
                for place, centre, radius in self.places
            )
        if "lat" in query:
            return _km(at, (float(query["lat"]), float(query["lng"]))) <= float(query["radius"])
        if "swlat" in query:
            south, west, north, east = (
                float(query[k]) for k in ("swlat", "swlng", "nelat", "nelng")
            )
            return south <= at[0] <= north and (at[1] - west) % 360 <= (east - west) % 360
        return True

    def _species_counts(self, query):
        def species(taxon):
            name = " ".join(taxon["name"].split()[:2]) if taxon["rank"] == "subspecies" else None
            return name or taxon["name"]

        counts = Counter(species(each["taxon"]) for each in self._observations(query))
        return [
            {"count": number, "taxon": self._counted(self.taxa[name, "Plantae"])}
            for name, number in counts.most_common()
        ]

    def _search_taxa(self, query):
        def plain(text):
            return text.replace("× ", "").lower()

        results = []
        for taxon in self.taxa.values():
            names = [each["name"] for each in taxon["names"]]
            if matched := [name for name in names if plain(name).startswith(plain(query["q"]))]:
                listed = {"names": taxon["names"]} if query.get("all_names") == "true" else {}
                results.append(self._counted(taxon) | listed | {"matched_term": matched[0]})
        return results

    def _counted(self, taxon):
        number = len(self._by_taxon[str(taxon["id"])])
        return self._brief(taxon) | {"observations_count": number}

    def _brief(self, taxon):
        english = [each["name"] for each in taxon["names"] if each["locale"] == "en"]
        brief = _without(taxon, "names", "ancestors", "wikipedia_summary")
        return brief | {"preferred_common_name": next(iter(english), None)}


@contextmanager
def unpaced():
    """A server that this process may ask as fast as it likes."""
    limits = mock.patch.multiple(pacing, REQUESTS_PER_SECOND=1000, FIRST_PAUSE_SECONDS=0.001)
    with FakeINaturalist() as fake, limits:
        yield fake


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, fake, connection, *arguments):
        self.fake, self.drop = fake, fake.drop()
        if self.drop == "at once":
            _reset(connection)
            return
        with suppress(OSError), ExitStack() as exits:  # a client may leave at any time
            if fake.tls:
                connection = exits.enter_context(fake.tls.wrap_socket(connection, server_side=True))
            super().__init__(connection, *arguments)

    def do_CONNECT(self):
        """Unless a fault is set for "HOST:PORT", it answers in the tunnel with `tunnel_tls`."""
        request = Request(self.path, {}, dict(self.headers), time.time())
        self.fake.requests.append(request)
        fault = self.fake._fault(self.path)
        self.wfile.write(f"HTTP/1.0 {fault.status if fault else 200} Answer\r\n\r\n".encode())
        if not fault:
            with self.fake.tunnel_tls.wrap_socket(
                self.connection, server_side=True
            ) as self.request:
                self.setup()
                self.handle()
                self.finish()

    def do_GET(self):
        url = urlsplit(self.path)
        request = Request(url.path, dict(parse_qsl(url.query)), dict(self.headers), time.time())
        answer = self.fake.answer(request)
        headers = {"Content-Length": len(answer.body), **answer.headers}
        lines = "".join(
            f"{key}: {value}\r\n" for key, value in headers.items() if value is not None
        )
        reply = f"HTTP/1.0 {answer.status} Answer\r\n{lines}\r\n".encode() + answer.body
        if answer is DROPPED or self.drop:
            self.wfile.write(reply[: len(reply) // 2] * (answer is not DROPPED))
            _reset(self.connection)
            return
        step = 1 if answer.drip else len(reply)
        for start in range(0, len(reply), step):
            self.wfile.write(reply[start : start + step])
            time.sleep(answer.drip)


def _reset(connection):
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.close()


def _rison(text):
    """As much of RISON as a choice of fields needs: "(id:!t,user:(login:!t))"."""
    quoted = re.sub(r"(\w+):", r'"\1":', text).replace("!t", "true")
    return json.loads(quoted.replace("(", "{").replace(")", "}"))


def _only(fields, value):
    if isinstance(value, list):
        return [_only(fields, each) for each in value]
    if isinstance(value, dict):
        wanted = {"id": True} if fields is True else fields
        return {key: _only(inner, value[key]) for key, inner in wanted.items() if key in value}
    return value


def _json(total, results):
    reply = {"total_results": total, "page": 1, "per_page": len(results), "results": results}
    return Answer(200, json.dumps(reply).encode(), {"Content-Type": "application/json"})


def _without(record, *keys):
    return {key: value for key, value in record.items() if key not in keys}


def _km(one, other):
    return 111 * math.hypot(one[0] - other[0], (one[1] - other[1]) * math.cos(math.radians(one[0])))
