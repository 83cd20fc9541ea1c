"""Leafwise's replies in Pl@ntNet's words."""

import json
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version

from leafwise_api.plantnet import organs
from leafwise_api.plantnet.schemas import IdentifyQuery, PlantNetIdentification
from leafwise_api.schemas.identifications import Identification, Match
from leafwise_api.schemas.specimens import PublicSpecimen
from leafwise_db.library.species_facts import in_language
from leafwise_db.library.species_lists import Entry
from leafwise_db.schema.tables import Document

_VERSION = version("leafwise")
# Clients read the number of requests left as a number, also where there is no limit.
_UNLIMITED = 999_999


def identification(
    result: Identification,
    project: str,
    query: IdentifyQuery,
    stated: Sequence[str],
    filenames: Sequence[str | None],
    pictured: Mapping[int, str],
    requests_left: int | None,
) -> PlantNetIdentification:
    """`stated` has the organ of each photo, and `pictured` that of each related specimen."""
    images = [f"{result.id}-{position}" for position in range(len(filenames))]
    results = [_result(each, query, pictured) for each in result.results]
    reply = {
        "query": {
            "project": project,
            "images": images,
            "organs": stated,
            "include_related_images": query.include_related_images,
            "no_reject": query.no_reject,
        },
        "predicted_organs": [
            {
                "image": image,
                "filename": name,
                **organs.predicted(organ, traced=bool(photo.outline)),
            }
            for image, name, organ, photo in zip(
                images, filenames, stated, result.photos, strict=True
            )
        ],
        "language": query.lang,
        "prefered_referential": result.region or project,
        "best_match": results[0]["species"]["scientific_name"] if results else "",
        "results": results,
        "version": f"Leafwise {_VERSION} (index {result.index_version})",
        "remaining_identification_requests": _UNLIMITED if requests_left is None else requests_left,
    }
    return PlantNetIdentification.model_validate(reply)


def _result(result: Match, query: IdentifyQuery, pictured: Mapping[int, str]) -> Document:
    named = result.species
    gbif = named.outside_ids.get("gbif")
    return {
        "score": result.score,
        "species": {
            **_taxon(named.scientific_name, named.authorship),
            "genus": _taxon(named.genus),
            "family": _taxon(named.family),
            "common_names": in_language(named.common_names, query.lang),
        },
        "gbif": {"id": gbif} if gbif else None,
        "images": [_image(each, pictured[each.id]) for each in result.similar]
        if query.include_related_images
        else None,
    }


def _taxon(name: str, authorship: str = "") -> Document:
    return {
        "scientific_name_without_author": name,
        "scientific_name_authorship": authorship,
        "scientific_name": f"{name} {authorship}".strip(),
    }


def _image(specimen: PublicSpecimen, organ: str) -> Document:
    """From what anyone may know of a specimen, so with no collector, place or day of collection."""
    added, small = specimen.added_at, specimen.thumbnail_url
    return {
        "organ": organs.UNKNOWN if organ == "auto" else organ,
        "author": specimen.credit,
        "license": specimen.licence,
        "citation": ", ".join(
            filter(None, (specimen.credit, specimen.licence, specimen.source_url))
        ),
        "source_url": specimen.source_url,
        "date": {
            "timestamp": round(added.timestamp() * 1000),
            "string": f"{added:%B} {added.day}, {added.year}",
        },
        "url": {"o": specimen.photo_url, "m": small, "s": small},
    }


def listed_species(rows: Iterable[Entry], lang: str) -> bytes:
    """`PlantNetListedSpecies` as JSON, without a model for each of many thousand rows."""

    def listed(row: Entry) -> Document:
        gbif = row.outside_ids.get("gbif", "")
        return {
            "id": str(row.id),
            "scientificNameWithoutAuthor": row.scientific_name,
            "scientificNameAuthorship": row.authorship,
            "commonNames": in_language(row.common_names, lang),
            "gbifId": int(gbif) if gbif.isdecimal() else None,
        }

    return json.dumps(list(map(listed, rows)), separators=(",", ":")).encode()
