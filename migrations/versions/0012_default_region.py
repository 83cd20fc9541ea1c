"""An install has a default region: the one that was chosen, or the first that got species."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("regions", sa.Column("first_species_at", sa.DateTime(timezone=True)))
    op.add_column(
        "regions",
        sa.Column("is_chosen_default", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.execute(
        "UPDATE regions SET first_species_at = "
        "(SELECT min(created_at) FROM specimens WHERE region_id = regions.id AND stage = 'filed')"
    )
    # A list has no date, so regions with only a list follow those with photos.
    op.execute(
        "UPDATE regions SET first_species_at = CURRENT_TIMESTAMP "
        "WHERE first_species_at IS NULL AND id IN (SELECT region_id FROM region_species)"
    )
