"""Observations, and the species that a region lists as sensitive."""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_MOMENT = sa.DateTime(timezone=True)
_INDEXES = (
    ("identification_id",),
    ("confirmed_species_id",),
    ("observed_at", "id"),
    ("status", "doubt", "id"),
    ("status", "region_id"),
)
_PLACE = ("lat", "lon", "region_id", "status", "id", "observed_at", "doubt")


def _references(table: str, **targets: str) -> list[sa.ForeignKeyConstraint]:
    return [
        sa.ForeignKeyConstraint([name], [f"{target}.id"], name=op.f(f"fk_{table}_{name}"))
        for name, target in targets.items()
    ]


def upgrade() -> None:
    op.create_table(
        "observations",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("key_id", _NUMBER),
        sa.Column("sender", sa.Text(), nullable=False),
        sa.Column("idempotency_key", sa.Text(), nullable=False),
        sa.Column("request_digest", sa.Text(), nullable=False),
        sa.Column("identification_id", sa.Text(), nullable=False),
        sa.Column("region_id", _NUMBER, nullable=False),
        sa.Column("lat", sa.Double(), nullable=False),
        sa.Column("lon", sa.Double(), nullable=False),
        sa.Column("accuracy_m", sa.Double()),
        sa.Column("observed_at", _MOMENT, nullable=False),
        sa.Column("utc_offset_minutes", _NUMBER, nullable=False),
        sa.Column("tree_id", sa.Text(), nullable=False),
        sa.Column("notes", sa.Text(), nullable=False),
        sa.Column("credit", sa.Text(), nullable=False),
        sa.Column("licence", sa.Text(), nullable=False),
        sa.Column("photos", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("answer", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("given_name", sa.Text(), nullable=False),
        sa.Column("given_key", sa.Text(), nullable=False),
        sa.Column("given_species_id", _NUMBER),
        sa.Column("is_chosen", sa.Boolean(), nullable=False),
        sa.Column("doubt", _NUMBER, nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("confirmed_species_id", _NUMBER),
        sa.Column("reviewed_at", _MOMENT),
        sa.Column("reviewer_key_id", _NUMBER),
        sa.Column("contribution_id", sa.Text()),
        sa.Column("stays_sensitive", sa.Boolean(), nullable=False),
        sa.Column("created_at", _MOMENT, nullable=False),
        sa.CheckConstraint(
            "status IN ('unconfirmed', 'confirmed', 'rejected')",
            name=op.f("ck_observations_status"),
        ),
        *_references(
            "observations",
            key_id="keys",
            region_id="regions",
            given_species_id="species",
            confirmed_species_id="species",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_observations")),
        sa.UniqueConstraint(
            "sender", "idempotency_key", name=op.f("uq_observations_sender_idempotency_key")
        ),
    )
    for columns in _INDEXES:
        op.create_index(op.f(f"ix_observations_{'_'.join(columns)}"), "observations", columns)
    op.create_index("ix_observations_place", "observations", _PLACE)
    op.create_table(
        "sensitive_species",
        sa.Column("region_id", _NUMBER, nullable=False),
        sa.Column("species_id", _NUMBER, nullable=False),
        *_references("sensitive_species", region_id="regions", species_id="species"),
        sa.PrimaryKeyConstraint("region_id", "species_id", name=op.f("pk_sensitive_species")),
    )
