"""The `turns` table held three kinds of row. Each gets a table of its own."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

_IS_ALLOWANCE = "(name LIKE 'bytes %' OR name LIKE 'requests %' OR name LIKE 'pause %')"
_IS_HOLD = "name LIKE 'hold %'"


def upgrade() -> None:
    for table, time, rows in (
        ("allowances", "earned_back_at", _IS_ALLOWANCE),
        ("trash_holds", "until", _IS_HOLD),
        ("chores", "due_at", f"NOT ({_IS_ALLOWANCE} OR {_IS_HOLD})"),
    ):
        op.create_table(
            table,
            sa.Column("name", sa.Text(), nullable=False),
            sa.Column(time, sa.DateTime(timezone=True), nullable=False),
            sa.PrimaryKeyConstraint("name", name=op.f(f"pk_{table}")),
        )
        op.execute(f"INSERT INTO {table} SELECT name, due_at FROM turns WHERE {rows}")
    op.drop_table("turns")
