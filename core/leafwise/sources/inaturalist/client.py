"""Requests to the API, and the parts of its replies that are used."""

import math
from collections.abc import Iterator, Mapping
from typing import Any, Generic, TypeVar, get_args
from urllib.parse import urlencode

from pydantic import BaseModel, ValidationError, model_validator

from leafwise.errors import InputError, UnavailableError
from leafwise.settings import Settings
from leafwise.sources.addresses import FetchError, NoAnswerError, TransientError, parse_target
from leafwise.sources.downloads import no_network
from leafwise.sources.fetching import Fetcher
from leafwise.sources.pacing import Pace, limit_reached
from leafwise.sources.remote_photos import is_on_inaturalist

PAGE_SIZE = 200  # the most that the API gives
_MAX_REPLY_BYTES = 60_000_000
_ATTEMPTS = 7
_EMPTY_PAGE_ATTEMPTS = 3
_BUSY_SECONDS = 60

Query = Mapping[str, object]


class Reply(BaseModel):
    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, given: object) -> object:
        if isinstance(given, dict):
            return {key: value for key, value in given.items() if value is not None}
        return given


class TaxonName(Reply):
    name: str = ""
    locale: str = "und"
    is_valid: bool = True


class Lineage(Reply):
    id: int
    ancestor_ids: list[int] = []


class BriefTaxon(Reply):
    id: int
    name: str = ""
    rank: str = ""
    preferred_common_name: str = ""
    observations_count: int | None = None


class Taxon(BriefTaxon):
    is_active: bool = True
    ancestors: list[BriefTaxon] = []
    iconic_taxon_name: str = ""
    matched_term: str = ""
    names: list[TaxonName] = []
    wikipedia_url: str = ""
    wikipedia_summary: str = ""


class SpeciesCount(Reply):
    count: int
    taxon: BriefTaxon


class NamedPlace(Reply):
    id: int
    name: str = ""
    display_name: str = ""
    ancestor_place_ids: list[int] = []
    location: str = ""
    geometry_geojson: dict[str, Any] | None = None
    bounding_box_geojson: dict[str, Any] | None = None


class FoundPlace(Reply):
    record: NamedPlace


class Photo(Reply):
    url: str = ""
    license_code: str = ""
    attribution: str = ""
    hidden: bool = False
    flags: list[object] = []


class Annotation(Reply):
    controlled_value_id: int = 0
    vote_score: int = 0


class User(Reply):
    login: str = ""
    name: str = ""


class Observation(Reply):
    id: int
    uri: str = ""
    taxon: Lineage | None = None
    location: str = ""  # tells whether it was winter there, and is not kept
    user: User = User()
    observed_on: str = ""
    quality_grade: str = ""
    captive: bool = False
    spam: bool = False
    num_identification_agreements: int = 0
    num_identification_disagreements: int = 0
    annotations: list[Annotation] = []
    photos: list[Photo] = []


Result = TypeVar("Result", bound=Reply)


class Page(Reply, Generic[Result]):
    total_results: int = 0
    results: list[Result]


def fields_of(kind: type[Reply]) -> str:
    """All that a type reads of a reply, in RISON, which is how API v2 is told what to send."""

    def wanted(annotation: object) -> str:
        inner = next(iter(get_args(annotation)), annotation)
        return fields_of(inner) if isinstance(inner, type) and issubclass(inner, Reply) else "!t"

    return f"({','.join(f'{k}:{wanted(v.annotation)}' for k, v in kind.model_fields.items())})"


class INaturalist:
    def __init__(self, settings: Settings, pace: Pace, reached: set[str] | None = None) -> None:
        self._base = settings.inaturalist_url.rstrip("/")
        self._v2 = f"{self._base[:-1]}2" if self._base.endswith("/v1") else None
        try:
            self._host = parse_target(self._base).host
        except FetchError as error:
            raise InputError(f"LEAFWISE_INATURALIST_URL is wrong. {error}") from error
        # The operator chose this host, so it may be a private one. A photo's host may not.
        hosts, reached = frozenset([self._host]), set() if reached is None else reached
        self._fetcher = Fetcher(pace, hosts, _MAX_REPLY_BYTES, _ATTEMPTS, True, reached=reached)

    def serves(self, photo_url: str) -> bool:
        return is_on_inaturalist(photo_url) or parse_target(photo_url).host == self._host

    def page(self, kind: type[Page[Result]], path: str, query: Query) -> Page[Result]:
        """One page. If it is empty though it says that there are results, it is asked for again."""
        for _ in range(_EMPTY_PAGE_ATTEMPTS):
            page = self._get(kind, path, query)
            if page.results or not page.total_results:
                break
        return page

    def observations(self, query: Query, per_page: int = PAGE_SIZE) -> Iterator[list[Observation]]:
        """The pages, newest first. Paging by number would stop at 10,000 results."""
        paging: dict[str, object] = {"order_by": "id", "order": "desc", "per_page": per_page}
        below, left = math.inf, None
        while left is None or left > 0:
            page = self.page(Page[Observation], "observations", {**query, **paging})
            if not (new := [each for each in page.results if each.id < below]):
                return
            yield new
            below = paging["id_below"] = min(each.id for each in new)
            left = (page.total_results if left is None else left) - len(new)

    def _read(self, kind: type[Page[Result]], path: str, query: Query) -> Page[Result]:
        """Observations come from v2, which sends only the fields that are read.

        iNaturalist calls v2 provisional, so once it refuses or is not understood, v1 is asked.
        """

        def ask(base: str, **more: str) -> Page[Result]:
            url = f"{base}/{path}?{urlencode({**query, **more}, safe=',:!()')}"
            return kind.model_validate_json(self._fetcher.get(url))

        if self._v2 and path.startswith("observations"):
            [result] = get_args(kind.model_fields["results"].annotation)
            try:
                return ask(self._v2, fields=fields_of(result))
            except TransientError:
                raise
            except (FetchError, ValidationError):
                self._v2 = None
        return ask(self._base)

    def _get(self, kind: type[Page[Result]], path: str, query: Query) -> Page[Result]:
        try:
            return self._read(kind, path, query)
        except NoAnswerError as error:
            raise no_network(error) from error
        except FetchError as error:
            if isinstance(error, TransientError) and error.code == "source_busy":
                raise limit_reached(self._host, error.retry_after or _BUSY_SECONDS) from error
            raise UnavailableError(
                f"Cannot reach iNaturalist at {self._base}: {error} Check the network, "
                "HTTPS_PROXY and LEAFWISE_INATURALIST_URL, or try again later.",
                "source_unavailable",
            ) from error
        except ValidationError as error:
            raise UnavailableError(
                f"{self._base} does not answer as iNaturalist's API does. Check that "
                "LEAFWISE_INATURALIST_URL ends in /v1, and that the network needs no sign-in.",
                "source_unavailable",
            ) from error
