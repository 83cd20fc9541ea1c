"""What the audit log may say of each kind of thing. A column that is not named here stays out.

The log is kept for good, so no credit, place, file name or hint belongs here: a contributor can
withdraw those.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Row, case, func, select
from sqlalchemy.orm import InstrumentedAttribute, aliased

from leafwise_db.schema.tables import (
    Contribution,
    IndexVersion,
    Job,
    Key,
    LeafSet,
    Observation,
    Region,
    RegionSpecies,
    SensitiveSpecies,
    Species,
    Specimen,
)

_JOB_NAMES = {
    "gather": "gathering",
    "reindex": "re-index",
    "study": "feature study",
    "pack": "offline pack",
}


@dataclass(frozen=True)
class Kind:
    """`name` is given a row of the id, the `fields` and the `context`, each under its label."""

    word: str
    key: InstrumentedAttribute[Any]
    name: Callable[[Row[Any]], str]
    fields: Mapping[str, Any]
    context: Mapping[str, Any] = field(default_factory=dict)
    # Fields of which the log says only that they changed.
    sealed: tuple[str, ...] = ()


def _species(species_id: Any) -> Any:
    other = aliased(Species)
    named = select(other.scientific_name).where(other.id == species_id)
    return named.correlate_except(other).scalar_subquery()


def _region(region_id: Any) -> Any:
    return select(Region.name).where(Region.id == region_id).scalar_subquery()


def key_name(key: Key | Row[Any]) -> str:
    return key.name or f"Key {key.id}"


def job_name(kind: str, leaf_set: str | None) -> str:
    what = _JOB_NAMES.get(kind, kind).capitalize()
    return f"{what} of {leaf_set}" if kind == "import" and leaf_set else what


KEY = Kind(
    "key",
    Key.id,
    key_name,
    {
        "role": Key.role,
        "regions": Key.region_ids,
        "status": case((Key.revoked_at.is_(None), "in use"), else_="revoked"),
        "secret": Key.digest,
    },
    {"name": Key.name},
    sealed=("secret",),
)
REGION = Kind(
    "region",
    Region.id,
    lambda region: region.name,
    {
        "name": Region.name,
        "slug": Region.slug,
        "area": Region.area_digest,
        "listed species": select(func.nullif(func.count(), 0))
        .where(RegionSpecies.region_id == Region.id)
        .scalar_subquery(),
        "sensitive species": select(func.aggregate_strings(Species.scientific_name, ", "))
        .join(SensitiveSpecies)
        .where(SensitiveSpecies.region_id == Region.id)
        .scalar_subquery(),
    },
    sealed=("area",),
)
SPECIES = Kind(
    "species",
    Species.id,
    lambda species: species.name,
    {
        "name": Species.scientific_name,
        "author": Species.authorship,
        "family": Species.family,
        "synonyms": Species.synonyms,
        "common names": Species.common_names,
        "outside ids": Species.outside_ids,
        "description": Species.description,
        "source of the description": Species.description_source,
        "link": Species.link,
        "merged into": _species(Species.merged_into_id),
    },
)
LEAF_SET = Kind(
    "leaf set",
    LeafSet.id,
    lambda leaf_set: leaf_set.name,
    {"name": LeafSet.name, "region": _region(LeafSet.region_id), "licence": LeafSet.licence},
)
CONTRIBUTION = Kind(
    "contribution",
    Contribution.id,
    lambda contribution: f"{contribution.species_name} ({contribution.region})",
    {"status": Contribution.status, "species": _species(Contribution.species_id)},
    {"species_name": Contribution.species_name, "region": _region(Contribution.region_id)},
)
OBSERVATION = Kind(
    "observation",
    Observation.id,
    lambda observation: f"{observation.species or observation.given_name} ({observation.region})",
    {"status": Observation.status, "species": _species(Observation.species_id)},
    {"given_name": Observation.given_name, "region": _region(Observation.region_id)},
)
SPECIMEN = Kind(
    "specimen",
    Specimen.id,
    lambda specimen: f"No. {specimen.id}, {specimen.species or specimen.given_name}",
    {"status": Specimen.state, "species": _species(Specimen.species_id), "hint": Specimen.hint},
    {"given_name": Specimen.given_name},
    sealed=("hint",),
)
INDEX = Kind(
    "index",
    IndexVersion.id,
    lambda index: f"Index {index.id} ({index.region})",
    {"status": case((IndexVersion.active, "active"), else_="not active")},
    {"region": _region(IndexVersion.region_id)},
)
JOB = Kind(
    "job",
    Job.id,
    lambda job: f"{job_name(job.kind, job.leaf_set)} ({job.region})",
    {
        "status": case(
            (Job.error["code"].as_string() == "cancelled", "cancelled"),
            (Job.state == "waiting", "running"),
            else_=Job.state,
        )
    },
    {
        "kind": Job.kind,
        "leaf_set": Job.payload["name"].as_string(),
        "region": _region(Job.region_id),
        "parent_id": Job.parent_id,
        "once": Job.once,
    },
)

# In the order in which an entry lists them: what an admin aims at, then what follows from it.
KINDS = (KEY, REGION, LEAF_SET, SPECIES, OBSERVATION, CONTRIBUTION, INDEX, SPECIMEN, JOB)

# For each watched table: the kind of thing that it is part of, and the column with that one's id.
WATCHED: dict[Any, tuple[Kind, InstrumentedAttribute[Any]]] = {
    **{kind.key.class_: (kind, kind.key) for kind in KINDS},
    RegionSpecies: (REGION, RegionSpecies.region_id),
    SensitiveSpecies: (REGION, SensitiveSpecies.region_id),
}


def is_routine(kind: Kind, row: Row[Any]) -> bool:
    """Chunks and refits follow from other changes, and nobody ordered them."""
    return kind is JOB and (row.parent_id is not None or row.once is not None)
