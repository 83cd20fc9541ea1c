"""What gatherings remember."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from leafwise_db.schema.tables.base import Base


class GatheredPhoto(Base):
    """A photo that was downloaded for a set. If it was left out or removed, it stays out."""

    __tablename__ = "gathered_photos"

    leaf_set_id: Mapped[int] = mapped_column(
        ForeignKey("leaf_sets.id", ondelete="CASCADE"), primary_key=True
    )
    url: Mapped[str] = mapped_column(primary_key=True)
