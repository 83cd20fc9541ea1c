"""Health, readiness, and what needs an admin's attention."""

from typing import Literal, Self

from pydantic import BaseModel, Field

from leafwise_api.schemas.fields import (
    Count,
    RegionOrGlobal,
    example,
)
from leafwise_db import overview
from leafwise_db.library import regions


class Health(BaseModel):
    status: Literal["ok"]


class Readiness(BaseModel):
    status: Literal["ready", "degraded", "unavailable"] = example("degraded")
    missing: dict[str, str] | None = Field(
        description="By name: database, store, space, broker, workers, weights or library. "
        "Null without a monitor's or an admin's key, and the status is then never `degraded`.",
        examples=[{"workers": "No worker is running. Photos are accepted, and wait."}],
    )


class Matter(BaseModel):
    code: overview.Code = example("index_held_back")
    detail: str = example("Index 7 was held back. Top-1 fell from 91.0% to 84.2%.")
    region: str | None = example("bavaria", "A slug or `global`; null for the whole service.")
    index: int | None = example(7)
    job: str | None = example(None)


class RegionStanding(BaseModel):
    region: RegionOrGlobal
    name: str = example("Bavaria")
    to_review: Count
    to_confirm: Count = Field(description="Observations.")
    index: int | None = example(6, "Its own active index. Without one, the next three are null.")
    species: int | None = example(40)
    specimens: int | None = example(812, "Those that answer there now.")
    top1: float | None = example(0.91, "The library scoring itself; not real use.")

    @classmethod
    def of(cls, standing: overview.Standing) -> Self:
        index = standing.index
        return cls(
            region=regions.slug_of(standing.region),
            name=standing.region.name,
            to_review=standing.to_review,
            to_confirm=standing.to_confirm,
            index=index and index.id,
            species=index and standing.species,
            specimens=index and standing.specimens,
            top1=index and (index.score or {}).get("top1"),
        )


class Overview(BaseModel):
    matters: list[Matter] = Field(description="What needs attention, the gravest first.")
    regions: list[RegionStanding]

    @classmethod
    def of(cls, standings: list[overview.Standing], matters: list[overview.Matter]) -> Self:
        slugs = {each.region.id: regions.slug_of(each.region) or "global" for each in standings}
        return cls(
            matters=[
                Matter(
                    code=matter.code,
                    detail=matter.detail,
                    region=matter.region_id and slugs[matter.region_id],
                    index=matter.index_id,
                    job=matter.job_id,
                )
                for matter in matters
            ],
            regions=[RegionStanding.of(each) for each in standings],
        )
