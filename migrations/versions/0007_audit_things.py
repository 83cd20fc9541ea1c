"""An audit entry says in words what was done, and to which things."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("audit", sa.Column("title", sa.Text()))
    op.add_column("audit", sa.Column("things", sa.JSON()))
