"""Indexes, their scores, and orders to build them anew."""

from typing import Literal, Self

from pydantic import BaseModel, Field

from leafwise.models.catalogue import id_of
from leafwise_api.schemas.fields import (
    Body,
    Count,
    Fields,
    Moment,
    Name,
    Page,
    RegionOrGlobal,
    RegionSlug,
    Serial,
    Share,
    Text,
    example,
)
from leafwise_api.schemas.species import Species
from leafwise_db.library import indexes, regions, species
from leafwise_db.schema import tables
from leafwise_db.state import Transaction


class InRegion(Body):
    region: RegionSlug | None = None


class RegionQuery(Fields):
    region: RegionSlug | None = None


class Reindex(InRegion):
    everything: bool = Field(False, description="Extract every photo again, outdated or not.")
    features: list[Name] | None = Field(
        None, max_length=1000, description="Fit on these outline features; [] for all of them."
    )
    study: Text | None = Field(None, description="Fit on the features that this study selected.")
    model: Text | None = Field(
        None, description="Move the whole library to this one of `GET /models`.", examples=[None]
    )


class IndexCheck(BaseModel):
    """The new library beside the old one, on the same folds."""

    scored: bool
    worse: bool
    reason: str = example("It scores as well as before.")
    n: Count | None = None
    old_top1: Share | None = None
    new_top1: Share | None = None
    standard_error: float | None = None
    held: int = Field(0, description="New leaves that were kept out with it.")


class Index(BaseModel):
    id: Serial = Field(description="The `index_version` of results.")
    region: RegionOrGlobal
    status: Literal["active", "held_back", "retired"]
    active: bool
    model: str = example("dinov2-small")
    extractor: str = example("dinov2-small@2", "The exact version of that model.")
    library_revision: Serial
    specimens: Count
    species: Count
    features: list[str] | None = Field(description="Null if it uses every outline feature.")
    top1: Share | None = Field(description="Within the library, so higher than on new photos.")
    top5: Share | None
    check: IndexCheck
    created_at: Moment
    activated_at: Moment | None

    @classmethod
    def of(cls, index: tables.IndexVersion) -> Self:
        score = index.score or {}
        return cls(
            id=index.id,
            region=regions.slug_of(index.region),
            status=indexes.status(index),
            active=index.active,
            model=id_of(index.extractor),
            extractor=index.extractor,
            library_revision=index.revision,
            specimens=index.specimen_count,
            species=index.species_count,
            features=index.features,
            top1=score.get("top1"),
            top5=score.get("top5"),
            check=index.check,
            created_at=index.created_at,
            activated_at=index.activated_at,
        )


class IndexPage(Page[Index]):
    pass


class SpeciesAccuracy(BaseModel):
    species: Species
    right: Count
    n: Count
    top1: Share


class ConfusedPair(BaseModel):
    species: Species
    mistaken_for: Species
    count: Count


class Accuracy(Index):
    n: Count
    by_species: list[SpeciesAccuracy]
    confused: list[ConfusedPair]

    @classmethod
    def of_index(cls, tx: Transaction, index: tables.IndexVersion) -> Self:
        """The weakest species come first."""
        score = index.score or {"n": 0, "by_species": [], "confused": []}

        def named(species_id: int) -> Species:
            return Species.of(species.get(tx, species_id))

        by_species = [
            SpeciesAccuracy(species=named(species_id), right=right, n=n, top1=right / n)
            for species_id, right, n in sorted(score["by_species"], key=lambda row: row[1] / row[2])
        ]
        confused = [
            ConfusedPair(species=named(true), mistaken_for=named(given), count=count)
            for true, given, count in score["confused"]
        ]
        return cls(**dict(Index.of(index)), n=score["n"], by_species=by_species, confused=confused)
