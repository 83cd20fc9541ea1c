"""What users send: photos to identify, and labelled ones for the library."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column, relationship

from leafwise_db.schema.columns import now
from leafwise_db.schema.tables.base import Base, Document, one_of
from leafwise_db.schema.tables.jobs import Job
from leafwise_db.schema.tables.library import Region


class Identification(Base):
    __tablename__ = "identifications"
    __table_args__ = (Index(None, "expired", "created_at"),)

    id: Mapped[str] = mapped_column(ForeignKey("jobs.id"), primary_key=True)
    # For a refinement: what it asked again, and the upload that began the chain.
    refines_id: Mapped[str | None] = mapped_column(index=True)
    original_id: Mapped[str | None]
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


class DeletedUpload(Base):
    """An upload that was deleted by its idempotency key, and is refused should it still come."""

    __tablename__ = "deleted_uploads"

    digest: Mapped[str] = mapped_column(primary_key=True)  # from which no sender can be told
    until: Mapped[datetime] = mapped_column(index=True)


class Contribution(Base):
    __tablename__ = "contributions"
    __table_args__ = (
        one_of("status", "checking", "pending", "accepted", "rejected", "withdrawn"),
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
    # While it is pending: when it is rejected if nobody has reviewed it.
    review_by: Mapped[datetime | None]
    # Of the latest review. The command line has no key.
    reviewed_at: Mapped[datetime | None]
    reviewer_key_id: Mapped[int | None]
    # While a rejected contribution's photos are kept, so that the rejection can be undone.
    kept_until: Mapped[datetime | None] = mapped_column(index=True)
    created_at: Mapped[datetime] = mapped_column(default=now)

    region: Mapped[Region] = relationship()
