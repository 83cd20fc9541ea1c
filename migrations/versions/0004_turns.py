"""Photos are answered in turns among keys, addresses and clients."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("jobs", sa.Column("turn", _NUMBER, nullable=False, server_default="0"))
    op.add_column("jobs", sa.Column("photos", _NUMBER, nullable=False, server_default="1"))
    op.add_column("jobs", sa.Column("key_id", _NUMBER))
    op.add_column("jobs", sa.Column("origin", _NUMBER))
    op.drop_index("ix_jobs_state_queue_run_after", "jobs")
    op.create_index(
        "ix_jobs_state_queue_turn_run_after", "jobs", ["state", "queue", "turn", "run_after"]
    )
