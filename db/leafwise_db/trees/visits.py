"""What visits do to their trees. Every caller holds the library's lock.

A confirmed visit changes the tree's facts. Any that is not rejected sets the day of its last visit
and its photo check.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from sqlalchemy import ColumnElement, exists, or_, select, update

from leafwise import photo_check
from leafwise.names import agree, parse_name, split_cultivar
from leafwise_db.library import models, regions, species
from leafwise_db.observations import doubts, sensitive
from leafwise_db.observations.records import local_time
from leafwise_db.schema.tables import (
    Base,
    Document,
    Observation,
    Species,
    Specimen,
    Tree,
    TreeChange,
)
from leafwise_db.state import Transaction
from leafwise_db.trees import history, records

IS_VISIT = (Observation.region_id == Tree.region_id) & (Observation.tree_id == Tree.tree_id)
_VISITED = select(Tree.region_id, Tree.tree_id).join(Observation, IS_VISIT).distinct()
_NEWEST_FIRST = (Observation.observed_at.desc(), Observation.created_at.desc())
_BATCH = 500


def of(tx: Transaction, tree: Tree) -> list[Observation]:
    """The newest first."""
    own = select(Observation).filter_by(region_id=tree.region_id, tree_id=tree.tree_id)
    return list(tx.scalars(own.order_by(*_NEWEST_FIRST)))


def _day(visit: Observation) -> str:
    return local_time(visit.observed_at, visit.utc_offset_minutes).date().isoformat()


def _said(visit: Observation) -> list[object]:
    names = ("status", "region_id", "tree_id", "confirmed_species_id", "lat", "lon", "observed_at")
    return [getattr(visit, name) for name in (*names, *records.MEASURED, "stays_sensitive")]


def arrive(tx: Transaction, observation: Observation) -> None:
    """Call this with a new observation."""
    _hide_like_its_tree(tx, observation)
    review(tx, [(observation.region_id, observation.tree_id)])


def _hide_like_its_tree(tx: Transaction, visit: Observation) -> None:
    """Whatever it is called, its place and its photos would lead to the tree."""
    if tree := records.visited_by(tx, visit):
        lists = sensitive.Lists(tx)
        if tree.stays_sensitive or (lists.hides_tree(tree) and lists.why(visit) != "listed"):
            visit.stays_sensitive = True


@contextmanager
def following(tx: Transaction, observation: Observation, created: list[Base]) -> Iterator[None]:
    """Bring its tree, or its old and its new one, in line with what the block does to it.

    A tree that this adds to the register is appended to `created`.
    """
    before, number = _said(observation), (observation.region_id, observation.tree_id)
    yield
    numbers = {number, (observation.region_id, observation.tree_id)}
    if len(numbers) > 1:
        _hide_like_its_tree(tx, observation)
    if _said(observation) != before:
        counts = observation.status == "confirmed" and observation.tree_id
        change = tx.scalar(select(TreeChange).filter_by(observation_id=observation.id))
        if change and (len(numbers) > 1 or not counts):
            history.take_back(tx, change)
        if counts:
            if (tree := records.visited_by(tx, observation)) is None:
                tree = Tree(
                    region_id=observation.region_id, tree_id=observation.tree_id, from_visits=True
                )
                tx.add(tree)
                tx.flush()
                created.append(tree)
            _update(tx, tree, observation)
    review(tx, numbers)


@contextmanager
def deleting(tx: Transaction, which: ColumnElement[bool]) -> Iterator[None]:
    """The block deletes these observations. What was confirmed of their trees stays."""
    visited = tx.execute(_VISITED.where(which)).all()
    # Only an upgrade has made trees of visits that were not confirmed.
    unsure = select(TreeChange).join(Observation).where(which, Observation.status != "confirmed")
    for change in tx.scalars(unsure).all():
        history.take_back(tx, change)
    # A restore repeats deletions while SQLite's foreign keys are off, so none is left to those.
    theirs = TreeChange.observation_id.in_(select(Observation.id).where(which))
    tx.execute(update(TreeChange).where(theirs).values(observation_id=None))
    yield
    review(tx, visited)


def _update(tx: Transaction, tree: Tree, visit: Observation) -> None:
    facts: Document = {
        name: value
        for name in records.MEASURED
        if (value := getattr(visit, name)) not in (None, "")
    }
    if visit.confirmed_species_id and (visit.state == "standing" or tree.from_visits):
        known = species.get(tx, visit.confirmed_species_id)
        base, cultivar = split_cultivar(known.scientific_name)
        known = species.ensure(tx, base) if cultivar else known
        facts |= {"species_id": known.id, "cultivar": cultivar}
    if visit.stays_sensitive:
        facts["stays_sensitive"] = True
    history.put(tx, tree, visit, _day(visit), facts | {"lat": visit.lat, "lon": visit.lon})


def review(tx: Transaction, numbers: Iterable[tuple[int, str]]) -> None:
    """Work out the last visit and the photo check of the trees with these regions and numbers."""
    remaining = (number for number in numbers if number[1])
    while batch := list(islice(remaining, _BATCH)):
        region_ids, tree_ids = map(set, zip(*batch, strict=True))
        these = (Tree.region_id.in_(region_ids), Tree.tree_id.in_(tree_ids))
        trees = tx.scalars(select(Tree).where(*these)).all()
        visits, days = defaultdict(list), defaultdict(list)
        standing = select(Tree.id, Observation).join(Observation, IS_VISIT).where(*these)
        standing = standing.where(Observation.status != "rejected").order_by(*_NEWEST_FIRST)
        for id_, visit in tx.execute(standing):
            visits[id_].append(visit)
        confirmed = select(Tree.id, TreeChange.day).join(TreeChange).where(TreeChange.is_visit)
        for id_, day in tx.execute(confirmed.where(*these)):
            days[id_].append(day)
        answers = (it.answer["results"] for own in visits.values() for it in own)
        named = {each["species"] for results in answers for each in results}
        species.hold(tx, named | {tree.species_id for tree in trees})
        with tx.no_autoflush:
            for tree in trees:
                _review(tx, tree, visits[tree.id], days[tree.id])


def review_all(tx: Transaction, among: ColumnElement[bool]) -> None:
    review(tx, tx.execute(_VISITED.where(among)).all())


def review_species(tx: Transaction, ids: Collection[int]) -> None:
    """Call this after these species were renamed, or others were merged into them."""
    review_all(tx, or_(Tree.species_id.in_(ids), Tree.answer_species_id.in_(ids)))


def _review(tx: Transaction, tree: Tree, visits: list[Observation], confirmed: list[str]) -> None:
    """`confirmed` are the days of its confirmed visits, which may have been withdrawn since."""
    days = [*map(_day, visits), *confirmed]
    tree.last_visit = max(days, default=None)
    tree.photo_check = "cannot_tell" if days else None
    tree.answer_species_id = tree.answer_score = None
    # Photos from far away are likely to be of another tree, until an admin says that they are not.
    trusted = [it for it in visits if it.status == "confirmed" or not records.is_far(tree, it)]
    if trusted and trusted[0].state == "standing" and (found := doubts.results(tx, trusted[0])):
        tree.answer_species_id, tree.answer_score = found[0].species.id, found[0].score
        if name := records.name_of(tx, tree):
            results = [(each.species.scientific_name, each.score) for each in found]
            verdict = trusted[0].answer["verdict"]
            below = photo_check.threshold(len(trusted[0].photos), verdict)
            check = photo_check.check(name, results, verdict, below)
            is_ranked = photo_check.support(name, results) > 0
            if is_ranked or (check == "contradicts" and _could_answer(tx, tree, trusted[0])):
                tree.photo_check = check


def _could_answer(tx: Transaction, tree: Tree, visit: Observation) -> bool:
    """Whether the library knew the tree's species, or one that agrees with it, at the visit."""
    own = species.get(tx, tree.species_id or 0)
    is_known: ColumnElement[bool] = exists().where(
        Specimen.species_id == Species.id,
        Specimen.region_id.in_(regions.scope(tree.region_id)),
        Specimen.state == "live",
    )
    if models.knows_names(tx) and parse_name(own.scientific_name).rank != "label":
        listed = regions.listed_species(tx, tree.region_id)
        is_known = or_(is_known, Species.listed, species.IN_STARTER, Species.id.in_(listed))
    kin = select(Species.scientific_name).where(Species.genus == own.genus, is_known)
    if newest := visit.answer.get("newest_species"):
        kin = kin.where(Species.id <= newest)
    return any(agree(own.scientific_name, other) for other in tx.scalars(kin))
