"""Leaf sets."""

from typing import Literal, Self

from pydantic import BaseModel, Field

from leafwise_api.schemas.fields import (
    Count,
    Credit,
    Fields,
    Moment,
    Page,
    RegionOrGlobal,
    Serial,
    example,
)
from leafwise_db.library import leaf_sets, regions
from leafwise_db.schema import tables
from leafwise_db.state import Transaction


class LeafSet(BaseModel):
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
        return cls(
            id=leaf_set.id,
            name=leaf_set.name,
            region=regions.slug_of(leaf_set.region),
            credit=leaf_set.credit,
            licence=leaf_set.licence,
            specimens=counts.specimens,
            species=counts.species,
            held=counts.held,
            created_at=leaf_set.created_at,
        )


class LeafSetPage(Page[LeafSet]):
    pass


class ExportQuery(Fields):
    format: Literal["zip", "csv"] = "zip"
