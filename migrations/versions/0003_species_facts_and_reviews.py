"""Species gain a description and a link, and a contribution records its review."""

import re

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for name in ("description", "description_source", "link"):
        op.add_column("species", sa.Column(name, sa.Text(), nullable=False, server_default=""))
    for name in ("typed", "former_names"):
        op.add_column("species", sa.Column(name, sa.JSON(), nullable=False, server_default="[]"))
    for name in ("reviewed_at", "kept_until"):
        op.add_column("contributions", sa.Column(name, sa.DateTime(timezone=True)))
    key_id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    op.add_column("contributions", sa.Column("reviewer_key_id", key_id))
    op.create_index("ix_contributions_kept_until", "contributions", ["kept_until"])
    _mark_typed_names()


def _mark_typed_names() -> None:
    """Until now, only the audit log knew which common names an admin had typed."""
    log = sa.table("audit", sa.column("action"), sa.column("detail", sa.JSON()))
    species = sa.table("species", sa.column("id"), sa.column("typed", sa.JSON()))
    typed: dict[int, set[str]] = {}
    for action, detail in op.get_bind().execute(sa.select(log).where(log.c.action.like("PATCH %"))):
        if edited := re.search(r"/species/(\d+)$", action):
            keys = (f"common_names.{each.lower()}" for each in detail.get("common_names", ()))
            typed.setdefault(int(edited[1]), set()).update(keys)
    for species_id, facts in typed.items():
        op.execute(species.update().where(species.c.id == species_id).values(typed=sorted(facts)))
