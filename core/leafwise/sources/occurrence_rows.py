"""The photos of a Darwin Core Archive, such as a GBIF download."""

import re
from collections.abc import Iterator

from leafwise.leafsets.darwin_core import DarwinCore, Record, Terms
from leafwise.sources.addresses import web_link
from leafwise.sources.records import RemotePhoto, TableRow, observation_plant_id, split_urls

# Simple Multimedia and Audiovisual Core are both "Multimedia"; "Image" is their forerunner.
_MEDIA = ("Multimedia", "Image")
# Each group of terms is in order of preference.
_URL = ("goodQualityAccessURI", "accessURI", "identifier")
_LICENCE = ("license", "UsageTerms", "rights", "WebStatement")
_CREDIT = ("Credit", "creator", "rightsHolder", "Owner", "recordedBy")
_TERMS = {
    *(*_URL, *_LICENCE, *_CREDIT, "type", "format", "references", "subjectPart"),
    *("species", "scientificName", "genus", "specificEpithet", "taxonRank"),
    *("associatedMedia", "gbifID", "occurrenceID", "organismID", "eventDate"),
}
_ABOVE_SPECIES = re.compile(
    r"(?i)(sub|super|infra)?(kingdom|phylum|division|class|order|family|tribe|genus|section)"
)
_NOT_A_PHOTO = re.compile(r"(?i)sound|moving|audio|video|text|interactive")
_OBSERVATION = re.compile(r"https?://(?:www\.)?inaturalist\.org/observations/(\d+)$")


def occurrence_rows(archive: DarwinCore) -> Iterator[TableRow] | None:
    """None if the archive has no place for photos."""
    has_media = any(table.row_type in _MEDIA for table in archive.extensions)
    if not has_media and "associatedMedia" not in archive.core.terms:
        return None
    return (row for record in archive.records(*_MEDIA, terms=_TERMS) for row in _rows(record))


def _rows(record: Record) -> Iterator[TableRow]:
    core = record.terms
    # A photo in the core has only its record's licence. One in an extension must have its own.
    media = [row for kind in _MEDIA for row in record.extensions[kind]] or [
        {"identifier": url, "license": _first(core, *_LICENCE)}
        for url in split_urls(core.get("associatedMedia", ""))
    ]
    if not media:
        yield record.place, "The row names no photo."
    for row in media:
        if _NOT_A_PHOTO.search(_first(row, "type", "format")):
            yield record.place, "A sound, a video or a document, not a photo."
        elif _ABOVE_SPECIES.fullmatch(core.get("taxonRank", "")):
            yield record.place, "Not identified to a species."
        else:
            yield record.place, _photo(record, row)


def _photo(record: Record, media: Terms) -> RemotePhoto:
    core = record.terms
    binomial = f"{core.get('genus', '')} {core.get('specificEpithet', '')}".split()
    source = _first(media, "references") or _first(core, "references")
    if not source and core.get("gbifID"):
        source = f"https://www.gbif.org/occurrence/{core['gbifID']}"
    return RemotePhoto(
        url=_first(media, *_URL),
        species=_first(core, "species", "scientificName")
        or (" ".join(binomial) if len(binomial) == 2 else ""),
        licence=_first(media, *_LICENCE),
        credit=_first(media, *_CREDIT) or _first(core, *_CREDIT),
        source_url=source or web_link(core.get("occurrenceID", "")),
        plant_id=_plant_id(record),
        organ=media.get("subjectPart", ""),
        date=core.get("eventDate", "")[:10],
    )


def _plant_id(record: Record) -> str:
    if observation := _OBSERVATION.match(record.terms.get("occurrenceID", "")):
        return observation_plant_id(int(observation[1][:18]))
    if key := record.terms.get("gbifID"):
        return record.terms.get("organismID") or f"gbif:{key}"
    return _first(record.terms, "organismID", "occurrenceID") or record.id


def _first(values: Terms, *terms: str) -> str:
    return next(filter(None, map(values.get, terms)), "")
