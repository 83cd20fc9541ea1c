"""Indexes, their scores, the models that they can be on, and orders to build them anew."""

from typing import Literal, Self

from pydantic import BaseModel, Field

from leafwise.models.catalogue import CATALOGUE, OPERATORS, id_of, knows_names
from leafwise_api.schemas.fields import (
    Body,
    Count,
    Fields,
    Id,
    Moment,
    Name,
    Page,
    RegionOrGlobal,
    RegionSlug,
    RowReply,
    Serial,
    Share,
    Text,
    example,
)
from leafwise_api.schemas.species import Species
from leafwise_db.jobs import payloads
from leafwise_db.library import activations, held_leaves, indexes, models, regions, species
from leafwise_db.schema import tables
from leafwise_db.state import Transaction


class InRegion(Body):
    region: RegionSlug | None = None


class Rollback(InRegion):
    seen: Id | None = Field(
        None, description="Refuse unless this index is still the active one.", examples=[None]
    )


class RegionQuery(Fields):
    region: RegionSlug | None = None


class Reindex(InRegion):
    everything: bool = Field(False, description="Extract every photo again, outdated or not.")
    features: list[Name] | None = Field(
        None, max_length=1000, description="Fit on these outline features; [] for all of them."
    )
    study: Text | None = Field(None, description="Fit on the features that this study selected.")
    model: Text | None = Field(
        None, description="Move the whole library to this one of `GET /models`.", examples=[None]
    )
    force: bool = Field(False, description="Activate the result even if it scores worse.")
    held_sets: list[Id] = Field(
        [], max_length=1000, description="Check these sets' held leaves again.", examples=[[]]
    )
    held_contributions: bool = Field(False, description="Check held contributions again.")


class Comparison(Body):
    region: RegionSlug | None = Field(None, description="Default: the install's default region.")
    models: list[Text] | None = Field(
        None,
        min_length=1,
        max_length=100,
        description="Of `GET /models`. Default: all.",
        examples=[None],
    )
    photos: int = Field(
        payloads.CompareModels.photos,
        ge=payloads.COMPARED_PHOTOS[0],
        le=payloads.COMPARED_PHOTOS[1],
        description="The most photos that each model describes.",
    )
    download: bool = Field(False, description="Fetch the models that a worker lacks.")


class Batch(BaseModel):
    """Leaves of one set, or with no set, contributed ones."""

    leaf_set: Serial | None
    name: str | None = example("Herbarium 2024")
    leaves: Count

    @classmethod
    def every(cls, batches: list[held_leaves.Batch]) -> list[Self]:
        return [cls(**batch._asdict()) for batch in batches]


class Switch(BaseModel):
    """What making an index active would do to the region's own leaves."""

    index: Serial | None = Field(description="Null: the region would have no index of its own.")
    model: str | None = example("dinov2-small")
    moves: bool = Field(description="Every region would move to that model with it.")
    leaving: list[Batch]
    returning: list[Batch]

    @classmethod
    def to(cls, tx: Transaction, region_id: int, index_id: int | None) -> Self:
        leaving, returning = activations.consequences(tx, region_id, index_id)
        return cls(
            index=index_id,
            model=id_of(indexes.get(tx, index_id).model) if index_id else None,
            moves=activations.moves(tx, index_id),
            leaving=Batch.every(leaving),
            returning=Batch.every(returning),
        )


class Standing(BaseModel):
    """Where a region stands."""

    active: Serial | None = Field(description="The index that answers there.")
    rollback: Switch | None = Field(description="Null if there is nothing to go back to.")
    held: list[Batch]

    @classmethod
    def of(cls, tx: Transaction, region_id: int) -> Self:
        step = activations.previous(tx, region_id)
        return cls(
            active=indexes.position(tx, region_id)[1],
            rollback=Switch.to(tx, region_id, step.index_id) if step else None,
            held=Batch.every(held_leaves.batches(tx, region_id, held_leaves.KEPT_OUT)),
        )


class IndexOrigin(BaseModel):
    job: str = example("9f2c1e0b7a5d4c3e8b6a1f0d2c4e6a8b")
    kind: str = example("import", "That job's kind.")
    leaf_set: str | None = example("Herbarium 2024")


