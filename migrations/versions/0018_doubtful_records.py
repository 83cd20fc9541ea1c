"""An observation remembers its names, and none is named by an answer that had no species for it."""

from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"

_OBSERVATIONS = sa.table(
    "observations",
    *map(sa.column, ("id", "given_name", "given_key", "given_species_id", "confirmed_species_id")),
    sa.column("doubt"),
    sa.column("is_chosen", sa.Boolean),
    sa.column("answer", sa.JSON),
    sa.column("former_names", sa.JSON),
)


def upgrade() -> None:
    names = sa.Column("former_names", sa.JSON(), nullable=False, server_default="[]")
    op.add_column("observations", names)
    for flag in ("is_cleared", "is_renamed"):
        op.add_column(
            "observations", sa.Column(flag, sa.Boolean(), nullable=False, server_default=sa.false())
        )
    op.create_index("ix_observations_contribution_id", "observations", ["contribution_id"])
    _recall_names()
    _take_back_guesses()


def _change(observation_id: str, **values: Any) -> None:
    op.get_bind().execute(_OBSERVATIONS.update().filter_by(id=observation_id).values(values))


def _recall_names() -> None:
    """Reopening a record used to drop its correction, which only the audit log then had."""
    names: dict[str, set[str]] = defaultdict(set)
    audit = sa.table("audit", sa.column("things", sa.JSON))
    for things in op.get_bind().scalars(sa.select(audit.c.things)):
        for thing in (each for each in things if each["kind"] == "observation" and each["id"]):
            for change in (each for each in thing["changes"] if each["field"] == "species"):
                names[thing["id"]].update(filter(None, (change["old"], change["new"])))
    for observation_id, former in names.items():
        _change(observation_id, former_names=sorted(former))


def _take_back_guesses() -> None:
    """The first result stays in the record's answer."""
    row = _OBSERVATIONS.c
    guessed = sa.select(row.id, row.answer).where(
        ~row.is_chosen, row.confirmed_species_id.is_(None)
    )
    for observation_id, answer in op.get_bind().execute(guessed).all():
        if answer["verdict"] == "unknown_species":
            _change(observation_id, given_name="", given_key="", given_species_id=None, doubt=1000)
