"""Leaf sets, and the gatherings that make one from iNaturalist's photos."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field

from leafwise.sources.inaturalist.photo_search import DEFAULT_PER_SPECIES
from leafwise.sources.licences import parse_licences
from leafwise_api.schemas.fields import (
    Body,
    Count,
    Credit,
    Fields,
    Moment,
    Name,
    Page,
    RegionOrGlobal,
    RowReply,
    Serial,
    example,
)
from leafwise_db.library import leaf_sets, regions
from leafwise_db.library.gatherings import MAX_PER_SPECIES, MAX_SPECIES, GatherOrder, split_names
from leafwise_db.schema import tables
from leafwise_db.state import Transaction


class LeafSet(RowReply):
    id: Serial
    name: str = example("Herbarium 2024")
    region: RegionOrGlobal
    credit: Credit
    licence: str = example("CC BY 4.0")
    specimens: Count
    species: Count
    held: Count = Field(description="Leaves that a check or a rollback keeps out of the index.")
    created_at: Moment

    @classmethod
    def of(cls, tx: Transaction, leaf_set: tables.LeafSet) -> Self:
        counts = leaf_sets.counts(tx, leaf_set.id)
        return cls.from_row(
            leaf_set,
            region=regions.slug_of(leaf_set.region),
            specimens=counts.specimens,
            species=counts.species,
            held=counts.held,
        )


class LeafSetPage(Page[LeafSet]):
    pass


class ExportQuery(Fields):
    format: Literal["zip", "csv"] = "zip"


# A form has no lists, so there the names have commas between them.
Names = Annotated[
    list[Name],
    BeforeValidator(lambda given: split_names(given) if isinstance(given, str) else given),
    Field(max_length=MAX_SPECIES),
]


class NewGathering(Body):
    model_config = ConfigDict(extra="forbid")

    region: str = Field(max_length=63, description="Created if it is new.", examples=["munich"])
    name: Name | None = Field(None, description="Of a new region.", examples=["München"])
    lat: float | None = Field(None, ge=-90, le=90, examples=[48.14])
    lon: float | None = Field(None, ge=-180, le=180, examples=[11.58])
    radius: float | None = Field(None, description="In km around `lat` and `lon`. Default: 25.")
    place: Name | None = Field(None, description="A place's name, or its id on iNaturalist.")
    species: Names = Field([], description="In place of the trees and shrubs of the place.")
    species_column: Name | None = Field(None, description="The header of a `checklist`'s species.")
    taxa: Names = Field([], description="Genera or families to take the commonest species of.")
    max_species: int | None = Field(
        None, ge=1, le=MAX_SPECIES, description="That get photos. Default: 100, or a whole list."
    )
    per_species: int = Field(DEFAULT_PER_SPECIES, ge=1, le=MAX_PER_SPECIES)
    licences: Names = Field([], description="Default: CC0, CC BY and CC BY-SA.")
    retire_starter: bool = Field(False, description="Remove the starter once there are photos.")
    dry_run: bool = Field(False, description="Only list the species, photos, size and time.")

    @classmethod
    def unknown(cls, sent: Mapping[str, object]) -> Iterator[str]:
        return (name for name in super().unknown(sent) if name != "checklist")  # the view reads it

    def order(self, listed: dict[str, int], notes: list[str]) -> GatherOrder:
        return GatherOrder(
            **self.model_dump(exclude={"species", "species_column", "licences"}),
            species=[*self.species, *listed],
            trees=listed,
            licences=parse_licences(",".join(self.licences)),
            notes=notes,
        )
