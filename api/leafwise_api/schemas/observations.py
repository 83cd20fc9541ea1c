"""Observations, their review, and their map."""

from datetime import UTC, datetime
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, AwareDatetime, BaseModel, Field

from leafwise.photos.organs import Organ
from leafwise.registers.records import MAX_GIRTH_CM, MAX_HEIGHT_M, MAX_TEXT
from leafwise_api.http.links import Links
from leafwise_api.schemas.contributions import ContributionStatus
from leafwise_api.schemas.fields import (
    Body,
    Count,
    Credit,
    Failure,
    Fields,
    Language,
    Latitude,
    Licence,
    Link,
    Longitude,
    MayNameSpecies,
    Moment,
    Name,
    Page,
    Paging,
    RegionOrGlobal,
    RegionSlug,
    RowReply,
    Serial,
    Token,
    Version,
    example,
)
from leafwise_api.schemas.identifications import Suggestion
from leafwise_api.schemas.maps import Across, Bbox, Cell, Tiles
from leafwise_api.schemas.species import NewSpecies, Species
from leafwise_db import versions
from leafwise_db.access import keys
from leafwise_db.access.keys import Caller
from leafwise_db.library import regions, species
from leafwise_db.library.species import FALLBACK_LANGUAGE
from leafwise_db.maps import Box
from leafwise_db.observations import doubts, records, search
from leafwise_db.observations.darwin_core import Dataset, install_id
from leafwise_db.observations.sensitive import REASONS, Lists
from leafwise_db.operations.observations import Decision
from leafwise_db.schema import tables
from leafwise_db.state import Transaction
from leafwise_db.trees import records as trees

_Metres = Annotated[
    float,
    Field(ge=0, le=1e6, description="The radius around the position.", examples=[5]),
]
_Time = Annotated[
    AwareDatetime,
    Field(
        description="When the photo was taken, with the local offset.",
        examples=["2026-05-17T09:30:00+02:00"],
    ),
]
TreeId = Annotated[str, Field(max_length=MAX_TEXT, examples=["T-0412"])]
_Notes = Annotated[str, Field(max_length=2000, examples=["A hollow in the trunk"])]
_Credit = Annotated[str, Field(max_length=200, description="Exports name the observer so.")]
_Licence = Annotated[
    str,
    Field(
        max_length=200,
        description=f"Of the record and its photos: {', '.join(records.LICENCE_URLS)}.",
        examples=[records.DEFAULT_LICENCE],
    ),
]
_Seen = Annotated[
    str, Field(pattern=f"^({'|'.join(get_args(records.Status))})$|{versions.PATTERN}")
]
# What null means for a field. For any other, it is as if the field were left out.
_EMPTY = {
    **dict.fromkeys(("accuracy_m", "girth_cm", "height_m", "planted")),
    **dict.fromkeys(("tree_id", "notes", "credit", "condition"), ""),
}


class Measurements(Body):
    girth_cm: float | None = Field(
        None, gt=0, le=MAX_GIRTH_CM, description="Around the trunk.", examples=[142]
    )
    height_m: float | None = Field(None, gt=0, le=MAX_HEIGHT_M, examples=[11.5])
    condition: str | None = Field(
        None, max_length=MAX_TEXT, description="In the register's words.", examples=["good"]
    )
    planted: bool | None = Field(None, description="False for one that came up by itself.")
    state: trees.TreeState | None = Field(None, examples=["standing"])


class _Sighting(MayNameSpecies, Measurements):
    accuracy_m: _Metres | None = None
    observed_at: _Time | None = None
    tree_id: TreeId | None = None
    notes: _Notes | None = None
    credit: _Credit | None = None
    licence: _Licence | None = None

    def _given(self) -> tables.Document:
        names = self.model_fields_set & {"lat", "lon", *_Sighting.model_fields}
        values = {name: getattr(self, name) for name in names - {"species", "species_id"}}
        emptied = {name: _EMPTY[name] for name in values.keys() & _EMPTY.keys()}
        return emptied | {name: value for name, value in values.items() if value not in (None, "")}


