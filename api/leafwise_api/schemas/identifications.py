"""Identifications and contributions."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from leafwise_api.schemas.fields import (
    Body,
    Failure,
    Fields,
    Files,
    Id,
    Language,
    Latitude,
    Longitude,
    Page,
    RegionPaging,
    RegionSlug,
    SpeciesReference,
    Text,
    Wait,
)
from leafwise_api.schemas.library import Pictures, PublicSpecimen, Species

Status = Literal["queued", "running", "done", "failed"]
ContributionStatus = Literal["checking", "pending", "accepted", "rejected", "withdrawn"]


class PhotoForm(Fields):
    photo: Files = Field(description="One to five photos of one plant.")
    region: RegionSlug | None = None
    lat: Latitude | None = Field(None, description="With `lon`, picks the region.")
    lon: Longitude | None = None
    hint: str | None = Field(
        None,
        description="JSON that says where the leaf is, as for `refine`.",
        examples=['{"rect": [0.1, 0.1, 0.8, 0.8]}'],
    )


class IdentificationForm(PhotoForm):
    top_k: int = Field(5, ge=1, description="More than the library has gives them all.")
    lang: Language = Field("en", description="Of `common_name`.")


class IdentificationQuery(Wait):
    lang: Language | None = None


class Refinement(Body):
    """A hint, as the member `hint` or as the body itself. Values are fractions of the photo."""

    hint: dict[str, Any] | str | None = Field(
        None, examples=[{"photo": 0, "rect": [0.1, 0.1, 0.8, 0.8], "leaf": [[[0.5, 0.5]]]}]
    )


class Suggestion(BaseModel):
    species: Species
    score: float = Field(description="A calibrated probability.", examples=[0.82])


class Result(Suggestion):
    similar: list[PublicSpecimen] = Field(description="The nearest leaves that have a picture.")


class IdentifiedPhoto(BaseModel):
    outline: list[list[float]] = Field(
        description="The leaf found, as [x, y] in fractions of the upright photo.",
        examples=[[[0.5, 0.1], [0.8, 0.5], [0.5, 0.9], [0.2, 0.5]]],
    )
    width: int | None = Field(description="Of the upright photo as it was sent.")
    height: int | None
    url: str | None = Field(description="A signed link to the working copy, until it expires.")


class Difference(BaseModel):
    text: str = Field(examples=["narrower, with a more toothed margin"])
    accuracy: float = Field(description="How often it holds on leaves it was not fitted on.")


class Identification(BaseModel):
    id: str
    status: Status
    verdict: Literal["confident", "uncertain", "unknown_species", "no_leaf"] | None
    reason: str | None = Field(description="The verdict in words.")
    genus: str | None = Field(description="Given when the genus is sure.")
    region: str | None
    results: list[Result]
    difference: Difference | None = Field(description="The first species beside the second.")
    hint_would_help: bool
    outline_only: bool = Field(description="True if the model's weights were missing.")
    photos: list[IdentifiedPhoto]
    index_version: int | None
    library_revision: int | None
    error: Failure | None
    created_at: datetime


class Confirmation(Body):
    species: SpeciesReference
    credit: Text = Field("", description="Shown with the photo once it is accepted.")
    licence: Text = Field("", examples=["CC BY 4.0"])


class ContributionForm(PhotoForm, Confirmation):
    pass


class Contribution(BaseModel):
    id: str
    status: ContributionStatus
    reason: str | None
    given_name: str
    species: Species | None = Field(description="Null for a new species until it is accepted.")
    region: str | None
    credit: str
    licence: str
    concerns: list[Failure] = Field(description="What the check found.")
    suggestions: list[Suggestion] = Field(description="What the library took it for.")
    photos: list[Pictures]
    sender: str | None = Field(description="For admins: the same for one key and client.")
    key_id: int | None
    locality: str | None = Field(description="For admins.")
    created_at: datetime


class ContributionPage(Page[Contribution]):
    pass


class ContributionQuery(RegionPaging):
    status: ContributionStatus | None = None


class Review(Body):
    decision: Literal["accept", "reject"]
    species: SpeciesReference | None = Field(None, description="Accept under this name instead.")
    reason: Text | None = Field(None, description="Why it is rejected; its sender can read this.")


class SenderQuery(Fields):
    sender: Text | None = Field(None, description="For admins: a contribution's `sender`.")
    key_id: Id | None = Field(None, description="For admins: all that one key sent.")


class Withdrawn(BaseModel):
    withdrawn: int
