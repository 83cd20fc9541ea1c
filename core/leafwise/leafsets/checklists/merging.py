"""Checklists: a species' family, synonyms, common names, ids and description, from all its rows.

A synonym may stand a million rows from its accepted name, so the rows are merged in a temporary
database and not in memory.
"""

import json
import sqlite3
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import groupby, starmap
from operator import itemgetter
from pathlib import Path

from leafwise.errors import InputError, UnavailableError
from leafwise.leafsets.checklists.rows import NameRow, Remarks, Vernacular, checklist_rows
from leafwise.leafsets.records import Skipped
from leafwise.leafsets.tables.choices import Choices, Columns
from leafwise.names import parse_name

_SCHEMA = """
    CREATE TABLE rows (id TEXT, core_id TEXT, row TEXT);
    CREATE TABLE vernaculars (core_id TEXT, place TEXT, names TEXT);
    CREATE TABLE skipped (place TEXT, reason TEXT);
    -- The accepted name of each row, and the species that each name or synonym leads to.
    CREATE TABLE owners (row INTEGER PRIMARY KEY, key TEXT, name TEXT, synonym INTEGER);
    CREATE TABLE names (key TEXT, owner TEXT, PRIMARY KEY (key, owner)) WITHOUT ROWID;
"""
_BY_SPECIES = """
    SELECT key, name, synonym, rows.row, (
        SELECT json_group_array(json(names)) FROM vernaculars WHERE core_id = rows.core_id
    )
    FROM (SELECT *, min(synonym << 40 | row) OVER (PARTITION BY key) AS first FROM owners) AS owned
    JOIN rows ON rows.rowid = owned.row
    ORDER BY first, synonym, owned.row
"""
_ORPHANS = """
    SELECT place, 'No such species.' FROM vernaculars
    WHERE NOT EXISTS (SELECT 1 FROM rows WHERE core_id = vernaculars.core_id)
"""


@dataclass(frozen=True)
class Taxon:
    """An accepted name, without its authors. `common_names` is by language code."""

    name: str
    authorship: str = ""
    family: str = ""
    synonyms: list[str] = field(default_factory=list)
    common_names: dict[str, list[str]] = field(default_factory=dict)
    outside_ids: dict[str, str] = field(default_factory=dict)
    source: str = ""
    description: str = ""
    description_credit: str = ""
    link: str = ""
    rows: int = field(default=1, compare=False)  # how many name it: in an inventory, its trees


@dataclass(frozen=True)
class ChecklistStream:
    """Each species once, whole. `skipped` is complete once `taxa` has been read to its end."""

    taxa: Iterator[Taxon]
    skipped: Iterator[Skipped]
    notes: list[str]
    unused_columns: list[str]
    unknown_names: dict[str, int]  # those of no known plant genus, each with its rows


def read_checklist(source: Path | bytes) -> tuple[list[Taxon], list[Skipped]]:
    """The whole of a checklist that is known to be small."""
    with stream_checklist(source) as stream:
        return list(stream.taxa), list(stream.skipped)


@contextmanager
def stream_checklist(
    source: Path | bytes,
    *,
    language: str = "en",
    species_column: str | None = None,
    columns: Columns = (),
    accept: Collection[str] = (),
) -> Iterator[ChecklistStream]:
    """Read a table or a Darwin Core Archive, in constant memory.

    Rows of one species are merged, and a synonym's row adds to its accepted name. `language` is
    that of common names that give none. An unreadable file is refused before the first taxon.

    `columns` pairs fields with the table's headings. A name whose genus is no known plant's is
    skipped, unless `accept` has the name, the genus or "*".
    """
    choices, remarks = Choices(species_column, columns, accept), Remarks()
    # An empty name makes a database that spills to a temporary file, and goes when closed.
    with closing(sqlite3.connect("")) as database:
        merger = _Merger(database)
        with _scratch_errors():
            merger.load(checklist_rows(source, language, choices, remarks))
            merger.find_owners()
        yield ChecklistStream(merger.taxa(), merger.skipped(), **vars(remarks))


@contextmanager
def _scratch_errors() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        message = f"Cannot sort the checklist in the temporary folder: {error}. Set TMPDIR."
        raise UnavailableError(message, "no_scratch_space") from error


