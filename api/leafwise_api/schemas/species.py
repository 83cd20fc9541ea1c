"""Species, their names, and checklists."""

from collections.abc import Iterable
from itertools import islice
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from leafwise.errors import InputError
from leafwise.leafsets import ChecklistStream
from leafwise.sources.addresses import web_link
from leafwise_api.schemas.fields import (
    Body,
    Count,
    Fields,
    Language,
    Name,
    Page,
    Paging,
    RegionSlug,
    RowReply,
    SpeciesId,
    SpeciesReference,
    Text,
    example,
    name_or_id,
)
from leafwise_db import paging
from leafwise_db.library import regions, species, species_lists
from leafwise_db.library.species_facts import Facts
from leafwise_db.operations.species import MAX_LINES, ChecklistOutcome
from leafwise_db.schema import tables
from leafwise_db.state import Transaction


class Species(RowReply):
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
        return cls.from_row(
            row,
            common_name=next(iter(species.names_in(row, lang)), None),
            link=row.link and web_link(row.link),
        )


class CountedSpecies(Species):
    specimens: Count = Field(description="Leaves that answer for it, in `region` if one is given.")
    local_specimens: Count = Field(description="Of those, the region's own.")
    starter: bool = example(False, "Only the built-in starter names it, in `region` if given.")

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
        backdrop = species_lists.backdrop(tx, region_id)
        return [
            cls(
                **dict(Species.of(row, lang)),
                specimens=total.get(row.id, 0),
                local_specimens=local.get(row.id, 0),
                starter=row.id in backdrop,
            )
            for row in rows
        ]


class SpeciesPage(Page[CountedSpecies]):
    pass


class LanguageQuery(Fields):
    lang: Language = Field("en", description="Of `common_name`.")


class SpeciesFilter(LanguageQuery):
    region: RegionSlug | None = None
    q: Text | None = Field(None, description="Part of any name, or of the family.")
    fewer_than: int | None = Field(
        None,
        ge=1,
        le=10**9,
        description="Only species with fewer leaves; with `region`, fewer local ones.",
    )
    order: Literal["name", "need"] = Field("name", description="`need`: the fewest leaves first.")
    starter: bool = Field(
        True, description="False leaves out those that only the starter names, as `need` does."
    )

    def find(self, tx: Transaction, window: paging.Window) -> SpeciesPage:
        region_id = regions.resolve(tx, self.region) if self.region else None
        page = species_lists.listing(
            tx,
            window,
            self.q,
            region_id,
            self.fewer_than,
            by_need=self.order == "need",
            starter=self.starter,
        )
        items = CountedSpecies.each(tx, page.rows, self.lang, region_id)
        return SpeciesPage(items=items, next_cursor=page.next_cursor)


class SpeciesQuery(SpeciesFilter, Paging):
    pass


class NameQuery(LanguageQuery):
    name: Name = example("Acer rubrum")


class NameLookup(BaseModel):
    species: Species | None = Field(description="Null if the name would add a species.")
    near_misses: list[Species] = Field(description="If it is new, what may have been meant.")


NewSpecies = Annotated[
    bool | None,
    Field(
        description="False refuses a name that no species has, with the code `new_species` and its "
        "near misses. Otherwise such a name adds a species.",
    ),
]


def _web_address(link: str) -> str:
    if link and not web_link(link):
        raise InputError("The link must begin with https:// or http://.", "invalid_link")
    return link


class SpeciesChange(Body):
    scientific_name: Name | None = Field(
        None, description="The old name stays as a synonym, unless this undoes the last rename."
    )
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


class SynonymQuery(Fields):
    name: Name = example("Rufacer rubrum")


class Synonym(Body):
    name: Name = example("Rufacer rubrum")


class Merge(Body):
    into: SpeciesReference | None = None
    into_id: SpeciesId = None

    @model_validator(mode="after")
    def _require_either(self) -> Self:
        if not self.target:
            raise ValueError("give a name as 'into', or an id as 'into_id'")
        return self

    @property
    def target(self) -> int | str:
        return name_or_id("into", self.into, self.into_id) or ""


class SkippedFile(BaseModel):
    file: str = example("line 14")
    reason: str = example("It has no name.")


class Rename(BaseModel):
    old: str = example("Rufacer rubrum")
    new: str = example("Acer rubrum")


class NearMiss(BaseModel):
    name: str = example("Acer platanoids")
    similar: list[str] = example(["Acer platanoides"])


class UnknownName(BaseModel):
    name: str = example("Vacant site")
    rows: Count


class ChecklistReport(RowReply):
    dry_run: bool = Field(description="True if this is a preview, and nothing was changed.")
    species: Count
    created: Count
    new_species: list[str] = example(["Acer rubrum"], f"The first {MAX_LINES:,} of those.")
    near_misses: list[NearMiss] = Field(description="Those of them that may be misspelt.")
    renamed: list[Rename] = Field(description="Species that the checklist has as synonyms.")
    changes: list[str] = example([], "Facts that it replaced, and typed ones that it left.")
    conflicts: list[str] = example([], "Synonyms that belong to another species.")
    skipped: list[SkippedFile]
    unknown_names: list[UnknownName] = Field(
        description="Names of no known plant genus. Their rows are skipped, unless in `accept`."
    )
    unused_columns: list[str] = example([], "Headings that were not read. `column` maps one.")
    notes: list[str] = example([], "What the reader chose or assumed, such as the species column.")
    left_out: int = example(0, f"Lines beyond the first {MAX_LINES:,} of a list.")
    job: str | None = example(
        None, "Its species answer by name once this job is done. Null if the model knows no names."
    )

    @classmethod
    def of(
        cls,
        applied: ChecklistOutcome,
        read: ChecklistStream,
        *,
        dry_run: bool,
    ) -> Self:
        rest = read.skipped
        shown = list(islice(rest, MAX_LINES))
        return cls.from_row(
            applied,
            dry_run=dry_run,
            renamed=[Rename(old=old, new=new) for old, new in applied.renamed],
            skipped=[SkippedFile(file=each.file, reason=each.reason) for each in shown],
            unknown_names=[UnknownName(name=n, rows=r) for n, r in read.unknown_names.items()],
            unused_columns=read.unused_columns,
            notes=read.notes,
            job=applied.job,
            left_out=applied.left_out + sum(1 for _ in rest),
        )
