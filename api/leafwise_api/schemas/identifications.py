"""Identifications and their results."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, PlainValidator

from leafwise.models.descriptor import REASON_CODES
from leafwise.photos.hint import Hint
from leafwise.photos.organs import Organ
from leafwise_api.http.links import Links
from leafwise_api.schemas.fields import (
    WHICH_PHOTO,
    Body,
    Failure,
    Language,
    Link,
    Moment,
    RegionOrGlobal,
    Serial,
    Share,
    Status,
    Token,
    Wait,
    example,
)
from leafwise_api.schemas.species import Species
from leafwise_api.schemas.specimens import PublicSpecimen
from leafwise_db.jobs import queues
from leafwise_db.library import regions
from leafwise_db.schema import tables
from leafwise_db.state import Transaction
from leafwise_db.submissions import identifications

SIMILAR_SHOWN = 3

_UNANSWERED: tables.Document = {
    "verdict": None,
    "reason": None,
    "reason_code": None,
    "reason_values": {},
    "advice": [],
    "genus": None,
    "difference": None,
    "hint_would_help": False,
    "outline_only": False,
    "index_version": None,
    "library_revision": None,
    "results": [],
}

_HINT = {"photo": 0, "rect": [0.05, 0.05, 0.9, 0.9], "leaf": [[[0.5, 0.4], [0.5, 0.6]]]}
# Left as it came for `parse_hint`, which knows how many photos there are and explains each fault.
RawHint = Annotated[Any, PlainValidator(lambda raw: raw, Hint), Field(examples=[_HINT])]


class IdentificationQuery(Wait):
    lang: Language | None = Field(None, description="In place of the one sent with the photos.")


class Refinement(Body):
    hint: RawHint


class Suggestion(BaseModel):
    species: Species
    score: Share = Field(description="A calibrated probability.")


class Match(Suggestion):
    similar: list[PublicSpecimen] = Field(description="The nearest leaves that have a picture.")
    known_by: Literal["photos", "name"] = example(
        "photos", "`name` if the library has no photo of it, and only its name was compared."
    )

    @classmethod
    def of(cls, candidate: identifications.Candidate, lang: str, links: Links) -> Self:
        return cls(
            species=Species.of(candidate.species, lang),
            score=candidate.score,
            known_by=candidate.known_by,
            similar=[PublicSpecimen.of(each, links) for each in candidate.similar[:SIMILAR_SHOWN]],
        )


class IdentifiedPhoto(BaseModel):
    outline: list[list[float]] = Field(
        description="The leaf found, as [x, y] in fractions of the upright photo. Empty where "
        "the photo was judged as a whole.",
        examples=[[[0.5, 0.1], [0.8, 0.5], [0.5, 0.9], [0.2, 0.5]]],
    )
    leaves: list[list[list[float]]] = Field(
        description="The outlines of all leaves found, the largest first. The answer is about the "
        "one in `outline`.",
        examples=[[[[0.5, 0.1], [0.8, 0.5], [0.5, 0.9], [0.2, 0.5]]]],
    )
    organ: Organ = example("auto", "As it was sent.")
    width: int | None = example(3024, "Of the upright photo as it was sent.")
    height: int | None = example(4032)
    url: Link | None = Field(description="A signed link to the working copy, until it expires.")


class Trait(BaseModel):
    code: str = example("narrower", "One phrase of `text`. More codes may come.")
    feature: str = example("contour.aspect_ratio", "The measure of the outline that it rests on.")
    first: float = example(0.41, "Its median among the first species' leaves.")
    second: float = example(0.73)


class Difference(BaseModel):
    text: str = example("narrower, with a more toothed margin")
    traits: list[Trait] = Field([], description="The same for programs, in the same order.")
    accuracy: Share = Field(description="How often it holds on leaves it was not fitted on.")


class Answer(BaseModel):
    """What the service and the command line both say about a plant."""

    id: Token | None
    status: Status = example("done")
    verdict: Literal["confident", "uncertain", "unknown_species", "no_leaf"] | None = Field(
        description="`no_leaf` means that the photo shows no plant."
    )
    reason: str | None = example("One species stands out.", "The verdict in words.")
    reason_code: str | None = example(
        "clear_match",
        f"The reason for programs, to which more may come: {', '.join(REASON_CODES)}.",
    )
    reason_values: dict[str, str] = example({}, "What its sentence names, such as `genus`.")
    advice: list[str] = example(
        ["blurred"], "A code for each further sentence of `reason`. More codes may come."
    )
    genus: str | None = example("Acer", "Given when the genus is sure.")
    region: RegionOrGlobal
    region_name: str = example("Bavaria", "Of the region that answered, to show.")
    results: list[Match] = Field(description="Best first; empty until done, and for `no_leaf`.")
    difference: Difference | None = Field(description="The first species beside the second.")
    hint_would_help: bool = Field(description="Offer the user to mark the leaf, then refine.")
    outline_only: bool = Field(description="True if the model's weights were missing.")
    photos: list[IdentifiedPhoto]
    index_version: Serial | None
    library_revision: Serial | None
    error: Failure | None = example(None, "Why it failed.")


def _found(
    tx: Transaction, result: tables.Document | None, lang: str, links: Links
) -> tables.Document:
    """The fields of an `Answer` that a worker's result gives, with today's names."""
    if result is None:
        return _UNANSWERED
    candidates = identifications.candidates(tx, result)
    return _UNANSWERED | result | {"results": [Match.of(each, lang, links) for each in candidates]}


class PhotoFailure(Failure):
    photo: int | None = Field(None, description=WHICH_PHOTO, examples=[None])


class Identification(Answer):
    id: Token
    error: PhotoFailure | None = example(None, "Why it failed.")
    created_at: Moment

    @classmethod
    def of(
        cls,
        tx: Transaction,
        identification: tables.Identification,
        links: Links,
        lang: str | None = None,
    ) -> Self:
        job = identification.job
        kept = job.state == "done" and not identification.expired
        organs = identifications.organs_of(identification)
        leaves = identifications.leaves_of(identification)
        photos = [
            IdentifiedPhoto(
                outline=photo.outline or [],
                leaves=leaves[photo.position],
                organ=organs[photo.position],
                width=photo.width,
                height=photo.height,
                url=links.to(f"identifications/{job.id}/{photo.position}") if kept else None,
            )
            for photo in identification.photos
        ]
        return cls(
            id=identification.id,
            status=queues.status(job),
            region=regions.slug_of(job.region),
            region_name=job.region.name,
            photos=photos,
            error=job.error,
            created_at=identification.created_at,
            **_found(tx, identification.result, lang or identification.lang, links),
        )


class IdentifiedFiles(Answer):
    """From `leafwise identify`, which stores nothing and so has no id."""

    file: str
    leaf: int | None  # with --each-leaf: counted from 1, the largest first
    page: int | None  # from 1, in a TIFF that has several
    # From the photo's EXIF or XMP.
    latitude: float | None
    longitude: float | None
    accuracy_m: float | None
    taken_at: datetime | None

    @classmethod
    def of(
        cls,
        tx: Transaction,
        region_id: int,
        outcome: tables.Document | Failure,
        photos: list[IdentifiedPhoto],
        lang: str,
        **about_the_file: object,
    ) -> Self:
        result, error = (None, outcome) if isinstance(outcome, Failure) else (outcome, None)
        region = tx.get_one(tables.Region, region_id)
        return cls(
            id=None,
            status="failed" if error else "done",
            region=regions.slug_of(region),
            region_name=region.name,
            photos=photos,
            error=error,
            **about_the_file,
            **_found(tx, result, lang, Links(tx)),
        )
