"""Upkeep that every worker offers to do, and that the database gives to one of them at a time."""

from datetime import timedelta

from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Chore
from leafwise_db.state import State


def take(state: State, name: str, pause: timedelta) -> bool:
    """Whether the chore is due and this process has got it. It is next due after the pause."""
    with state.write() as tx:
        insert = tx.upsert(Chore).values(name=name, due_at=now() + pause)
        taking = insert.on_conflict_do_update(
            index_elements=[Chore.name], set_={"due_at": now() + pause}, where=Chore.due_at <= now()
        )
        return tx.scalar(taking.returning(Chore.name)) is not None
