"""A gathered set remembers the photos that were downloaded for it."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "gathered_photos",
        sa.Column("leaf_set_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite")),
        sa.Column("url", sa.Text()),
        sa.ForeignKeyConstraint(
            ["leaf_set_id"],
            ["leaf_sets.id"],
            name=op.f("fk_gathered_photos_leaf_set_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("leaf_set_id", "url", name=op.f("pk_gathered_photos")),
    )
