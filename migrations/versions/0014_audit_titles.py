"""Audit entries of release 0.1 get a title, and requests are compared in a new way."""

import re

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"

# By the request, in which * stands for an id or a slug. A command's title is the command.
_TITLES = {
    "POST /checklists": "Import a checklist",
    "POST /contributions": "Contribute photos",
    "POST /contributions/*/review": "Review a contribution",
    "DELETE /contributions/*": "Withdraw a contribution",
    "DELETE /contributions": "Withdraw all contributions of a sender or a key",
    "POST /identifications/*/confirm": "Contribute photos",
    "POST /indexes/*/activate": "Activate an index",
    "POST /indexes/rollback": "Go back to the index before",
    "POST /jobs/*/cancel": "Cancel a job",
    "POST /jobs/*/resume": "Resume a job",
    "POST /keys": "Create a key",
    "DELETE /keys/*": "Revoke a key",
    "POST /leaf-sets": "Import a leaf set",
    "GET /leaf-sets/*/export": "Export a leaf set",
    "DELETE /leaf-sets/*": "Remove a leaf set",
    "POST /regions": "Create a region",
    "PATCH /regions/*": "Change a region",
    "DELETE /regions/*": "Remove a region",
    "POST /reindex": "Re-index the library",
    "PATCH /species/*": "Change a species",
    "POST /species/*/merge": "Merge a species into another",
    "POST /species/*/synonyms": "Add a synonym",
    "PATCH /specimens/*": "Relabel a specimen",
    "DELETE /specimens/*": "Remove a specimen",
    "POST /studies": "Study which outline features matter",
}


def _title(action: str) -> str:
    request = action.replace(" /api/v1/", " /")
    general = re.sub(r"^(\w+ /[\w-]+/)[^/]+", r"\1*", request)
    return _TITLES.get(request) or _TITLES.get(general, action)


def upgrade() -> None:
    bind = op.get_bind()
    for id_, action in bind.execute(
        sa.text("SELECT id, action FROM audit WHERE title IS NULL")
    ).all():
        change = sa.text("UPDATE audit SET title = :title WHERE id = :id")
        bind.execute(change, {"title": _title(action), "id": id_})
    op.execute("UPDATE audit SET things = '[]' WHERE things IS NULL")
    with op.batch_alter_table("audit", table_kwargs={"sqlite_autoincrement": True}) as audit:
        audit.alter_column("title", nullable=False)
        audit.alter_column("things", nullable=False)
    # A request without organs now has another digest. With none stored, a retry of an upload from
    # before the upgrade is recognised by its idempotency key alone.
    op.execute("UPDATE jobs SET request_digest = NULL WHERE request_digest IS NOT NULL")
