"""Species, regions, leaf sets and specimens."""

from datetime import datetime
from typing import Any, Literal

from apiflask.fields import UploadFile
from pydantic import BaseModel, Field

from leafwise_api.schemas.fields import (
    Body,
    Fields,
    Id,
    Language,
    Name,
    Page,
    RegionPaging,
    RegionSlug,
    SpeciesReference,
    Text,
)
from leafwise_db.regions import SLUG_PATTERN

_AREA = {
    "type": "Polygon",
    "coordinates": [[[9.0, 47.3], [13.8, 47.3], [13.8, 50.6], [9.0, 50.6], [9.0, 47.3]]],
}


class Species(BaseModel):
    id: int = Field(description="Survives renames and merges.", examples=[12])
    scientific_name: str = Field(examples=["Acer rubrum"])
    authorship: str = Field(examples=["L."])
    genus: str = Field(examples=["Acer"])
    family: str = Field(examples=["Sapindaceae"])
    common_name: str | None = Field(description="In `lang`, or else in English.")
    common_names: dict[str, list[str]] = Field(examples=[{"en": ["red maple"]}])
    synonyms: list[str]
    outside_ids: dict[str, str] = Field(examples=[{"gbif": "3189883"}])
    names_source: str = Field(description="Where the family and common names come from.")


class CountedSpecies(Species):
    specimens: int = Field(description="Leaves that answer for it, in `region` if one is given.")
    local_specimens: int = Field(description="Of those, the region's own.")


class SpeciesPage(Page[CountedSpecies]):
    pass


class SpeciesQuery(RegionPaging):
    q: Text | None = Field(None, description="Part of any name, or of the family.")
    lang: Language = "en"
    fewer_than: Id | None = Field(
        None, description="Only species with fewer leaves; with `region`, fewer local ones."
    )


class SpeciesChange(Body):
    scientific_name: Name | None = Field(None, description="The old name stays as a synonym.")
    family: Text | None = None
    common_names: dict[Language, list[Name]] | None = Field(
        None, description="Replaces the languages given.", examples=[{"de": ["Rot-Ahorn"]}]
    )
    outside_ids: dict[Name, Text] | None = None


class Synonym(Body):
    name: Name = Field(examples=["Rufacer rubrum"])


class Merge(Body):
    into: SpeciesReference


class ChecklistForm(Fields):
    checklist: UploadFile = Field(description="CSV, TSV or XLSX; Darwin Core columns work.")
    region: RegionSlug | None = None
    lang: Language = Field("en", description="Of common names whose language is not given.")


class SkippedFile(BaseModel):
    file: str
    reason: str


class ChecklistReport(BaseModel):
    species: int
    created: int
    conflicts: list[str]
    skipped: list[SkippedFile]


class Region(BaseModel):
    slug: str = Field(examples=["bavaria"])
    name: str = Field(examples=["Bavaria"])
    has_area: bool
    area: dict[str, Any] | None = Field(description="GeoJSON. Lists leave it out.")
    specimens: int
    listed_species: int


class RegionPage(Page[Region]):
    pass


class RegionChange(Body):
    name: Name | None = Field(None, examples=["Bavaria"])
    area: dict[str, Any] | None = Field(None, description="GeoJSON polygons.", examples=[_AREA])
    species: list[SpeciesReference] | None = Field(
        None, max_length=20_000, description="Species that grow here; replaces the list."
    )


class NewRegion(RegionChange):
    slug: str = Field(pattern=SLUG_PATTERN, examples=["bavaria"])


class LeafSet(BaseModel):
    id: int
    name: str = Field(examples=["Herbarium 2024"])
    region: str | None
    credit: str
    licence: str = Field(examples=["CC BY 4.0"])
    specimens: int
    species: int
    held: int = Field(description="Leaves that a check or a rollback keeps out of the index.")
    created_at: datetime


class LeafSetPage(Page[LeafSet]):
    pass


class LeafSetForm(Fields):
    archive: UploadFile = Field(description="A ZIP or tar of species folders, or with a manifest.")
    name: Name = Field(description="A set of this name is added to.", examples=["Herbarium 2024"])
    region: RegionSlug | None = None
    credit: Text = ""
    licence: Text = ""
    dry_run: bool = Field(False, description="Only report what would be imported.")


class ExportQuery(Fields):
    format: Literal["zip", "csv"] = "zip"


class Pictures(BaseModel):
    """Signed links that need no key and work for at least an hour."""

    photo_url: str | None
    thumbnail_url: str | None
    mask_url: str | None


class PublicSpecimen(Pictures):
    id: int
    credit: str
    licence: str
    added_at: datetime


class Specimen(PublicSpecimen):
    state: Literal["live", "held"]
    species: Species
    given_name: str
    file: str
    region: str | None
    leaf_set: str | None
    contribution: str | None
    provenance: dict[str, str] = Field(examples=[{"date": "2024-06-01", "plant_id": "17"}])


class SpecimenPage(Page[Specimen]):
    pass


class SpecimenQuery(RegionPaging):
    species: Id | None = None
    leaf_set: Id | None = None
    state: Literal["live", "held"] | None = None


class SpecimenChange(Body):
    species: SpeciesReference
