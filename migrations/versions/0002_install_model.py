"""An install names its model, and an identification no longer keeps its photos' descriptors."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("install", sa.Column("model", sa.Text()))
    with op.batch_alter_table("identification_photos") as photos:
        photos.drop_column("extractor")
        photos.drop_column("features")
