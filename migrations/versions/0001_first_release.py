"""The schema of the first release."""

import secrets
from datetime import UTC, datetime

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

BIG_INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    _create_tables()
    op.execute(
        sa.text(
            "INSERT INTO install (id, link_secret, revision, starter_loaded, welcomed) "
            "VALUES (1, :secret, 0, false, false)"
        ).bindparams(secret=secrets.token_hex(32))
    )
    op.execute("INSERT INTO regions (slug, name) VALUES ('global', 'Global library')")
    op.bulk_insert(
        sa.table("turns", sa.column("name", sa.Text()), sa.column("due_at", MOMENT)),
        [
            {"name": name, "due_at": datetime.now(UTC)}
            for name in ("batch", "sweep", "empty", "tidy")
        ],
    )


def _create_tables() -> None:
    op.create_table(
        "audit",
        sa.Column("id", BIG_INT, nullable=False),
        sa.Column("at", MOMENT, nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("detail", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_audit")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "install",
        sa.Column("id", BIG_INT, autoincrement=False, nullable=False),
        sa.Column("link_secret", sa.Text(), nullable=False),
        sa.Column("revision", BIG_INT, nullable=False),
        sa.Column("starter_loaded", sa.Boolean(), nullable=False),
        sa.Column("welcomed", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_install")),
    )
    op.create_table(
        "keys",
        sa.Column("id", BIG_INT, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("prefix", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("region_ids", sa.JSON()),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("revoked_at", MOMENT),
        sa.CheckConstraint("role IN ('app', 'contributor', 'admin')", name=op.f("ck_keys_role")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_keys")),
        sa.UniqueConstraint("digest", name=op.f("uq_keys_digest")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "regions",
        sa.Column("id", BIG_INT, nullable=False),
        sa.Column("slug", sa.Text()),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("area", sa.JSON()),
        sa.Column("area_digest", sa.Text()),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_regions")),
        sa.UniqueConstraint("slug", name=op.f("uq_regions_slug")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "species",
        sa.Column("id", BIG_INT, nullable=False),
        sa.Column("scientific_name", sa.Text(), nullable=False),
        sa.Column("authorship", sa.Text(), nullable=False),
        sa.Column("genus", sa.Text(), nullable=False),
        sa.Column("family", sa.Text(), nullable=False),
        sa.Column("synonyms", sa.JSON(), nullable=False),
        sa.Column("common_names", sa.JSON(), nullable=False),
        sa.Column("outside_ids", sa.JSON(), nullable=False),
        sa.Column("names_source", sa.Text(), nullable=False),
        sa.Column("search_text", sa.Text(), nullable=False),
        sa.Column("listed", sa.Boolean(), nullable=False),
        sa.Column("merged_into_id", BIG_INT),
        sa.ForeignKeyConstraint(
            ["merged_into_id"], ["species.id"], name=op.f("fk_species_merged_into_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_species")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "tallies",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("value", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("name", "label", name=op.f("pk_tallies")),
    )
    op.create_table(
        "trash",
        sa.Column("id", BIG_INT, nullable=False),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("due_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_trash")),
    )
    op.create_index(op.f("ix_trash_due_at"), "trash", ["due_at"])
    op.create_table(
        "turns",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("due_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_turns")),
    )
    op.create_table(
        "workers",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("processes", BIG_INT, nullable=False),
        sa.Column("weights_problem", sa.Text()),
        sa.Column("seen_at", MOMENT, nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_workers")),
    )
    op.create_table(
        "contributions",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("key_id", BIG_INT),
        sa.Column("sender", sa.Text(), nullable=False),
        sa.Column("trusted", sa.Boolean(), nullable=False),
        sa.Column("region_id", BIG_INT, nullable=False),
        sa.Column("identification_id", sa.Text()),
        sa.Column("species_name", sa.Text(), nullable=False),
        sa.Column("species_id", BIG_INT),
        sa.Column("provenance", sa.JSON(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text()),
        sa.Column("concerns", sa.JSON(), nullable=False),
        sa.Column("suggestions", sa.JSON(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.CheckConstraint(
            "status IN ('checking', 'pending', 'accepted', 'rejected', 'withdrawn')",
            name=op.f("ck_contributions_status"),
        ),
        sa.ForeignKeyConstraint(["key_id"], ["keys.id"], name=op.f("fk_contributions_key_id")),
        sa.ForeignKeyConstraint(
            ["region_id"], ["regions.id"], name=op.f("fk_contributions_region_id")
        ),
        sa.ForeignKeyConstraint(
            ["species_id"], ["species.id"], name=op.f("fk_contributions_species_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_contributions")),
    )
    op.create_index(
        op.f("ix_contributions_identification_id"), "contributions", ["identification_id"]
    )
    op.create_index(op.f("ix_contributions_sender"), "contributions", ["sender"])
    op.create_index(
        op.f("ix_contributions_status_created_at"), "contributions", ["status", "created_at"]
    )
    op.create_table(
        "indexes",
        sa.Column("id", BIG_INT, nullable=False),
        sa.Column("region_id", BIG_INT, nullable=False),
        sa.Column("extractor", sa.Text(), nullable=False),
        sa.Column("revision", BIG_INT, nullable=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("specimen_count", BIG_INT, nullable=False),
        sa.Column("species_count", BIG_INT, nullable=False),
        sa.Column("members", sa.LargeBinary(), nullable=False),
        sa.Column("features", sa.JSON()),
        sa.Column("check", sa.JSON(), nullable=False),
        sa.Column("score", sa.JSON()),
        sa.Column("active", sa.Boolean(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("activated_at", MOMENT),
        sa.ForeignKeyConstraint(["region_id"], ["regions.id"], name=op.f("fk_indexes_region_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_indexes")),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "uq_indexes_active",
        "indexes",
        ["region_id"],
        unique=True,
        sqlite_where=sa.text("active"),
        postgresql_where=sa.text("active"),
    )
    op.create_table(
        "jobs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("queue", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("parent_id", sa.Text()),
        sa.Column("region_id", BIG_INT, nullable=False),
        sa.Column("payload", sa.JSON(), nullable=False),
        sa.Column("step", BIG_INT, nullable=False),
        sa.Column("done", BIG_INT, nullable=False),
        sa.Column("total", BIG_INT, nullable=False),
        sa.Column("report", sa.JSON()),
        sa.Column("error", sa.JSON()),
        sa.Column("attempts", BIG_INT, nullable=False),
        sa.Column("lease", sa.Text()),
        sa.Column("lease_until", MOMENT),
        sa.Column("once", sa.Text()),
        sa.Column("sender", sa.Text()),
        sa.Column("idempotency_key", sa.Text()),
        sa.Column("request_digest", sa.Text()),
        sa.Column("request_id", sa.Text()),
        sa.Column("run_after", MOMENT, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("finished_at", MOMENT),
        sa.CheckConstraint(
            "state IN ('queued', 'running', 'waiting', 'done', 'failed')",
            name=op.f("ck_jobs_state"),
        ),
        sa.ForeignKeyConstraint(["parent_id"], ["jobs.id"], name=op.f("fk_jobs_parent_id")),
        sa.ForeignKeyConstraint(["region_id"], ["regions.id"], name=op.f("fk_jobs_region_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_jobs")),
        sa.UniqueConstraint("once", name=op.f("uq_jobs_once")),
        sa.UniqueConstraint(
            "sender", "idempotency_key", name=op.f("uq_jobs_sender_idempotency_key")
        ),
    )
    op.create_index(op.f("ix_jobs_kind_created_at"), "jobs", ["kind", "created_at"])
    op.create_index(op.f("ix_jobs_parent_id_state"), "jobs", ["parent_id", "state"])
    op.create_index(op.f("ix_jobs_state_queue_run_after"), "jobs", ["state", "queue", "run_after"])
    op.create_table(
        "leaf_sets",
        sa.Column("id", BIG_INT, nullable=False),
        sa.Column("region_id", BIG_INT, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("credit", sa.Text(), nullable=False),
        sa.Column("licence", sa.Text(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.ForeignKeyConstraint(["region_id"], ["regions.id"], name=op.f("fk_leaf_sets_region_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_leaf_sets")),
        sa.UniqueConstraint("region_id", "name", name=op.f("uq_leaf_sets_region_id_name")),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "region_species",
        sa.Column("region_id", BIG_INT, nullable=False),
        sa.Column("species_id", BIG_INT, nullable=False),
        sa.ForeignKeyConstraint(
            ["region_id"], ["regions.id"], name=op.f("fk_region_species_region_id")
        ),
        sa.ForeignKeyConstraint(
            ["species_id"], ["species.id"], name=op.f("fk_region_species_species_id")
        ),
        sa.PrimaryKeyConstraint("region_id", "species_id", name=op.f("pk_region_species")),
    )
    op.create_table(
        "species_names",
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("species_id", BIG_INT, nullable=False),
        sa.ForeignKeyConstraint(
            ["species_id"], ["species.id"], name=op.f("fk_species_names_species_id")
        ),
        sa.PrimaryKeyConstraint("key", name=op.f("pk_species_names")),
    )
    op.create_index(op.f("ix_species_names_species_id"), "species_names", ["species_id"])
    op.create_table(
        "identifications",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("top_k", BIG_INT, nullable=False),
        sa.Column("lang", sa.Text(), nullable=False),
        sa.Column("lat", sa.Double()),
        sa.Column("lon", sa.Double()),
        sa.Column("result", sa.JSON()),
        sa.Column("expired", sa.Boolean(), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.ForeignKeyConstraint(["id"], ["jobs.id"], name=op.f("fk_identifications_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_identifications")),
    )
    op.create_index(
        op.f("ix_identifications_expired_created_at"), "identifications", ["expired", "created_at"]
    )
    op.create_table(
        "specimens",
        sa.Column("id", BIG_INT, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("revision", BIG_INT, nullable=False),
        sa.Column("species_id", BIG_INT),
        sa.Column("region_id", BIG_INT, nullable=False),
        sa.Column("leaf_set_id", BIG_INT),
        sa.Column("contribution_id", sa.Text()),
        sa.Column("leaf_group", BIG_INT, nullable=False),
        sa.Column("given_name", sa.Text(), nullable=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("provenance", sa.JSON(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("copy_digest", sa.Text()),
        sa.Column("fingerprint", BIG_INT),
        sa.Column("folder", sa.Text()),
        sa.Column("hint", sa.JSON()),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.CheckConstraint(
            "state IN ('pending', 'live', 'held', 'withdrawn')", name=op.f("ck_specimens_state")
        ),
        sa.ForeignKeyConstraint(
            ["contribution_id"], ["contributions.id"], name=op.f("fk_specimens_contribution_id")
        ),
        sa.ForeignKeyConstraint(
            ["leaf_set_id"], ["leaf_sets.id"], name=op.f("fk_specimens_leaf_set_id")
        ),
        sa.ForeignKeyConstraint(["region_id"], ["regions.id"], name=op.f("fk_specimens_region_id")),
        sa.ForeignKeyConstraint(
            ["species_id"], ["species.id"], name=op.f("fk_specimens_species_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_specimens")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_specimens_contribution_id"), "specimens", ["contribution_id"])
    op.create_index(op.f("ix_specimens_copy_digest"), "specimens", ["copy_digest"])
    op.create_index(op.f("ix_specimens_digest"), "specimens", ["digest"])
    op.create_index(op.f("ix_specimens_leaf_set_id"), "specimens", ["leaf_set_id"])
    op.create_index(op.f("ix_specimens_revision"), "specimens", ["revision"])
    op.create_index(op.f("ix_specimens_species_id"), "specimens", ["species_id"])
    op.create_index(
        "uq_specimens_photo",
        "specimens",
        ["region_id", "digest"],
        unique=True,
        sqlite_where=sa.text("state <> 'withdrawn'"),
        postgresql_where=sa.text("state <> 'withdrawn'"),
    )
    op.create_table(
        "descriptors",
        sa.Column("id", BIG_INT, nullable=False),
        sa.Column("specimen_id", BIG_INT, nullable=False),
        sa.Column("extractor", sa.Text(), nullable=False),
        sa.Column("embedded", sa.Boolean(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["specimen_id"], ["specimens.id"], name=op.f("fk_descriptors_specimen_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_descriptors")),
        sa.UniqueConstraint(
            "specimen_id", "extractor", name=op.f("uq_descriptors_specimen_id_extractor")
        ),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "identification_photos",
        sa.Column("identification_id", sa.Text(), nullable=False),
        sa.Column("position", BIG_INT, nullable=False),
        sa.Column("hint", sa.JSON()),
        sa.Column("width", BIG_INT),
        sa.Column("height", BIG_INT),
        sa.Column("outline", sa.JSON()),
        sa.Column("extractor", sa.Text()),
        sa.Column("features", sa.LargeBinary()),
        sa.ForeignKeyConstraint(
            ["identification_id"],
            ["identifications.id"],
            name=op.f("fk_identification_photos_identification_id"),
        ),
        sa.PrimaryKeyConstraint(
            "identification_id", "position", name=op.f("pk_identification_photos")
        ),
    )
