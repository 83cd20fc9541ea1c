"""Which workers are alive."""

import os
import secrets
import socket
from datetime import timedelta

from sqlalchemy import delete, select

from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Worker
from leafwise_db.state import Transaction

SILENT_AFTER = timedelta(seconds=15)


def new_name() -> str:
    # A container that is started again has the same host name and process id.
    return f"{socket.gethostname()}-{os.getpid()}-{secrets.token_hex(2)}"


def is_on_this_host(worker: Worker) -> bool:
    return worker.name.rsplit("-", 2)[0] == socket.gethostname()


def report(tx: Transaction, name: str, processes: int, weights_problem: str | None) -> None:
    tx.merge(Worker(name=name, processes=processes, weights_problem=weights_problem, seen_at=now()))


def leave(tx: Transaction, name: str) -> None:
    tx.execute(delete(Worker).where(Worker.name == name))


def forget_silent(tx: Transaction) -> None:
    tx.execute(delete(Worker).where(Worker.seen_at < now() - SILENT_AFTER))


def alive(tx: Transaction) -> list[Worker]:
    recent = Worker.seen_at >= now() - SILENT_AFTER
    return list(tx.scalars(select(Worker).where(recent).order_by(Worker.name)))


def process_count(tx: Transaction) -> int:
    return sum(worker.processes for worker in alive(tx))
