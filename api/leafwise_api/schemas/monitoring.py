"""Health and readiness."""

from typing import Literal

from pydantic import BaseModel, Field

from leafwise_api.schemas.fields import (
    example,
)


class Health(BaseModel):
    status: Literal["ok"]


class Readiness(BaseModel):
    status: Literal["ready", "degraded", "unavailable"] = example("degraded")
    missing: dict[str, str] = Field(
        description="By name: database, store, space, broker, workers, weights or library.",
        examples=[{"workers": "No worker is running. Photos are accepted, and wait."}],
    )
