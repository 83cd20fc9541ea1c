"""What an export says of each thing. Other people's pictures and credits are not part of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime

from leafwise_api.http.links import Links
from leafwise_api.schemas.contributions import Contribution
from leafwise_api.schemas.observations import Observation
from leafwise_api.schemas.senders import HistoryEntry
from leafwise_db.access import keys
from leafwise_db.access.keys import Caller
from leafwise_db.library import specimens
from leafwise_db.observations.records import photo_paths
from leafwise_db.paging import Page, Window
from leafwise_db.schema import tables
from leafwise_db.schema.tables import Document
from leafwise_db.state import State, Transaction
from leafwise_db.submissions import contributions, identifications, senders

_BATCH = 50


@dataclass(frozen=True)
class Summary:
    at: datetime
    name: str | None
    facts: dict[str, object]


@dataclass(frozen=True)
class Record:
    summary: Summary
    document: Document
    photos: list[str]  # in the store


def _identifications(tx: Transaction, caller: Caller, window: Window) -> Page[Record]:
    page = identifications.history(tx, keys.senders_of(tx, caller), window)
    entries = HistoryEntry.each(tx, page.rows, Links(tx))
    return Page(list(map(_identification, page.rows, entries)), page.next_cursor)


def _identification(row: tables.Identification, entry: HistoryEntry) -> Record:
    document = entry.model_dump(
        exclude={"results": {"__all__": {"similar"}}, "photos": {"__all__": {"url"}}}
    )
    for described, photo in zip(document["photos"], row.photos, strict=True):
        described["hint"] = photo.hint
    scores = [f"{each.species.scientific_name} ({each.score:.0%})" for each in entry.results]
    facts: dict[str, object] = {
        "Answer": entry.error.detail if entry.error else entry.reason,
        "Species": ", ".join(scores),
        "You confirmed it as": entry.correction and entry.correction.given_name,
        "Place, to about 11 km": None if row.lat is None else f"{row.lat}, {row.lon}",
        "Photos": "Expired and deleted" if row.expired else None,
    }
    best = entry.results[0].species.scientific_name if entry.results else None
    # Until a worker has made the working copy there is only the upload, which is never served.
    positions = [photo.position for photo in row.photos] if entry.status == "done" else []
    return Record(
        Summary(row.created_at, best, facts),
        document | {"lat": row.lat, "lon": row.lon},
        [identifications.photo_path(row.id, at) for at in positions if not row.expired],
    )


def _contributions(tx: Transaction, caller: Caller, window: Window) -> Page[Record]:
    page = contributions.sent_by(tx, keys.senders_of(tx, caller), window)
    return Page([_contribution(tx, caller, row) for row in page.rows], page.next_cursor)


def _contribution(tx: Transaction, caller: Caller, row: tables.Contribution) -> Record:
    reply, leaves = Contribution.of(tx, caller, row, Links(tx)), contributions.pictured(tx, row.id)
    place = row.provenance.get("locality")
    facts: dict[str, object] = {
        "Status": reply.status.capitalize(),
        "Reason": reply.reason,
        "Credit": reply.credit,
        "Licence": reply.licence,
        "Place, to about 11 km": place,
    }
    name = reply.species.scientific_name if reply.species else reply.given_name
    return Record(
        Summary(row.created_at, name, facts),
        reply.model_dump() | {"locality": place, "photos": [{"hint": it.hint} for it in leaves]},
        [specimens.picture_path(leaf.folder, "photo") for leaf in leaves if leaf.folder],
    )


def _observations(tx: Transaction, caller: Caller, _: Window) -> Page[Record]:
    rows = senders.observations(tx, keys.senders_of(tx, caller))
    return Page([_observation(tx, caller, row) for row in rows], None)


def _observation(tx: Transaction, caller: Caller, row: tables.Observation) -> Record:
    reply = Observation.of(tx, caller, row, Links(tx))
    facts: dict[str, object] = {
        "Status": reply.status.capitalize(),
        "You called it": reply.given_name if reply.corrected else None,
        "Place": f"{reply.lat}, {reply.lon}",
        "Tree": reply.tree_id,
        "Girth": reply.girth_cm and f"{reply.girth_cm:g} cm",
        "Height": reply.height_m and f"{reply.height_m:g} m",
        "Condition": reply.condition,
        "Planted": {True: "Yes", False: "No", None: None}[reply.planted],
        "The tree was": "Gone" if reply.state == "gone" else None,
        "Notes": reply.notes,
        "Credit": reply.credit,
        "Licence": reply.licence,
    }
    return Record(
        Summary(row.observed_at, reply.scientific_name or "Not named yet", facts),
        reply.model_dump() | {"photos": row.photos},
        photo_paths(row),
    )


KINDS: dict[str, Callable[[Transaction, Caller, Window], Page[Record]]] = {
    "identifications": _identifications,
    "contributions": _contributions,
    "observations": _observations,
}


def of(state: State, caller: Caller) -> Iterator[tuple[str, Record]]:
    for kind, read in KINDS.items():
        window: Window | None = Window(None, _BATCH)
        while window:
            with state.read() as tx:
                page = read(tx, caller, window)
            yield from ((kind, record) for record in page.rows)
            window = Window(page.next_cursor, _BATCH) if page.next_cursor else None
