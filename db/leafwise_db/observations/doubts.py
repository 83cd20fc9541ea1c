"""How far an observation's name is in doubt, and what else an admin should look at."""

from collections.abc import Iterator

from leafwise.names import agree
from leafwise.photo_check import support
from leafwise_db.library import regions, species
from leafwise_db.schema.tables import Document, Observation
from leafwise_db.state import Transaction
from leafwise_db.submissions.identifications import Candidate
from leafwise_db.trees import records as trees

_VAGUE_METRES = 50  # a street's trees can no longer be told apart


def results(tx: Transaction, observation: Observation) -> list[Candidate]:
    """What the library answered, best first, as today's species: two may have been merged."""
    merged: dict[int, Candidate] = {}
    for each in observation.answer["results"]:
        current = species.get(tx, each["species"])
        candidate = merged.setdefault(current.id, Candidate(current, 0.0, []))
        candidate.score = min(1.0, candidate.score + each["score"])
    return sorted(merged.values(), key=lambda candidate: candidate.score, reverse=True)


def about(tx: Transaction, observation: Observation) -> int:
    """In thousandths: the library's probability that its owner's name is wrong.

    A score holds only if the species is in the library, so it counts half where that is in doubt.
    """
    scores = [(each.species.scientific_name, each.score) for each in results(tx, observation)]
    right = min(1.0, support(observation.given_name, scores)) if observation.given_name else 0.0
    weight = 0.5 if observation.answer["verdict"] == "unknown_species" else 1.0
    return round(1000 * (1 - weight * right))


def name_of(tx: Transaction, observation: Observation) -> str:
    """An admin's name for it, or else its owner's. It is empty if there is neither."""
    known = observation.species_id
    return species.get(tx, known).scientific_name if known else observation.given_name


def concerns(tx: Transaction, observation: Observation, *, as_admin: bool) -> list[Document]:
    """Only admins are told of its tree, since the register may be hidden."""
    found = [*(_as_a_visit(tx, observation) if as_admin else ()), *_concerns(tx, observation)]
    return [{"code": code, "detail": detail} for code, detail in found]


def _as_a_visit(tx: Transaction, visit: Observation) -> Iterator[tuple[str, str]]:
    tree = trees.visited_by(tx, visit)
    if tree is None:
        if visit.tree_id and visit.status == "unconfirmed":
            yield "new_tree", f"The register has no tree {visit.tree_id}. Confirming adds it."
        return
    if trees.is_far(tree, visit):
        metres = trees.metres_from(tree, visit.lat, visit.lon)
        yield "far_from_tree", f"It was recorded {metres:,.0f} m from tree {tree.tree_id}."
    name, known = name_of(tx, visit), trees.name_of(tx, tree)
    if name and known and not agree(name, known):
        yield "other_species", f"The register has tree {tree.tree_id} as {known}."
    if tree.state == "gone" and visit.state == "standing":
        yield "tree_gone", f"The register has tree {tree.tree_id} as gone."


def _concerns(tx: Transaction, observation: Observation) -> Iterator[tuple[str, str]]:
    if observation.state == "standing":
        yield from _of_its_name(tx, observation)
    if (observation.accuracy_m or 0) > _VAGUE_METRES:
        yield "vague_place", f"The place is known only to {observation.accuracy_m:,.0f} m."
    area = regions.area_of(observation.region)
    if area and not area.covers(observation.lat, observation.lon):
        yield "outside_region", f"The place is outside {observation.region.name}."


def _of_its_name(tx: Transaction, observation: Observation) -> Iterator[tuple[str, str]]:
    best = next(iter(results(tx, observation)), None)
    name = name_of(tx, observation)
    if not name:
        yield "unnamed", "Its owner gave no name, and the library was not sure of one."
    elif observation.species_id is None:
        yield "new_species", "The name is new, and an admin decides whether to add it."
    if best is None:
        yield "no_result", "The library found no plant in the photos."
    elif name and not agree(name, best.species.scientific_name):
        yield "disagreement", f"The library took it for {best.species.scientific_name}."
    elif name and observation.answer["verdict"] != "confident":
        yield "uncertain", "The library was not sure."
