"""The schema. Change it only together with a migration."""

from datetime import datetime
from typing import Any, ClassVar

from sqlalchemy import (
    JSON,
    CheckConstraint,
    Double,
    ForeignKey,
    Index,
    LargeBinary,
    MetaData,
    UniqueConstraint,
    text,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from leafwise_db.schema.columns import AnyText, BigInt, Moment, now

Document = dict[str, Any]

# The global library is the first row of `regions`, so every specimen and index has a region.
GLOBAL = 1

# Caches and links go by id, so SQLite must never hand out the id of a deleted row again.
_IDS_NEVER_REUSED = {"sqlite_autoincrement": True}


def _unique_where(name: str, condition: str, *columns: str) -> Index:
    where = text(condition)
    return Index(name, *columns, unique=True, sqlite_where=where, postgresql_where=where)


def _one_of(column: str, *values: str) -> CheckConstraint:
    return CheckConstraint(f"{column} IN ({', '.join(map(repr, values))})", name=column)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ck": "ck_%(table_name)s_%(constraint_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        int: BigInt,
        float: Double,
        str: AnyText,
        bytes: LargeBinary,
        datetime: Moment,
        **dict.fromkeys(
            (Document, list[Document], list[int], list[str], list[list[float]]),
            JSON(none_as_null=True),
        ),
    }


class Install(Base):
    """One row. Every change to the library locks it, so revisions commit in order."""

    __tablename__ = "install"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    link_secret: Mapped[str]
    revision: Mapped[int] = mapped_column(default=0)
    starter_loaded: Mapped[bool] = mapped_column(default=False)
    welcomed: Mapped[bool] = mapped_column(default=False)


class Turn(Base):
    """A duty that one process at a time performs, and when it is next due."""

    __tablename__ = "turns"

    name: Mapped[str] = mapped_column(primary_key=True)
    due_at: Mapped[datetime]


class Key(Base):
    __tablename__ = "keys"
    __table_args__ = (_one_of("role", "app", "contributor", "admin"), _IDS_NEVER_REUSED)

    id: Mapped[int] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(unique=True)
    prefix: Mapped[str]
    role: Mapped[str]
    name: Mapped[str]
    region_ids: Mapped[list[int] | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    revoked_at: Mapped[datetime | None]


class Region(Base):
    __tablename__ = "regions"
    __table_args__ = (_IDS_NEVER_REUSED,)

    id: Mapped[int] = mapped_column(primary_key=True)
    slug: Mapped[str | None] = mapped_column(unique=True)  # None once removed
    name: Mapped[str]
    area: Mapped[Document | None] = mapped_column(deferred=True)
    # Changes with the area, so that a process can keep the parsed shape.
    area_digest: Mapped[str | None]


class Species(Base):
    __tablename__ = "species"
    __table_args__ = (_IDS_NEVER_REUSED,)

    id: Mapped[int] = mapped_column(primary_key=True)
    scientific_name: Mapped[str]
    authorship: Mapped[str] = mapped_column(default="")
    genus: Mapped[str]
    family: Mapped[str] = mapped_column(default="")
    synonyms: Mapped[list[str]] = mapped_column(default=list)
    common_names: Mapped[Document] = mapped_column(default=dict)
    outside_ids: Mapped[Document] = mapped_column(default=dict)
    names_source: Mapped[str] = mapped_column(default="")
    search_text: Mapped[str]
    # In an operator's checklist, so shown even while it has no leaves.
    listed: Mapped[bool] = mapped_column(default=False)
    merged_into_id: Mapped[int | None] = mapped_column(ForeignKey("species.id"))


class SpeciesName(Base):
    """A scientific name or synonym, in the form that `leafwise.names` compares."""

    __tablename__ = "species_names"

    key: Mapped[str] = mapped_column(primary_key=True)
    species_id: Mapped[int] = mapped_column(ForeignKey("species.id"), index=True)


class RegionSpecies(Base):
    __tablename__ = "region_species"

    region_id: Mapped[int] = mapped_column(ForeignKey("regions.id"), primary_key=True)
    species_id: Mapped[int] = mapped_column(ForeignKey("species.id"), primary_key=True)


class LeafSet(Base):
    __tablename__ = "leaf_sets"
    __table_args__ = (UniqueConstraint("region_id", "name"), _IDS_NEVER_REUSED)

    id: Mapped[int] = mapped_column(primary_key=True)
    region_id: Mapped[int] = mapped_column(ForeignKey("regions.id"))
    name: Mapped[str]
    credit: Mapped[str] = mapped_column(default="")
    licence: Mapped[str] = mapped_column(default="")
    created_at: Mapped[datetime] = mapped_column(default=now)

    region: Mapped[Region] = relationship()


class Contribution(Base):
    __tablename__ = "contributions"
    __table_args__ = (
        _one_of("status", "checking", "pending", "accepted", "rejected", "withdrawn"),
        Index(None, "status", "created_at"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)  # also the id of the job that checks it
    key_id: Mapped[int | None] = mapped_column(ForeignKey("keys.id"))
    sender: Mapped[str] = mapped_column(index=True)
    trusted: Mapped[bool]
    region_id: Mapped[int] = mapped_column(ForeignKey("regions.id"))
    identification_id: Mapped[str | None] = mapped_column(index=True)
    species_name: Mapped[str]
    species_id: Mapped[int | None] = mapped_column(ForeignKey("species.id"))
    provenance: Mapped[Document]
    status: Mapped[str] = mapped_column(default="checking")
    reason: Mapped[str | None]
    concerns: Mapped[list[Document]] = mapped_column(default=list)
    suggestions: Mapped[list[Document]] = mapped_column(default=list)
    created_at: Mapped[datetime] = mapped_column(default=now)

    region: Mapped[Region] = relationship()


class Specimen(Base):
    """One labelled leaf.

    It is `pending` until its contribution is accepted, and `held` while a check or a rollback
    keeps it out of the index. A `withdrawn` row is emptied but stays, so that workers learn of it.
    """

    __tablename__ = "specimens"
    __table_args__ = (
        _one_of("state", "pending", "live", "held", "withdrawn"),
        _unique_where("uq_specimens_photo", "state <> 'withdrawn'", "region_id", "digest"),
        _IDS_NEVER_REUSED,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    state: Mapped[str]
    revision: Mapped[int] = mapped_column(index=True)  # the library's, at its last change
    species_id: Mapped[int | None] = mapped_column(ForeignKey("species.id"), index=True)
    region_id: Mapped[int] = mapped_column(ForeignKey("regions.id"))
    leaf_set_id: Mapped[int | None] = mapped_column(ForeignKey("leaf_sets.id"), index=True)
    contribution_id: Mapped[str | None] = mapped_column(ForeignKey("contributions.id"), index=True)
    leaf_group: Mapped[int]  # equal for shots of one leaf or plant
    given_name: Mapped[str]
    file: Mapped[str]
    provenance: Mapped[Document]
    digest: Mapped[str] = mapped_column(index=True)  # of the file as it came
    copy_digest: Mapped[str | None] = mapped_column(index=True)  # of the working copy
    fingerprint: Mapped[int | None]
    folder: Mapped[str | None]  # in the photo store; starter specimens have none
    hint: Mapped[Document | None]
    created_at: Mapped[datetime] = mapped_column(default=now)

    leaf_set: Mapped[LeafSet | None] = relationship()
    region: Mapped[Region] = relationship()
    species: Mapped[Species | None] = relationship()


class Descriptor(Base):
    """Never updated: a new extraction is a new row, so workers can cache vectors by id."""

    __tablename__ = "descriptors"
    __table_args__ = (UniqueConstraint("specimen_id", "extractor"), _IDS_NEVER_REUSED)

    id: Mapped[int] = mapped_column(primary_key=True)
    specimen_id: Mapped[int] = mapped_column(ForeignKey("specimens.id"))
    extractor: Mapped[str]
    embedded: Mapped[bool]
    vector: Mapped[bytes]  # little-endian float16


class IndexVersion(Base):
    __tablename__ = "indexes"
    __table_args__ = (_unique_where("uq_indexes_active", "active", "region_id"), _IDS_NEVER_REUSED)

    id: Mapped[int] = mapped_column(primary_key=True)
    region_id: Mapped[int] = mapped_column(ForeignKey("regions.id"))
    extractor: Mapped[str]
    revision: Mapped[int]
    file: Mapped[str]
    digest: Mapped[str]
    specimen_count: Mapped[int]
    species_count: Mapped[int]
    members: Mapped[bytes] = mapped_column(deferred=True)  # see indexes.pack
    features: Mapped[list[str] | None]
    check: Mapped[Document]
    score: Mapped[Document | None] = mapped_column(deferred=True)
    active: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)
    activated_at: Mapped[datetime | None]

    region: Mapped[Region] = relationship()


class Job(Base):
    """A piece of work. A long one hands out chunks, is `waiting` meanwhile, then steps on."""

    __tablename__ = "jobs"
    __table_args__ = (
        _one_of("state", "queued", "running", "waiting", "done", "failed"),
        UniqueConstraint("sender", "idempotency_key"),
        Index(None, "state", "queue", "run_after"),
        Index(None, "parent_id", "state"),
        Index(None, "kind", "created_at"),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    kind: Mapped[str]
    queue: Mapped[str]
    state: Mapped[str] = mapped_column(default="queued")
    parent_id: Mapped[str | None] = mapped_column(ForeignKey("jobs.id"))
    region_id: Mapped[int] = mapped_column(ForeignKey("regions.id"), default=GLOBAL)
    payload: Mapped[Document] = mapped_column(default=dict)
    step: Mapped[int] = mapped_column(default=0)
    done: Mapped[int] = mapped_column(default=0)
    total: Mapped[int] = mapped_column(default=0)
    report: Mapped[Document | None]
    error: Mapped[Document | None]
    attempts: Mapped[int] = mapped_column(default=0)
    lease: Mapped[str | None]
    lease_until: Mapped[datetime | None]
    # Held while a job is queued, so that asking for the same work again adds nothing.
    once: Mapped[str | None] = mapped_column(unique=True)
    sender: Mapped[str | None]
    idempotency_key: Mapped[str | None]
    request_digest: Mapped[str | None]
    request_id: Mapped[str | None]
    run_after: Mapped[datetime] = mapped_column(default=now)
    created_at: Mapped[datetime] = mapped_column(default=now)
    finished_at: Mapped[datetime | None]

    region: Mapped[Region] = relationship()


class Identification(Base):
    __tablename__ = "identifications"
    __table_args__ = (Index(None, "expired", "created_at"),)

    id: Mapped[str] = mapped_column(ForeignKey("jobs.id"), primary_key=True)
    top_k: Mapped[int]
    lang: Mapped[str]
    lat: Mapped[float | None]
    lon: Mapped[float | None]
    result: Mapped[Document | None]
    expired: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)

    job: Mapped[Job] = relationship(lazy="joined", innerjoin=True)
    photos: Mapped[list["IdentificationPhoto"]] = relationship(
        order_by="IdentificationPhoto.position", cascade="all, delete-orphan", lazy="joined"
    )


class IdentificationPhoto(Base):
    __tablename__ = "identification_photos"

    identification_id: Mapped[str] = mapped_column(
        ForeignKey("identifications.id"), primary_key=True
    )
    position: Mapped[int] = mapped_column(primary_key=True)
    hint: Mapped[Document | None]
    # Of the upright original; known once the working copy is stored.
    width: Mapped[int | None]
    height: Mapped[int | None]
    outline: Mapped[list[list[float]] | None]
    extractor: Mapped[str | None]
    features: Mapped[bytes | None] = mapped_column(deferred=True)


class Trash(Base):
    """A file or folder of the store that must go, kept until the store has confirmed it."""

    __tablename__ = "trash"

    id: Mapped[int] = mapped_column(primary_key=True)
    path: Mapped[str]
    due_at: Mapped[datetime] = mapped_column(index=True)


class Worker(Base):
    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(primary_key=True)
    processes: Mapped[int]
    weights_problem: Mapped[str | None]
    seen_at: Mapped[datetime]


class Tally(Base):
    """A counter for the metrics page: workers have no port of their own to be scraped on."""

    __tablename__ = "tallies"

    name: Mapped[str] = mapped_column(primary_key=True)
    label: Mapped[str] = mapped_column(primary_key=True)
    value: Mapped[float]


class AuditEntry(Base):
    __tablename__ = "audit"
    __table_args__ = (_IDS_NEVER_REUSED,)

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[datetime] = mapped_column(default=now)
    actor: Mapped[str]
    action: Mapped[str]
    detail: Mapped[Document]
