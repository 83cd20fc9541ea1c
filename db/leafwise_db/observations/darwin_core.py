"""A Darwin Core Archive of occurrences, with the Multimedia extension and GBIF's profile of EML."""

import hmac
import json
import math
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import date
from itertools import islice
from tempfile import TemporaryFile
from uuid import NAMESPACE_URL, UUID, uuid5
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from leafwise.formats.zip_sink import Sink
from leafwise.names import parse_name
from leafwise_db.library import revisions, species
from leafwise_db.observations import published, records
from leafwise_db.observations.published import Published
from leafwise_db.schema.columns import now
from leafwise_db.state import Transaction

Link = Callable[[str], str]

_DWC, _DUBLIN_CORE = "http://rs.tdwg.org/dwc/terms/", "http://purl.org/dc/terms/"
_OCCURRENCE_TERMS = (
    *("occurrenceID", "basisOfRecord", "occurrenceStatus", "eventDate", "scientificName"),
    *("scientificNameAuthorship", "taxonRank", "kingdom", "family", "genus", "vernacularName"),
    *("identificationVerificationStatus", "dateIdentified", "identificationRemarks"),
    *("decimalLatitude", "decimalLongitude", "geodeticDatum", "coordinateUncertaintyInMeters"),
    *("organismName", "occurrenceRemarks", "recordedBy", "associatedMedia"),
    *("dataGeneralizations", "informationWithheld", "license", "rightsHolder"),
    *("organismID", "degreeOfEstablishment", "dynamicProperties"),
)
_MULTIMEDIA_TERMS = (
    *("type", "format", "identifier", "title", "created", "creator", "license", "rightsHolder"),
)
_RANKS = {" subsp. ": "subspecies", " var. ": "variety", " f. ": "form", " '": "cultivar"}
_STATUSES = {"unconfirmed": "unverified", "confirmed": "verified", "rejected": "rejected"}
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]+")
_ROWS_A_BLOCK = 500


@dataclass(frozen=True)
class Dataset:
    address: str  # of the service and the region; the same one gives the same dataset's id
    title: str
    publisher: str
    contact: str  # an email address
    install: UUID  # from `install_id`


def install_id(tx: Transaction) -> UUID:
    """It sets this install's trees apart from any other's, and outlasts a change of address."""
    key = revisions.install(tx).link_secret.encode()
    return UUID(bytes=hmac.digest(key, b"install id", "sha256")[:16])


class _Coverage:
    """What the records have in common, as far as they were published."""

    def __init__(self) -> None:
        self.count = self.coarsened = 0
        self.licences: set[str] = set()
        self.west = self.south = math.inf
        self.east = self.north = -math.inf
        self.first, self.last = date.max, date.min

    def add(self, each: Published) -> None:
        self.count, self.coarsened = self.count + 1, self.coarsened + each.is_coarsened
        self.licences.add(each.licence)
        self.west, self.east = min(self.west, each.lon), max(self.east, each.lon)
        self.south, self.north = min(self.south, each.lat), max(self.north, each.lat)
        self.first, self.last = min(self.first, each.days[0]), max(self.last, each.days[1])


def archive(
    observations: Iterable[Published], link: Link, dataset: Dataset, lang: str
) -> Iterator[bytes]:
    """Unnamed observations are left out: nobody has yet said that they show a plant."""
    sink, coverage, rest = Sink(), _Coverage(), (it for it in observations if it.name)
    with zipfile.ZipFile(sink, "w") as zipped, TemporaryFile() as media:
        zipped.writestr(_member("meta.xml"), _xml(_descriptor()))
        # A ZIP takes one file at a time, so the photos' rows wait on disk.
        media.write(_line(("id", *_MULTIMEDIA_TERMS)))
        with zipped.open(_member("occurrence.txt"), "w") as core:
            core.write(_line(("id", *_OCCURRENCE_TERMS)))
            while block := list(islice(rest, _ROWS_A_BLOCK)):
                for each in block:
                    coverage.add(each)
                    photos = [(link(path), kind) for path, kind in each.photos]
                    terms = _occurrence(each, photos, lang) | _organism(each, dataset)
                    core.write(_record(each, terms, _OCCURRENCE_TERMS))
                    for photo in photos:
                        media.write(_record(each, _multimedia(each, *photo), _MULTIMEDIA_TERMS))
                yield sink.take()
        media.seek(0)
        with zipped.open(_member("multimedia.txt"), "w") as extension:
            while data := media.read(1 << 18):
                extension.write(data)
                yield sink.take()
        zipped.writestr(_member("eml.xml"), _xml(_metadata(dataset, coverage)))
    yield sink.take()


