"""Requests to the API, and the parts of its replies that are used."""

from collections.abc import Iterator, Mapping
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

from pydantic import BaseModel, ValidationError, model_validator

from leafwise.errors import InputError, UnavailableError
from leafwise.settings import Settings
from leafwise.sources.addresses import FetchError, parse_target
from leafwise.sources.downloads import no_network
from leafwise.sources.fetching import Fetcher, NoAnswerError, TransientError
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


class Taxon(Reply):
    id: int
    name: str = ""
    rank: str = ""
    is_active: bool = True
    ancestor_ids: list[int] = []
    ancestors: list["Taxon"] = []
    iconic_taxon_name: str = ""
    preferred_common_name: str = ""
    matched_term: str = ""
    names: list[TaxonName] = []
    observations_count: int | None = None
    wikipedia_url: str = ""
    wikipedia_summary: str = ""


class SpeciesCount(Reply):
    count: int
    taxon: Taxon


class NamedPlace(Reply):
    id: int
    name: str = ""
    display_name: str = ""
    slug: str = ""
    location: str = ""
    geometry_geojson: dict[str, Any] | None = None
    bounding_box_geojson: dict[str, Any] | None = None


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
    """An observation. Its position is deliberately not read."""

    id: int
    uri: str = ""
    taxon: Taxon | None = None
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


class INaturalist:
    def __init__(self, settings: Settings, pace: Pace) -> None:
        self._base = settings.inaturalist_url.rstrip("/")
        try:
            self._host = parse_target(self._base).host
        except FetchError as error:
            raise InputError(f"LEAFWISE_INATURALIST_URL is wrong. {error}") from error
        # The operator chose this host, so it may be a private one. A photo's host may not.
        self._fetcher = Fetcher(pace, frozenset([self._host]), _MAX_REPLY_BYTES, _ATTEMPTS, True)

    def serves(self, photo_url: str) -> bool:
        return is_on_inaturalist(photo_url) or parse_target(photo_url).host == self._host

    def page(self, kind: type[Page[Result]], path: str, query: Query) -> Page[Result]:
        """One page. If it is empty though it says that there are results, it is asked for again."""
        for _ in range(_EMPTY_PAGE_ATTEMPTS):
            page = self._get(kind, f"{self._base}/{path}?{urlencode(query, safe=',')}")
            if page.results or not page.total_results:
                break
        return page

    def observations(self, query: Query, per_page: int = PAGE_SIZE) -> Iterator[list[Observation]]:
        """The pages in order of id. Paging by number would stop at 10,000 results."""
        above, left = 0, None
        while left is None or left > 0:
            paging = {"order_by": "id", "order": "asc", "id_above": above, "per_page": per_page}
            page = self.page(Page[Observation], "observations", {**query, **paging})
            if not (new := [each for each in page.results if each.id > above]):
                return
            yield new
            above = max(each.id for each in new)
            left = (page.total_results if left is None else left) - len(new)

    def _get(self, kind: type[Page[Result]], url: str) -> Page[Result]:
        try:
            return kind.model_validate_json(self._fetcher.get(url))
        except NoAnswerError as error:
            raise no_network(error) from error
        except FetchError as error:
            if isinstance(error, TransientError) and error.code == "source_busy":
                raise limit_reached(self._host, error.retry_after or _BUSY_SECONDS) from error
            raise UnavailableError(
                f"Cannot reach iNaturalist at {self._base}: {error} Check the network and "
                "LEAFWISE_INATURALIST_URL, or try again later.",
                "source_unavailable",
            ) from error
        except ValidationError as error:
            raise UnavailableError(
                f"{self._base} does not answer as iNaturalist's API does. Check that "
                "LEAFWISE_INATURALIST_URL ends in /v1, and that the network needs no sign-in.",
                "source_unavailable",
            ) from error
