"""A region has a register of trees, and the observations with a tree id are visits to them."""

import math
from datetime import UTC, timedelta
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from alembic import op

from leafwise import photo_check
from leafwise.names import parse_name, split_cultivar, with_cultivar

revision = "0021"
down_revision = "0020"

BIG_INT = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
_UNKNOWN = {
    **dict.fromkeys(("species_id", "lat", "lon", "girth_cm", "height_m", "planted")),
    **{"cultivar": "", "condition": "", "state": "standing", "stays_sensitive": False},
}
_FAR_DEGREES = 50 / 111_195
_OBSERVATIONS = sa.table(
    "observations",
    *map(sa.column, ("id", "region_id", "tree_id", "status", "lat", "lon", "utc_offset_minutes")),
    *map(sa.column, ("given_name", "given_species_id", "confirmed_species_id", "doubt")),
    sa.column("observed_at", sa.DateTime(timezone=True)),
    sa.column("stays_sensitive", sa.Boolean),
    sa.column("answer", sa.JSON),
    sa.column("photos", sa.JSON),
)


def upgrade() -> None:
    op.add_column(
        "regions", sa.Column("shows_trees", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    for column in (
        sa.Column("girth_cm", sa.Double()),
        sa.Column("height_m", sa.Double()),
        sa.Column("condition", sa.Text(), nullable=False, server_default=""),
        sa.Column("planted", sa.Boolean()),
        sa.Column("state", sa.Text(), nullable=False, server_default="standing"),
    ):
        op.add_column("observations", column)
    op.create_index("ix_observations_tree_id_region_id", "observations", ["tree_id", "region_id"])
    species = _Species()
    _doubt_cultivars_less(species)
    _make_trees(_create_trees(), _create_changes(), species)


def _create_trees() -> sa.Table:
    trees = op.create_table(
        "trees",
        sa.Column("id", BIG_INT, nullable=False),
        sa.Column("region_id", BIG_INT, nullable=False),
        sa.Column("tree_id", sa.Text(), nullable=False),
        sa.Column("species_id", BIG_INT),
        sa.Column("cultivar", sa.Text(), nullable=False),
        sa.Column("lat", sa.Double()),
        sa.Column("lon", sa.Double()),
        sa.Column("girth_cm", sa.Double()),
        sa.Column("height_m", sa.Double()),
        sa.Column("condition", sa.Text(), nullable=False),
        sa.Column("planted", sa.Boolean()),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("stays_sensitive", sa.Boolean(), nullable=False),
        sa.Column("extra", sa.JSON(), nullable=False),
        sa.Column("from_visits", sa.Boolean(), nullable=False),
        sa.Column("last_visit", sa.Text()),
        sa.Column("photo_check", sa.Text()),
        sa.Column("answer_species_id", BIG_INT),
        sa.Column("answer_score", sa.Double()),
        sa.CheckConstraint("state IN ('standing', 'gone')", name=op.f("ck_trees_state")),
        sa.ForeignKeyConstraint(["region_id"], ["regions.id"], name=op.f("fk_trees_region_id")),
        sa.ForeignKeyConstraint(["species_id"], ["species.id"], name=op.f("fk_trees_species_id")),
        sa.ForeignKeyConstraint(
            ["answer_species_id"], ["species.id"], name=op.f("fk_trees_answer_species_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_trees")),
        sa.UniqueConstraint("region_id", "tree_id", name=op.f("uq_trees_region_id_tree_id")),
        sqlite_autoincrement=True,
    )
    place = ["region_id", "lat", "lon", "species_id", "state", "photo_check", "last_visit"]
    op.create_index("ix_trees_place", "trees", place)
    counted = ["species_id", "region_id", "state", "stays_sensitive"]
    op.create_index("ix_trees_species", "trees", counted)
    return trees


def _create_changes() -> sa.Table:
    changes = op.create_table(
        "tree_changes",
        sa.Column("id", BIG_INT, nullable=False),
        sa.Column("tree", BIG_INT, nullable=False),
        sa.Column("observation_id", sa.Text()),
        sa.Column("day", sa.Text(), nullable=False),
        sa.Column("is_visit", sa.Boolean(), nullable=False),
        sa.Column("corrected_at", sa.DateTime(timezone=True)),
        sa.Column("facts", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["tree"], ["trees.id"], name=op.f("fk_tree_changes_tree"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["observation_id"],
            ["observations.id"],
            name=op.f("fk_tree_changes_observation_id"),
            ondelete="SET NULL",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_tree_changes")),
        sa.UniqueConstraint("observation_id", name=op.f("uq_tree_changes_observation_id")),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_tree_changes_tree", "tree_changes", ["tree"])
    return changes


class _Species:
    def __init__(self) -> None:
        rows = op.get_bind().execute
        every = rows(sa.text("SELECT id, scientific_name, merged_into_id FROM species"))
        self._by_id = {row.id: row for row in every}
        self._by_key: dict[str, int] = dict(
            rows(sa.text("SELECT key, species_id FROM species_names")).all()
        )

    def current(self, species_id: int) -> Any:
        row = self._by_id[species_id]
        return self.current(row.merged_into_id) if row.merged_into_id else row

    def results(self, answer: Any) -> list[tuple[str, float]]:
        return [
            (self.current(it["species"]).scientific_name, it["score"]) for it in answer["results"]
        ]

    def facts(self, species_id: int) -> dict[str, Any]:
        """A cultivar whose species the library lacks stays a species of its own."""
        base, cultivar = split_cultivar(self.current(species_id).scientific_name)
        if cultivar and (known := self._by_key.get(parse_name(base).key)):
            return {"species_id": known, "cultivar": cultivar}
        return {"species_id": species_id, "cultivar": ""}

    def name(self, facts: dict[str, Any]) -> str:
        if not facts.get("species_id"):
            return ""
        return with_cultivar(self.current(facts["species_id"]).scientific_name, facts["cultivar"])


def _doubt_cultivars_less(species: _Species) -> None:
    """A result that agrees with the name now speaks for it."""
    named = sa.select(_OBSERVATIONS).where(_OBSERVATIONS.c.given_name != "")
    for row in op.get_bind().execute(named).all():
        right = min(1.0, photo_check.support(row.given_name, species.results(row.answer)))
        weight = 0.5 if row.answer["verdict"] == "unknown_species" else 1.0
        if (doubt := round(1000 * (1 - weight * right))) < row.doubt:
            op.get_bind().execute(_OBSERVATIONS.update().filter_by(id=row.id).values(doubt=doubt))


def _make_trees(trees: sa.Table, changes: sa.Table, species: _Species) -> None:
    """Each number gets a tree: as its confirmed visits say, or else as its first one does."""
    row = _OBSERVATIONS.c
    numbered = sa.select(_OBSERVATIONS).where(row.tree_id != "", row.status != "rejected")
    rows = op.get_bind().execute(numbered.order_by(row.region_id, row.tree_id, row.observed_at))
    for (region_id, tree_id), group in groupby(rows.all(), lambda it: (it.region_id, it.tree_id)):
        visits = list(group)
        counted = [each for each in visits if each.status == "confirmed"] or visits[:1]
        said = [_said(each, species) for each in counted]
        facts = dict(_UNKNOWN)
        for new in said:
            old_key, new_key = (
                name and parse_name(name).key for name in map(species.name, (facts, new))
            )
            kept = ("species_id", "cultivar") if old_key.startswith(f"{new_key} ") else ()
            facts |= {name: value for name, value in new.items() if name not in kept}
        facts |= {"lat": counted[0].lat, "lon": counted[0].lon}
        tree = {"region_id": region_id, "tree_id": tree_id, "extra": {}, "from_visits": True}
        tree |= facts | _checked(facts, visits, species) | {"last_visit": max(map(_day, visits))}
        id_ = op.get_bind().execute(trees.insert().values(tree).returning(trees.c.id)).scalar_one()
        history = [{"observation_id": None, "day": "", "is_visit": False, "facts": _UNKNOWN}] + [
            {"observation_id": visit.id, "day": _day(visit), "is_visit": True, "facts": new}
            for visit, new in zip(counted, said, strict=True)
        ]
        op.get_bind().execute(changes.insert(), [each | {"tree": id_} for each in history])


def _day(visit: Any) -> str:
    moment = visit.observed_at.astimezone(UTC) if visit.observed_at.tzinfo else visit.observed_at
    return str((moment + timedelta(minutes=visit.utc_offset_minutes)).date())


def _said(visit: Any, species: _Species) -> dict[str, Any]:
    named = visit.confirmed_species_id or visit.given_species_id
    facts = {"lat": visit.lat, "lon": visit.lon, "state": "standing"}
    facts |= species.facts(named) if named else {}
    return facts | ({"stays_sensitive": True} if visit.stays_sensitive else {})


def _checked(facts: dict[str, Any], visits: list[Any], species: _Species) -> dict[str, Any]:
    """A name that is not among the results may be one that the library did not know."""

    def is_trusted(visit: Any) -> bool:
        east = (visit.lon - facts["lon"]) * math.cos(math.radians(visit.lat))
        apart = math.hypot(visit.lat - facts["lat"], east)
        return bool(visit.status == "confirmed" or apart <= _FAR_DEGREES)

    last, name = list(filter(is_trusted, visits))[-1], species.name(facts)
    answer, below = last.answer, photo_check.threshold(len(last.photos), last.answer["verdict"])
    results, checked = species.results(answer), dict[str, Any](photo_check="cannot_tell")
    if results:
        first = answer["results"][0]
        checked["answer_species_id"] = species.current(first["species"]).id
        checked["answer_score"] = first["score"]
    if name and photo_check.support(name, results):
        checked["photo_check"] = photo_check.check(name, results, answer["verdict"], below)
    return checked
