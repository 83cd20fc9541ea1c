"""Darwin Core Archives, read as their meta.xml describes them, in constant memory.

python-dwca-reader parses the descriptor and the tables. Its `DwCAReader` is not used: that unpacks
without limits, opens whatever path meta.xml names, and holds the extensions' index in memory.
"""

import codecs
import csv
import json
import posixpath
import sqlite3
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, SubElement

from defusedxml.ElementTree import fromstring
from dwca.descriptors import DataFileDescriptor, shorten_term
from dwca.exceptions import InvalidArchive
from dwca.files import CSVDataFile

from leafwise.errors import InputError
from leafwise.leafsets.files import readable_name

_DESCRIPTOR = "meta.xml"
_MAX_DESCRIPTOR_BYTES = 5_000_000

Terms = dict[str, str]


@dataclass(frozen=True)
class Record:
    """A core row, with its extensions' rows by row type. Terms go by their short names."""

    id: str
    place: str  # "occurrence.txt, row 3"
    terms: Terms
    extensions: dict[str, list[Terms]]


class _Rows(CSVDataFile):  # type: ignore[misc]
    """Skips blank lines and pads short rows, at both of which the library would stop."""

    def _iter_field_lists(self) -> Iterator[list[str]]:
        width = self.file_descriptor.field_plan.required_columns
        for number, cells in enumerate(filter(any, super()._iter_field_lists())):
            if number == 0 and len(cells) == 1 < width:
                raise ValueError("its columns are not separated as described")
            yield cells + [""] * (width - len(cells))


@dataclass(frozen=True)
class DataFile:
    """One data file."""

    name: str
    row_type: str  # "Occurrence", "Taxon", "Multimedia", "VernacularName"
    terms: dict[str, str]  # the full term of each short name
    _descriptor: DataFileDescriptor

    def rows(self, terms: Collection[str] | None = None) -> Iterator[tuple[str, Terms]]:
        """Each row's core id and its values, all of them or only those of `terms`."""
        names = [name for name in self.terms if terms is None or name in terms]
        key = "id" if self._descriptor.represents_corefile else "coreid"
        try:
            with closing(_Rows("", self._descriptor)) as file:
                for core_id, *values in file.iter_terms([key, *map(self.terms.get, names)]):
                    yield core_id.strip(), dict(zip(names, map(str.strip, values), strict=True))
        except (InvalidArchive, csv.Error, LookupError, TypeError, ValueError) as error:
            reason = "a quote is not closed" if isinstance(error, csv.Error) else error
            raise _invalid(f"{self.name} does not match {_DESCRIPTOR}: {reason}") from error


@dataclass(frozen=True)
class DarwinCore:
    cores: list[DataFile]  # several only where the core is split over files
    extensions: list[DataFile]

    @property
    def core(self) -> DataFile:
        return self.cores[0]

    def records(self, *row_types: str, terms: Collection[str] | None = None) -> Iterator[Record]:
        """The core's rows, each with its rows from every extension file of these types."""
        # An empty name makes a database that spills to a temporary file, and goes when closed.
        with closing(sqlite3.connect("")) as joined:
            joined.execute("CREATE TABLE rows (id TEXT, type TEXT, terms TEXT)")
            joined.executemany(
                "INSERT INTO rows VALUES (?, ?, ?)",
                (
                    (core_id, table.row_type, json.dumps(values))
                    for table in self.extensions
                    if table.row_type in row_types
                    for core_id, values in table.rows(terms)
                    if core_id
                ),
            )
            joined.execute("CREATE INDEX by_id ON rows (id)")
            query = "SELECT type, terms FROM rows WHERE id = ? ORDER BY rowid"
            for table in self.cores:
                for number, (core_id, values) in enumerate(table.rows(terms), 1):
                    extensions: dict[str, list[Terms]] = {row_type: [] for row_type in row_types}
                    for row_type, text in joined.execute(query, (core_id,)):
                        extensions[row_type].append(json.loads(text))
                    yield Record(core_id, f"{table.name}, row {number}", values, extensions)


def find_darwin_core(files: Mapping[str, Path]) -> DarwinCore | None:
    """The archive that the uppermost meta.xml among the files describes, if there is one."""
    found = [name for name in files if posixpath.basename(name).lower() == _DESCRIPTOR]
    if not found:
        return None
    name = min(found, key=lambda name: name.count("/"))
    if files[name].stat().st_size > _MAX_DESCRIPTOR_BYTES:
        raise _invalid(f"{name} is too large to be a descriptor")
    try:
        root = fromstring(files[name].read_bytes().strip())
    except (ParseError, ValueError, LookupError) as error:
        raise _invalid(f"{name} is not plain, well-formed XML ({error})") from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag != "archive":
        return None
    cores, extensions = (
        [
            _table(section, location.text or "", posixpath.dirname(name), files)
            for section in root.findall(tag)
            for location in section.findall("files/location")
        ]
        for tag in ("core", "extension")
    )
    if not cores:
        raise _invalid(f"{name} names no core file")
    return DarwinCore(cores, extensions)


def _table(section: Element, location: str, base: str, files: Mapping[str, Path]) -> DataFile:
    name = posixpath.normpath(posixpath.join(base, readable_name(location.strip())))
    if name not in files:
        raise _invalid(f"{_DESCRIPTOR} names '{location[:200]}', which is not in the archive")
    # The library would decode the separators with the file's encoding, and insists on an id.
    plain = Element(section.tag, section.attrib | {"encoding": "utf-8"})
    plain.extend(section)
    if section.tag == "core" and section.find("id") is None:
        SubElement(plain, "id", index="0")
    try:
        encoding = codecs.lookup(section.get("encoding") or "utf-8").name
        descriptor = DataFileDescriptor.make_from_metafile_section(plain)
        terms = {shorten_term(field["term"]): field["term"] for field in descriptor.fields}
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise _invalid(f"{_DESCRIPTOR} does not describe {name} fully ({error})") from error
    descriptor.file_location = str(files[name])
    descriptor.file_encoding = "utf-8-sig" if encoding == "utf-8" else encoding
    return DataFile(name, shorten_term(section.get("rowType", "")), terms, descriptor)


def _invalid(reason: str) -> InputError:
    return InputError(f"Not a valid Darwin Core Archive: {reason}.", "invalid_darwin_core")
