"""The log of what admins did. Each operation writes its own entry, in its own transaction.

The log is kept for good. `_describe` therefore leaves out credits, places, file names and hints,
which a contributor can withdraw.
"""

import json
import logging
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from sqlalchemy import Select, func, inspect, select, update

from leafwise_db import paging
from leafwise_db.access.keys import Caller
from leafwise_db.jobs import payloads, queues
from leafwise_db.library import regions
from leafwise_db.observations import sensitive
from leafwise_db.schema import tables
from leafwise_db.schema.tables import AuditEntry, Base, Document
from leafwise_db.state import Transaction

log = logging.getLogger(__name__)

_MOST_NAMED = 5  # things of one kind in an entry; the rest are counted
_LONGEST_VALUE = 300
# The log says that these fields changed, and not their values.
_HIDDEN_FIELDS = ("secret", "area", "hint", "place")
# These can be typed into any field, such as a key's name or a place.
_NEVER_KEPT = (
    (re.compile(r"lw_[0-9a-f]{48}"), "(a key)"),
    (re.compile(r"-?\b\d{1,2}\.\d+\s*,\s*-?\d{1,3}\.\d+"), "(a position)"),
    (re.compile(r"^\s*[-+]?\d{1,2}(\.\d*)?\s*,\s*[-+]?\d{1,3}(\.\d*)?\s*$"), "(a position)"),
)
_ERASED = "(erased)"
_TOKEN = re.compile(r"\b[0-9a-f]{32}\b")


class _Description(NamedTuple):
    kind: str
    id: int | str
    name: str
    fields: Document


@contextmanager
def entry(
    tx: Transaction, caller: Caller, title: str, /, *rows: Base | int | None, **detail: object
) -> Iterator[list[Base]]:
    """Log what the block does to `rows`, with old and new values, if the caller is an admin.

    `title` says the action in words, and `detail` is what was asked for. The first row is named
    even if it does not change. A number counts further rows like the one before it, as
    `first_rows` gives it. The block appends the rows that it creates to the list that it is given.
    """
    created: list[Base] = []
    if caller.role != "admin":
        yield created
        return
    before = {row: _describe(tx, row) for row in rows if isinstance(row, Base)}
    yield created
    tx.flush()
    things: list[Document] = []
    for row in filter(None, rows):
        if isinstance(row, int):
            things.append(things[-1] | {"id": None, "name": f"{row:,} more", "changes": []})
        elif inspect(row).was_deleted:
            things.append(_thing(before[row], None))
        else:
            tx.refresh(row)
            things.append(_thing(before[row], _describe(tx, row)))
    things[1:] = [each for each in things[1:] if each["event"] != "unchanged"]
    things += [_thing(None, _describe(tx, row)) for row in created]
    fields = {
        "actor": "command line" if caller.key_id is None else f"key {caller.key_id}",
        "action": caller.action,
        "detail": _cleaned({name: value for name, value in detail.items() if value is not None}),
    }
    tx.add(AuditEntry(title=_cleaned(title), things=_cleaned(things), **fields))
    tx.after_commit.append(
        lambda: log.info("Admin action %s", caller.action, extra={"fields": fields})
    )


def record(
    tx: Transaction, caller: Caller, title: str, /, *created: Base, **detail: object
) -> None:
    """As `entry`, for an operation that has only created rows, or names none."""
    with entry(tx, caller, title, **detail) as rows:
        rows += created


def first_rows(tx: Transaction, query: Select[Any]) -> list[Base | int]:
    """For `entry`: the first few of the rows that are about to change, and how many more."""
    total = tx.execute(select(func.count()).select_from(query.subquery())).scalar_one()
    named = tx.scalars(query.limit(_MOST_NAMED)).all()
    return [*named, total - len(named)] if named else []


