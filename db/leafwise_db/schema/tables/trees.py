"""A region's register of trees. An observation with a tree's region and number is a visit to it."""

from datetime import datetime

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column, relationship

from leafwise_db.schema.tables.base import IDS_NEVER_REUSED, Base, Document, one_of
from leafwise_db.schema.tables.library import Region


class Tree(Base):
    __tablename__ = "trees"
    __table_args__ = (
        one_of("state", "standing", "gone"),
        UniqueConstraint("region_id", "tree_id"),
        # All that the map reads, and the search for the nearest.
        Index(
            "ix_trees_place",
            "region_id",
            "lat",
            "lon",
            "species_id",
            "state",
            "photo_check",
            "last_visit",
        ),
        # All that the counts of a region's species read.
        Index("ix_trees_species", "species_id", "region_id", "state", "stays_sensitive"),
        IDS_NEVER_REUSED,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    region_id: Mapped[int] = mapped_column(ForeignKey("regions.id"))
    tree_id: Mapped[str]  # its number in the register

    species_id: Mapped[int | None] = mapped_column(ForeignKey("species.id"))
    cultivar: Mapped[str] = mapped_column(default="")
    lat: Mapped[float | None]
    lon: Mapped[float | None]
    girth_cm: Mapped[float | None]
    height_m: Mapped[float | None]
    condition: Mapped[str] = mapped_column(default="")
    planted: Mapped[bool | None]
    state: Mapped[str] = mapped_column(default="standing")
    # An admin marked it or a visit to it, or it was sensitive in a region that is gone.
    stays_sensitive: Mapped[bool] = mapped_column(default=False)
    # By heading, the columns of an imported file that mean nothing to Leafwise.
    extra: Mapped[Document] = mapped_column(default=dict)
    from_visits: Mapped[bool] = mapped_column(default=False)  # and no file has had it

    # The rest follows from its visits.
    last_visit: Mapped[str | None]  # the day, as in 2026-05-17
    photo_check: Mapped[str | None]
    # The first result for the photos that were checked.
    answer_species_id: Mapped[int | None] = mapped_column(ForeignKey("species.id"))
    answer_score: Mapped[float | None]

    region: Mapped[Region] = relationship()


class TreeChange(Base):
    """Some facts of a tree as of a day. Applied in the order of day and id, they give the tree.

    A tree has none until a visit is confirmed. One outlasts its visit, but not who made that.
    """

    __tablename__ = "tree_changes"
    __table_args__ = (IDS_NEVER_REUSED,)

    id: Mapped[int] = mapped_column(primary_key=True)
    tree: Mapped[int] = mapped_column(ForeignKey("trees.id", ondelete="CASCADE"), index=True)
    observation_id: Mapped[str | None] = mapped_column(
        ForeignKey("observations.id", ondelete="SET NULL"), unique=True
    )
    day: Mapped[str]  # empty for what the register said before any visit
    is_visit: Mapped[bool]  # otherwise an import or a correction
    corrected_at: Mapped[datetime | None]  # if it is a correction
    facts: Mapped[Document]
