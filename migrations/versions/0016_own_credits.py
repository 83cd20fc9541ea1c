"""A specimen owns its credit and licence, and an observation remembers its photos' review."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    op.add_column("observations", sa.Column("set_aside_as", sa.Text(), nullable=True))
    specimens = sa.table(
        "specimens", sa.column("id"), sa.column("leaf_set_id"), sa.column("provenance", sa.JSON)
    )
    connection = op.get_bind()
    sets = connection.execute(sa.text("SELECT id, credit, licence FROM leaf_sets")).all()
    for set_id, credit, licence in sets:
        terms = {"credit": credit, "licence": licence}
        own = sa.select(specimens.c.id, specimens.c.provenance).filter_by(leaf_set_id=set_id)
        changes = [
            {"specimen": id_, "provenance": provenance | inherited}
            for id_, provenance in connection.execute(own)
            if (
                inherited := {
                    k: text for k, text in terms.items() if text and not provenance.get(k)
                }
            )
        ]
        if changes:
            update = specimens.update().where(specimens.c.id == sa.bindparam("specimen"))
            connection.execute(update, changes)
