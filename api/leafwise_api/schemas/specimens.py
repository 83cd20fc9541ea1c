"""Single leaves of the library, as anyone and as admins see them, and doubts about their labels."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, Field, PlainValidator

from leafwise.photos.hint import Hint
from leafwise.sources.addresses import web_link
from leafwise_api.http.links import Links
from leafwise_api.schemas.fields import (
    Body,
    Credit,
    Fields,
    Id,
    Licence,
    Link,
    Moment,
    NamesSpecies,
    Page,
    RegionOrGlobal,
    RegionPaging,
    RegionSlug,
    SeenVersion,
    Serial,
    Version,
    example,
)
from leafwise_api.schemas.species import NewSpecies, Species
from leafwise_db.library import regions, species, specimens
from leafwise_db.schema import tables
from leafwise_db.state import Transaction


class Pictures(BaseModel):
    """Signed links that need no key and work for at least an hour."""

    photo_url: Link | None
    thumbnail_url: Link | None
    mask_url: Link | None

    @classmethod
    def of(cls, specimen: tables.Specimen, links: Links) -> Self:
        def link(picture: str) -> str | None:
            if specimen.folder is None:
                return None
            # A corrected mask must not be hidden by the old one in a browser's cache.
            version = f"&revision={specimen.revision}" if specimen.hint else ""
            return links.to(f"specimens/{specimen.id}/{picture}") + version

        return cls(photo_url=link("photo"), thumbnail_url=link("thumbnail"), mask_url=link("mask"))


class PublicSpecimen(Pictures):
    id: Serial
    credit: Credit
    licence: Licence
    source_url: str | None = example(
        "https://www.inaturalist.org/observations/1", "Where the photo is from; http or https."
    )
    added_at: Moment

    @classmethod
    def of(cls, specimen: tables.Specimen, links: Links) -> Self:
        """What anyone may know: never the place or the collector."""
        provenance = specimen.provenance
        return cls(
            **dict(Pictures.of(specimen, links)),
            id=specimen.id,
            credit=provenance.get("credit", ""),
            licence=provenance.get("licence", ""),
            source_url=web_link(provenance.get("source_url", "")) or None,
            added_at=specimen.created_at,
        )


class PicturePage(Page[PublicSpecimen]):
    pass


class Specimen(PublicSpecimen):
    state: Literal["live", "held"]
    version: Version
    species: Species
    given_name: str = example("Acer rubrum L.")
    file: str = example("Acer rubrum/0017.jpg")
    region: RegionOrGlobal
    leaf_set: str | None = example("Herbarium 2024")
    contribution: str | None
    provenance: dict[str, str] = example({"date": "2024-06-01", "plant_id": "17"})

    @classmethod
    def of(cls, specimen: tables.Specimen, links: Links) -> Self:
        return cls(
            **dict(PublicSpecimen.of(specimen, links)),
            state=specimen.state,
            version=specimens.version(specimen),
            species=specimen.species and Species.of(specimen.species),
            given_name=specimen.given_name,
            file=specimen.file,
            region=regions.slug_of(specimen.region),
            leaf_set=specimen.leaf_set.name if specimen.leaf_set else None,
            contribution=specimen.contribution_id,
            provenance=specimen.provenance,
        )


class SpecimenPage(Page[Specimen]):
    pass


class SpecimenQuery(RegionPaging):
    species: Id | None = None
    leaf_set: Id | None = None
    state: Literal["live", "held"] | None = None


class _Seen(Body):
    seen: SeenVersion | None = Field(
        None, description="The `version` that you saw. If it has changed, 409.", examples=[None]
    )


class SeenQuery(_Seen, Fields):
    pass


class SpecimenChange(NamesSpecies, _Seen):
    new_species: NewSpecies = None


class MaskCorrection(Body):
    # Left as it came for `parse_hint`, which explains each fault.
    hint: Annotated[Any, PlainValidator(lambda raw: raw, Hint | None)] = Field(
        description="Null finds the leaf automatically again.",
        examples=[{"rect": [0.05, 0.05, 0.9, 0.9]}],
    )


_REASONS = {
    "other_species": "It looks more like {other} than like the other photos of {own}.",
    "nothing_alike": "It resembles nothing else in the library, so it may show no plant.",
}


class SuspectSearch(Body):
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
