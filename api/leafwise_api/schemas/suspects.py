"""Specimens whose labels the library contradicts."""

from typing import Literal, Self

from pydantic import BaseModel, Field

from leafwise_api.http.links import Links
from leafwise_api.schemas.fields import Body, Page, RegionSlug, example
from leafwise_api.schemas.species import Species
from leafwise_api.schemas.specimens import Specimen
from leafwise_db.library import species
from leafwise_db.schema import tables
from leafwise_db.state import Transaction

_REASONS = {
    "other_species": "It looks more like {other} than like the other photos of {own}.",
    "nothing_alike": "It resembles nothing else in the library, so it may show no plant.",
}


class AuditOrder(Body):
    region: RegionSlug | None = Field(None, description="Without it, all that you administer.")


class Suspect(BaseModel):
    specimen: Specimen
    looks_like: Species = Field(description="The likeliest other species.")
    reason_code: Literal["other_species", "nothing_alike"]
    reason: str = example(_REASONS["other_species"].format(other="Acer rubrum", own="Ulmus minor"))

    @classmethod
    def of(cls, tx: Transaction, suspect: tables.Suspect, links: Links) -> Self:
        specimen = Specimen.of(suspect.specimen, links)
        other = Species.of(species.get(tx, suspect.looks_like_id))
        names = {"own": specimen.species.scientific_name, "other": other.scientific_name}
        reason = _REASONS[suspect.reason].format(**names)
        return cls(specimen=specimen, looks_like=other, reason_code=suspect.reason, reason=reason)


class SuspectPage(Page[Suspect]):
    pass
