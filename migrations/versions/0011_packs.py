"""A region may offer its library as a pack."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "packs",
        sa.Column("region_id", _NUMBER, nullable=False, autoincrement=False),
        sa.Column("revision", _NUMBER, nullable=False),
        *(sa.Column(name, sa.Text()) for name in ("extractor", "source", "version", "problem")),
        *(sa.Column(name, sa.JSON(), nullable=False) for name in ("files", "runtime", "contents")),
        sa.Column("built_at", sa.DateTime(timezone=True)),
        sa.ForeignKeyConstraint(["region_id"], ["regions.id"], name=op.f("fk_packs_region_id")),
        sa.PrimaryKeyConstraint("region_id", name=op.f("pk_packs")),
    )