class IndexCheck(BaseModel):
    """The new library beside the old one, on the same folds."""

    scored: bool
    worse: bool
    reason: str = example("It scores as well as before.")
    n: Count | None = None
    old_top1: Share | None = None
    new_top1: Share | None = None
    standard_error: float | None = None
    labels_checked: int = Field(0, description="New photos whose labels the library could judge.")
    labels_contradicted: int = 0
    held: int = Field(0, description="New leaves that were kept out with it.")
    added: list[Batch] = Field([], description="What it has that the index before had not.")
    left_out: list[Batch] = Field([], description="Held leaves that it was fitted without.")


class Index(RowReply):
    id: Serial = Field(description="The `index_version` of results.")
    region: RegionOrGlobal
    status: Literal["active", "held_back", "retired"]
    active: bool
    model: str = example("dinov2-small")
    extractor: str = example("dinov2-small@2", "The exact version of that model.")
    library_revision: Serial
    specimens: Count
    species: Count
    features: list[str] | None = Field(description="Null if it uses every outline feature.")
    top1: Share | None = Field(description="Within the library, so higher than on new photos.")
    top5: Share | None
    check: IndexCheck
    note: str | None = example(None, "Where it cannot be `confident` yet, for lack of photos.")
    made_by: IndexOrigin | None
    created_at: Moment
    activated_at: Moment | None

    @classmethod
    def of(cls, index: tables.IndexVersion) -> Self:
        score = index.score or {}
        return cls.from_row(
            index,
            region=regions.slug_of(index.region),
            status=indexes.status(index),
            model=id_of(index.model),
            extractor=index.model,
            library_revision=index.revision,
            specimens=index.specimen_count,
            species=index.species_count,
            top1=score.get("top1"),
            top5=score.get("top5"),
            note=indexes.note(index),
            made_by=index.origin,
        )


class IndexPage(Page[Index]):
    standing: Standing | None = Field(None, description="Given when one region is listed.")


class SpeciesAccuracy(BaseModel):
    species: Species
    right: Count
    n: Count
    top1: Share


class ConfusedPair(BaseModel):
    species: Species
    mistaken_for: Species
    count: Count


class Accuracy(Index):
    n: Count
    by_species: list[SpeciesAccuracy]
    confused: list[ConfusedPair]
    activation: Switch | None = Field(description="Null if it is active.")

    @classmethod
    def of_index(cls, tx: Transaction, index: tables.IndexVersion) -> Self:
        """The weakest species come first."""
        score = index.score or {"n": 0, "by_species": [], "confused": []}

        def named(species_id: int) -> Species:
            return Species.of(species.get(tx, species_id))

        by_species = [
            SpeciesAccuracy(species=named(species_id), right=right, n=n, top1=right / n)
            for species_id, right, n in sorted(score["by_species"], key=lambda row: row[1] / row[2])
        ]
        confused = [
            ConfusedPair(species=named(true), mistaken_for=named(given), count=count)
            for true, given, count in score["confused"]
        ]
        return cls(
            **dict(Index.of(index)),
            n=score["n"],
            by_species=by_species,
            confused=confused,
            activation=None if index.active else Switch.to(tx, index.region_id, index.id),
        )


class Model(BaseModel):
    id: str = example("dinov2-small")
    active: bool = Field(description="The library is on it.")
    knows_names: bool = Field(description="It can answer with species that have no photos.")
    about: str = example("Quick, and good on paper and outdoors.")
    licence: str = example("", "Empty unless a licence restricts its use.")
    caution: str = example("", "What flatters it in a comparison, if anything does.")

    @classmethod
    def every(cls, tx: Transaction) -> list[Self]:
        """The catalogue's, the one in the settings, and those of the library's indexes."""
        named, current = tx.state.settings.model, models.current(tx)
        entries = {model.id: model for model in CATALOGUE}
        ids = dict.fromkeys([*entries, named, *sorted(map(id_of, models.kept(tx)))])
        active = named if current is None else id_of(current)
        with_names = {id_of(name) for name in (*entries, *models.kept(tx)) if knows_names(name)}
        return [
            cls(
                id=id_,
                active=id_ == active,
                knows_names=id_ in with_names,
                about=entries[id_].about if id_ in entries else OPERATORS,
                licence=entries[id_].licence if id_ in entries else "",
                caution=entries[id_].caution if id_ in entries else "",
            )
            for id_ in ids
        ]


class ModelList(BaseModel):
    items: list[Model]
