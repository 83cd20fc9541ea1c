"""The vectors of species' names, by which a model can answer with no photo of a species.

Every species should have one for each model in use. Whatever may leave one lacking calls `request`,
and the `names` job then computes all that are missing.
"""

from collections.abc import Mapping
from datetime import timedelta

from sqlalchemy import delete, select

from leafwise_db.jobs import queues
from leafwise_db.library import models, revisions
from leafwise_db.schema.tables import GLOBAL, Job, NameVector
from leafwise_db.state import Transaction


def request(tx: Transaction) -> Job | None:
    """The job that waits to compute them. None if the library's model knows no names."""
    revisions.lock(tx)
    return queues.add_once(tx, "names", GLOBAL, timedelta()) if models.knows_names(tx) else None


def open_jobs(tx: Transaction) -> list[str]:
    unfinished = select(Job.id).where(Job.kind == "names", Job.state.not_in(queues.FINAL))
    return list(tx.scalars(unfinished.order_by(Job.created_at)))


def texts(tx: Transaction, version: str) -> set[str]:
    return set(tx.scalars(select(NameVector.text).filter_by(model=version)))


def stored_after(tx: Transaction, version: str, last_id: int) -> list[NameVector]:
    """They are stored under the library's lock, so no lower id can appear later."""
    newer = select(NameVector).where(NameVector.model == version, NameVector.id > last_id)
    return list(tx.scalars(newer.order_by(NameVector.id)))


def store(tx: Transaction, version: str, vectors: Mapping[str, bytes]) -> None:
    revisions.advance_names(tx)
    rows = [{"model": version, "text": text, "vector": each} for text, each in vectors.items()]
    tx.execute(tx.upsert(NameVector).on_conflict_do_nothing(), rows)


def prune(tx: Transaction) -> None:
    """Delete those of models that no index or job uses any more."""
    used = models.kept(tx) | models.compared(tx)
    tx.execute(delete(NameVector).where(NameVector.model.not_in(used)))
