"""Sensitive species: which observations must not give their place away.

One of a listed species never does. One that only may be of it does not until an admin says
otherwise: by confirming it under a name that is plainly another's, or by clearing it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from sqlalchemy import ColumnElement, delete, exists, or_, select, update

from leafwise.names import with_cultivar
from leafwise_db.library import regions, revisions, species
from leafwise_db.library.areas import Area
from leafwise_db.library.species_facts import all_common_names
from leafwise_db.observations import typed_names
from leafwise_db.schema.tables import (
    GLOBAL,
    Observation,
    Region,
    RegionSpecies,
    SensitiveSpecies,
    Species,
    Specimen,
    Tree,
)
from leafwise_db.state import Transaction

Reason = Literal["listed", "kept", "similar_name", "vague_name", "earlier_name", "answer"]
REASONS: dict[Reason, str] = {
    "listed": "Its species is on the list of sensitive species.",
    "kept": "An admin marked it as sensitive, or it was so in a region that it has left.",
    "similar_name": "Its name is like that of a sensitive species, or is a synonym of one.",
    "vague_name": "Its name does not rule out a sensitive species.",
    "earlier_name": "It has been called by the name of a sensitive species.",
    "answer": "The library's answer is that it may be of a sensitive species.",
}
# All that `Lists.why` reads of an observation.
COLUMNS = (
    *("status", "region_id", "lat", "lon", "species_id", "given_name", "former_names", "answer"),
    *("stays_sensitive", "is_cleared"),
)
TREE_COLUMNS = ("region_id", "lat", "lon", "species_id", "cultivar", "stays_sensitive")
_LIKELY_SCORE = 0.1  # from which a result other than the first counts
_BATCH = 10_000  # a statement takes only so many values


def listed(tx: Transaction, region_id: int) -> list[Species]:
    own = select(Species).join(SensitiveSpecies).where(SensitiveSpecies.region_id == region_id)
    return list(tx.scalars(own.order_by(Species.scientific_name)))


def set_listed(tx: Transaction, region: Region, names: Sequence[int | str]) -> None:
    revisions.advance(tx)  # offline packs may have to drop a picture
    ids = {species.find_or_create(tx, name).id for name in names}
    tx.execute(delete(SensitiveSpecies).where(SensitiveSpecies.region_id == region.id))
    tx.add_all(SensitiveSpecies(region_id=region.id, species_id=each) for each in ids)


def _names_of(known: Species) -> list[str]:
    former = (each["name"] for each in known.former_names)
    return [known.scientific_name, *known.synonyms, *former]


@dataclass(frozen=True)
class _Found:
    """The regions whose lists have something for a name."""

    listed: frozenset[int]  # the name itself, or one above it
    alike: frozenset[int]  # those, and what it may be meant for or once was
    below: frozenset[int]  # a species of this genus, or a variety of this species


class Lists:
    """The regions' lists as they are now.

    A list holds for its region's observations and for any other inside its area, and a name
    holds for all below it: a genus for its species, a species for its varieties and cultivars.
    """

    def __init__(self, tx: Transaction, only: Region | None = None) -> None:
        query = select(Species, Region).select_from(SensitiveSpecies).join(Region).join(Species)
        rows = tx.execute(query.where(Region.id == only.id) if only else query).all()
        self._tx = tx
        self._areas: dict[int, Area | None] = {
            region.id: regions.area_of(region) for region in {region for _, region in rows}
        }
        self._names = [(name, region.id) for each, region in rows for name in _names_of(each)]
        self._common_names = [
            (name, region.id) for each, region in rows for name in all_common_names(each)
        ]
        self._found: dict[int | str, _Found] = {}
        self._of_trees: dict[int, frozenset[int]] = {}

    def why(self, observation: Any) -> Reason | None:
        """Takes an observation, or a row of its `COLUMNS`. None if its place may be published."""
        reason = next(self._reasons(observation), None) if self._areas else None
        if reason == "listed":
            return reason
        if observation.stays_sensitive:
            return "kept"
        return None if observation.is_cleared else reason

    def hides_tree(self, tree: Any) -> bool:
        """Takes a tree, or a row of its `TREE_COLUMNS`."""
        if tree.stays_sensitive or not (self._areas and tree.species_id):
            return bool(tree.stays_sensitive)
        if tree.species_id not in self._of_trees:
            # A register's names are put on its region's list, slips and all.
            names = _names_of(species.get(self._tx, tree.species_id))
            found = self._match(names, may_be_slip=tree.species_id not in self._proven)
            self._of_trees[tree.species_id] = found.alike
        holding = self._of_trees[tree.species_id]
        if tree.cultivar:
            name = species.get(self._tx, tree.species_id).scientific_name
            holding |= self._find(with_cultivar(name, tree.cultivar)).listed
        return self._is_in(holding, tree)

    def _is_in(self, region_ids: frozenset[int], it: Any) -> bool:
        areas = filter(None, map(self._areas.get, region_ids)) if it.lat is not None else ()
        return it.region_id in region_ids or any(each.covers(it.lat, it.lon) for each in areas)

    def may_hold_anywhere(self, species_id: int) -> bool:
        return bool(self._areas and self._find(species_id).alike)

    def _reasons(self, it: Any) -> Iterator[Reason]:
        def here(region_ids: frozenset[int]) -> bool:
            return self._is_in(region_ids, it)

        own = self._find(it.species_id or it.given_name)
        if here(own.listed):
            yield "listed"
        if here(own.alike):
            yield "similar_name"
        if it.status == "confirmed":
            return
        if any(here(self._find(name).alike) for name in (it.given_name, *it.former_names)):
            yield "earlier_name"
        for rank, result in enumerate(it.answer["results"]):
            is_likely = rank == 0 or result["score"] >= _LIKELY_SCORE
            if is_likely and here(self._find(result["species"]).alike):
                yield "answer"
        is_clear = it.species_id or typed_names.is_scientific(it.given_name, self._genera)
        if here(own.below if is_clear else frozenset(self._areas)):
            yield "vague_name"

    def _find(self, named: int | str) -> _Found:
        if named not in self._found:
            if isinstance(named, int):
                known = species.get(self._tx, named)
                names, may_be_slip = _names_of(known), known.id not in self._established
            else:
                names = [named] if named else []
                known_as = species.by_name(self._tx, named) if named else None
                may_be_slip = not (known_as and known_as.id in self._established)
            self._found[named] = self._match(names, may_be_slip=may_be_slip)
        return self._found[named]

    def _match(self, names: list[str], *, may_be_slip: bool) -> _Found:
        listed, alike, below = set(), set(), set()
        for position, name in enumerate(names):
            for entry, region_id in self._names:
                if typed_names.is_within(name, entry):
                    alike.add(region_id)
                    if position == 0:
                        listed.add(region_id)
                elif position == 0 and typed_names.is_within(entry, name):
                    below.add(region_id)
            if may_be_slip:
                every = (*self._names, *self._common_names)
                alike.update(id_ for entry, id_ in every if typed_names.may_mean(name, entry))
        return _Found(frozenset(listed), frozenset(alike), frozenset(below))

    @cached_property
    def _established(self) -> set[int]:
        """Species from a list or a leaf set. Unlike a typed name, none is a slip for another."""
        is_listed = or_(Species.listed, Species.id.in_(select(RegionSpecies.species_id)))
        return self._proven.union(self._tx.scalars(select(Species.id).where(is_listed)))

    @cached_property
    def _proven(self) -> set[int]:
        """Species of the starter or of a leaf set."""
        in_a_set = exists().where(
            Specimen.species_id == Species.id, Specimen.leaf_set_id.is_not(None)
        )
        return set(self._tx.scalars(select(Species.id).where(or_(species.IN_STARTER, in_a_set))))

    @cached_property
    def _genera(self) -> frozenset[str]:
        return typed_names.known_genera(self._tx)


def withheld_specimens(tx: Transaction, *among: ColumnElement[bool]) -> set[int]:
    """Contributed ones whose picture and credit could lead to a sensitive plant."""
    query = select(Specimen.id, Specimen.species_id, Specimen.contribution_id)
    query = query.where(Specimen.contribution_id.is_not(None), Specimen.stage == "filed", *among)
    if not (rows := tx.execute(query).all()):
        return set()
    lists = Lists(tx)
    made = Observation.contribution_id.in_(query.with_only_columns(Specimen.contribution_id))
    hidden = {
        row.contribution_id
        for row in tx.execute(select(Observation.contribution_id, *_columns()).where(made)).all()
        if lists.why(row)
    }
    return {
        id_
        for id_, species_id, contribution_id in rows
        if contribution_id in hidden or (species_id and lists.may_hold_anywhere(species_id))
    }


def _columns() -> list[Any]:
    return [getattr(Observation, name).label(name) for name in COLUMNS]


def _keep_hidden(tx: Transaction, table: type[Observation | Tree], ids: list[Any]) -> None:
    for start in range(0, len(ids), _BATCH):
        some = table.id.in_(ids[start : start + _BATCH])
        tx.execute(update(table).where(some).values(stays_sensitive=True))


def before_removal(tx: Transaction, region: Region) -> None:
    """Give a region's observations to the global library, and keep hidden what its list hid."""
    if listed(tx, region.id):
        lists = Lists(tx, only=region)
        every = tx.execute(select(Observation.id, *_columns())).all()
        _keep_hidden(tx, Observation, [row.id for row in every if lists.why(row)])
        every = tx.execute(select(Tree.id, *(getattr(Tree, name) for name in TREE_COLUMNS))).all()
        _keep_hidden(tx, Tree, [row.id for row in every if lists.hides_tree(row)])
        set_listed(tx, region, ())
    own = Observation.region_id == region.id
    tx.execute(update(Observation).where(own).values(region_id=GLOBAL))
