"""Species, regions, leaf sets and specimens."""

from typing import Any, Literal

from apiflask.fields import UploadFile
from pydantic import BaseModel, Field

from leafwise_api.schemas.fields import (
    Body,
    Count,
    Credit,
    Fields,
    Id,
    Language,
    Licence,
    Link,
    Moment,
    Name,
    Page,
    RegionOrGlobal,
    RegionPaging,
    RegionSlug,
    Serial,
    SpeciesReference,
    Text,
    example,
)
from leafwise_db.library.regions import SLUG_PATTERN

_AREA = {
    "type": "Polygon",
    "coordinates": [[[9.0, 47.3], [13.8, 47.3], [13.8, 50.6], [9.0, 50.6], [9.0, 47.3]]],
}


class Species(BaseModel):
    id: Count = Field(description="Survives renames and merges.", examples=[12])
    scientific_name: str = example("Acer rubrum")
    authorship: str = example("L.")
    genus: str = example("Acer")
    family: str = example("Sapindaceae")
    common_name: str | None = example("red maple", "In `lang`, or else in English.")
    common_names: dict[str, list[str]] = example({"en": ["red maple"]})
    synonyms: list[str] = example(["Rufacer rubrum"])
    outside_ids: dict[str, str] = example({"gbif": "3189883"})
    names_source: str = example("", "Where the family and common names come from.")


class CountedSpecies(Species):
    specimens: Count = Field(description="Leaves that answer for it, in `region` if one is given.")
    local_specimens: Count = Field(description="Of those, the region's own.")


class SpeciesPage(Page[CountedSpecies]):
    pass


class SpeciesQuery(RegionPaging):
    q: Text | None = Field(None, description="Part of any name, or of the family.")
    lang: Language = "en"
    fewer_than: int | None = Field(
        None,
        ge=1,
        le=10**9,
        description="Only species with fewer leaves; with `region`, fewer local ones.",
    )


class SpeciesChange(Body):
    scientific_name: Name | None = Field(None, description="The old name stays as a synonym.")
    family: Text | None = None
    common_names: dict[Language, list[Name]] | None = Field(
        None, description="Replaces the languages given.", examples=[{"de": ["Rot-Ahorn"]}]
    )
    outside_ids: dict[Name, Text] | None = None


class Synonym(Body):
    name: Name = example("Rufacer rubrum")


class Merge(Body):
    into: SpeciesReference


class ChecklistForm(Fields):
    checklist: UploadFile = Field(description="CSV, TSV or XLSX; Darwin Core columns work.")
    region: RegionSlug | None = None
    lang: Language = Field("en", description="Of common names whose language is not given.")


class SkippedFile(BaseModel):
    file: str = example("line 14")
    reason: str = example("It has no name.")


class ChecklistReport(BaseModel):
    species: Count
    created: Count
    conflicts: list[str] = example([], "Synonyms that belong to another species.")
    skipped: list[SkippedFile]


class Region(BaseModel):
    slug: str = example("bavaria")
    name: str = example("Bavaria")
    has_area: bool
    area: dict[str, Any] | None = example(_AREA, "GeoJSON. Lists leave it out.")
    specimens: Count
    listed_species: Count


class RegionPage(Page[Region]):
    pass


class RegionChange(Body):
    name: Name | None = Field(None, examples=["Bavaria"])
    area: dict[str, Any] | None = Field(
        None,
        description="A GeoJSON Polygon or MultiPolygon, or a Feature or collection of them.",
        examples=[_AREA],
    )
    species: list[SpeciesReference] | None = Field(
        None, max_length=20_000, description="Species that grow here; replaces the list."
    )


class NewRegion(RegionChange):
    slug: str = Field(pattern=SLUG_PATTERN, examples=["bavaria"])


class LeafSet(BaseModel):
    id: Serial
    name: str = example("Herbarium 2024")
    region: RegionOrGlobal
    credit: Credit
    licence: str = example("CC BY 4.0")
    specimens: Count
    species: Count
    held: Count = Field(description="Leaves that a check or a rollback keeps out of the index.")
    created_at: Moment


class LeafSetPage(Page[LeafSet]):
    pass


class LeafSetForm(Fields):
    archive: UploadFile = Field(description="A ZIP or tar of species folders, or with a manifest.")
    name: Name = Field(description="A set of this name is added to.", examples=["Herbarium 2024"])
    region: RegionSlug | None = None
    credit: Text = Field("", examples=["Example Herbarium"])
    licence: Text = Field("", examples=["CC BY 4.0"])
    dry_run: bool = Field(False, description="Only report what would be imported.")


class ExportQuery(Fields):
    format: Literal["zip", "csv"] = "zip"


class Pictures(BaseModel):
    """Signed links that need no key and work for at least an hour."""

    photo_url: Link | None
    thumbnail_url: Link | None
    mask_url: Link | None


class PublicSpecimen(Pictures):
    id: Serial
    credit: Credit
    licence: Licence
    added_at: Moment


class Specimen(PublicSpecimen):
    state: Literal["live", "held"]
    species: Species
    given_name: str = example("Acer rubrum L.")
    file: str = example("Acer rubrum/0017.jpg")
    region: RegionOrGlobal
    leaf_set: str | None = example("Herbarium 2024")
    contribution: str | None
    provenance: dict[str, str] = example({"date": "2024-06-01", "plant_id": "17"})


class SpecimenPage(Page[Specimen]):
    pass


class SpecimenQuery(RegionPaging):
    species: Id | None = None
    leaf_set: Id | None = None
    state: Literal["live", "held"] | None = None


class SpecimenChange(Body):
    species: SpeciesReference
