"""The multipart forms: photos, a leaf set, a checklist and a register. Only these import Flask."""

from pathlib import PurePosixPath
from typing import IO, Annotated, Any

from apiflask.fields import UploadFile
from flask import request
from pydantic import BeforeValidator, Field, PlainValidator, model_validator

from leafwise.errors import InputError
from leafwise.leafsets.files import named_as_table
from leafwise.leafsets.tables.choices import parse_columns
from leafwise.photos.hint import Hint, parse_hint
from leafwise.photos.organs import Organ
from leafwise.registers.records import Answers
from leafwise.sources.licences import parse_licences
from leafwise.sources.url_rows import DEFAULT_CAP
from leafwise_api.schemas.contributions import Confirmation
from leafwise_api.schemas.fields import (
    Fields,
    Language,
    Latitude,
    Longitude,
    Name,
    RegionSlug,
    Text,
    TopK,
)
from leafwise_api.schemas.identifications import RawHint
from leafwise_db.library.leaf_sets import MAX_NAME, ImportOrder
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


class TableForm(Fields):
    """What may be said of a manifest or a checklist."""

    column: Annotated[str, Field(max_length=20_000)] = Field(
        "",
        description="`FIELD=HEADING`, to read a column that goes unused. Several with `;` between.",
    )
    accept: Annotated[str, Field(max_length=200_000)] = Field(
        "",
        description="Names or genera to take though they are no known plant's, with `;` between. "
        "`*` takes any genus.",
    )

    @property
    def columns(self) -> list[list[str]]:
        return parse_columns(_parts("column"))

    @property
    def accepted(self) -> list[str]:
        return _parts("accept")


def _parts(name: str) -> list[str]:
    """The values of a field that may also be repeated."""
    parts = (part.strip() for value in request.form.getlist(name) for part in value.split(";"))
    return list(filter(None, parts))


class LeafSetForm(TableForm):
    archive: UploadFile = Field(
        description="A ZIP or tar of species folders, or with a manifest. With `fetch` also a "
        "Darwin Core Archive, or a table by itself."
    )
    name: Name | None = Field(
        None,
        description="A set of this name is added to. Default: an export's own, or the file's.",
        examples=["Herbarium 2024"],
    )
    region: RegionSlug | None = None
    credit: Text = Field("", examples=["Example Herbarium"])
    licence: Text = Field("", examples=["CC BY 4.0"])
    species_column: Name | None = Field(None, description="The header of a manifest's species.")
    each_leaf: bool = Field(False, description="Make a specimen of each leaf of a photo.")
    fetch: bool = Field(False, description="Download the photos that a table names by URL.")
    licences: Text = Field("", description="To fetch under, with commas between.")
    per_species: int = Field(DEFAULT_CAP, ge=1, description="The most to fetch of a species.")
    dry_run: bool = Field(False, description="Only report what would be imported.")

    @property
    def is_table(self) -> bool:
        return named_as_table(self.archive.filename or "")

    def order(self) -> ImportOrder:
        if self.is_table and not self.fetch:
            raise InputError(
                "A table by itself holds no photos. Send it in a ZIP with them or, if it names "
                "them by URL, turn on `fetch`.",
                "not_an_archive",
            )
        file = self.archive.filename or ""
        suffix = file.rpartition(".")[2].lower()
        return ImportOrder(
            self.name or PurePosixPath(file).stem.removesuffix(".tar")[:MAX_NAME],
            is_named=self.name is not None,
            credit=self.credit,
            licence=self.licence,
            dry_run=self.dry_run,
            upload_name=f"table.{suffix}" if self.is_table else "archive",
            species_column=self.species_column,
            columns=self.columns,
            accept=self.accepted,
            follows_export=self.region is None,
            each_leaf=self.each_leaf,
            fetch=self.fetch,
            licences=parse_licences(self.licences),
            per_species=self.per_species,
        )


class ChecklistForm(TableForm):
    checklist: UploadFile = Field(
        description="CSV, TSV, XLSX or GeoJSON; Darwin Core columns work."
    )
    region: RegionSlug | None = None
    lang: Language = Field("en", description="Of common names whose language is not given.")
    species_column: Name | None = Field(
        None,
        description="The heading of the column of names, if the wrong one is chosen.",
        examples=["scientificName"],
    )
    dry_run: bool = Field(False, description="Only report what it would change.")


class RegisterForm(TableForm):
    files: list[UploadFile] = Field(
        alias="register",  # which every pydantic model has as a method
        min_length=1,
        description="CSV, XLSX, GeoJSON or GeoPackage; or a Shapefile, as a ZIP or as its files.",
    )
    region: RegionSlug | None = Field(
        None, description="Default: an export's own, else the key's, else the install's default."
    )
    crs: Name | None = Field(None, description="The coordinate system.", examples=["EPSG:25832"])
    layer: Name | None = Field(None, description="Where the file has several.")
    dry_run: bool = Field(False, description="Only report what it would change, with a preview.")
    overwrite: bool = Field(
        False, description="Let the file win over newer visits and corrections."
    )

    @model_validator(mode="before")
    @classmethod
    def _add_files(cls, values: dict[str, Any]) -> dict[str, Any]:
        """APIFlask looks for files by a field's name, and not by its alias."""
        return values | {"register": request.files.getlist("register")}

    @property
    def answers(self) -> Answers:
        return Answers(self.columns, self.crs, self.layer, self.accepted)