def _describe(tx: Transaction, row: Base) -> _Description:
    """All that the log may say of a row."""

    def species(species_id: int | None) -> str | None:
        return tx.get_one(tables.Species, species_id).scientific_name if species_id else None

    def region(region_id: int) -> str:
        return tx.get_one(tables.Region, region_id).name

    fields: Document
    match row:
        case tables.Key():
            fields = {
                "role": row.role,
                "regions": list(map(region, row.region_ids or ())),
                "status": "revoked" if row.revoked_at else "in use",
                "secret": row.digest,
            }
            return _Description("key", row.id, _key_name(row), fields)
        case tables.Region():
            fields = {
                "name": row.name,
                "slug": row.slug,
                "area": row.area_digest,
                "listed species": len(regions.listed_species(tx, row.id)),
                "sensitive species": [it.scientific_name for it in sensitive.listed(tx, row.id)],
                "chosen as the default": row.is_chosen_default and "yes",
                "register shown to apps": row.shows_trees and "yes",
            }
            return _Description("region", row.id, row.name, fields)
        case tables.Species():
            fields = {
                "name": row.scientific_name,
                "author": row.authorship,
                "family": row.family,
                "synonyms": row.synonyms,
                "common names": row.common_names,
                "outside ids": row.outside_ids,
                "description": row.description,
                "source of the description": row.description_source,
                "link": row.link,
                "merged into": species(row.merged_into_id),
            }
            return _Description("species", row.id, row.scientific_name, fields)
        case tables.LeafSet():
            fields = {"name": row.name, "region": region(row.region_id), "licence": row.licence}
            return _Description("leaf set", row.id, row.name, fields)
        case tables.Contribution():
            fields = {"status": row.status, "species": species(row.species_id)}
            name = f"{row.species_name} ({region(row.region_id)})"
            return _Description("contribution", row.id, name, fields)
        case tables.Observation():
            fields = {"status": row.status, "species": species(row.species_id)}
            name = f"{fields['species'] or row.given_name} ({region(row.region_id)})"
            return _Description("observation", row.id, name, fields)
        case tables.Tree():
            fields = {
                "species": species(row.species_id),
                "cultivar": row.cultivar,
                "place": row.lat is not None and (row.lat, row.lon),
                "girth in cm": row.girth_cm,
                "height in m": row.height_m,
                "condition": row.condition,
                "planted": {True: "yes", False: "no", None: None}[row.planted],
                "state": row.state,
                "marked as sensitive": row.stays_sensitive and "yes",
            }
            name = f"Tree {row.tree_id} ({region(row.region_id)})"
            return _Description("tree", row.id, name, fields)
        case tables.Specimen():
            fields = {"status": row.state, "species": species(row.species_id), "hint": row.hint}
            name = f"No. {row.id}, {fields['species'] or row.given_name}"
            return _Description("specimen", row.id, name, fields)
        case tables.IndexVersion():
            fields = {"status": "active" if row.active else "not active"}
            name = f"Index {row.id} ({region(row.region_id)})"
            return _Description("index", row.id, name, fields)
        case tables.Job():
            is_cancelled = row.error and row.error["code"] == "cancelled"
            fields = {"status": "cancelled" if is_cancelled else queues.status(row)}
            # A gathering makes a new region only once it has found the place.
            told = payloads.Gather.of(row)
            where = region(row.region_id)
            if row.region_id == tables.GLOBAL:
                where = told.order.get("region", where)
            name = f"{queues.job_name(row.kind, told.name)} ({where})"
            return _Description("job", row.id, name, fields)
    raise TypeError(f"The audit log cannot describe a {type(row).__name__}.")


def _key_name(key: tables.Key) -> str:
    return key.name or f"Key {key.id}"


def _thing(old: _Description | None, new: _Description | None) -> Document:
    known = old or new
    assert known is not None
    changes = []
    for field in known.fields:
        was, now = ((each and each.fields[field]) or None for each in (old, new))
        if was != now:
            if field in _HIDDEN_FIELDS:
                was, now = was and "the old one", now and "a new one"
            changes.append({"field": field, "old": _as_text(was), "new": _as_text(now)})
    event = "changed" if changes else "unchanged"
    return {
        "kind": known.kind,
        "id": known.id,
        "name": known.name,
        "event": "created" if old is None else "removed" if new is None else event,
        "changes": changes,
    }


def _as_text(value: object) -> str | None:
    if isinstance(value, dict):
        value = "; ".join(f"{name}: {_as_text(each)}" for name, each in value.items())
    elif isinstance(value, list):
        value = ", ".join(map(str, value))
    text = "" if value is None else str(value)
    return (text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…") or None


def _cleaned(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _cleaned(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_cleaned(each) for each in value]
    if isinstance(value, str):
        for pattern, stand_in in _NEVER_KEPT:
            value = pattern.sub(stand_in, value)
    return value


def listing(tx: Transaction, window: paging.Window) -> paging.Page[AuditEntry]:
    return paging.page(tx, select(AuditEntry), window, AuditEntry.id, descending=True)


def actor_name(tx: Transaction, entry: AuditEntry) -> str:
    """The name of the key that acted. Keys are never deleted, so entries store only its id."""
    key_id = entry.actor.removeprefix("key ")
    key = tx.get(tables.Key, int(key_id)) if key_id.isdecimal() else None
    return str(_cleaned(_key_name(key))) if key else entry.actor.capitalize()


def redact(tx: Transaction, tokens: Collection[str], specimen_ids: Collection[int]) -> None:
    """Take an erased person's senders, ids and specimens out of the entries that name them."""

    def is_theirs(thing: Document) -> bool:
        return thing["id"] in (specimen_ids if thing["kind"] == "specimen" else tokens)

    def without_tokens(value: Any) -> Any:
        text = _TOKEN.sub(lambda it: _ERASED if it[0] in tokens else it[0], json.dumps(value))
        return json.loads(text)

    entries = select(AuditEntry.id, AuditEntry.action, AuditEntry.detail, AuditEntry.things)
    blank: Document = {"id": None, "name": _ERASED, "changes": []}
    changes = []
    for id_, action, detail, things in tx.execute(entries.execution_options(yield_per=1000)):
        if without_tokens([action, detail]) != [action, detail] or any(map(is_theirs, things)):
            things = [each | blank if is_theirs(each) else each for each in things]
            # All of the detail goes, since a reason for a rejection may speak of the person.
            changes.append(
                {"id": id_, "action": without_tokens(action), "detail": {}, "things": things}
            )
    if changes:
        tx.execute(update(AuditEntry), changes)
