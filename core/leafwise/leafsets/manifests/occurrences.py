"""The photos that a Darwin Core Archive names by URL, as a GBIF download does."""

import re
from collections.abc import Iterator

from leafwise.leafsets.manifests.reading import split_urls
from leafwise.leafsets.records import Row
from leafwise.leafsets.tables.darwin_core import DarwinCore, Record, Terms

# Simple Multimedia and Audiovisual Core are both "Multimedia"; "Image" is their forerunner.
_MEDIA = ("Multimedia", "Image")
# Each group of terms is in order of preference.
_URL = ("goodQualityAccessURI", "accessURI", "identifier")
_LICENCE = ("license", "UsageTerms", "rights", "WebStatement")
_CREDIT = ("Credit", "creator", "rightsHolder", "Owner", "recordedBy")
_TERMS = {
    *(*_URL, *_LICENCE, *_CREDIT, "type", "format", "references", "subjectPart"),
    *("species", "scientificName", "genus", "specificEpithet", "taxonRank"),
    *("associatedMedia", "gbifID", "occurrenceID", "organismID", "eventDate", "basisOfRecord"),
}
_ABOVE_SPECIES = re.compile(
    r"(?i)(sub|super|infra)?(kingdom|phylum|division|class|order|family|tribe|genus|section)"
)
_NOT_A_PHOTO = re.compile(r"(?i)sound|moving|audio|video|text|interactive")
# Of `basisOfRecord`. A living specimen, as in a botanic garden, is none of these.
_NOT_LIVING = re.compile(
    r"(?i)(preserved|fossil)\W?_?specimen|material\W?_?(sample|citation|entity)"
)
_OBSERVATION = re.compile(r"https?://(?:www\.)?inaturalist\.org/observations/(\d+)$")


def occurrence_rows(archive: DarwinCore) -> Iterator[Row] | None:
    """A row for each photo, or None if the archive has no column for photos."""
    has_media = any(table.row_type in _MEDIA for table in archive.extensions)
    if not has_media and "associatedMedia" not in archive.core.terms:
        return None
    return (row for record in archive.records(*_MEDIA, terms=_TERMS) for row in _rows(record))


def _rows(record: Record) -> Iterator[Row]:
    core = record.terms
    binomial = f"{core.get('genus', '')} {core.get('specificEpithet', '')}".split()
    joined = " ".join(binomial) if len(binomial) == 2 else ""
    species = _first(core, "species", "scientificName") or joined
    # A photo in the core has only its record's licence. One in an extension must have its own.
    photos = [row for kind in _MEDIA for row in record.extensions[kind]] or [
        {"identifier": url, "license": _first(core, *_LICENCE)}
        for url in split_urls(core.get("associatedMedia", ""))
    ]
    if not photos:
        yield Row(record.place, "", species, {})
    for media in photos:
        fault = ""
        if _NOT_A_PHOTO.search(_first(media, "type", "format")):
            fault = "A sound, a video or a document, not a photo."
        elif _ABOVE_SPECIES.fullmatch(core.get("taxonRank", "")):
            fault = "Not identified to a species."
        elif _NOT_LIVING.search(core.get("basisOfRecord", "")):
            fault = "A herbarium sheet or another preserved specimen, not a living plant."
        provenance = {
            "licence": _first(media, *_LICENCE),
            "credit": _first(media, *_CREDIT) or _first(core, *_CREDIT),
            "source_url": _first(media, "references") or _source(core),
            "plant_id": _plant_id(record),
            "organ": media.get("subjectPart", ""),
            "date": core.get("eventDate", "")[:10],
        }
        yield Row(record.place, _first(media, *_URL), species, provenance, fault)


def _source(core: Terms) -> str:
    gbif = core.get("gbifID") and f"https://www.gbif.org/occurrence/{core['gbifID']}"
    return core.get("references") or gbif or core.get("occurrenceID", "")


def _plant_id(record: Record) -> str:
    """An observation on iNaturalist gets the id that a gathering gives it."""
    if observation := _OBSERVATION.match(record.terms.get("occurrenceID", "")):
        return f"inaturalist:{int(observation[1][:18])}"
    if key := record.terms.get("gbifID"):
        return record.terms.get("organismID") or f"gbif:{key}"
    return _first(record.terms, "organismID", "occurrenceID") or record.id


def _first(values: Terms, *terms: str) -> str:
    return next(filter(None, map(values.get, terms)), "")
