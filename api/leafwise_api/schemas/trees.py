"""Trees, their map, and the registers that hold them."""

from contextlib import suppress
from datetime import date, datetime
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, Field

from leafwise.errors import InputError
from leafwise.names import with_cultivar
from leafwise.photo_check import Check
from leafwise.registers.records import MAX_TEXT
from leafwise_api.http.links import Links
from leafwise_api.schemas.fields import (
    Body,
    Count,
    Latitude,
    Longitude,
    MayNameSpecies,
    Name,
    Page,
    Paging,
    RegionOrGlobal,
    RegionSlug,
    RowReply,
    SeenVersion,
    Serial,
    Version,
    example,
)
from leafwise_api.schemas.identifications import Suggestion
from leafwise_api.schemas.maps import Across, Bbox, Cell, Tiles
from leafwise_api.schemas.observations import InLanguage, Measurements, Observation, TreeId
from leafwise_api.schemas.species import NewSpecies, Species
from leafwise_db.access.keys import Caller
from leafwise_db.library import regions, species
from leafwise_db.library.species import FALLBACK_LANGUAGE
from leafwise_db.maps import Box
from leafwise_db.observations.sensitive import Lists
from leafwise_db.schema import tables
from leafwise_db.state import Transaction
from leafwise_db.trees import records, register, search, visits

# By the API's name for a fact, the column's.
_COLUMNS = {"latitude": "lat", "longitude": "lon", "sensitive": "stays_sensitive"}


class Tree(RowReply):
    id: Serial
    tree_id: str = example("T-0412", "Its number in the register.")
    region: RegionOrGlobal
    version: Version
    scientific_name: str | None = example("Acer platanoides 'Globosum'", "With its cultivar.")
    species: Species | None
    cultivar: str = example("Globosum")
    latitude: Latitude | None
    longitude: Longitude | None
    distance_m: float | None = example(6.2, "From `near`.")
    girth_cm: float | None = example(142)
    height_m: float | None = example(11.5)
    condition: str = example("good")
    planted: bool | None
    state: records.TreeState = example("standing")
    last_visit: date | None = example("2026-05-17")
    photo_check: Check | None = example(
        "agrees", "Whether the last visit's photos bear its name out. Null before a visit."
    )
    answer: Suggestion | None = Field(description="For admins: what those photos were taken for.")
    sensitive: bool | None = Field(description="For admins: it is listed to no one else.")
    extra: dict[str, Any] | None = example(
        {"Street": "Mill Lane"}, "For admins: the other columns of its file."
    )

    @classmethod
    def of(
        cls,
        tx: Transaction,
        caller: Caller,
        row: tables.Tree,
        lang: str = FALLBACK_LANGUAGE,
        lists: Lists | None = None,
        near: search.Position | None = None,
        **more: object,
    ) -> Self:
        def named(species_id: int | None) -> Species | None:
            # A page has few species, each many times.
            made: dict[int | None, Species] = tx.info.setdefault((__name__, lang), {})
            if species_id and species_id not in made:
                made[species_id] = Species.of(species.get(tx, species_id), lang)
            return made.get(species_id)

        as_admin = caller.administers(row.region_id)
        own, answer = named(row.species_id), named(row.answer_species_id) if as_admin else None
        metres = records.metres_from(row, *near) if near else None
        return cls.from_row(
            row,
            region=regions.slug_of(row.region),
            version=records.version(row),
            scientific_name=own and with_cultivar(own.scientific_name, row.cultivar),
            species=own,
            latitude=row.lat,
            longitude=row.lon,
            distance_m=metres and round(metres, 1),
            answer=answer and Suggestion(species=answer, score=row.answer_score),
            sensitive=(lists or Lists(tx)).hides_tree(row) if as_admin else None,
            extra=row.extra if as_admin else None,
            **more,
        )


