"""An uploaded checklist."""

from apiflask.fields import UploadFile
from pydantic import Field

from leafwise_api.schemas.fields import (
    Fields,
    Language,
    Name,
    RegionSlug,
)


class ChecklistForm(Fields):
    checklist: UploadFile = Field(description="CSV, TSV or XLSX; Darwin Core columns work.")
    region: RegionSlug | None = None
    lang: Language = Field("en", description="Of common names whose language is not given.")
    species_column: Name | None = Field(
        None,
        description="The heading of the column of names, if the wrong one is chosen.",
        examples=["scientificName"],
    )
    dry_run: bool = Field(False, description="Only report what it would change.")
