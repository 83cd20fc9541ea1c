"""Indexes, jobs, workers, keys and the audit log."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from leafwise_api.schemas.fields import (
    Body,
    Failure,
    Fields,
    Name,
    Page,
    RegionPaging,
    RegionSlug,
    Text,
)
from leafwise_api.schemas.identifications import Status
from leafwise_api.schemas.library import Species

Role = Literal["app", "contributor", "admin"]
JobKind = Literal["import", "reindex", "refit", "study"]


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


class IndexCheck(BaseModel):
    """The new library beside the old one, on the same folds."""

    scored: bool
    worse: bool
    reason: str
    n: int | None = None
    old_top1: float | None = None
    new_top1: float | None = None
    standard_error: float | None = None
    held: int = Field(0, description="New leaves that were kept out with it.")


class Index(BaseModel):
    id: int = Field(description="The `index_version` of results.")
    region: str | None
    status: Literal["active", "held_back", "retired"]
    active: bool
    extractor: str
    library_revision: int
    specimens: int
    species: int
    features: list[str] | None = Field(description="Null if it uses every outline feature.")
    top1: float | None = Field(description="Within the library, so higher than on new photos.")
    top5: float | None
    check: IndexCheck
    created_at: datetime
    activated_at: datetime | None


class IndexPage(Page[Index]):
    pass


class SpeciesAccuracy(BaseModel):
    species: Species
    right: int
    n: int
    top1: float


class ConfusedPair(BaseModel):
    species: Species
    mistaken_for: Species
    count: int


class Accuracy(Index):
    n: int
    by_species: list[SpeciesAccuracy]
    confused: list[ConfusedPair]


class Job(BaseModel):
    id: str
    kind: JobKind
    name: str | None = Field(description="The leaf set of an import.")
    region: str | None
    status: Status
    progress: float = Field(description="From 0 to 1.")
    done: int
    total: int
    report: dict[str, Any] | None = Field(
        description="Once done. Lists leave it out.",
        examples=[{"imported": 41, "skipped": [{"file": "a/1.jpg", "reason": "It is empty."}]}],
    )
    error: Failure | None
    created_at: datetime
    finished_at: datetime | None


class JobPage(Page[Job]):
    pass


class JobQuery(RegionPaging):
    kind: JobKind | None = None


class Worker(BaseModel):
    name: str
    processes: int
    weights_problem: str | None
    seen_at: datetime


class Queue(BaseModel):
    name: str
    waiting: int
    oldest_seconds: float


class Workers(BaseModel):
    workers: list[Worker]
    queues: list[Queue]


class NewKey(Body):
    role: Role
    name: Text = Field("", examples=["Field app"])
    regions: list[RegionSlug] | None = Field(None, max_length=1000)


class Key(BaseModel):
    id: int
    prefix: str = Field(examples=["lw_3fa85f"])
    role: Role
    name: str
    regions: list[str] | None = Field(description="Null if it is not limited to regions.")
    created_at: datetime
    revoked_at: datetime | None


class KeyPage(Page[Key]):
    pass


class CreatedKey(Key):
    key: str = Field(description="The secret. It is shown only now.")
    link: str | None = Field(description="For an app key: opens the web app, ready to use.")
    qr_code: str | None = Field(description="That link as a QR code, in a data: URL.")


class AuditEntry(BaseModel):
    at: datetime
    actor: str = Field(examples=["key 1"])
    action: str = Field(examples=["POST /api/v1/regions"])
    detail: dict[str, Any]


class AuditPage(Page[AuditEntry]):
    pass


class Health(BaseModel):
    status: Literal["ok"]


class Readiness(BaseModel):
    status: Literal["ready", "degraded", "unavailable"]
    missing: dict[str, str] = Field(
        description="By name: database, store, broker, workers, weights or library.",
        examples=[{"workers": "No worker is running. Photos are accepted, and wait."}],
    )
