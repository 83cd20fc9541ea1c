"""Species answer by name, and the starter is a list of names in place of silhouettes.

The silhouettes go and their species stay. The model of Leafwise 0.1 goes too, with its descriptors.
What needs a model is left to an `upgrade` job: it describes photos again, and refits every index.
"""

import secrets
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

_NUMBER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_MOMENT = sa.DateTime(timezone=True)
_SILHOUETTE = "folder IS NULL AND digest LIKE 'starter %'"
_FIRST_MODEL, _SMALL_ID, _SMALL_VERSION = "s1-f3-n1-v1", "dinov2-small", "dinov2-small@2"

_JOBS = sa.table(
    "jobs",
    *map(sa.column, ("id", "kind", "queue", "state", "region_id")),
    *map(sa.column, ("step", "done", "total", "attempts")),
    sa.column("payload", sa.JSON()),
    sa.column("run_after", _MOMENT),
    sa.column("created_at", _MOMENT),
)


def upgrade() -> None:
    _change_schema()
    _remove_silhouettes()
    if _rows("SELECT id FROM specimens WHERE stage <> 'withdrawn' LIMIT 1"):
        _leave_first_model()
        _queue_upgrade()
    else:
        _drop_indexes()
    _redirect_jobs()


def _rows(query: Any) -> list[Any]:
    return list(op.get_bind().execute(sa.text(query) if isinstance(query, str) else query))


def _change_schema() -> None:
    op.add_column(
        "install", sa.Column("names_revision", _NUMBER, nullable=False, server_default="0")
    )
    op.add_column("install", sa.Column("model", sa.Text()))
    op.create_table(
        "starter_species",
        sa.Column("species_id", _NUMBER, nullable=False, autoincrement=False),
        sa.Column("leaf_set_id", _NUMBER, nullable=False),
        sa.ForeignKeyConstraint(
            ["species_id"], ["species.id"], name=op.f("fk_starter_species_species_id")
        ),
        sa.ForeignKeyConstraint(
            ["leaf_set_id"],
            ["leaf_sets.id"],
            name=op.f("fk_starter_species_leaf_set_id"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("species_id", name=op.f("pk_starter_species")),
    )
    op.create_table(
        "name_vectors",
        sa.Column("id", _NUMBER, nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_name_vectors")),
        sa.UniqueConstraint("model", "text", name=op.f("uq_name_vectors_model_text")),
        sqlite_autoincrement=True,
    )


def _remove_silhouettes() -> None:
    """An install that had them gets the new starter's names at its next start."""
    op.execute(
        "INSERT INTO starter_species (species_id, leaf_set_id) "
        f"SELECT species_id, min(leaf_set_id) FROM specimens WHERE {_SILHOUETTE} "
        "GROUP BY species_id"
    )
    op.execute(
        "UPDATE install SET starter_loaded = false WHERE EXISTS (SELECT 1 FROM starter_species)"
    )
    op.execute(
        "UPDATE leaf_sets SET credit = '', licence = '' WHERE credit LIKE '%C5RG76%' "
        "AND id IN (SELECT leaf_set_id FROM starter_species)"
    )
    for table in ("descriptors", "suspects"):
        op.execute(
            f"DELETE FROM {table} "
            f"WHERE specimen_id IN (SELECT id FROM specimens WHERE {_SILHOUETTE})"
        )
    op.execute(f"DELETE FROM specimens WHERE {_SILHOUETTE}")
    op.execute("UPDATE install SET revision = revision + 1")


def _leave_first_model() -> None:
    op.execute(
        "UPDATE install SET model = coalesce("
        "(SELECT extractor FROM indexes WHERE active ORDER BY region_id LIMIT 1), "
        "(SELECT extractor FROM descriptors ORDER BY id LIMIT 1))"
    )
    for table, column in (("install", "model"), ("indexes", "extractor")):
        op.execute(
            f"UPDATE {table} SET {column} = '{_SMALL_VERSION}' WHERE {column} = '{_FIRST_MODEL}'"
        )
    op.execute(f"DELETE FROM descriptors WHERE extractor = '{_FIRST_MODEL}'")


def _queue_upgrade() -> None:
    job = {"id": secrets.token_hex(16), "kind": "upgrade", "queue": "batch", "state": "queued"}
    counts = dict.fromkeys(("step", "done", "total", "attempts"), 0)
    times = dict.fromkeys(("run_after", "created_at"), datetime.now(UTC))
    op.execute(_JOBS.insert().values(**job, **counts, **times, region_id=1, payload={}))


def _drop_indexes() -> None:
    """With no index left, the install takes the model of its settings, as a new one does."""
    trash = sa.table("trash", sa.column("path"), sa.column("due_at", _MOMENT))
    for (path,) in _rows("SELECT file FROM indexes"):
        op.execute(trash.insert().values(path=path, due_at=datetime.now(UTC)))
    for table in ("activations", "member_runs", "indexes"):
        op.execute(f"DELETE FROM {table}")
    op.execute("DELETE FROM jobs WHERE kind = 'refit' AND state IN ('queued', 'running')")


def _redirect_jobs() -> None:
    """A re-index that has begun on the first model, or before jobs named one, goes on on small."""
    found = sa.select(_JOBS.c.id, _JOBS.c.payload).where(
        _JOBS.c.kind.in_(("reindex", "reindex_chunk")), _JOBS.c.state != "done"
    )
    for job_id, payload in _rows(found):
        if payload.get("model") == _FIRST_MODEL:
            payload["model"] = _SMALL_ID
        if "embeds" in payload and payload.get("version", _FIRST_MODEL) == _FIRST_MODEL:
            payload["version"] = _SMALL_VERSION
        op.execute(_JOBS.update().where(_JOBS.c.id == job_id).values(payload=payload))
