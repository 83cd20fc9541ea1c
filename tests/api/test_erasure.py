"""After an erasure, neither the database nor the store has a trace of the person."""

import hashlib
import io
import json
import re
import struct
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from datetime import timedelta
from itertools import product

import numpy as np
import pytest
from click.testing import CliRunner
from sqlalchemy import MetaData, event, select, update

from leafwise.imaging.drawing import SHAPES
from leafwise_cli.main import main
from leafwise_db.jobs import shares
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import (
    Contribution,
    Descriptor,
    Identification,
    Job,
    Observation,
    Specimen,
    Suspect,
    Trash,
)
from leafwise_db.storage import trash
from leafwise_worker.search.searchers import Searchers
from tests.support import world
from tests.support.client import names
from tests.support.leaves import NAMES, files, photo
from tests.support.register import plant

CREDIT, NAME, REASON = "Credit of the erased", "Nomen delendum", "A reason about the erased"
NOTES, TREE = "Notes of the erased", "A tree of the register"
KINDS = ("identifications", "contributions", "observations")
HINT = {"rect": [0.0517, 0.0519, 0.9013, 0.9017]}
PLACE = {"lat": -43.71, "lon": 171.293847}


@pytest.fixture
def service(make_local, tmp_path):
    local = make_local(weights=tmp_path)
    local.admin.import_set(files(seeds=range(2)))
    return local


def database_bytes(service):
    """SQLite's files as they are on disk. Of PostgreSQL, every row of every table."""
    if service.state.is_sqlite:
        return b"".join(f.read_bytes() for f in service.state.settings.home.glob("leafwise.db*"))
    tables = MetaData()
    with service.state.read() as tx:
        tables.reflect(tx.connection())
        rows = [row for table in tables.sorted_tables for row in tx.execute(select(table))]
    return b" ".join(v if isinstance(v, bytes) else str(v).encode() for row in rows for v in row)


def traces(service, marks):
    store = service.state.store
    stored = b"".join(path.encode() + store.get(path) for path in service.stored())
    kept = database_bytes(service) + stored
    return {mark for mark in marks if (mark.encode() if isinstance(mark, str) else mark) in kept}


def indexed_specimens(service):
    found = set()
    for path in service.stored("indexes"):
        with np.load(io.BytesIO(service.state.store.get(path))) as arrays:
            found.update(arrays["specimens"].tolist())
    return found


def live_a_little(service, person):
    """Do all that a user can. Returns what would give them away, and their specimens' ids."""
    admin, terms = service.admin, {"credit": CREDIT, "licence": "CC0", **PLACE}
    headers = {"Idempotency-Key": "a key of the erased", "X-Request-ID": "request.of.the.erased"}
    first = person.identify(photo(SHAPES[5], 70), headers=headers, **PLACE)
    refined = person.follow(
        person.post(f"identifications/{first['id']}/refine", json={"hint": HINT})
    )
    label = {"species": NAME, "credit": CREDIT}
    accepted = person.follow(person.post(f"identifications/{refined['id']}/confirm", json=label))
    rejected, pending = (person.contribute(photo(SHAPES[0], n), NAME, **terms) for n in (71, 72))
    failed = person.contribute(photo(SHAPES[0], 73)[:3000], NAME, **terms)
    for sent, decision in (
        (accepted, {"decision": "accept", "species": NAMES[SHAPES[5]]}),
        (rejected, {"decision": "reject", "reason": REASON}),
    ):
        sender = admin.post(f"contributions/{sent['id']}/review", json=decision).json()["sender"]
    plant(service, {"tree_id": TREE, "lat": -43.7101, "lon": 171.294}, region=None)
    sighting = {"identification": first["id"], "notes": NOTES, "tree_id": TREE, **terms}
    observed = person.post("observations", json=sighting | {"species": NAME}, expect=201).json()
    path = f"observations/{observed['id']}"
    admin.request("PATCH", path, 200, json={"species": NAMES[SHAPES[5]]})
    made = admin.follow(admin.post(f"{path}/contribute"))
    service.refit()
    working_copy = person.get(first["photos"][0]["url"]).content
    queued = person.send("identifications", photo(SHAPES[0], 74)).json()
    unchecked = person.send("contributions", photo(SHAPES[0], 75), species=NAME, **terms).json()

    with service.state.write() as tx:
        leaves = tx.scalars(select(Specimen).where(Specimen.contribution_id.is_not(None))).all()
        leaves = [leaf for leaf in leaves if leaf.given_name == NAME]
        ids = {leaf.id for leaf in leaves}
        vectors = tx.scalars(select(Descriptor.vector).where(Descriptor.specimen_id.in_(ids))).all()
        doubt = {"species_id": 1, "looks_like_id": 2, "reason": "Doubt of the erased", "doubt": 1}
        tx.add(Suspect(specimen_id=min(ids), **doubt))
    things = (
        first,
        refined,
        accepted,
        rejected,
        pending,
        failed,
        queued,
        unchecked,
        observed,
        made,
    )
    return ids, {
        *(each["id"] for each in things),
        *headers.values(),
        *(sender, CREDIT, NAME, REASON, NOTES, doubt["reason"], "-43.7, 171.3", "0.0517"),
        struct.pack(">d", PLACE["lon"]) if service.state.is_sqlite else str(PLACE["lon"]),
        *(working_copy[200:300], photo(SHAPES[0], 74)[900:1000]),
        hashlib.sha256(photo(SHAPES[0], 72)).hexdigest(),
        json.dumps(first["photos"][0]["outline"][:3])[:-1],
        *(vector[40:140] for vector in vectors),
    }


