"""Regions."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, Field

from leafwise_api.schemas.fields import (
    Body,
    Count,
    Id,
    Name,
    Page,
    RegionOrGlobal,
    RegionSlug,
    SpeciesReference,
    example,
)
from leafwise_db.access.keys import Caller
from leafwise_db.library import regions
from leafwise_db.observations import sensitive
from leafwise_db.operations.regions import Changes
from leafwise_db.schema import tables
from leafwise_db.state import Transaction

_AREA = {
    "type": "Polygon",
    "coordinates": [[[9.0, 47.3], [13.8, 47.3], [13.8, 50.6], [9.0, 50.6], [9.0, 47.3]]],
}
_Ids = Annotated[
    list[Id] | None,
    Field(max_length=20_000, exclude=True, description="Ids, in place of names or beside them."),
]


class Region(BaseModel):
    slug: str = example("bavaria")
    name: str = example("Bavaria")
    is_default: bool = Field(description="Whether it answers the photos that name no region.")
    has_area: bool
    area: dict[str, Any] | None = example(_AREA, "GeoJSON. Lists leave it out.")
    specimens: Count
    listed_species: Count
    sensitive_species: list[str] | None = example(
        ["Sorbus domestica"], "Exports of observations coarsen their places. Only for its admins."
    )

    @classmethod
    def of(
        cls, tx: Transaction, caller: Caller, region: tables.Region, *, with_area: bool = True
    ) -> Self:
        names = (each.scientific_name for each in sensitive.listed(tx, region.id))
        return cls(
            slug=region.slug,
            name=region.name,
            is_default=regions.default(tx).id == region.id,
            has_area=region.area_digest is not None,
            area=region.area if with_area else None,
            specimens=regions.leaf_count(tx, region.id),
            listed_species=len(regions.listed_species(tx, region.id)),
            sensitive_species=list(names) if caller.administers(region.id) else None,
        )


class DefaultRegion(BaseModel):
    """The region that answers a photo which names none, lies in none, and whose key has none."""

    region: RegionOrGlobal
    name: str = example("Bavaria")
    is_chosen: bool = Field(
        description="True if an admin chose it. Otherwise it is the global library if that has "
        "photos, and else the first region that got species of its own."
    )

    @classmethod
    def of(cls, region: tables.Region) -> Self:
        slug = regions.slug_of(region)
        return cls(region=slug, name=region.name, is_chosen=region.is_chosen_default)


class DefaultChoice(Body):
    region: RegionSlug = Field(min_length=1)


class RegionPage(Page[Region]):
    default: DefaultRegion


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
    species_ids: _Ids = None
    sensitive_species: list[SpeciesReference] | None = Field(
        None,
        max_length=20_000,
        description="Species or genera whose places exports coarsen; replaces the list.",
    )
    sensitive_species_ids: _Ids = None

    @property
    def changes(self) -> Changes:
        return Changes(
            self.name,
            self.area if "area" in self.model_fields_set else ...,
            _joined(self.species, self.species_ids),
            _joined(self.sensitive_species, self.sensitive_species_ids),
        )


def _joined(names: list[int | str] | None, ids: list[int] | None) -> list[int | str] | None:
    return names if ids is None else [*(names or ()), *ids]


class NewRegion(RegionChange):
    slug: str = Field(pattern=regions.SLUG_PATTERN, examples=["bavaria"])
