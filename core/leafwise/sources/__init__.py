"""Labelled photos from iNaturalist and from URLs, in steps that a job can run one by one.

A gathering finds a place, lists its species, chooses each one's photos and downloads them. An
import by URL reads the photos from a table instead. No photo is decoded here.
"""

from leafwise.sources.downloads import Downloader
from leafwise.sources.estimates import Estimate, estimate
from leafwise.sources.inaturalist.client import INaturalist
from leafwise.sources.inaturalist.facts import species_facts
from leafwise.sources.inaturalist.photos import DEFAULT_PER_SPECIES, choose_photos, confirm_licences
from leafwise.sources.inaturalist.places import (
    DEFAULT_RADIUS_KM,
    area_of,
    place_named,
    place_near,
    place_of_area,
)
from leafwise.sources.inaturalist.species import (
    DEFAULT_MAX_SPECIES,
    commonest_species,
    listed_species,
)
from leafwise.sources.licences import DEFAULT_LICENCES, parse_licences
from leafwise.sources.pacing import Pace
from leafwise.sources.photo_tables import (
    ALREADY_HELD,
    DEFAULT_CAP,
    NOT_A_URL,
    PhotoTable,
    find_photo_table,
)
from leafwise.sources.records import Place, RemotePhoto, Species, SpeciesFacts

__all__ = [
    "ALREADY_HELD",
    "DEFAULT_CAP",
    "DEFAULT_LICENCES",
    "DEFAULT_MAX_SPECIES",
    "DEFAULT_PER_SPECIES",
    "DEFAULT_RADIUS_KM",
    "NOT_A_URL",
    "Downloader",
    "Estimate",
    "INaturalist",
    "Pace",
    "PhotoTable",
    "Place",
    "RemotePhoto",
    "Species",
    "SpeciesFacts",
    "area_of",
    "choose_photos",
    "commonest_species",
    "confirm_licences",
    "estimate",
    "find_photo_table",
    "listed_species",
    "parse_licences",
    "place_named",
    "place_near",
    "place_of_area",
    "species_facts",
]
