"""A photo that is yet to be downloaded, and which URLs mean the same photo."""

import re
from dataclasses import dataclass

# iNaturalist serves each photo in several sizes, and has moved photos between its two hosts.
_INATURALIST_PHOTO = re.compile(
    r"https?://(?:static\.inaturalist\.org|inaturalist-open-data\.s3\.amazonaws\.com)/photos/(\d+)/"
)
_SIZE = re.compile(r"/(square|thumb|small|large|original)(?=(\.\w*)?(\?|$))")


@dataclass(frozen=True)
class RemotePhoto:
    """Its fields are plain values, so that a job can keep it as JSON."""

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


def is_strangers(file: str, plant_id: str) -> bool:
    """Whether a photo is being downloaded for a record of iNaturalist or GBIF."""
    return "://" in file and plant_id.startswith(("inaturalist:", "gbif:"))


def observation_plant_id(observation: int) -> str:
    return f"inaturalist:{observation}"
