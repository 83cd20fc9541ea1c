"""What is derived from the library: indexes with their members and history, and packs."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from leafwise_db.schema.columns import now
from leafwise_db.schema.tables.base import IDS_NEVER_REUSED, Base, Document, unique_where
from leafwise_db.schema.tables.library import Region


class IndexVersion(Base):
    __tablename__ = "indexes"
    __table_args__ = (unique_where("uq_indexes_active", "active", "region_id"), IDS_NEVER_REUSED)

    id: Mapped[int] = mapped_column(primary_key=True)
    region_id: Mapped[int] = mapped_column(ForeignKey("regions.id"))
    model: Mapped[str] = mapped_column("extractor")  # the version of the model that made it
    revision: Mapped[int]
    file: Mapped[str]
    digest: Mapped[str]
    specimen_count: Mapped[int]
    species_count: Mapped[int]
    features: Mapped[list[str] | None]
    check: Mapped[Document]
    score: Mapped[Document | None] = mapped_column(deferred=True)
    active: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)
    activated_at: Mapped[datetime | None]
    origin: Mapped[Document | None]  # the job that made it, which may be gone by now

    region: Mapped[Region] = relationship()


class MemberRun(Base):
    """Consecutive ids of specimens that an index holds. A whole set is mostly one row."""

    __tablename__ = "member_runs"

    index_id: Mapped[int] = mapped_column(
        ForeignKey("indexes.id", ondelete="CASCADE"), primary_key=True
    )
    first_id: Mapped[int] = mapped_column(primary_key=True)
    last_id: Mapped[int]


class Activation(Base):
    """A step of a region's history. The last one is in force, and a rollback deletes it."""

    __tablename__ = "activations"
    __table_args__ = (Index(None, "region_id", "id"), IDS_NEVER_REUSED)

    id: Mapped[int] = mapped_column(primary_key=True)
    region_id: Mapped[int] = mapped_column(ForeignKey("regions.id"))
    # None: the region has no index of its own, and its leaves are added to the global one.
    index_id: Mapped[int | None] = mapped_column(ForeignKey("indexes.id"))
    since: Mapped[int]  # leaves accepted after this revision answer beside the index's own
    revision: Mapped[int]  # the library's, when this last came into force


class Pack(Base):
    """A region has a row while its pack is turned on. Until one is built, it has no version."""

    __tablename__ = "packs"

    region_id: Mapped[int] = mapped_column(
        ForeignKey("regions.id"), primary_key=True, autoincrement=False
    )
    model: Mapped[str | None] = mapped_column("extractor")  # whose descriptors it is built from
    revision: Mapped[int] = mapped_column(default=0)  # the library's, as the last build read it
    source: Mapped[str | None]  # a digest of all that it was built from
    version: Mapped[str | None]
    # Each has a name, size, sha256 and path. Packs share the files that are equal.
    files: Mapped[list[Document]] = mapped_column(default=list)
    runtime: Mapped[list[Document]] = mapped_column(default=list)
    contents: Mapped[Document] = mapped_column(default=dict)
    problem: Mapped[str | None]  # of the last build
    built_at: Mapped[datetime | None]

    region: Mapped[Region] = relationship()
