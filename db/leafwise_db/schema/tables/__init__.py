"""The schema, one module a subject. Change it only together with a migration."""

from leafwise_db.schema.tables import answering, packs
from leafwise_db.schema.tables.access import AuditEntry, Key
from leafwise_db.schema.tables.activations import Activation, MemberRun
from leafwise_db.schema.tables.base import Base, Document
from leafwise_db.schema.tables.gatherings import GatheredPhoto
from leafwise_db.schema.tables.jobs import Allowance, Chore, Job, Tally, Trash, TrashHold, Worker
from leafwise_db.schema.tables.library import (
    GLOBAL,
    Descriptor,
    IndexVersion,
    Install,
    LeafSet,
    NameVector,
    Region,
    RegionSpecies,
    Species,
    SpeciesName,
    Specimen,
    StarterSpecies,
)
from leafwise_db.schema.tables.observations import Observation, SensitiveSpecies
from leafwise_db.schema.tables.submissions import Contribution, Identification, IdentificationPhoto
from leafwise_db.schema.tables.suspects import Suspect

__all__ = [
    "GLOBAL",
    "Activation",
    "Allowance",
    "AuditEntry",
    "Base",
    "Chore",
    "Contribution",
    "Descriptor",
    "Document",
    "GatheredPhoto",
    "Identification",
    "IdentificationPhoto",
    "IndexVersion",
    "Install",
    "Job",
    "Key",
    "LeafSet",
    "MemberRun",
    "NameVector",
    "Observation",
    "Region",
    "RegionSpecies",
    "SensitiveSpecies",
    "Species",
    "SpeciesName",
    "Specimen",
    "StarterSpecies",
    "Suspect",
    "Tally",
    "Trash",
    "TrashHold",
    "Worker",
    "answering",
    "packs",
]
