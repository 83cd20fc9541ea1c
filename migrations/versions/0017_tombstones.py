"""Tombstones, a role for monitoring, and the first release's refinements find their originals."""

import hashlib
from contextlib import suppress
from itertools import groupby

import sqlalchemy as sa
from alembic import context, op

from leafwise.errors import NotFoundError

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.create_table(
        "pending_tombstones",
        sa.Column("token", sa.Text(), nullable=False),
        sa.Column("digests", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("token", name=op.f("pk_pending_tombstones")),
    )
    with op.batch_alter_table("keys", table_kwargs={"sqlite_autoincrement": True}) as keys:
        keys.drop_constraint(op.f("ck_keys_role"), type_="check")
        keys.create_check_constraint(
            op.f("ck_keys_role"), "role IN ('app', 'contributor', 'admin', 'monitor')"
        )
    _link_refinements()


def _link_refinements() -> None:
    """That release kept no link, and no key's id in a job. A refinement has a hint, and the very
    same stored photo as an earlier identification of its sender.
    """
    bind = op.get_bind()
    rows = bind.exec_driver_sql(
        "SELECT j.sender, i.id, EXISTS (SELECT 1 FROM identification_photos p "
        "  WHERE p.identification_id = i.id AND p.hint IS NOT NULL) AS has_hint "
        "FROM identifications i JOIN jobs j ON j.id = i.id "
        "WHERE j.key_id IS NULL AND i.refines_id IS NULL AND NOT i.expired "
        "ORDER BY j.sender, i.created_at"
    ).all()
    link = "UPDATE identifications SET refines_id = :first, original_id = :first WHERE id = :id"
    for _, group in groupby(rows, lambda row: row.sender):
        theirs = list(group)
        if not any(row.has_hint for row in theirs[1:]):
            continue
        originals: dict[bytes, str] = {}
        for row in theirs:
            if (photo := _first_photo(row.id)) is None:
                continue
            if row.has_hint and photo in originals:
                bind.execute(sa.text(link), {"first": originals[photo], "id": row.id})
            else:
                originals[photo] = row.id


def _first_photo(identification_id: str) -> bytes | None:
    """Its digest. Until the identification is answered, the photo is among the uploads."""
    store = context.config.attributes["store"]
    for folder in ("identifications", "uploads"):
        with suppress(NotFoundError):
            return hashlib.sha256(store.get(f"{folder}/{identification_id}/0")).digest()
    return None
