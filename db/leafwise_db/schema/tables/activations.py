"""What each index holds, and when it was made to answer."""

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from leafwise_db.schema.tables.base import IDS_NEVER_REUSED, Base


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
