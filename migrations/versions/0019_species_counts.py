"""A region keeps how often each species is seen there."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"

BIG_INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "species_counts",
        sa.Column("region_id", BIG_INT, nullable=False),
        sa.Column("species_id", BIG_INT, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("month", BIG_INT, nullable=False),
        sa.Column("count", BIG_INT, nullable=False),
        sa.ForeignKeyConstraint(
            ["region_id"], ["regions.id"], name=op.f("fk_species_counts_region_id")
        ),
        sa.ForeignKeyConstraint(
            ["species_id"], ["species.id"], name=op.f("fk_species_counts_species_id")
        ),
        sa.PrimaryKeyConstraint(
            "region_id", "species_id", "source", "month", name=op.f("pk_species_counts")
        ),
    )