class VisitedTree(Tree):
    visits: list[Observation] = Field(description="For admins: the newest first.")

    @classmethod
    def with_visits(
        cls, tx: Transaction, caller: Caller, row: tables.Tree, links: Links, lang: str
    ) -> Self:
        lists, own = Lists(tx), visits.of(tx, row) if caller.administers(row.region_id) else []
        shown = [Observation.of(tx, caller, each, links, lang, lists) for each in own]
        return cls.of(tx, caller, row, lang, lists, visits=shown)


class TreePage(Page[Tree]):
    pass


def _day_of(value: object) -> object:
    is_time = isinstance(value, str) and "T" in value
    if isinstance(value, str) and "-" not in value:
        raise ValueError("give a day, such as 2026-05-17")
    return datetime.fromisoformat(str(value)).date() if is_time else value


class TreeFilter(InLanguage):
    region: RegionSlug | None = None
    bbox: Bbox = None
    tree_id: TreeId | None = None
    species: Name | None = Field(None, description="A species' name or id, a cultivar or a genus.")
    photo_check: Check | None = None
    not_visited_since: Annotated[date, BeforeValidator(_day_of)] | None = Field(
        None, description="Those with no visit on or after this day."
    )
    state: records.TreeState | None = None

    def wanted(self, region_ids: frozenset[int] | None) -> search.Filter:
        return search.Filter(
            region_ids,
            Box.parse(self.bbox) if self.bbox else None,
            self.tree_id,
            self.species,
            self.photo_check,
            self.not_visited_since,
            self.state,
        )


class TreeQuery(TreeFilter, Paging):
    near: str | None = Field(
        None,
        max_length=100,
        description="latitude,longitude. The nearest come first. None without a place comes.",
        examples=["49.79,9.95"],
    )

    @property
    def position(self) -> search.Position | None:
        if self.near is None:
            return None
        with suppress(ValueError):
            lat, lon = map(float, self.near.split(","))
            if abs(lat) <= 90 and abs(lon) <= 180:
                return lat, lon
        raise InputError(
            "`near` is latitude,longitude in degrees, such as 49.79,9.95.", "invalid_position"
        )


class TreeMapQuery(TreeFilter):
    across: Across = 16


class TreeCluster(Cell):
    contradicts: Count
    unvisited: Count
    tree: Serial | None = Field(description="Where it is just one.")


class TreeMap(BaseModel):
    clusters: list[TreeCluster]
    tiles: Tiles | None = Field(description="The operator's tile server, if there is one.")


class TreeCorrection(MayNameSpecies, Measurements):
    """What is left out stays, and null empties a field. A species replaces the cultivar too."""

    seen: SeenVersion = Field(
        description="The `version` that the admin saw. If that has changed, the reply is 409.",
        examples=["3f9a1c0e7b5d4c28"],
    )
    new_species: NewSpecies = None
    cultivar: str | None = Field(None, max_length=MAX_TEXT, examples=[None])
    latitude: Latitude | None = None
    longitude: Longitude | None = None
    sensitive: bool | None = Field(
        None, description="True hides it from apps, and marks its visits.", examples=[None]
    )

    @property
    def facts(self) -> tables.Document:
        given = self.model_dump(exclude_unset=True, exclude={"seen", "new_species"})
        for name in given.keys() & {"cultivar", "condition"}:
            given[name] = given[name] or ""
        if "cultivar" in given:
            given["cultivar"] = given["cultivar"].strip("'\"")
        return {
            _COLUMNS.get(name, name): value
            for name, value in given.items()
            if value is not None or name not in ("state", "sensitive")
        }


class Register(BaseModel):
    region: RegionOrGlobal
    name: str = example("Bavaria")
    trees: Count
    shown_to_apps: bool

    @classmethod
    def of(cls, tx: Transaction, region: tables.Region) -> Self:
        return cls(
            region=regions.slug_of(region),
            name=region.name,
            trees=register.size(tx, region.id),
            shown_to_apps=region.shows_trees,
        )


class Registers(BaseModel):
    items: list[Register]


class RegisterChange(Body):
    shown_to_apps: bool = Field(
        description="Whether app and contributor keys may list its trees, but for sensitive ones."
    )