class NewObservation(_Sighting):
    """With no species it takes the first result if that is `confident`, and else stays unnamed.

    With no licence it takes CC BY 4.0. A `tree_id` that the region has makes it a visit to that
    tree. If the tree is `gone`, identify a photo of where it stood.
    """

    identification: Annotated[Token, Field(max_length=64)]
    lat: Latitude
    lon: Longitude

    @property
    def sighting(self) -> records.Sighting:
        return records.Sighting(species=self.species, **self._given())


class ObservationChange(_Sighting):
    """From an admin, a species corrects and confirms it. From its owner, it is their new choice."""

    lat: Latitude | None = None
    lon: Longitude | None = None
    status: records.Status | None = Field(
        None, description="For admins. A correction stays, unless a species is given too."
    )
    new_species: NewSpecies = None
    seen: _Seen | None = Field(
        None,
        description="The `version` that the admin saw, or only its status. If that has changed, "
        "409 says who decided.",
        examples=["unconfirmed"],
    )
    as_recorded: bool = Field(
        False, description="With a status other than `confirmed`: take back an admin's name."
    )
    sensitive: bool | None = Field(
        None,
        description="For admins. True keeps its place coarse in exports. False clears one that "
        "only may be of a sensitive species.",
        examples=[None],
    )

    @property
    def fields(self) -> tables.Document:
        return self._given()

    @property
    def decision(self) -> Decision:
        return Decision(
            self.status, self.species, self.new_species, self.seen, self.as_recorded, self.sensitive
        )


class ObservedPhoto(BaseModel):
    url: Link
    organ: Organ = example("auto")


class LibraryEntry(BaseModel):
    id: Token
    status: ContributionStatus = example("accepted")
    reason: str | None = example(None)


class ItsTree(BaseModel):
    id: Serial
    scientific_name: str | None = example("Acer rubrum", "As the register has it.")
    distance_m: float | None = example(6.2, "Null if the tree has no place.")

    @classmethod
    def of(cls, tx: Transaction, visit: tables.Observation) -> Self | None:
        if (tree := trees.visited_by(tx, visit)) is None:
            return None
        metres, name = trees.metres_from(tree, visit.lat, visit.lon), trees.name_of(tx, tree)
        return cls(id=tree.id, scientific_name=name or None, distance_m=metres and round(metres, 1))


class Observation(RowReply):
    id: Token = Field(description="For an app key with no client id, it ends in a secret.")
    status: records.Status = example("confirmed")
    version: Version
    scientific_name: str | None = example(
        "Acer rubrum", "An admin's if there is one, else the owner's. Null while it is unnamed."
    )
    species: Species | None = Field(description="Null while the name is new to the library.")
    given_name: str | None = example("Acer rubrum", "What its owner called it.")
    corrected: bool = Field(description="An admin has named another species than that.")
    region: RegionOrGlobal
    lat: Latitude
    lon: Longitude
    accuracy_m: float | None = example(5)
    observed_at: Moment
    tree_id: str = example("T-0412")
    tree: ItsTree | None = Field(description="For admins: the tree that it is a visit to.")
    girth_cm: float | None = example(142)
    height_m: float | None = example(11.5)
    condition: str = example("good")
    planted: bool | None
    state: trees.TreeState = example("standing")
    notes: str = example("A hollow in the trunk")
    credit: Credit
    licence: Licence
    sensitive: bool | None = Field(description="For admins: exports coarsen its place.")
    sensitive_because: Failure | None = Field(description="For admins.")
    photos: list[ObservedPhoto]
    identification: Token = Field(description="It may have been deleted since.")
    suggestions: list[Suggestion] = Field(description="What the library took it for.")
    concerns: list[Failure]
    contribution: LibraryEntry | None = Field(description="Its photos' way into the library.")
    reviewer: str | None = Field(description="For admins: the name of the key that decided.")
    reviewed_at: Moment | None
    sender: str | None = Field(description="For admins: the same for one key and client.")
    created_at: Moment

    @classmethod
    def of(
        cls,
        tx: Transaction,
        caller: Caller,
        row: tables.Observation,
        links: Links,
        lang: str = FALLBACK_LANGUAGE,
        lists: Lists | None = None,
    ) -> Self:
        as_admin = caller.administers(row.region_id)
        named = Species.of(species.get(tx, row.species_id), lang) if row.species_id else None
        made = records.contribution_of(tx, row)
        # Anyone else could otherwise learn the list, by recording one name after another.
        why = (lists or Lists(tx)).why(row) if as_admin else None
        return cls.from_row(
            row,
            id=records.id_for(tx, caller, row.id),
            scientific_name=records.name_of(tx, row) or None,
            given_name=row.given_name or None,
            species=named,
            version=records.version(row),
            corrected=bool(row.given_name) and row.species_id != row.owners_species_id,
            region=regions.slug_of(row.region),
            observed_at=records.local_time(row.observed_at, row.utc_offset_minutes),
            sensitive=bool(why) if as_admin else None,
            sensitive_because=why and Failure(code=why, detail=REASONS[why]),
            photos=[
                ObservedPhoto(url=links.to(f"observations/{row.id}/{at}"), organ=photo["organ"])
                for at, photo in enumerate(row.photos)
            ],
            identification=row.identification_id,
            suggestions=[
                Suggestion(species=Species.of(each.species, lang), score=each.score)
                for each in doubts.results(tx, row)
            ],
            concerns=doubts.concerns(tx, row, as_admin=as_admin),
            tree=ItsTree.of(tx, row) if as_admin else None,
            contribution=made and LibraryEntry(id=made.id, status=made.status, reason=made.reason),
            reviewer=keys.reviewer(tx, row) if as_admin else None,
            sender=row.sender if as_admin else None,
        )


