"""Regions."""

from typing import Any, Self

from pydantic import BaseModel, Field

from leafwise_api.schemas.fields import (
    Body,
    Count,
    Name,
    Page,
    SpeciesReference,
    example,
)
from leafwise_db.library import regions
from leafwise_db.schema import tables
from leafwise_db.state import Transaction

_AREA = {
    "type": "Polygon",
    "coordinates": [[[9.0, 47.3], [13.8, 47.3], [13.8, 50.6], [9.0, 50.6], [9.0, 47.3]]],
}


class Region(BaseModel):
    slug: str = example("bavaria")
    name: str = example("Bavaria")
    has_area: bool
    area: dict[str, Any] | None = example(_AREA, "GeoJSON. Lists leave it out.")
    specimens: Count
    listed_species: Count

    @classmethod
    def of(cls, tx: Transaction, region: tables.Region, *, with_area: bool = True) -> Self:
        return cls(
            slug=region.slug,
            name=region.name,
            has_area=region.area_digest is not None,
            area=region.area if with_area else None,
            specimens=regions.leaf_count(tx, region.id),
            listed_species=len(regions.listed_species(tx, region.id)),
        )


class RegionPage(Page[Region]):
    pass


class RegionChange(Body):
    name: Name | None = Field(None, examples=["Bavaria"])
    area: dict[str, Any] | None = Field(
        None,
        description="A GeoJSON Polygon or MultiPolygon, or a Feature or collection of them.",
        examples=[_AREA],
    )
    species: list[SpeciesReference] | None = Field(
        None, max_length=20_000, description="Species that grow here; replaces the list."
    )


class NewRegion(RegionChange):
    slug: str = Field(pattern=regions.SLUG_PATTERN, examples=["bavaria"])
