"""The library: its regions, species, leaf sets and specimens."""

from datetime import datetime
from typing import TYPE_CHECKING

from sqlalchemy import ForeignKey, UniqueConstraint, exists, false
from sqlalchemy.orm import Mapped, column_property, mapped_column, relationship

from leafwise_db.schema.columns import now
from leafwise_db.schema.tables.base import IDS_NEVER_REUSED, Base, Document, one_of, unique_where

# The global library is the first row of `regions`, so every specimen and index has a region.
GLOBAL = 1


class Install(Base):
    """One row. Every change to the library locks it, so revisions commit in order."""

    __tablename__ = "install"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    link_secret: Mapped[str]
    revision: Mapped[int] = mapped_column(default=0)
    # The revision at which a species, its names or a name's vector last changed.
    names_revision: Mapped[int] = mapped_column(default=0, server_default="0")
    model: Mapped[str | None]  # the version that the library is on until it has an index
    starter_loaded: Mapped[bool] = mapped_column(default=False)
    welcomed: Mapped[bool] = mapped_column(default=False)


class Region(Base):
    __tablename__ = "regions"
    __table_args__ = (IDS_NEVER_REUSED,)

    id: Mapped[int] = mapped_column(primary_key=True)
    slug: Mapped[str | None] = mapped_column(unique=True)  # None once removed
    name: Mapped[str]
    area: Mapped[Document | None] = mapped_column(deferred=True)
    # Changes with the area, so that a process can keep the parsed shape.
    area_digest: Mapped[str | None]
    # When it first got photos or a list. The earliest region is the default, unless one is chosen.
    first_species_at: Mapped[datetime | None]
    is_chosen_default: Mapped[bool] = mapped_column(default=False, server_default=false())
    # Whether keys that are not an admin's may list its register.
    shows_trees: Mapped[bool] = mapped_column(default=False, server_default=false())


class Species(Base):
    __tablename__ = "species"
    __table_args__ = (IDS_NEVER_REUSED,)

    id: Mapped[int] = mapped_column(primary_key=True)
    scientific_name: Mapped[str]
    authorship: Mapped[str] = mapped_column(default="")
    genus: Mapped[str]
    family: Mapped[str] = mapped_column(default="")
    synonyms: Mapped[list[str]] = mapped_column(default=list)
    common_names: Mapped[Document] = mapped_column(default=dict)
    outside_ids: Mapped[Document] = mapped_column(default=dict)
    names_source: Mapped[str] = mapped_column(default="")
    description: Mapped[str] = mapped_column(default="", server_default="")
    description_source: Mapped[str] = mapped_column(default="", server_default="")
    link: Mapped[str] = mapped_column(default="", server_default="")
    # Which facts an admin typed, such as "family" or "common_names.de".
    typed: Mapped[list[str]] = mapped_column(default=list, server_default="[]")
    # One for each rename, the latest last, so that renaming back restores what was.
    former_names: Mapped[list[Document]] = mapped_column(default=list, server_default="[]")
    search_text: Mapped[str]
    # In an operator's checklist, so shown even while it has no leaves.
    listed: Mapped[bool] = mapped_column(default=False)
    merged_into_id: Mapped[int | None] = mapped_column(ForeignKey("species.id"))


class SpeciesName(Base):
    """A scientific name or synonym, in the form that `leafwise.names` compares."""

    __tablename__ = "species_names"

    key: Mapped[str] = mapped_column(primary_key=True)
    species_id: Mapped[int] = mapped_column(ForeignKey("species.id"), index=True)


class RegionSpecies(Base):
    __tablename__ = "region_species"

    region_id: Mapped[int] = mapped_column(ForeignKey("regions.id"), primary_key=True)
    species_id: Mapped[int] = mapped_column(ForeignKey("species.id"), primary_key=True)


class SpeciesCount(Base):
    """How often a source has seen a species in a region."""

    __tablename__ = "species_counts"

    region_id: Mapped[int] = mapped_column(ForeignKey("regions.id"), primary_key=True)
    species_id: Mapped[int] = mapped_column(ForeignKey("species.id"), primary_key=True)
    source: Mapped[str] = mapped_column(primary_key=True)
    month: Mapped[int] = mapped_column(primary_key=True)  # from 1 to 12, or 0 if it names none
    count: Mapped[int]


class LeafSet(Base):
    __tablename__ = "leaf_sets"
    __table_args__ = (UniqueConstraint("region_id", "name"), IDS_NEVER_REUSED)

    id: Mapped[int] = mapped_column(primary_key=True)
    region_id: Mapped[int] = mapped_column(ForeignKey("regions.id"))
    name: Mapped[str]
    credit: Mapped[str] = mapped_column(default="")
    licence: Mapped[str] = mapped_column(default="")
    created_at: Mapped[datetime] = mapped_column(default=now)

    region: Mapped[Region] = relationship()


