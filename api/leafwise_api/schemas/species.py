"""Species, their names, and checklists."""

from collections.abc import Iterable
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, Field

from leafwise.errors import InputError
from leafwise.leafsets import Skipped
from leafwise.sources.addresses import web_link
from leafwise_api.schemas.fields import (
    Body,
    Count,
    Language,
    Name,
    Page,
    RegionPaging,
    SpeciesReference,
    Text,
    example,
)
from leafwise_db.library import checklists, regions, species, species_lists
from leafwise_db.library.species_facts import Facts
from leafwise_db.schema import tables
from leafwise_db.state import Transaction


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
    description: str = example("A tree of eastern North America.", "Plain text; may be empty.")
    description_source: str = example("Wikipedia, CC BY-SA", "Show it with the description.")
    link: str = example("https://en.wikipedia.org/wiki/Acer_rubrum", "http or https, or empty.")

    @classmethod
    def of(cls, row: tables.Species, lang: str = species.FALLBACK_LANGUAGE) -> Self:
        return cls(
            id=row.id,
            scientific_name=row.scientific_name,
            authorship=row.authorship,
            genus=row.genus,
            family=row.family,
            common_name=next(iter(species.names_in(row, lang)), None),
            common_names=row.common_names,
            synonyms=row.synonyms,
            outside_ids=row.outside_ids,
            names_source=row.names_source,
            description=row.description,
            description_source=row.description_source,
            link=row.link,
        )


class CountedSpecies(Species):
    specimens: Count = Field(description="Leaves that answer for it, in `region` if one is given.")
    local_specimens: Count = Field(description="Of those, the region's own.")

    @classmethod
    def each(
        cls,
        tx: Transaction,
        rows: Iterable[tables.Species],
        lang: str,
        region_id: int | None = None,
    ) -> list[Self]:
        total = species_lists.leaf_counts(
            tx, None if region_id is None else regions.scope(region_id)
        )
        local = (
            {}
            if region_id is None or region_id == tables.GLOBAL
            else species_lists.leaf_counts(tx, [region_id])
        )
        return [
            cls(
                **dict(Species.of(row, lang)),
                specimens=total.get(row.id, 0),
                local_specimens=local.get(row.id, 0),
            )
            for row in rows
        ]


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


def _web_address(link: str) -> str:
    if link and not web_link(link):
        raise InputError("The link must begin with https:// or http://.", "invalid_link")
    return link


class SpeciesChange(Body):
    scientific_name: Name | None = Field(None, description="The old name stays as a synonym.")
    family: Text | None = None
    common_names: dict[Language, list[Name]] | None = Field(
        None, description="Replaces the languages given.", examples=[{"de": ["Rot-Ahorn"]}]
    )
    outside_ids: dict[Name, Text] | None = None
    names_source: Text | None = None
    description: str | None = Field(None, max_length=2000)
    description_source: Text | None = None
    link: Annotated[Text, AfterValidator(_web_address)] | None = Field(
        None, examples=["https://en.wikipedia.org/wiki/Acer_rubrum"]
    )

    @property
    def facts(self) -> Facts:
        return Facts(**self.model_dump(exclude={"scientific_name"}, exclude_none=True))


class Synonym(Body):
    name: Name = example("Rufacer rubrum")


class Merge(Body):
    into: SpeciesReference


class SkippedFile(BaseModel):
    file: str = example("line 14")
    reason: str = example("It has no name.")


class ChecklistReport(BaseModel):
    species: Count
    created: Count
    conflicts: list[str] = example([], "Synonyms that belong to another species.")
    skipped: list[SkippedFile]

    @classmethod
    def of(cls, applied: checklists.Applied, skipped: Iterable[Skipped]) -> Self:
        return cls(
            species=applied.species,
            created=applied.created,
            conflicts=applied.conflicts,
            skipped=[SkippedFile(file=each.file, reason=each.reason) for each in skipped],
        )
