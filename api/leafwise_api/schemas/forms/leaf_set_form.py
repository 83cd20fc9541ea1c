"""An uploaded leaf set."""

from apiflask.fields import UploadFile
from pydantic import Field

from leafwise_api.schemas.fields import (
    Fields,
    Name,
    RegionSlug,
    Text,
)


class LeafSetForm(Fields):
    archive: UploadFile = Field(description="A ZIP or tar of species folders, or with a manifest.")
    name: Name = Field(description="A set of this name is added to.", examples=["Herbarium 2024"])
    region: RegionSlug | None = None
    credit: Text = Field("", examples=["Example Herbarium"])
    licence: Text = Field("", examples=["CC BY 4.0"])
    dry_run: bool = Field(False, description="Only report what would be imported.")
