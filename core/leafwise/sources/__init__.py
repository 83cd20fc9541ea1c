"""Labelled photos from iNaturalist and from URLs, in steps that a job can run one by one."""

from leafwise.sources.inaturalist.client import INaturalist
from leafwise.sources.inaturalist.estimates import estimate
from leafwise.sources.inaturalist.facts import SpeciesFacts, species_facts
from leafwise.sources.inaturalist.photo_search import choose_photos
from leafwise.sources.inaturalist.places import Place, area_of, place_named
from leafwise.sources.inaturalist.species import (
    DEFAULT_MAX_SPECIES,
    Species,
    commonest_species,
    listed_species,
)
from leafwise.sources.licences import DEFAULT_LICENCES
from leafwise.sources.url_rows import DEFAULT_CAP

__all__ = [
    "DEFAULT_CAP",
    "DEFAULT_LICENCES",
    "DEFAULT_MAX_SPECIES",
    "INaturalist",
    "Place",
    "Species",
    "SpeciesFacts",
    "area_of",
    "choose_photos",
    "commonest_species",
    "estimate",
    "listed_species",
    "place_named",
    "species_facts",
]
