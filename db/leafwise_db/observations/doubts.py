"""How far an observation's name is in doubt, and what else an admin should look at."""

from collections.abc import Iterator

from leafwise_db.library import regions, species
from leafwise_db.schema.tables import Document, Observation
from leafwise_db.state import Transaction
from leafwise_db.submissions.identifications import Candidate

_VAGUE_METRES = 50  # a street's trees can no longer be told apart


def results(tx: Transaction, observation: Observation) -> list[Candidate]:
    """What the library answered, best first, as today's species: two may have been merged."""
    merged: dict[int, Candidate] = {}
    for each in observation.answer["results"]:
        current = species.get(tx, each["species"])
        candidate = merged.setdefault(current.id, Candidate(current, 0.0, []))
        candidate.score = min(1.0, candidate.score + each["score"])
    return sorted(merged.values(), key=lambda candidate: candidate.score, reverse=True)


def about(tx: Transaction, observation: Observation, species_id: int | None) -> int:
    """In thousandths: the library's probability that the plant is of another species.

    A score holds only if the species is in the library, so it counts half where that is in doubt.
    """
    scores = {each.species.id: each.score for each in results(tx, observation)}
    weight = 0.5 if observation.answer["verdict"] == "unknown_species" else 1.0
    return round(1000 * (1 - weight * scores.get(species_id or 0, 0.0)))


def concerns(tx: Transaction, observation: Observation) -> list[Document]:
    return [{"code": code, "detail": detail} for code, detail in _concerns(tx, observation)]


def _concerns(tx: Transaction, observation: Observation) -> Iterator[tuple[str, str]]:
    best = next(iter(results(tx, observation)), None)
    is_named = observation.species_id or observation.given_name
    if not is_named:
        yield "unnamed", "Its owner gave no name, and the library was not sure of one."
    elif observation.species_id is None:
        yield "new_species", "The name is new, and an admin decides whether to add it."
    if best is None:
        yield "no_result", "The library found no plant in the photos."
    elif is_named and best.species.id != observation.species_id:
        yield "disagreement", f"The library took it for {best.species.scientific_name}."
    elif is_named and observation.answer["verdict"] != "confident":
        yield "uncertain", "The library was not sure."
    if (observation.accuracy_m or 0) > _VAGUE_METRES:
        yield "vague_place", f"The place is known only to {observation.accuracy_m:,.0f} m."
    area = regions.area_of(observation.region)
    if area and not area.covers(observation.lat, observation.lon):
        yield "outside_region", f"The place is outside {observation.region.name}."
