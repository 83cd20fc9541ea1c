"""Packs."""

from datetime import datetime

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column, relationship

from leafwise_db.schema.tables.base import Base, Document
from leafwise_db.schema.tables.library import Region


class Pack(Base):
    """A region has a row while its pack is turned on. Until one is built, it has no version."""

    __tablename__ = "packs"

    region_id: Mapped[int] = mapped_column(
        ForeignKey("regions.id"), primary_key=True, autoincrement=False
    )
    extractor: Mapped[str | None]  # the model whose descriptors it is built from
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