def test_erasing_leaves_no_trace_and_spares_everyone_else(service):
    person = service.admin.new_key("app", uuid.uuid4().hex)
    other = person.with_key(person.key, uuid.uuid4().hex)
    others = other.identify(world.LEAF), other.contribute(world.LEAF, world.SPECIES, credit="Stays")
    specimen_ids, marks = live_a_little(service, person)
    assert marks - traces(service, marks) == set()
    assert specimen_ids & indexed_specimens(service)
    counted = person.get("me/data").json()
    assert [counted[kind] for kind in KINDS] == [3, 6, 1]
    entries = len(service.admin.items("audit"))

    person.delete("me")

    assert traces(service, marks) == set()
    assert [person.items(kind) for kind in KINDS] == [[], [], []]
    assert len(service.admin.items("audit")) == entries
    assert NAMES[SHAPES[5]] not in names(other.identify(photo(SHAPES[5], 76)))
    assert other.get(f"contributions/{others[1]['id']}").json()["credit"] == "Stays"
    other.get(others[0]["photos"][0]["url"])
    other.get(others[1]["photos"][0]["photo_url"])

    # The indexes' files follow with the next fit, and can still be gone back to.
    service.refit()
    with service.state.write() as tx:
        tx.execute(update(Trash).values(due_at=now() - timedelta(seconds=1)))
    trash.empty(service.state)
    assert not specimen_ids & indexed_specimens(service)
    service.admin.post("indexes/rollback", expect=200)
    context = service.context  # as a worker that starts now, and so opens the rewritten file
    context.searchers = Searchers(
        service.state, context.describers, context.matrices, context.names
    )
    assert other.top(world.LEAF) == world.SPECIES
    assert traces(service, marks) == set()


@pytest.mark.parametrize("path", ["identifications", "contributions"])
def test_a_worker_that_is_at_their_photo_keeps_nothing_of_it(service, monkeypatch, path):
    person, before = service.admin.new_key("app", uuid.uuid4().hex), service.stored()
    person.send(path, world.LEAF, species=world.SPECIES, credit=CREDIT)
    put = service.state.store.put

    def erase_then_put(*file):
        person.delete("me")
        put(*file)

    monkeypatch.setattr(service.state.store, "put", erase_then_put)
    service.work()

    assert service.stored() == before
    assert traces(service, [CREDIT]) == set()


def test_a_withdrawn_credit_leaves_the_databases_files_at_once(local):
    person = local.admin.new_key("app", uuid.uuid4().hex)
    sent = person.send("contributions", world.LEAF, species=world.SPECIES, credit=CREDIT)
    assert traces(local, [CREDIT])

    person.delete(sent.headers["Location"])

    assert not traces(local, [CREDIT])


