"""Indexes, jobs, workers, keys and the audit log."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from leafwise_api.schemas.fields import (
    Body,
    Count,
    Failure,
    Fields,
    Moment,
    Name,
    Page,
    RegionOrGlobal,
    RegionPaging,
    RegionSlug,
    Serial,
    Share,
    Status,
    Text,
    Token,
    example,
)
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
    extractor: str = example("1", "The version of what made its descriptors.")
    library_revision: Serial
    specimens: Count
    species: Count
    features: list[str] | None = Field(description="Null if it uses every outline feature.")
    top1: Share | None = Field(description="Within the library, so higher than on new photos.")
    top5: Share | None
    check: IndexCheck
    created_at: Moment
    activated_at: Moment | None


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


class Job(BaseModel):
    id: Token
    kind: JobKind
    name: str | None = example("Herbarium 2024", "The leaf set of an import.")
    region: RegionOrGlobal
    status: Status = example("done")
    progress: float = example(1.0, "From 0 to 1.")
    done: Count
    total: Count
    report: dict[str, Any] | None = Field(
        description="Once done. Lists leave it out.",
        examples=[{"imported": 41, "skipped": [{"file": "a/1.jpg", "reason": "It is empty."}]}],
    )
    error: Failure | None = example(None, "Why it failed.")
    created_at: Moment
    finished_at: Moment | None


class JobPage(Page[Job]):
    pass


class JobQuery(RegionPaging):
    kind: JobKind | None = None


class Worker(BaseModel):
    name: str = example("worker-1")
    processes: int = example(2)
    weights_problem: str | None
    seen_at: Moment


class Queue(BaseModel):
    name: str = example("photos")
    waiting: Count
    oldest_seconds: float = example(0.4)


class Workers(BaseModel):
    workers: list[Worker]
    queues: list[Queue]


class NewKey(Body):
    # A misspelt `regions` must not give a key that acts everywhere.
    model_config = ConfigDict(extra="forbid")

    role: Role
    name: Text = Field("", examples=["Field app"])
    regions: list[Name] | None = Field(
        None, max_length=1000, description="Slugs that a contributor or admin key is limited to."
    )


class Key(BaseModel):
    id: Serial
    prefix: str = example("lw_3fa85f")
    role: Role
    name: str = example("Field app")
    regions: list[str] | None = Field(description="Null if it is not limited to regions.")
    created_at: Moment
    revoked_at: Moment | None = example(None)


class KeyPage(Page[Key]):
    pass


class CreatedKey(Key):
    key: str = example("lw_3fa85f…", "The secret. It is shown only now.")
    link: str | None = Field(description="For an app key: opens the web app, ready to use.")
    qr_code: str | None = Field(description="That link as a QR code, in a data: URL.")


class AuditEntry(BaseModel):
    at: Moment
    actor: str = example("key 1")
    action: str = example("POST /api/v1/regions")
    detail: dict[str, Any] = example({"slug": "bavaria"})


class AuditPage(Page[AuditEntry]):
    pass


class Health(BaseModel):
    status: Literal["ok"]


class Readiness(BaseModel):
    status: Literal["ready", "degraded", "unavailable"] = example("degraded")
    missing: dict[str, str] = Field(
        description="By name: database, store, broker, workers, weights or library.",
        examples=[{"workers": "No worker is running. Photos are accepted, and wait."}],
    )
