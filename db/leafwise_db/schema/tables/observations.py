"""Trees that people chose to put on record, and the species whose places are kept vague."""

from datetime import datetime
from typing import TYPE_CHECKING

from sqlalchemy import ForeignKey, Index, UniqueConstraint, false, func, select
from sqlalchemy.orm import Mapped, column_property, mapped_column, relationship

from leafwise_db.schema.columns import now
from leafwise_db.schema.tables.base import Base, Document, one_of
from leafwise_db.schema.tables.library import Region, SpeciesName


class Observation(Base):
    """It has its own copy of all that it needs from its identification, which may be gone."""

    __tablename__ = "observations"
    __table_args__ = (
        one_of("status", "unconfirmed", "confirmed", "rejected"),
        UniqueConstraint("sender", "idempotency_key"),
        Index(None, "observed_at", "id"),
        Index(None, "status", "doubt", "id"),
        Index(None, "status", "region_id"),
        Index(None, "tree_id", "region_id"),
        # All that the map reads, and all that the list of what is in view is sorted by.
        Index(
            "ix_observations_place",
            "lat",
            "lon",
            "region_id",
            "status",
            "id",
            "observed_at",
            "doubt",
        ),
    )

    id: Mapped[str] = mapped_column(primary_key=True)
    key_id: Mapped[int | None] = mapped_column(ForeignKey("keys.id"))
    sender: Mapped[str]
    idempotency_key: Mapped[str]
    request_digest: Mapped[str]
    identification_id: Mapped[str] = mapped_column(index=True)
    region_id: Mapped[int] = mapped_column(ForeignKey("regions.id"))

    lat: Mapped[float]
    lon: Mapped[float]
    accuracy_m: Mapped[float | None]
    observed_at: Mapped[datetime]
    utc_offset_minutes: Mapped[int]  # of the observer's clock, which says what day it was
    tree_id: Mapped[str]  # it is a visit to its region's tree of this number, if there is one
    girth_cm: Mapped[float | None]
    height_m: Mapped[float | None]
    condition: Mapped[str] = mapped_column(default="", server_default="")
    planted: Mapped[bool | None]
    state: Mapped[str] = mapped_column(default="standing", server_default="standing")
    notes: Mapped[str]
    credit: Mapped[str]
    licence: Mapped[str]
    photos: Mapped[list[Document]]  # of each, its `organ`, `hint` and `media_type`
    # The library's `verdict`, its first `results` with their scores, and the `top_k` asked for.
    # It cannot have known a species with a higher id than `newest_species`.
    answer: Mapped[Document]

    # What its owner called it. A name that is new makes no species, and finds one later by its key.
    # Both are empty while it is unnamed.
    given_name: Mapped[str]
    given_key: Mapped[str]
    given_species_id: Mapped[int | None] = mapped_column(ForeignKey("species.id"))
    is_chosen: Mapped[bool]  # by a person; otherwise it is a confident first result, or unnamed
    # Its owner has changed the name since an admin last decided on it.
    is_renamed: Mapped[bool] = mapped_column(default=False, server_default=false())
    former_names: Mapped[list[str]] = mapped_column(default=list, server_default="[]")
    doubt: Mapped[int]  # in thousandths, since a list's cursor holds whole numbers

    status: Mapped[str] = mapped_column(default="unconfirmed")
    # The admin's name for it. One that corrects the owner's outlasts a rejection and a reopening.
    confirmed_species_id: Mapped[int | None] = mapped_column(ForeignKey("species.id"), index=True)
    reviewed_at: Mapped[datetime | None]
    reviewer_key_id: Mapped[int | None]  # the command line has no key
    # The one that takes its photos into the library.
    contribution_id: Mapped[str | None] = mapped_column(index=True)
    # That contribution's status before it was set aside, until the observation is confirmed again.
    set_aside_as: Mapped[str | None]
    # An admin said so, or it was sensitive in a region that is gone or that it was moved out of.
    stays_sensitive: Mapped[bool] = mapped_column(default=False)
    # An admin said that it is not sensitive. That ends when its name or its place changes.
    is_cleared: Mapped[bool] = mapped_column(default=False, server_default=false())
    created_at: Mapped[datetime] = mapped_column(default=now)

    if TYPE_CHECKING:  # computed below
        owners_species_id: Mapped[int | None]
        species_id: Mapped[int | None]  # the admin's if there is one, else the owner's

    region: Mapped[Region] = relationship()


_OWNERS = func.coalesce(
    Observation.given_species_id,
    select(SpeciesName.species_id)
    .where(SpeciesName.key == Observation.given_key)
    .correlate_except(SpeciesName)
    .scalar_subquery(),
)
Observation.owners_species_id = column_property(_OWNERS)
Observation.species_id = column_property(func.coalesce(Observation.confirmed_species_id, _OWNERS))


class SensitiveSpecies(Base):
    __tablename__ = "sensitive_species"

    region_id: Mapped[int] = mapped_column(ForeignKey("regions.id"), primary_key=True)
    species_id: Mapped[int] = mapped_column(ForeignKey("species.id"), primary_key=True)
