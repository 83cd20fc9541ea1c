"""Keys, and what admins did with theirs."""

from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from leafwise_db.schema.columns import now
from leafwise_db.schema.tables.base import IDS_NEVER_REUSED, Base, Document, one_of


class Key(Base):
    __tablename__ = "keys"
    __table_args__ = (
        one_of("role", "identify", "app", "contributor", "admin", "monitor"),
        IDS_NEVER_REUSED,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    digest: Mapped[str] = mapped_column(unique=True)
    prefix: Mapped[str]
    role: Mapped[str]
    name: Mapped[str]
    region_ids: Mapped[list[int] | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    revoked_at: Mapped[datetime | None]


class AuditEntry(Base):
    __tablename__ = "audit"
    __table_args__ = (IDS_NEVER_REUSED,)

    id: Mapped[int] = mapped_column(primary_key=True)
    at: Mapped[datetime] = mapped_column(default=now)
    actor: Mapped[str]
    action: Mapped[str]
    detail: Mapped[Document]
    title: Mapped[str]
    things: Mapped[list[Document]]
