from contextlib import closing

from sqlalchemy import text

from leafwise.settings import Settings
from leafwise_db.schema import migrate
from leafwise_db.state import State
from tests.support.local import Local

TITLES = {
    "DELETE /api/v1/keys/3": "Revoke a key",
    "POST /api/v1/indexes/rollback": "Go back to the index before",
    "POST /api/v1/species/12/merge": "Merge a species into another",
    "leafwise keys revoke": "leafwise keys revoke",
}


def test_entries_of_the_first_release_get_titles(tmp_path, database_url):
    settings = Settings(home=tmp_path, database_url=database_url, starter=False, weights=tmp_path)
    add = text(
        "INSERT INTO audit (at, actor, action, detail) "
        """VALUES ('2025-01-01 00:00:00', 'command line', :action, '{"id": 3}')"""
    )
    with closing(State(settings)) as state:
        with migrate.alone(state) as tx:
            migrate.apply(tx, "0006")
            tx.execute(add, [{"action": action} for action in TITLES])
        migrate.upgrade(state)

    with closing(Local(settings)) as local:
        entries = local.admin.items("audit")
    assert {each["action"]: each["title"] for each in entries} == TITLES
    for each in entries:
        assert (each["actor_name"], each["detail"], each["things"]) == (
            "Command line",
            {"id": 3},
            [],
        )
