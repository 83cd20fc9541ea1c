"""What each kind of job is told, as the types that read and write `Job.payload`.

A field that a stored job lacks has its default, so jobs that an earlier release queued still run.
A chunk has a copy of its parent's payload, and its own `items`.
"""

from collections.abc import Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field, fields
from typing import Generic, Self, TypedDict, TypeVar

from leafwise.sources.licences import DEFAULT_LICENCES
from leafwise_db.schema.tables import Document, Job

ItemType = TypeVar("ItemType")


@dataclass(frozen=True)
class Payload:
    @classmethod
    def of(cls, job: Job) -> Self:
        """A type reads only its own fields, so one that several kinds share can read them all."""
        given = (each.name for each in fields(cls) if each.name in job.payload)
        return cls(**{name: job.payload[name] for name in given})

    def save(self, job: Job) -> None:
        """Write these fields into a job, and keep its others."""
        job.payload = job.payload | asdict(self)


@dataclass(frozen=True)
class Identify(Payload):
    organs: Sequence[str] = ()  # one for each photo


@dataclass(frozen=True)
class CheckContribution(Identify):
    hints: Sequence[Document | None] = ()


@dataclass(frozen=True)
class Import(Payload):
    """What imports and gatherings have in common."""

    name: str = ""  # of the leaf set
    _: KW_ONLY
    leaf_set: int | None = None  # its id, once the first step has made it
    # For the photos that state none of their own. The first step settles them.
    credit: str = ""
    licence: str = ""
    dry_run: bool = False
    each_leaf: bool = False  # make a specimen of each leaf of a photo, and not of one
    fetch: bool = False  # download the photos that a table names by URL
    licences: list[str] = field(default_factory=lambda: list(DEFAULT_LICENCES))
    paused_until: str | None = None  # an ISO time, while it waits for a limit on fetching

    @property
    def set_id(self) -> int:
        assert self.leaf_set is not None, "The job's first step makes its set."
        return self.leaf_set


@dataclass(frozen=True)
class Gather(Import):
    # A `GatherOrder`, which the first step replaces by the fields below. Those go to every chunk,
    # and so hold no list of species and no outline.
    order: Document = field(default_factory=dict)
    place: Document | None = None
    per_species: int = 0
    retire_starter: bool = False
    may_set_area: bool = False  # an admin of all regions ordered it


@dataclass(frozen=True)
class ByModel(Payload):
    """For chunks that run a model: its version, and whether its weights were there at the start."""

    version: str = ""  # empty until the first step has chosen
    embeds: bool = True


@dataclass(frozen=True)
class Reindex(ByModel):
    everything: bool | None = None  # None if no admin ordered it, and it only catches up
    features: list[str] | None = None
    model: str | None = None  # the one to move to
    force: bool = False  # activate its index even if the check finds it worse
    held_sets: Sequence[int] = ()
    held_contributions: bool = False
    specimens: Sequence[int] = ()  # describe these again, though they have descriptors

    @property
    def is_ordered(self) -> bool:
        return self.everything is not None


COMPARED_PHOTOS = (50, 5000)  # the fewest and the most that can be asked for


@dataclass(frozen=True)
class CompareModels(ByModel):
    models: Sequence[str] = ()
    photos: int = 1000  # the most in the sample
    download: bool = False  # the models that a worker lacks
    versions: Sequence[str] = ()  # of those that have been set to work


@dataclass(frozen=True)
class BuildPack(ByModel):
    ordered: bool = False  # build it even if nothing has changed
    export: bool = False  # only describe the photos, for `leafwise pack`


@dataclass(frozen=True)
class AuditLabels(Payload):
    regions: list[int] | None = None  # None for all


@dataclass(frozen=True)
class Chunk(Payload, Generic[ItemType]):
    items: Sequence[ItemType] = ()


class Item(TypedDict):
    file: str  # what a report calls it


class SpecimenItem(Item):
    id: int


class ObservationItem(Item):
    observation: str


class NameItem(Item):
    """A name whose vector is to be computed. Its text is in `file`."""

    version: str  # of the model


class PhotoItem(Item, total=False):
    """A photo that is staged under its `digest`, or else a `remote` one, as a `RemotePhoto`."""

    species: str
    provenance: dict[str, str]
    digest: str
    remote: Document


class SearchItem(Item):
    """A search for photos of the species that `file` names."""

    taxon: Document
    expected: int
    avoid: list[str]  # URLs that an earlier round lost
