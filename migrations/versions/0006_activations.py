"""Regions keep a history of activations, and no specimen is marked as held any more.

Every leaf answers as it did: the live ones count as accepted since the active index became so,
and the held ones are neither that nor among its members.
"""

import zlib
from collections.abc import Iterable
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

BIG_INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
GLOBAL = 1


def upgrade() -> None:
    runs, activations = _create_tables()
    op.add_column("indexes", sa.Column("origin", sa.JSON()))
    op.add_column("specimens", sa.Column("accepted_revision", BIG_INT))
    op.add_column("specimens", sa.Column("job_id", sa.Text()))
    _unpack_members(runs)
    _write_history(activations)
    _name_origins()
    op.drop_column("indexes", "members")
    _drop_flag()


def _create_tables() -> tuple[sa.Table, sa.Table]:
    runs = op.create_table(
        "member_runs",
        sa.Column("index_id", BIG_INT, nullable=False),
        sa.Column("first_id", BIG_INT, nullable=False),
        sa.Column("last_id", BIG_INT, nullable=False),
        sa.ForeignKeyConstraint(
            ["index_id"], ["indexes.id"], name=op.f("fk_member_runs_index_id"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("index_id", "first_id", name=op.f("pk_member_runs")),
    )
    activations = op.create_table(
        "activations",
        sa.Column("id", BIG_INT, nullable=False),
        sa.Column("region_id", BIG_INT, nullable=False),
        sa.Column("index_id", BIG_INT),
        sa.Column("since", BIG_INT, nullable=False),
        sa.Column("revision", BIG_INT, nullable=False),
        sa.ForeignKeyConstraint(["index_id"], ["indexes.id"], name=op.f("fk_activations_index_id")),
        sa.ForeignKeyConstraint(
            ["region_id"], ["regions.id"], name=op.f("fk_activations_region_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_activations")),
        sqlite_autoincrement=True,
    )
    op.create_index(op.f("ix_activations_region_id_id"), "activations", ["region_id", "id"])
    return runs, activations


def _rows(query: str) -> list[Any]:
    return list(op.get_bind().execute(sa.text(query)))


def _runs_of(ids: Iterable[int]) -> list[tuple[int, int]]:
    grouped = groupby(enumerate(sorted(ids)), key=lambda pair: pair[1] - pair[0])
    return [(run[0][1], run[-1][1]) for run in (list(pairs) for _, pairs in grouped)]


def _unpack_members(runs: sa.Table) -> None:
    held = {id_ for (id_,) in _rows("SELECT id FROM specimens WHERE state = 'held'")}
    for index_id, active, packed in _rows("SELECT id, active, members FROM indexes"):
        members = set(map(int, zlib.decompress(packed).split())) - (held if active else set())
        rows = [{"index_id": index_id, "first_id": a, "last_id": b} for a, b in _runs_of(members)]
        op.bulk_insert(runs, rows)


def _write_history(activations: sa.Table) -> None:
    [(now,)] = _rows("SELECT revision FROM install")
    by_region: dict[int, list[int]] = {}
    active = dict(_rows("SELECT region_id, id FROM indexes WHERE active"))
    for region_id, index_id in _rows(
        "SELECT region_id, id FROM indexes WHERE activated_at IS NOT NULL "
        "ORDER BY active, activated_at, id"
    ):
        # Activating an older index was going back past the newer ones.
        earlier = [each for each in by_region.get(region_id, ()) if each < index_id]
        by_region[region_id] = [*earlier, index_id]
    for region_id, history in by_region.items():
        steps: list[int | None] = [] if region_id == GLOBAL else [None]
        steps += history if region_id in active else []
        step = {"region_id": region_id, "since": now - 1, "revision": now}
        op.bulk_insert(activations, [step | {"index_id": each} for each in steps])
    op.execute(
        "UPDATE specimens SET accepted_revision = (SELECT revision FROM install) "
        "WHERE state = 'live'"
    )


def _name_origins() -> None:
    documents = (sa.column(name, sa.JSON()) for name in ("payload", "report"))
    jobs = sa.table("jobs", sa.column("id"), sa.column("kind"), *documents)
    indexes = sa.table("indexes", sa.column("id"), sa.column("origin", sa.JSON()))
    fitting = sa.select(jobs).where(jobs.c.kind.in_(("import", "gather", "reindex", "refit")))
    for job_id, kind, payload, report in op.get_bind().execute(fitting).all():
        if index := (report or {}).get("index"):
            origin = {"job": job_id, "kind": kind, "leaf_set": payload.get("name")}
            op.execute(indexes.update().where(indexes.c.id == index["id"]).values(origin=origin))


def _drop_flag() -> None:
    op.drop_index("uq_specimens_photo", "specimens")
    altering: dict[str, Any] = {
        "table_name": "specimens",
        "table_kwargs": {"sqlite_autoincrement": True},
    }
    with op.batch_alter_table(**altering) as table:
        table.drop_constraint(op.f("ck_specimens_state"), type_="check")
        table.alter_column("state", new_column_name="stage")
    op.execute("UPDATE specimens SET stage = 'filed' WHERE stage IN ('live', 'held')")
    with op.batch_alter_table(**altering) as table:
        table.create_check_constraint(
            op.f("ck_specimens_stage"), "stage IN ('pending', 'filed', 'withdrawn')"
        )
    present = sa.text("stage <> 'withdrawn'")
    op.create_index(
        "uq_specimens_photo",
        "specimens",
        ["region_id", "digest"],
        unique=True,
        sqlite_where=present,
        postgresql_where=present,
    )
