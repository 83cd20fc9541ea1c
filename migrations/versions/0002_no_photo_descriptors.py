"""An identification no longer keeps its photos' descriptors."""

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    with op.batch_alter_table("identification_photos") as photos:
        photos.drop_column("extractor")
        photos.drop_column("features")