def _member(name: str) -> zipfile.ZipInfo:
    member = zipfile.ZipInfo(name, now().timetuple()[:6])
    member.external_attr, member.compress_type = 0o100644 << 16, zipfile.ZIP_DEFLATED
    return member


def _id(each: Published) -> str:
    return f"urn:leafwise:observation:{each.id}"


def _occurrence(each: Published, photos: list[tuple[str, str]], lang: str) -> dict[str, object]:
    named, name = each.species, parse_name(each.name)
    below = next((rank for mark, rank in _RANKS.items() if mark in each.name), "species")
    ranks = {"genus": "genus", "species": below}
    common = named and next(iter(species.names_in(named, lang)), None)
    return {
        "occurrenceID": _id(each),
        "basisOfRecord": "HumanObservation",
        "occurrenceStatus": "absent" if each.state == "gone" else "present",
        "eventDate": each.when,
        "scientificName": each.name if each.is_scientific else "Plantae",
        "scientificNameAuthorship": named and named.authorship,
        "taxonRank": ranks.get(name.rank) if each.is_scientific else "kingdom",
        "kingdom": "Plantae",
        "family": named and named.family,
        "genus": name.genus if each.is_scientific else None,
        "vernacularName": common if each.is_scientific else each.name,
        "identificationVerificationStatus": _STATUSES[each.status],
        "dateIdentified": each.confirmed_at and each.confirmed_at.date(),
        "identificationRemarks": _how_named(each),
        "decimalLatitude": _degrees(each.lat),
        "decimalLongitude": _degrees(each.lon),
        "geodeticDatum": "EPSG:4326",
        # Darwin Core has no uncertainty of zero, and wants none where it is unknown.
        "coordinateUncertaintyInMeters": math.ceil(each.uncertainty_m or 0) or None,
        "occurrenceRemarks": each.notes,
        "recordedBy": each.credit,
        "associatedMedia": " | ".join(address for address, _ in photos),
        "dataGeneralizations": published.GENERALISED if each.is_coarsened else None,
        "informationWithheld": published.WITHHELD if each.is_coarsened else None,
        "license": records.LICENCE_URLS[each.licence],
        "rightsHolder": each.credit,
    }


def _organism(each: Published, dataset: Dataset) -> dict[str, object]:
    measured = {"girthInCentimetres": each.girth_cm, "heightInMetres": each.height_m}
    said = {
        name: value for name, value in (measured | {"condition": each.condition}).items() if value
    }
    return {
        "organismID": each.tree and uuid5(dataset.install, str(each.tree)).urn,
        "organismName": each.tree_id,
        # Darwin Core's word for one that was planted or sown.
        "degreeOfEstablishment": "cultivated" if each.planted else None,
        "dynamicProperties": json.dumps(said) if said else None,
    }


def _how_named(each: Published) -> str:
    if each.corrected_from:
        return f"Corrected from {each.corrected_from} by an admin of the survey."
    if each.is_named_by_admin:
        return "Named by an admin of the survey."
    origin = "Chosen by the observer" if each.is_chosen else "Named automatically by Leafwise"
    confirmed = ", and confirmed by an admin of the survey" if each.status == "confirmed" else ""
    return f"{origin}{confirmed}."


def _degrees(value: float) -> str:
    """Never with an exponent."""
    return f"{value:.7f}".rstrip("0").rstrip(".")


def _multimedia(each: Published, address: str, media_type: str) -> dict[str, object]:
    return {
        "type": "StillImage",
        "format": media_type,
        "identifier": address,
        "title": each.name,
        "created": each.when,
        "creator": each.credit,
        "license": records.LICENCE_URLS[each.licence],
        "rightsHolder": each.credit,
    }


def _record(each: Published, values: Mapping[str, object], terms: Iterable[str]) -> bytes:
    return _line((_id(each), *(values[term] for term in terms)))


def _line(cells: Iterable[object]) -> bytes:
    return ("\t".join(map(_cell, cells)) + "\n").encode()