def test_an_upload_that_is_being_committed_does_not_slip_past_its_deletion(local, monkeypatch):
    person, take_turn = local.admin.new_key("app", uuid.uuid4().hex), shares.take_turn
    deletions = []

    def delete_meanwhile(*arguments):
        """The upload has found no deletion on record, and has yet to write its job."""
        deletions.append(beside.submit(person.delete, "identifications", idempotency_key="k"))
        wait(deletions, 0.3)
        return take_turn(*arguments)

    monkeypatch.setattr(shares, "take_turn", delete_meanwhile)
    with ThreadPoolExecutor(1) as beside:
        person.send("identifications", world.LEAF, headers={"Idempotency-Key": "k"})

    assert deletions[0].result().status_code == 204
    assert person.items("identifications") == local.stored("uploads") == []


def test_an_admin_erases_a_person_after_seeing_how_much_that_is(local, monkeypatch):
    admin, settings = local.admin, local.state.settings
    one, two = (admin.new_key("app", uuid.uuid4().hex) for _ in range(2))
    sent = [each.send("identifications", world.LEAF).json()["id"] for each in (one, one, two)]
    nameless = one.with_key(one.key).send("identifications", world.LEAF).json()["id"]
    reference = one.get("me/data").json()["reference"]
    counts = {"identifications": 2, "contributions": 0, "observations": 0}

    assert admin.get("senders", reference=sent[0]).json() == counts | {"reference": reference}
    assert admin.delete("senders", 409, reference=nameless).json()["code"] == "anonymous_sender"
    admin.delete("senders", 422, reference="the one in the hat")
    assert admin.delete("senders", 200, reference=reference).json()["identifications"] == 2
    assert admin.items("audit")[0]["detail"] == counts
    admin.get("senders", 404, reference=reference)

    monkeypatch.setenv("LEAFWISE_HOME", str(settings.home))
    monkeypatch.setenv("LEAFWISE_DATABASE_URL", settings.database_url or "")
    declined = CliRunner().invoke(main, ["senders", "erase", sent[2]], "n\n")
    assert re.match("Erase 1 identification, 0 contributions", declined.stderr)
    assert declined.exit_code == len(two.items("identifications")) == 1
    erased = CliRunner().invoke(main, ["senders", "erase", sent[2], "--yes", "--json"])
    assert traces(local, [*sent, reference, json.loads(erased.stdout)["reference"]]) == set()
    assert traces(local, [nameless]) == {nameless}


def test_an_erasure_takes_as_many_statements_for_many_records_as_for_one(service):
    """On SQLite, every other writer waits for it."""
    tables = [each.__table__ for each in (Job, Identification, Contribution, Observation)]

    def statements_to_erase(copies):
        person = service.admin.new_key("app", uuid.uuid4().hex)
        asked = person.identify(world.LEAF)["id"]
        given = person.send("contributions", world.LEAF, species=world.SPECIES).json()["id"]
        tree = {"identification": asked, "species": world.SPECIES, **PLACE}
        seen = person.post("observations", json=tree, expect=201).json()["id"]
        with service.state.write() as tx:
            for table in tables:
                rows = tx.execute(select(table).where(table.c.id.in_((asked, given, seen)))).all()
                for row, n in product(rows, range(copies)):
                    own = {"id": f"{row.id}{n}", "idempotency_key": f"{row.id}{n}"}
                    own = {name: value for name, value in own.items() if name in table.c}
                    tx.execute(table.insert().values(row._asdict() | own))
        by_transaction = Counter()

        def count(connection, *_):
            by_transaction[connection.get_transaction()] += 1

        event.listen(service.state.engine, "before_cursor_execute", count)
        person.delete("me")
        event.remove(service.state.engine, "before_cursor_execute", count)
        assert [person.items(kind) for kind in KINDS] == [[], [], []]
        return max(by_transaction.values())

    assert statements_to_erase(40) <= statements_to_erase(0) + 5
