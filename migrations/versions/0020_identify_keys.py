"""A key may have the role `identify`."""

from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    with op.batch_alter_table("keys", table_kwargs={"sqlite_autoincrement": True}) as keys:
        keys.drop_constraint(op.f("ck_keys_role"), type_="check")
        keys.create_check_constraint(
            op.f("ck_keys_role"), "role IN ('identify', 'app', 'contributor', 'admin', 'monitor')"
        )
