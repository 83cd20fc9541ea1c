"""Identifications and contributions."""

from typing import IO, Annotated, Any, Literal

from pydantic import BaseModel, Field, PlainValidator, model_validator

from leafwise.errors import InputError
from leafwise.hint import Hint, parse_hint
from leafwise_api.schemas.fields import (
    Body,
    Count,
    Credit,
    Failure,
    Fields,
    Id,
    Language,
    Latitude,
    Licence,
    Link,
    Longitude,
    Moment,
    Page,
    Photos,
    RegionOrGlobal,
    RegionPaging,
    RegionSlug,
    Serial,
    Share,
    SpeciesReference,
    Status,
    Text,
    Token,
    TopK,
    Wait,
    example,
)
from leafwise_api.schemas.library import Pictures, PublicSpecimen, Species

ContributionStatus = Literal["checking", "pending", "accepted", "rejected", "withdrawn"]

_HINT = {"photo": 0, "rect": [0.05, 0.05, 0.9, 0.9], "leaf": [[[0.5, 0.4], [0.5, 0.6]]]}
# Left as it came for `parse_hint`, which knows how many photos there are and explains each fault.
RawHint = Annotated[Any, PlainValidator(lambda raw: raw, Hint), Field(examples=[_HINT])]


class PhotoForm(Fields):
    photo: Photos
    region: RegionSlug | None = None
    lat: Latitude | None = Field(None, description="With `lon`, picks the region.")
    lon: Longitude | None = None
    hint: RawHint = None

    @property
    def photos(self) -> list[IO[bytes]]:
        if not self.photo:
            raise InputError(
                "There is no photo. Send it as the file `photo` of a multipart form, "
                "as `curl -F photo=@leaf.jpg` does.",
                "no_photo",
            )
        return [file.stream for file in self.photo]

    @property
    def parsed_hint(self) -> Hint | None:
        return None if self.hint is None else parse_hint(self.hint, max(1, len(self.photo)))


class IdentificationForm(PhotoForm):
    top_k: TopK = Field(
        5, description="How many species. More than the library has gives them all."
    )
    lang: Language = Field("en", description="Of `common_name`.")


class IdentificationQuery(Wait):
    lang: Language | None = Field(None, description="In place of the one sent with the photos.")


class Refinement(Body):
    """The hint may also be the body itself."""

    hint: RawHint

    @model_validator(mode="before")
    @classmethod
    def _wrap_a_bare_hint(cls, body: object) -> object:
        return body if isinstance(body, dict) and "hint" in body else {"hint": body}


class Suggestion(BaseModel):
    species: Species
    score: Share = Field(description="A calibrated probability.")


class Result(Suggestion):
    similar: list[PublicSpecimen] = Field(description="The nearest leaves that have a picture.")


class IdentifiedPhoto(BaseModel):
    outline: list[list[float]] = Field(
        description="The leaf found, as [x, y] in fractions of the upright photo.",
        examples=[[[0.5, 0.1], [0.8, 0.5], [0.5, 0.9], [0.2, 0.5]]],
    )
    width: int | None = example(3024, "Of the upright photo as it was sent.")
    height: int | None = example(4032)
    url: Link | None = Field(description="A signed link to the working copy, until it expires.")


class Difference(BaseModel):
    text: str = example("narrower, with a more toothed margin")
    accuracy: Share = Field(description="How often it holds on leaves it was not fitted on.")


class Identification(BaseModel):
    id: Token
    status: Status = example("done")
    verdict: Literal["confident", "uncertain", "unknown_species", "no_leaf"] | None
    reason: str | None = example("One species stands out.", "The verdict in words.")
    genus: str | None = example("Acer", "Given when the genus is sure.")
    region: RegionOrGlobal
    results: list[Result] = Field(description="Best first; empty until done, and for `no_leaf`.")
    difference: Difference | None = Field(description="The first species beside the second.")
    hint_would_help: bool = Field(description="Offer the user to mark the leaf, then refine.")
    outline_only: bool = Field(description="True if the model's weights were missing.")
    photos: list[IdentifiedPhoto]
    index_version: Serial | None
    library_revision: Serial | None
    error: Failure | None = example(None, "Why it failed.")
    created_at: Moment


class Confirmation(Body):
    species: SpeciesReference
    credit: Text = Field("", description="Public once it is accepted.", examples=["A park visitor"])
    licence: Text = Field("", examples=["CC BY 4.0"])


class ContributionForm(PhotoForm, Confirmation):
    pass


class AcceptedContribution(BaseModel):
    id: Token
    status: ContributionStatus


class Contribution(BaseModel):
    id: Token
    status: ContributionStatus = example("pending")
    reason: str | None = example("Waiting for review.")
    given_name: str = example("Acer rubrum")
    species: Species | None = Field(description="Null for a new species until it is accepted.")
    region: RegionOrGlobal
    credit: Credit
    licence: Licence
    concerns: list[Failure] = Field(description="What the check found.")
    suggestions: list[Suggestion] = Field(description="What the library took it for.")
    photos: list[Pictures]
    sender: str | None = Field(description="For admins: the same for one key and client.")
    key_id: int | None = Field(description="For admins.")
    locality: str | None = Field(description="For admins: latitude and longitude, to about 11 km.")
    created_at: Moment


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
    withdrawn: Count
