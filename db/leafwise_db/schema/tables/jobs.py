"""Work that is due, the workers that do it, and their counts."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from leafwise_db.schema.columns import now
from leafwise_db.schema.tables.base import Base, Document, one_of
from leafwise_db.schema.tables.library import GLOBAL, Region


class Job(Base):
    """A piece of work. A long one hands out chunks, is `waiting` meanwhile, then steps on."""

    __tablename__ = "jobs"
    __table_args__ = (
        one_of("state", "queued", "running", "waiting", "done", "failed"),
        UniqueConstraint("sender", "idempotency_key"),
        Index(None, "state", "queue", "turn", "run_after"),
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
    # Its place in line, and what `shares` needs to place the next. `origin` goes when it ends.
    turn: Mapped[int] = mapped_column(default=0, server_default="0")
    photos: Mapped[int] = mapped_column(default=1, server_default="1")
    key_id: Mapped[int | None]
    origin: Mapped[int | None]

    region: Mapped[Region] = relationship()


class Chore(Base):
    """Upkeep that one process at a time does, and when it is next due."""

    __tablename__ = "chores"

    name: Mapped[str] = mapped_column(primary_key=True)
    due_at: Mapped[datetime]


class Allowance(Base):
    """A limit of an outside service, which all workers keep together."""

    __tablename__ = "allowances"

    name: Mapped[str] = mapped_column(primary_key=True)
    earned_back_at: Mapped[datetime]  # when all that has been spent of it is available again


class TrashHold(Base):
    """While one lasts, nothing is deleted from the store. A backup takes one, and renews it."""

    __tablename__ = "trash_holds"

    name: Mapped[str] = mapped_column(primary_key=True)
    until: Mapped[datetime]


class Trash(Base):
    """A file or folder of the store that must go, kept until the store has confirmed it."""

    __tablename__ = "trash"

    id: Mapped[int] = mapped_column(primary_key=True)
    path: Mapped[str]
    due_at: Mapped[datetime] = mapped_column(index=True)


class PendingTombstones(Base):
    """Those of one transaction, until they have been written outside the database."""

    __tablename__ = "pending_tombstones"

    token: Mapped[str] = mapped_column(primary_key=True)
    digests: Mapped[list[str]]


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
