"""Audits record the specimens that they doubt, and admins those that they keep."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_REFERENCES = {"specimen_id": "specimens", "species_id": "species", "looks_like_id": "species"}


def upgrade() -> None:
    op.create_table(
        "suspects",
        *(sa.Column(name, _NUMBER, nullable=False, autoincrement=False) for name in _REFERENCES),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("doubt", _NUMBER, nullable=False),
        sa.Column("kept", sa.Boolean(), nullable=False),
        *(
            sa.ForeignKeyConstraint([name], [f"{table}.id"], name=op.f(f"fk_suspects_{name}"))
            for name, table in _REFERENCES.items()
        ),
        sa.PrimaryKeyConstraint("specimen_id", name=op.f("pk_suspects")),
    )