def _cell(value: object) -> str:
    """Puts text on one line. A leading space, which GBIF trims, disarms a formula."""
    text = "" if value is None else str(value)
    if not text.isprintable():
        text = _CONTROLS.sub(" ", text)
    is_formula = text.startswith(("=", "+", "-", "@", '"')) and not re.fullmatch(r"-[\d.]+", text)
    return f" {text}" if is_formula else text


def _tag(name: str, *content: Element | str | None, **attributes: str) -> Element:
    element = Element(name, attributes)
    for each in content:
        if isinstance(each, str):
            element.text = _CONTROLS.sub(" ", each)
        elif each is not None:
            element.append(each)
    return element


def _xml(root: Element) -> bytes:
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "UTF-8", xml_declaration=True))


def _descriptor() -> Element:
    def table(tag: str, row_type: str, file: str, key: str, terms: Iterable[str]) -> Element:
        fields = (
            _tag(
                "field",
                index=str(at),
                term=(_DUBLIN_CORE if term in _MULTIMEDIA_TERMS else _DWC) + term,
            )
            for at, term in enumerate(terms, 1)
        )
        return _tag(
            tag,
            _tag("files", _tag("location", file)),
            _tag(key, index="0"),
            *fields,
            rowType=row_type,
            encoding="UTF-8",
            fieldsTerminatedBy=r"\t",
            linesTerminatedBy=r"\n",
            fieldsEnclosedBy="",
            ignoreHeaderLines="1",
        )

    multimedia = "http://rs.gbif.org/terms/1.0/Multimedia"
    return _tag(
        "archive",
        table("core", f"{_DWC}Occurrence", "occurrence.txt", "id", _OCCURRENCE_TERMS),
        table("extension", multimedia, "multimedia.txt", "coreid", _MULTIMEDIA_TERMS),
        xmlns="http://rs.tdwg.org/dwc/text/",
        metadata="eml.xml",
    )


def _metadata(dataset: Dataset, coverage: _Coverage) -> Element:
    def party(role: str) -> Element:
        mail = _tag("electronicMailAddress", dataset.contact) if dataset.contact else None
        return _tag(role, _tag("organizationName", dataset.publisher), mail)

    # GBIF takes one licence for a whole dataset, so it is the strictest that a record has.
    licence = max(
        coverage.licences, key=list(records.LICENCE_URLS).index, default=records.DEFAULT_LICENCE
    )
    terms = _tag("ulink", _tag("citetitle", licence), url=records.LICENCE_URLS[licence])
    abstract = (
        f"{coverage.count:,} observations of plants, photographed by the people of a survey and "
        "named with the help of Leafwise. Those that an admin confirmed are marked as verified."
    )
    if coverage.coarsened:
        abstract += f" {coverage.coarsened:,} are of sensitive species. {published.GENERALISED}"
    about = _tag(
        "dataset",
        _tag("title", dataset.title),
        party("creator"),
        party("metadataProvider"),
        _tag("pubDate", f"{now():%Y-%m-%d}"),
        _tag("language", "eng"),
        _tag("abstract", _tag("para", abstract)),
        _tag("intellectualRights", _tag("para", "This work is licensed under ", terms)),
        _extent(coverage) if coverage.count else None,
        party("contact"),
    )
    eml = "eml://ecoinformatics.org/eml-2.1.1"
    attributes = {
        "xmlns:eml": eml,
        "xmlns:xsi": "http://www.w3.org/2001/XMLSchema-instance",
        "xsi:schemaLocation": f"{eml} http://rs.gbif.org/schema/eml-gbif-profile/1.1/eml.xsd",
        "packageId": str(uuid5(NAMESPACE_URL, dataset.address)),
        "system": "http://gbif.org",
        "scope": "system",
        "xml:lang": "eng",
    }
    return _tag("eml:eml", about, **attributes)


def _extent(coverage: _Coverage) -> Element:
    edges = (
        _tag(f"{side}BoundingCoordinate", _degrees(getattr(coverage, side)))
        for side in ("west", "east", "north", "south")
    )
    dates = (
        _tag(name, _tag("calendarDate", day.isoformat()))
        for name, day in (("beginDate", coverage.first), ("endDate", coverage.last))
    )
    return _tag(
        "coverage",
        _tag(
            "geographicCoverage",
            _tag("geographicDescription", "The box around the published positions."),
            _tag("boundingCoordinates", *edges),
        ),
        _tag("temporalCoverage", _tag("rangeOfDates", *dates)),
    )
