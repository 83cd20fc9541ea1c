"""A release to come, with one more migration, which rebuilds a table that others refer to."""

import shutil

from leafwise_db.schema import migrate

_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision = "later"
down_revision = {head!r}


def upgrade():
    with op.batch_alter_table("regions", table_kwargs={{"sqlite_autoincrement": True}}) as batch:
        batch.add_column(sa.Column("motto", sa.Text()))
        batch.alter_column("name", nullable=True)
    op.execute("UPDATE regions SET motto = 'From ' || name")
"""


def install(monkeypatch, folder):
    config = migrate.alembic_config()
    scripts = shutil.copytree(config.get_main_option("script_location"), folder / "migrations")
    (scripts / "versions" / "later.py").write_text(_MIGRATION.format(head=migrate.revisions()[0]))
    config.set_main_option("script_location", str(scripts))
    monkeypatch.setattr(migrate, "alembic_config", lambda: config)
