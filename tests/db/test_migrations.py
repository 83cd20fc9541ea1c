from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import inspect, text

from leafwise.errors import UnavailableError
from leafwise.settings import Settings
from leafwise_db.jobs import queues
from leafwise_db.schema import migrate
from leafwise_db.schema.tables import Base
from leafwise_db.state import State
from tests.support import later_release


@pytest.fixture
def settings(tmp_path, database_url):
    return Settings(home=tmp_path / "home", database_url=database_url)


def schema(tx):
    """Also what Alembic does not compare: checks, partial indexes, and ids that never return."""
    inspector = inspect(tx.connection())

    def described(items):
        for item in items:
            options = item.get("dialect_options", {})
            item["dialect_options"] = {name: str(value) for name, value in options.items()}
        return sorted(map(str, items))

    def never_reuses_ids(table):
        query = text("SELECT sql LIKE '%AUTOINCREMENT%' FROM sqlite_master WHERE name = :name")
        return tx.state.is_sqlite and tx.scalar(query, {"name": table})

    parts = ("columns", "indexes", "foreign_keys", "unique_constraints", "check_constraints")
    return {
        table: {part: described(getattr(inspector, f"get_{part}")(table)) for part in parts}
        | {"key": inspector.get_pk_constraint(table), "ids": never_reuses_ids(table)}
        for table in inspector.get_table_names()
        if table != "alembic_version"
    }


def test_the_migrations_build_what_the_models_say(settings):
    with closing(migrate.open_state(settings)) as state, migrate.alone(state) as tx:
        context = MigrationContext.configure(tx.connection(), opts={"compare_type": True})
        assert compare_metadata(context, Base.metadata) == []
        migrated = schema(tx)
        Base.metadata.drop_all(tx.connection())
        Base.metadata.create_all(tx.connection())
        assert migrated == schema(tx)
        assert set(migrated) == set(Base.metadata.tables)


def test_first_starts_at_once_make_one_install(settings):
    def start(_):
        with closing(migrate.open_state(settings)) as state, state.read() as tx:
            state.store.check()
            return tuple(tx.scalars(text("SELECT link_secret FROM install")))

    with ThreadPoolExecutor(4) as pool:
        [secrets] = set(pool.map(start, range(4)))
    assert len(secrets) == 1


def test_a_later_release_upgrades_sqlite_itself_and_postgresql_on_request(settings, tmp_path):
    with closing(migrate.open_state(settings)) as state, state.write() as tx:
        queues.add(tx, "identify", queues.PHOTOS)
    with pytest.MonkeyPatch.context() as patch:
        later_release.install(patch, tmp_path)
        if settings.database_url:
            with pytest.raises(UnavailableError, match="leafwise migrate"):
                migrate.open_state(settings)
            with closing(State(settings)) as state:
                migrate.upgrade(state)
        with closing(migrate.open_state(settings)) as state, state.read() as tx:
            joined = text("SELECT motto FROM regions JOIN jobs ON region_id = regions.id")
            assert tx.scalars(joined).all() == ["From Global library"]
    with pytest.raises(UnavailableError, match="newer Leafwise"):
        migrate.open_state(settings)
