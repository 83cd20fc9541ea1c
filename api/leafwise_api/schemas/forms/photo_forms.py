"""Photos to identify or to contribute."""

from typing import IO, Annotated, Any

from apiflask.fields import UploadFile
from flask import request
from pydantic import BeforeValidator, Field, PlainValidator

from leafwise.errors import InputError
from leafwise.photos.hint import Hint, parse_hint
from leafwise.photos.organs import Organ
from leafwise_api.schemas.contributions import Confirmation
from leafwise_api.schemas.fields import (
    Fields,
    Language,
    Latitude,
    Longitude,
    RegionSlug,
    TopK,
)
from leafwise_api.schemas.identifications import RawHint
from leafwise_db.submissions.uploads import MAX_PHOTOS

# The number of photos is checked where they are accepted, which gives the fault its own code.
Photos = Annotated[
    list[UploadFile],
    BeforeValidator(lambda value: value if isinstance(value, list) else []),
    Field(
        description="Photos of one plant: JPEG, HEIC, AVIF, WebP, PNG or TIFF.",
        json_schema_extra={"minItems": 1, "maxItems": MAX_PHOTOS},
    ),
]
# A repeated field, of which APIFlask passes on only the first value: `organs` reads them all.
Organs = Annotated[
    Any,
    PlainValidator(lambda first: first, list[Organ]),
    Field(description="What the photos show: once for all, or once for each. Default: `auto`."),
]


class PhotoForm(Fields):
    photo: Photos
    region: RegionSlug | None = Field(
        None,
        description="A region's slug, or `global`. Default: the region around the position, else "
        "the key's, else the install's default.",
    )
    lat: Latitude | None = Field(None, description="With `lon`, picks the region.")
    lon: Longitude | None = None
    hint: RawHint = None
    organ: Organs = None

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
    def organs(self) -> list[str]:
        """They are checked with the number of photos, so that both faults have one code."""
        # Some generated clients join a list with commas.
        parts = request.form.getlist("organ")
        return [organ or "auto" for part in parts for organ in part.split(",")]

    @property
    def parsed_hint(self) -> Hint | None:
        return None if self.hint is None else parse_hint(self.hint, max(1, len(self.photo)))


class IdentificationForm(PhotoForm):
    top_k: TopK = Field(
        5, description="How many species. More than the library has gives them all."
    )
    lang: Language = Field("en", description="Of `common_name`.")


class ContributionForm(PhotoForm, Confirmation):
    pass
