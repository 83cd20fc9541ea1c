"""PostgreSQL as operators have it set up."""

from contextlib import ExitStack, closing

import psycopg
import pytest
from sqlalchemy import select, text

from leafwise.errors import LeafwiseError
from leafwise.settings import Settings
from leafwise_db import engines
from leafwise_db.schema import migrate
from leafwise_db.schema.tables import Job
from leafwise_db.state import State
from tests.support.servers import eventually


@pytest.fixture
def migrated(tmp_path):
    def migrated(url):
        state = exits.enter_context(closing(State(Settings(home=tmp_path, database_url=url))))
        migrate.upgrade(state)
        return state

    with ExitStack() as exits:
        yield migrated


def test_a_sql_ascii_database_keeps_any_text(postgres, migrated):
    state = migrated(postgres.new_database("ENCODING 'SQL_ASCII' TEMPLATE template0"))
    name = "Érable 楓 🍁"
    with state.write() as tx:
        tx.add(Job(id=name, kind="study", queue="batch", payload={"name": name}))
    with state.read() as tx:
        assert tx.execute(select(Job.id, Job.payload)).all() == [(name, {"name": name})]


def test_an_encoding_that_lacks_letters_is_refused(postgres, migrated):
    with pytest.raises(LeafwiseError, match=r"LATIN1.*ENCODING 'UTF8'"):
        migrated(postgres.new_database("ENCODING 'LATIN1' TEMPLATE template0"))


@pytest.mark.parametrize("revoked", ["CREATE", "ALL"])
def test_a_user_without_rights_is_told_a_grant_that_works(postgres, migrated, revoked):
    url, user = postgres.new_database(), f"without-{revoked}"
    with psycopg.connect(url, autocommit=True) as owner:
        owner.execute(f'CREATE USER "{user}"; REVOKE {revoked} ON SCHEMA public FROM PUBLIC')
        url = url.replace("leafwise@", f"{user}@")
        with pytest.raises(LeafwiseError, match="GRANT") as refusal:
            migrated(url)
        owner.execute(str(refusal.value).partition("run: ")[2])
    migrate.require_current(migrated(url))


def test_an_option_of_another_driver_is_named(postgres, migrated):
    with pytest.raises(LeafwiseError, match=r'"pgbouncer".*session mode'):
        migrated(f"{postgres.new_database()}?pgbouncer=true")


def test_idle_connections_are_closed_and_one_in_use_is_not(postgres, migrated, monkeypatch):
    monkeypatch.setattr(engines, "IDLE_SECONDS", 0.2)
    state = migrated(postgres.new_database())
    count = text(
        "SELECT count(*) FROM pg_stat_activity "
        "WHERE datname = current_database() AND backend_type = 'client backend'"
    )
    with state.read() as kept:
        for _ in range(2):
            with ExitStack() as burst:
                seen = [burst.enter_context(state.read()).scalar(count) for _ in range(9)]
            assert seen[-1] >= 9
            eventually(lambda: kept.scalar(count) == 1, 30)
