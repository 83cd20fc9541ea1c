"""Importing a register of trees from a file, and exporting one."""

import json
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import IO

from shapely import box
from shapely.geometry import shape
from sqlalchemy import select

from leafwise.errors import InputError, TooLargeError
from leafwise.registers.places import Point
from leafwise.registers.reading import Register, open_register
from leafwise.registers.records import Answers, Row, TreeName
from leafwise_db.access import audit_log
from leafwise_db.access.keys import Caller
from leafwise_db.library import name_vectors, regions, revisions, species
from leafwise_db.schema.tables import Region, Tree
from leafwise_db.state import State, Transaction
from leafwise_db.trees import exports, imports, register, search
from leafwise_db.trees.imports import Outcome

MAX_TREES = 1_000_000
MAX_NAMES = 20_000
PREVIEWED = 2000
_ROWS_A_TRANSACTION = 4000
# A writer that waits for SQLite tries again every tenth of a second. This pause lets it in.
_PAUSE_SECONDS = 0.11


def import_register(
    state: State,
    caller: Caller,
    files: Mapping[str, Path],
    slug: str | None,
    answers: Answers,
    *,
    dry_run: bool = False,
    overwrite: bool = False,
) -> Outcome:
    """Add a file's trees to a region, and update those whose numbers it has.

    The whole file is read before anything is written, so a fault in it changes nothing. Then each
    step is a short transaction. If it is cut off, importing the file again does the rest.
    """
    outcome = Outcome()
    with state.read() as tx:
        home, known = _somewhere_in(tx, _region(tx, caller, slug)), species.known_names(tx)
    with tempfile.TemporaryFile("w+", encoding="ascii") as spool:
        with open_register(files, answers, home) as read:
            names = _spool(read, spool, outcome)
        outcome.columns, outcome.crs, outcome.notes = read.columns, read.crs, read.notes
        with state.write() as tx:
            revisions.lock(tx)
            targets = _targets(tx, caller, slug, read.regions)
            ids = {written: region.id for written, region in targets.items()}
            distinct = list(dict.fromkeys(targets.values()))
            outcome.regions = list(map(regions.slug_of, distinct))
            area = len(distinct) == 1 and distinct[0].area and shape(distinct[0].area)
            named = imports.find_species(tx, [name for name in names if name])
            imports.add_common_names(tx, named, read.common_names)
            if dry_run:
                tx.rollback()
            else:
                detail = {
                    "region": ", ".join(it or "global" for it in outcome.regions),
                    "file": min(files),
                    "rows": names.total(),
                }
                audit_log.record(tx, caller, "Import a register", **detail, overwrite=overwrite)
        step = -(-names.total() // PREVIEWED) if dry_run else 0
        importer = imports.Importer(named, outcome, overwrite, step)
        for number, rows in enumerate(_spooled(spool)):
            if number and state.is_sqlite and not dry_run:
                time.sleep(_PAUSE_SECONDS)
            with state.read() if dry_run else state.write() as tx:
                if not dry_run:
                    revisions.lock(tx)
                for region_id in set(ids.values()):
                    own = [row for row in rows if ids[row.region] == region_id]
                    added, changed = importer.compare(tx, region_id, own)
                    if not dry_run:
                        imports.write(tx, added, changed)
    if not dry_run:
        with state.write() as tx:
            revisions.lock(tx)
            for region_id in set(ids.values()):
                register.changed(tx, region_id)
            outcome.job = job.id if (job := name_vectors.request(tx)) else None
    outcome.new_species = sorted({it.scientific_name for it in named.values()} - {"", *known})
    for slip in species.possible_slips(outcome.new_species[: imports.MAX_REMARKS], known):
        outcome.notes.append(f"{slip['name']} may be a slip for {' or '.join(slip['similar'])}.")
    if area and outcome.bbox and area.distance(box(*outcome.bbox)) > 0:
        outcome.notes.append("All these trees are outside the region's area. Is the system right?")
    return outcome


def _region(tx: Transaction, caller: Caller, slug: str | None) -> Region:
    region_id = regions.for_photo(tx, slug, key_region_id=caller.default_region_id)
    caller.require_region(region_id)
    return tx.get_one(Region, region_id)


def _targets(
    tx: Transaction, caller: Caller, slug: str | None, written: set[str]
) -> dict[str, Region]:
    """By what a row names, where it goes. An export's trees go back to their own regions."""
    named = written - {""}
    if len(named) <= 1:
        known = tx.scalar(select(Region.slug).where(Region.slug.in_(named)))
        return dict.fromkeys(written, _region(tx, caller, slug or known))
    if slug:
        raise InputError(
            "This export has the trees of several regions, to which they go back. Name no region.",
            "several_regions",
        )
    return {each: _region(tx, caller, each or None) for each in sorted(written)}


def _somewhere_in(tx: Transaction, region: Region) -> Point | None:
    placed = select(Tree.lon, Tree.lat).where(Tree.region_id == region.id, Tree.lat.is_not(None))
    if region.area_digest:
        middle = shape(region.area).representative_point()
        return middle.x, middle.y
    return next(((it.lon, it.lat) for it in tx.execute(placed.limit(1))), None)


def _spool(read: Register, spool: IO[str], outcome: Outcome) -> Counter[TreeName | None]:
    """Writes the rows out, and returns how many have each name."""
    names, rows = Counter[TreeName | None](), read.rows()
    while some := list(islice(rows, _ROWS_A_TRANSACTION)):
        for row, remarks in some:
            for remark in remarks:
                outcome.remark("warnings" if row else "skipped", remark)
        trees = [row for row, _ in some if row]
        names.update(row.name for row in trees)
        if names.total() > MAX_TREES or len(names) > MAX_NAMES:
            raise TooLargeError(
                f"A file may have {MAX_TREES:,} trees, with {MAX_NAMES:,} names. Split it.",
                "table_too_large",
            )
        print(json.dumps(trees), file=spool)
    return names


def _spooled(spool: IO[str]) -> Iterator[list[Row]]:
    spool.seek(0)
    for line in spool:
        rows = map(Row._make, json.loads(line))
        yield [row._replace(name=row.name and TreeName(*row.name)) for row in rows]


def export(
    state: State,
    caller: Caller,
    wanted: search.Filter,
    format_: str,
    slug: str | None,
    lang: str,
    *,
    exact: bool,
) -> exports.Export:
    with state.write() as tx:
        audit_log.record(tx, caller, "Export trees", format=format_, region=slug, exact=exact)
    return exports.Export(state, wanted, lang, exact=exact)
