"""Refinements name their identification, and what has had its time is emptied."""

from datetime import UTC, datetime, timedelta

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

_MOMENT = sa.DateTime(timezone=True)
_JSON = sa.JSON(none_as_null=True)


def upgrade() -> None:
    for name in ("refines_id", "original_id"):
        op.add_column("identifications", sa.Column(name, sa.Text()))
    op.create_index("ix_identifications_refines_id", "identifications", ["refines_id"])
    op.add_column("contributions", sa.Column("review_by", _MOMENT))
    op.create_table(
        "deleted_uploads",
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("until", _MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("digest", name=op.f("pk_deleted_uploads")),
    )
    op.create_index("ix_deleted_uploads_until", "deleted_uploads", ["until"])
    _empty_the_expired()
    _empty_the_ended()
    _ask_for_a_rewrite()


def _empty_the_expired() -> None:
    expired = "SELECT id FROM identifications WHERE expired"
    op.execute(
        "UPDATE identification_photos SET hint = NULL, outline = NULL "
        f"WHERE identification_id IN ({expired})"
    )
    op.execute(f"UPDATE jobs SET request_digest = NULL WHERE id IN ({expired})")


def _empty_the_ended() -> None:
    contributions = sa.table(
        "contributions",
        sa.column("status"),
        sa.column("provenance", _JSON),
        sa.column("kept_until"),
        sa.column("review_by", _MOMENT),
    )
    status, change = contributions.c.status, contributions.update()
    # The wait starts now, so that an upgrade deletes nothing from the queue.
    deadline = datetime.now(UTC) + timedelta(days=180)
    op.execute(change.where(status == "pending").values(review_by=deadline))
    ended = status.in_(("rejected", "withdrawn")) & contributions.c.kept_until.is_(None)
    op.execute(change.where(ended).values(provenance={}))
    op.execute(
        "UPDATE jobs SET payload = '{}' WHERE kind = 'check' AND state IN ('done', 'failed')"
    )


def _ask_for_a_rewrite() -> None:
    """Until now, SQLite left most of what was deleted in the file's free pages."""
    bind = op.get_bind()
    if bind.dialect.name == "sqlite" and bind.scalar(sa.text("SELECT 1 FROM jobs LIMIT 1")):
        turns = sa.table("turns", sa.column("name"), sa.column("due_at", _MOMENT))
        op.execute(turns.insert().values(name="rewrite 0009", due_at=datetime.now(UTC)))