class ObservationPage(Page[Observation]):
    pass


def _in_utc(moment: datetime) -> datetime:
    if not 1 < moment.year < 9999:  # no zone's offset then leads off the calendar
        raise ValueError("the year is out of range")
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


class InLanguage(Fields):
    lang: Language = Field(FALLBACK_LANGUAGE, description="Of the common names.")


class ObservationFilter(Fields):
    region: RegionSlug | None = None
    bbox: Bbox = None
    species: Name | None = Field(None, description="A species' name or id, or a genus.")
    status: records.Status | None = None
    since: Annotated[datetime, AfterValidator(_in_utc)] | None = Field(
        None, description="Observed at or after this time or date; in UTC unless it says."
    )

    def wanted(self, region_ids: frozenset[int] | None) -> search.Filter:
        box = Box.parse(self.bbox) if self.bbox else None
        return search.Filter(region_ids, box, self.species, self.status, self.since)


class ObservationQuery(ObservationFilter, Paging, InLanguage):
    order: search.Order = Field("newest", description="`doubtful`: the least likely names first.")
    mine: bool = Field(False, description="For admins: only those that they recorded.")


class ObservationExportQuery(ObservationFilter, InLanguage):
    format: Literal["csv", "geojson", "dwca"] = Field(
        "csv", description="`dwca` is a Darwin Core Archive."
    )
    title: Name | None = Field(None, description="Of the archive; by default from the region.")
    publisher: Name | None = Field(None, description="The organisation behind the archive.")
    contact: Name | None = Field(None, description="Its email address.")

    def dataset(self, tx: Transaction, origin: str) -> Dataset:
        region = tx.get_one(tables.Region, regions.resolve(tx, self.region))
        where = f" in {region.name}" if regions.slug_of(region) else ""
        return Dataset(
            f"{origin.rstrip('/')}#{(self.region or '').lower()}",
            self.title or f"Trees recorded{where} with Leafwise",
            self.publisher or f"The tree survey{where}",
            self.contact or "",
            install_id(tx),
        )


class MapQuery(ObservationFilter):
    across: Across = 16


class Cluster(Cell):
    unconfirmed: Count
    rejected: Count
    observation: Token | None = Field(description="Where it is just one.")


class ObservationMap(BaseModel):
    clusters: list[Cluster]
    tiles: Tiles | None = Field(description="The operator's tile server, if there is one.")
