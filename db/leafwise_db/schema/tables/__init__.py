"""The schema, one module a subject. Change it only together with a migration."""

from leafwise_db.schema.tables import answering
from leafwise_db.schema.tables.access import AuditEntry, Key
from leafwise_db.schema.tables.base import Base, Document
from leafwise_db.schema.tables.indexes import Activation, IndexVersion, MemberRun, Pack
from leafwise_db.schema.tables.jobs import (
    Allowance,
    Chore,
    Job,
    PendingTombstones,
    Tally,
    Trash,
    TrashHold,
    Worker,
)
from leafwise_db.schema.tables.library import (
    GLOBAL,
    Descriptor,
    GatheredPhoto,
    Install,
    LeafSet,
    NameVector,
    Region,
    RegionSpecies,
    Species,
    SpeciesCount,
    SpeciesName,
    Specimen,
    StarterSpecies,
    Suspect,
)
from leafwise_db.schema.tables.observations import Observation, SensitiveSpecies
from leafwise_db.schema.tables.submissions import Contribution, Identification, IdentificationPhoto
from leafwise_db.schema.tables.trees import Tree, TreeChange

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
    "Pack",
    "PendingTombstones",
    "Region",
    "RegionSpecies",
    "SensitiveSpecies",
    "Species",
    "SpeciesCount",
    "SpeciesName",
    "Specimen",
    "StarterSpecies",
    "Suspect",
    "Tally",
    "Trash",
    "TrashHold",
    "Tree",
    "TreeChange",
    "Worker",
    "answering",
]
