"""What the maps of observations and of trees share."""

from typing import Annotated, Self

from pydantic import BaseModel, Field

from leafwise.settings import Settings
from leafwise_api.schemas.fields import Count, Latitude, Longitude, example
from leafwise_db import maps

Bbox = Annotated[
    str | None,
    Field(
        max_length=200,
        description="west,south,east,north, in degrees.",
        examples=["9.9,49.7,10.0,49.8"],
    ),
]
Across = Annotated[int, Field(ge=1, le=64, description="At most so many clusters each way.")]


class Cell(BaseModel):
    lat: Latitude
    lon: Longitude
    count: Count
    bbox: list[float] = example([9.9, 49.7, 10.0, 49.8], "Of what is in it.")

    @classmethod
    def of(cls, cluster: maps.Cluster, **only: object) -> Self:
        box = cluster.box
        return cls(
            # A mean can stray past its values by a rounding error.
            lat=min(max(cluster.lat, box.south), box.north),
            lon=min(max(cluster.lon, box.west), box.east),
            count=cluster.count,
            bbox=[box.west, box.south, box.east, box.north],
            **cluster.tallies,
            **only,
        )


class Tiles(BaseModel):
    url: str = example("https://tiles.example.org/{z}/{x}/{y}.png")
    credit: str = example("© OpenStreetMap contributors")

    @classmethod
    def of(cls, settings: Settings) -> Self | None:
        url = settings.map_tiles_url
        return cls(url=url, credit=settings.map_tiles_credit) if url else None
