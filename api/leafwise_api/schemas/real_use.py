"""Accuracy in real use."""

from typing import Self

from pydantic import BaseModel, Field

from leafwise_api.schemas.fields import Count, Fields, RegionOrGlobal, RegionSlug, example
from leafwise_db.library import regions, species
from leafwise_db.observations import real_use
from leafwise_db.schema import tables
from leafwise_db.state import Transaction


class RealUseQuery(Fields):
    region: RegionSlug | None = Field(None, description="By default, all of the key's.")
    confirmed: bool = Field(False, description="Count only what admins confirmed.")


class Rate(BaseModel):
    right: Count = example(89)
    n: Count = example(100)
    rate: float | None = example(0.89, "Null where `n` is 0.")
    low: float = example(0.814, "Of the 95% Wilson interval.")
    high: float = example(0.937)

    @classmethod
    def of(cls, rate: real_use.Rate) -> Self:
        low, high = rate.interval
        share = rate.right / rate.n if rate.n else None
        return cls(right=rate.right, n=rate.n, rate=share, low=low, high=high)


class Rates(BaseModel):
    top1: Rate
    top5: Rate = Field(description="Of the identifications that asked for five results or more.")

    @classmethod
    def of(cls, score: real_use.Score, **labels: object) -> Self:
        return cls(top1=Rate.of(score.top1), top5=Rate.of(score.top5), **labels)


class RegionRates(Rates):
    region: RegionOrGlobal


class SpeciesRates(Rates):
    scientific_name: str = example("Acer rubrum")
    species_id: int | None = example(12, "Null while the name is new to the library.")


class MonthRates(Rates):
    month: str = example("2026-05")


class RealUse(BaseModel):
    overall: Rates = Field(description="Against what people chose, or admins confirmed.")
    confirmed: Rates = Field(description="Against what admins confirmed, alone.")
    by_region: list[RegionRates]
    by_species: list[SpeciesRates] = Field(description="The most often missed first.")
    by_month: list[MonthRates]

    @classmethod
    def of(cls, tx: Transaction, report: real_use.Report) -> Self:
        def of_species(named: int | str, score: real_use.Score) -> SpeciesRates:
            if isinstance(named, str):
                return SpeciesRates.of(score, scientific_name=named, species_id=None)
            name = species.get(tx, named).scientific_name
            return SpeciesRates.of(score, scientific_name=name, species_id=named)

        return cls(
            overall=Rates.of(report.overall),
            confirmed=Rates.of(report.confirmed),
            by_region=[
                RegionRates.of(score, region=regions.slug_of(tx.get_one(tables.Region, region_id)))
                for region_id, score in sorted(report.by_region.items())
            ],
            by_species=sorted(
                (of_species(*each) for each in report.by_species.items()),
                key=lambda each: (each.top1.right - each.top1.n, each.scientific_name),
            ),
            by_month=[
                MonthRates.of(score, month=month)
                for month, score in sorted(report.by_month.items())
            ],
        )
