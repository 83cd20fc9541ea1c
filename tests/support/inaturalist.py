"""A loopback server that answers in the shape of iNaturalist's API, and serves its photos."""

import json
import math
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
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
_ANNOTATIONS = {"leaf": (36, 38), "flower": (12, 13), "fruit": (12, 14)}
_KINGDOMS = {"Plantae": 47126, "Animalia": 1}


@dataclass
class Answer:
    """What a fault answers with. `drip` is the seconds between its bytes, headers included."""

    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)
    drip: float = 0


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
    `on_request` is called with each request before it is answered.
    """

    def __init__(self, tls=None):
        self.page_size, self.photo_delay, self.api_delay = 500, 0, 0
        self.on_request = lambda request: None
        self.requests, self.most_at_once = [], 0
        self.taxa, self.observations, self.places = {}, [], []
        self._photos, self._faults, self._ids = {}, [], count(1001)
        self._lock, self._at_once = threading.Lock(), 0
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, self))
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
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

    def add_place(self, display_name, at=MUNICH, radius_km=20):
        (lat, lon), reach = at, radius_km / 111
        corners = [(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]
        ring = [[lon + x * reach, lat + y * reach] for x, y in corners]
        place = {
            "id": next(self._ids),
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
                    "flags": [],
                }
            )
        self.observations.append(
            {
                "id": key,
                "uri": f"https://www.inaturalist.org/observations/{key}",
                "taxon": self._brief(self.add_taxon(name)),
                "user": {"login": user, "name": None},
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
            return fault or (self._photo(request.path) if is_photo else self._api(request))
        finally:
            with self._lock:
                self._at_once -= 1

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
        match request.path.split("/")[1:]:
            case ["v1", "observations"]:
                results, most = self._observations(query), 200
                if (query.get("order_by"), query.get("order")) != ("id", "asc"):
                    results.reverse()
            case ["v1", "observations", "species_counts"]:
                results, most = self._species_counts(query), 500
            case ["v1", "taxa"]:
                results = self._search_taxa(query)
            case ["v1", "taxa", ids]:
                hidden = () if query.get("all_names") == "true" else ("names",)
                found = [t for t in self.taxa.values() if str(t["id"]) in ids.split(",")]
                return _json(len(found), [_without(taxon, *hidden) for taxon in found])
            case ["v1", "places", "autocomplete"]:
                start = query["q"].lower()
                results = [p for p, *_ in self.places if p["name"].lower().startswith(start)]
            case ["v1", "places", key]:
                results = [place for place, *_ in self.places if str(place["id"]) == key]
            case _:
                return DEAD_LINK
        size = min(int(query.get("per_page", 30)), most, self.page_size)
        start = (int(query.get("page", 1)) - 1) * size
        return _json(len(results), results[start : start + size])

    def _observations(self, query):
        def any_of(key, values):
            return key not in query or not set(query[key].split(",")).isdisjoint(map(str, values))

        return [
            each
            for each in self.observations
            if each["id"] > int(query.get("id_above", 0))
            and any_of("id", [each["id"]])
            and any_of("taxon_id", each["taxon"]["ancestor_ids"])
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
        number = sum(taxon["id"] in each["taxon"]["ancestor_ids"] for each in self.observations)
        return self._brief(taxon) | {"observations_count": number}

    def _brief(self, taxon):
        english = [each["name"] for each in taxon["names"] if each["locale"] == "en"]
        brief = _without(taxon, "names", "ancestors", "wikipedia_summary")
        return brief | {"preferred_common_name": next(iter(english), None)}


@contextmanager
def unpaced():
    """A server that this process may ask as fast as it likes."""
    with FakeINaturalist() as fake, mock.patch.object(pacing, "REQUESTS_PER_SECOND", 1000):
        yield fake


class _Handler(BaseHTTPRequestHandler):
    def __init__(self, fake, *arguments):
        self.fake = fake
        with suppress(ConnectionError):  # a client may leave at any time
            super().__init__(*arguments)

    def do_GET(self):
        url = urlsplit(self.path)
        request = Request(url.path, dict(parse_qsl(url.query)), dict(self.headers), time.time())
        answer = self.fake.answer(request)
        headers = {"Content-Length": len(answer.body), **answer.headers}
        lines = "".join(
            f"{key}: {value}\r\n" for key, value in headers.items() if value is not None
        )
        reply = f"HTTP/1.0 {answer.status} Answer\r\n{lines}\r\n".encode() + answer.body
        step = 1 if answer.drip else len(reply)
        for start in range(0, len(reply), step):
            self.wfile.write(reply[start : start + step])
            time.sleep(answer.drip)


def _json(total, results):
    reply = {"total_results": total, "page": 1, "per_page": len(results), "results": results}
    return Answer(200, json.dumps(reply).encode(), {"Content-Type": "application/json"})


def _without(record, *keys):
    return {key: value for key, value in record.items() if key not in keys}


def _km(one, other):
    return 111 * math.hypot(one[0] - other[0], (one[1] - other[1]) * math.cos(math.radians(one[0])))
