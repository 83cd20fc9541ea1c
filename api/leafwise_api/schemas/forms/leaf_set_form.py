"""An uploaded leaf set."""

from apiflask.fields import UploadFile
from pydantic import Field

from leafwise.errors import InputError
from leafwise.leafsets.files import named_as_table
from leafwise.sources.licences import parse_licences
from leafwise.sources.url_rows import DEFAULT_CAP
from leafwise_api.schemas.fields import (
    Fields,
    Name,
    RegionSlug,
    Text,
)
from leafwise_db.library.leaf_sets import ImportOrder


class LeafSetForm(Fields):
    archive: UploadFile = Field(
        description="A ZIP or tar of species folders, or with a manifest. With `fetch` also a "
        "Darwin Core Archive, or a table by itself."
    )
    name: Name = Field(description="A set of this name is added to.", examples=["Herbarium 2024"])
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
        suffix = (self.archive.filename or "").rpartition(".")[2].lower()
        return ImportOrder(
            self.name,
            credit=self.credit,
            licence=self.licence,
            dry_run=self.dry_run,
            upload_name=f"table.{suffix}" if self.is_table else "archive",
            species_column=self.species_column,
            follows_export=self.region is None,
            each_leaf=self.each_leaf,
            fetch=self.fetch,
            licences=parse_licences(self.licences),
            per_species=self.per_species,
        )
