"""Published observations as a file: CSV, GeoJSON or a Darwin Core Archive."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from leafwise.formats import point_files
from leafwise_db.library import species
from leafwise_db.observations import darwin_core, published
from leafwise_db.observations.darwin_core import Dataset, Link
from leafwise_db.observations.published import Published
from leafwise_db.trees.records import MEASURED

COLUMNS = (
    *("id", "scientific_name", "common_name", "family", "status", "corrected_from"),
    *("latitude", "longitude", "accuracy_m", "observed_at", "tree_id", "notes", "region"),
    *("credit", "licence", "photos", "data_generalizations", "information_withheld"),
    *MEASURED,
)


@dataclass(frozen=True)
class Format:
    suffix: str
    media_type: str


FORMATS = {
    "csv": Format(".csv", point_files.Csv.media_type),
    "geojson": Format(".geojson", point_files.GeoJson.media_type),
    "dwca": Format(".zip", "application/zip"),
}


def encode(
    format_: str, observations: Iterable[Published], link: Link, dataset: Dataset, lang: str
) -> Iterator[bytes]:
    """`link` gives a photo's lasting address."""
    if format_ == "dwca":
        return darwin_core.archive(observations, link, dataset, lang)
    file = point_files.Csv(COLUMNS) if format_ == "csv" else point_files.GeoJson(COLUMNS)
    return point_files.encode(file, (_row(each, link, lang) for each in observations))


def _row(each: Published, link: Link, lang: str) -> point_files.Row:
    named = each.species
    return {
        "id": each.id,
        "scientific_name": each.name,
        "common_name": named and next(iter(species.names_in(named, lang)), None),
        "family": named and named.family,
        "status": each.status,
        "corrected_from": each.corrected_from,
        "latitude": each.lat,
        "longitude": each.lon,
        "accuracy_m": each.uncertainty_m,
        "observed_at": each.when,
        "tree_id": each.tree_id,
        "notes": each.notes,
        "region": each.region,
        "credit": each.credit,
        "licence": each.licence,
        "photos": " ".join(link(path) for path, _ in each.photos),
        "data_generalizations": published.GENERALISED if each.is_coarsened else "",
        "information_withheld": published.WITHHELD if each.is_coarsened else "",
        **{name: getattr(each, name) for name in MEASURED},
    }
