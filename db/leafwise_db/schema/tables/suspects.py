"""What audits have found."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from leafwise_db.schema.tables.base import Base
from leafwise_db.schema.tables.library import Specimen


class Suspect(Base):
    """A doubt about a specimen's label. It lapses once the specimen has another."""

    __tablename__ = "suspects"

    specimen_id: Mapped[int] = mapped_column(
        ForeignKey("specimens.id"), primary_key=True, autoincrement=False
    )
    species_id: Mapped[int] = mapped_column(ForeignKey("species.id"))  # the label in doubt
    looks_like_id: Mapped[int] = mapped_column(ForeignKey("species.id"))
    reason: Mapped[str]
    doubt: Mapped[int]  # in thousandths, since a list's cursor holds whole numbers
    kept: Mapped[bool] = mapped_column(default=False)  # an admin stands by the label

    specimen: Mapped[Specimen] = relationship()
