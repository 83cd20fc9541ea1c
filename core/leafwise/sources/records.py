"""What passes between the steps. Each survives JSON as `Record(**asdict(record))`."""

import re
from dataclasses import dataclass, field
from typing import Any

# iNaturalist serves each photo in several sizes, and has moved photos between its two hosts.
_INATURALIST_PHOTO = re.compile(
    r"https?://(?:static\.inaturalist\.org|inaturalist-open-data\.s3\.amazonaws\.com)/photos/(\d+)/"
)
_SIZE = re.compile(r"/(square|thumb|small|large|original)(?=(\.\w*)?(\?|$))")


@dataclass(frozen=True)
class RemotePhoto:
    url: str
    species: str
    licence: str
    credit: str = ""
    source_url: str = ""
    plant_id: str = ""
    organ: str = ""  # "leaf", "flower", "fruit" and so on, where the source says
    date: str = ""
    # Set where `licence` is that of this iNaturalist observation, and the photo's own may differ.
    licence_of_observation: int | None = None

    @property
    def provenance(self) -> dict[str, str]:
        keys = ("credit", "licence", "source_url", "plant_id", "organ", "date")
        return {key: value for key in keys if (value := getattr(self, key))}


# Where a row is, and its photo as the table gives it or the reason why it has none.
TableRow = tuple[str, RemotePhoto | str]


@dataclass(frozen=True)
class Place:
    name: str
    query: dict[str, str]  # how the API is asked for it
    lat: float | None = None
    lon: float | None = None
    radius_km: float | None = None
    area: dict[str, Any] | None = None  # a GeoJSON geometry


@dataclass(frozen=True)
class Species:
    taxon_id: int
    name: str
    common_name: str = ""
    nearby: int | None = None  # observations in the place, if they were counted
    worldwide: int | None = None
    asked_as: list[str] = field(default_factory=list)  # as a user's list had it


@dataclass(frozen=True)
class SpeciesFacts:
    taxon_id: int
    name: str
    family: str
    common_names: dict[str, list[str]]  # by language code, the usual name first
    description: str  # plain text
    description_credit: str
    link: str
    credit: str  # for the family and the names
    source_url: str


def photo_key(url: str) -> str:
    """Equal for two URLs of one photo."""
    match = _INATURALIST_PHOTO.match(url)
    return f"inaturalist:{match[1]}" if match else url


def is_on_inaturalist(url: str) -> bool:
    return bool(_INATURALIST_PHOTO.match(url))


def is_inaturalist_host(host: str) -> bool:
    return is_on_inaturalist(f"https://{host}/photos/0/")


def medium_size(url: str) -> str:
    """An iNaturalist photo at 500 px, which is more than a model sees."""
    return _SIZE.sub("/medium", url)


def observation_plant_id(observation: int) -> str:
    return f"inaturalist:{observation}"


def split_urls(text: str) -> list[str]:
    """A cell may list several URLs, and a URL may itself hold a comma."""
    return list(filter(None, re.split(r"(?i)\s*\|\s*|[\s;,]+(?=https?://)", text.strip())))
