"""The first release marked leaves as held. Its installs and backups must answer as they did."""

import zlib
from contextlib import closing

import pytest
from sqlalchemy import select

from leafwise.settings import Settings
from leafwise_db.access.keys import Caller
from leafwise_db.backup import table_copies
from leafwise_db.library import descriptors
from leafwise_db.operations.indexes import activate, roll_back
from leafwise_db.schema import migrate
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import GLOBAL, Specimen
from leafwise_db.state import State

NORTH, SOUTH = 2, 3
# Region and state, by id from 1. Leaf 4 came after index 3, and 5 is held though it is a member.
LEAVES = [
    *(
        (GLOBAL, state)
        for state in ("live", "held", "live", "live", "held", "pending", "withdrawn")
    ),
    (NORTH, "held"),
    (SOUTH, "live"),
]
# Region and members by id, in the order of their last activation: 2 and 4 were rolled back.
INDEXES = {2: (GLOBAL, "1 2"), 1: (GLOBAL, "1"), 3: (GLOBAL, "1 3 5 7"), 4: (NORTH, "1 8")}


def store_as_released(tx):
    """As a restore does with a backup's rows."""
    migrate.apply(tx, "0001")
    tables = table_copies.reflect(tx, table_copies.table_names(tx))

    def add(table, **row):
        tx.execute(tables[table].insert().values(row))

    tx.execute(tables["install"].update().values(revision=9))
    for region in (NORTH, SOUTH):
        add("regions", id=region, slug=str(region), name="")
    leaf = {"revision": 9, "leaf_group": 0, "given_name": "", "file": "", "provenance": {}}
    for id_, (region, state) in enumerate(LEAVES, 1):
        row = {"id": id_, "region_id": region, "state": state, "digest": str(id_)}
        add("specimens", **row, **leaf, created_at=now())
        add("descriptors", specimen_id=id_, extractor="e", embedded=False, vector=b"")
    fit = {"extractor": "e", "revision": 5, "file": "", "digest": "", "check": {}}
    for id_, (region, members) in INDEXES.items():
        row = {"id": id_, "region_id": region, "members": zlib.compress(members.encode())}
        times = {"created_at": now(), "activated_at": now()}
        add("indexes", **row, **fit, **times, active=id_ == 3, specimen_count=0, species_count=0)


@pytest.fixture
def state(tmp_path, database_url):
    with closing(State(Settings(home=tmp_path, database_url=database_url))) as state:
        with migrate.alone(state) as tx:
            store_as_released(tx)
            migrate.apply(tx)
        yield state


def test_every_leaf_keeps_its_state_and_a_worker_learns_of_it(state):
    with state.read() as tx:
        found = tx.execute(select(Specimen.region_id, Specimen.state).order_by(Specimen.id))
        assert found.all() == LEAVES
        added, removed = descriptors.changes(tx, "e", SOUTH, 9, [1, 3, 5, 7], opening=True)
        assert ({each.specimen for each in added}, removed) == ({4, 9}, [5, 7])


def test_the_history_leaves_out_what_was_rolled_back(state):
    admin = Caller(None, "admin")
    with state.write() as tx:
        assert roll_back(tx, admin, None).id == 1
        assert descriptors.live_ids(tx, NORTH) == {1}
        activate(tx, admin, 4)
        assert descriptors.live_ids(tx, NORTH) == {1, 8}
        assert roll_back(tx, admin, str(NORTH)).id == 1