class StarterSpecies(Base):
    """A species that the starter names. The starter is a leaf set with these and no specimens."""

    __tablename__ = "starter_species"

    species_id: Mapped[int] = mapped_column(
        ForeignKey("species.id"), primary_key=True, autoincrement=False
    )
    leaf_set_id: Mapped[int] = mapped_column(ForeignKey("leaf_sets.id", ondelete="CASCADE"))


class NameVector(Base):
    """What a model makes of a species' name. Those of the starter ship with Leafwise instead."""

    __tablename__ = "name_vectors"
    __table_args__ = (UniqueConstraint("model", "text"), IDS_NEVER_REUSED)

    id: Mapped[int] = mapped_column(primary_key=True)
    model: Mapped[str]  # its version
    text: Mapped[str]
    vector: Mapped[bytes]  # little-endian float16


class Specimen(Base):
    """One labelled leaf.

    It is `pending` until its contribution is accepted, and `filed` while it is in the library,
    whether it answers or not. A `withdrawn` row is emptied but stays, so that workers learn of it.
    """

    __tablename__ = "specimens"
    __table_args__ = (
        one_of("stage", "pending", "filed", "withdrawn"),
        unique_where("uq_specimens_photo", "stage <> 'withdrawn'", "region_id", "digest"),
        IDS_NEVER_REUSED,
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    stage: Mapped[str]
    revision: Mapped[int] = mapped_column(index=True)  # the library's, at its last change
    species_id: Mapped[int | None] = mapped_column(ForeignKey("species.id"), index=True)
    region_id: Mapped[int] = mapped_column(ForeignKey("regions.id"))
    leaf_set_id: Mapped[int | None] = mapped_column(ForeignKey("leaf_sets.id"), index=True)
    contribution_id: Mapped[str | None] = mapped_column(ForeignKey("contributions.id"), index=True)
    leaf_group: Mapped[int]  # equal for shots of one leaf or plant
    given_name: Mapped[str]
    file: Mapped[str]
    provenance: Mapped[Document]
    digest: Mapped[str] = mapped_column(index=True)  # of the file as it came
    copy_digest: Mapped[str | None] = mapped_column(index=True)  # of the working copy
    fingerprint: Mapped[int | None]
    folder: Mapped[str | None]  # in the photo store; None once it is withdrawn
    hint: Mapped[Document | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    accepted_revision: Mapped[int | None]  # the library's; None for an import's leaf
    job_id: Mapped[str | None]  # of the import that puts it up for a check

    if TYPE_CHECKING:
        state: Mapped[str]  # computed in `answering`
        is_kept: Mapped[bool]  # computed below

    leaf_set: Mapped[LeafSet | None] = relationship()
    region: Mapped[Region] = relationship()
    species: Mapped[Species | None] = relationship()


class Descriptor(Base):
    """Never updated: a new extraction is a new row, so workers can cache vectors by id."""

    __tablename__ = "descriptors"
    __table_args__ = (UniqueConstraint("specimen_id", "extractor"), IDS_NEVER_REUSED)

    id: Mapped[int] = mapped_column(primary_key=True)
    specimen_id: Mapped[int] = mapped_column(ForeignKey("specimens.id"))
    model: Mapped[str] = mapped_column("extractor")  # the version of the model that made it
    embedded: Mapped[bool]
    vector: Mapped[bytes]  # little-endian float16


class GatheredPhoto(Base):
    """A photo that was downloaded for a set. If it was left out or removed, it stays out."""

    __tablename__ = "gathered_photos"

    leaf_set_id: Mapped[int] = mapped_column(
        ForeignKey("leaf_sets.id", ondelete="CASCADE"), primary_key=True
    )
    url: Mapped[str] = mapped_column(primary_key=True)


class Suspect(Base):
    """A doubt about a specimen's label. It lapses once the specimen has another."""

    __tablename__ = "suspects"

    specimen_id: Mapped[int] = mapped_column(
        ForeignKey("specimens.id"), primary_key=True, autoincrement=False
    )
    species_id: Mapped[int] = mapped_column(ForeignKey("species.id"))  # the label in doubt
    looks_like_id: Mapped[int] = mapped_column(ForeignKey("species.id"))
    reason: Mapped[str]
    doubt: Mapped[int]  # in thousandths, since a list's cursor holds whole numbers
    kept: Mapped[bool] = mapped_column(default=False)  # an admin stands by the label

    specimen: Mapped[Specimen] = relationship()


Specimen.is_kept = column_property(
    exists()
    .where(Suspect.specimen_id == Specimen.id, Suspect.species_id == Specimen.species_id)
    .where(Suspect.kept)
    .correlate_except(Suspect)
)