class _Merger:
    def __init__(self, database: sqlite3.Connection) -> None:
        self.run = database.execute
        database.executescript(_SCHEMA)

    def load(self, rows: Iterable[NameRow | Vernacular | Skipped]) -> None:
        for row in rows:
            if isinstance(row, Skipped):
                self._skip(row.file, row.reason)
            elif isinstance(row, Vernacular):
                values = (row.core_id or None, row.place, json.dumps(row.names))
                self.run("INSERT INTO vernaculars VALUES (?, ?, ?)", values)
            else:
                stored = (row.cells.get("id"), row.core_id or None, json.dumps(vars(row)))
                self.run("INSERT INTO rows VALUES (?, ?, ?)", stored)
        for table, column in [("rows", "id"), ("rows", "core_id"), ("vernaculars", "core_id")]:
            self.run(f"CREATE INDEX {table}_{column} ON {table} ({column})")
        self.run(f"INSERT INTO skipped {_ORPHANS}")

    def find_owners(self) -> None:
        for number, text in self.run("SELECT rowid, row FROM rows"):
            row = NameRow(**json.loads(text))
            try:
                key, name = self._accepted(row)
            except InputError as error:
                self._skip(row.place, str(error))
                continue
            self.run("INSERT INTO owners VALUES (?, ?, ?, ?)", (number, key, name, key != row.key))
            keys = {key, row.key}
            for synonym in row.synonyms:
                try:
                    keys.add(parse_name(synonym).key)
                except InputError as error:
                    self._skip(row.place, f"A synonym is left out. {error}")
            for other in keys:
                self.run("INSERT OR IGNORE INTO names VALUES (?, ?)", (other, key))

    def taxa(self) -> Iterator[Taxon]:
        with _scratch_errors():
            for key, group in groupby(self.run(_BY_SPECIES), itemgetter(0)):
                taxon, synonyms = None, dict[str, str]()
                uses = Counter[str]()
                for _, name, is_synonym, text, vernaculars in group:
                    row = NameRow(**json.loads(text))
                    row.common_names.extend(one for some in json.loads(vernaculars) for one in some)
                    uses.update({common.casefold() for _, common in row.common_names})
                    if is_synonym:
                        row = _as_synonym(row, first=taxon is None)
                    taxon = self._merged(taxon or Taxon(name, rows=0), row)
                    for synonym in row.synonyms:
                        with suppress(InputError):  # reported with its row
                            parsed = parse_name(synonym)
                            synonyms.setdefault(parsed.key, parsed.scientific)
                if taxon is not None:
                    # An inventory's first tree may be a cultivar that only its common name tells.
                    for listed in taxon.common_names.values():
                        listed.sort(key=lambda common: -uses[common.casefold()])
                    synonyms.pop(key, None)
                    taxon.synonyms.extend(self._unambiguous(synonyms, taxon.name))
                    yield taxon

    def skipped(self) -> Iterator[Skipped]:
        yield from starmap(Skipped, self.run("SELECT place, reason FROM skipped"))

    def _skip(self, place: str, reason: str) -> None:
        self.run("INSERT INTO skipped VALUES (?, ?)", (place, reason))

    def _accepted(self, row: NameRow) -> tuple[str, str]:
        """Follow a synonym, perhaps of a synonym, to its accepted key and name."""
        first, seen = row, set()
        if "misapplied" in row.cells.get("status", "").lower():
            raise InputError(f"'{row.name}' is a misapplied name, not a synonym.")
        while (wanted := row.cells.get("accepted_id")) and wanted != row.cells.get("id"):
            if wanted in seen:
                raise InputError(f"The synonyms of '{first.name}' go round in a circle.")
            seen.add(wanted)
            if not (found := self.run("SELECT row FROM rows WHERE id = ?", (wanted,)).fetchone()):
                break
            row = NameRow(**json.loads(found[0]))
        if "accepted" in row.cells:
            name = parse_name(row.cells["accepted"])
            return name.key, row.name if name.key == row.key else name.scientific
        if "synonym" in row.cells.get("status", "").lower():
            raise InputError(f"'{first.name}' is a synonym of a name that is not listed.")
        return row.key, row.name

    def _merged(self, taxon: Taxon, row: NameRow) -> Taxon:
        cells = row.cells
        family = unicodedata.normalize("NFKC", cells.get("family", "")).rstrip(".")
        family = family.capitalize() if family.isalpha() else family
        for old, new in [
            (taxon.family, family),
            *((taxon.outside_ids.get(key), value) for key, value in row.outside_ids.items()),
        ]:
            if old and new and old != new:
                reason = f"'{taxon.name}' has '{new}' here and '{old}' above. The first is kept."
                self._skip(row.place, reason)
        for language, name in row.common_names:
            listed = taxon.common_names.setdefault(language, [])
            if name.casefold() not in map(str.casefold, listed):
                listed.append(name)
        if taxon.description or (taxon.description_credit and "description" not in cells):
            credit = taxon.description_credit
        else:
            credit = cells.get("description_credit", "")
        return Taxon(
            taxon.name,
            taxon.authorship or cells.get("authorship", ""),
            taxon.family or family,
            taxon.synonyms,
            taxon.common_names,
            row.outside_ids | taxon.outside_ids,
            taxon.source or cells.get("source", ""),
            taxon.description or cells.get("description", ""),
            credit,
            taxon.link or cells.get("link", ""),
            taxon.rows + 1,
        )

    def _unambiguous(self, synonyms: dict[str, str], name: str) -> Iterator[str]:
        """The synonyms that lead to one species only. Keys drop authors, so homonyms collide."""
        for key, synonym in synonyms.items():
            if self.run("SELECT 1 FROM names WHERE key = ? LIMIT 1 OFFSET 1", (key,)).fetchone():
                reason = f"Not made a synonym of '{name}': it also names another species."
                self._skip(synonym, reason)
            else:
                yield synonym


def _as_synonym(row: NameRow, *, first: bool) -> NameRow:
    """A synonym's row without its ids, authors, description and link, which are its own."""
    cells = {key: row.cells.get(key, "") for key in ["source", *(["family"] if first else [])]}
    if "accepted" in row.cells:
        with suppress(InputError):
            cells["authorship"] = parse_name(row.cells["accepted"]).authorship
    return replace(row, cells=cells, synonyms=[row.name, *row.synonyms], outside_ids={})
