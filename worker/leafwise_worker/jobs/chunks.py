"""What the chunks of imports and re-indexes have in common."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from leafwise_db.jobs import leases, queues
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Document, Job
from leafwise_db.state import Transaction

# A few seconds of work: the most that a crash loses.
SIZE = 8


def skip(file: str, reason: object) -> Document:
    return {"file": file, "reason": str(reason)}


def hand_out(tx: Transaction, job: Job, *groups: tuple[Sequence[Document], int]) -> None:
    """End a job's step by handing out groups of items, each with the size of its chunks."""
    (items, size), *others = [group for group in groups if group[0]] or groups[:1]
    leases.fan_out(tx, job, items, size)
    for number, (items, size) in enumerate(others):
        job.total += len(items)
        _queue(tx, job, f"{job.id}.{job.step}+{number}", items, size, now())


def replace(
    tx: Transaction, chunk: Job, items: Sequence[Document], size: int, report: Document
) -> None:
    """End a chunk whose work was to find these items. They take its place in the queue."""
    _queue(tx, tx.get_one(Job, chunk.parent_id), chunk.id, items, size, chunk.run_after)
    chunk.payload = chunk.payload | {"items": []}
    leases.finish(tx, chunk, {"count": 0, "skipped": []} | report)


def settle(tx: Transaction, chunk: Job, count: int, report: Document) -> None:
    """Report on a chunk's first items. If others are left, it goes on with those."""
    done, left = chunk.payload["items"][:count], chunk.payload["items"][count:]
    if not left:
        leases.finish(tx, chunk, report)
        return
    parent = tx.get_one(Job, chunk.parent_id)
    parent.done += count
    chunk.payload, chunk.attempts = chunk.payload | {"items": left}, 1
    ended = {"state": "done", "report": report, "finished_at": now()}
    tx.add(_chunk(parent, f"{chunk.id}-{len(left)}", done, **ended))


def _queue(
    tx: Transaction, parent: Job, stem: str, items: Sequence[Document], size: int, due: datetime
) -> None:
    for start in range(0, len(items), size):
        tx.add(_chunk(parent, f"{stem}.{start:08}", items[start : start + size], run_after=due))
    queues.nudge(tx, parent.queue)


def _chunk(parent: Job, chunk_id: str, items: Sequence[Document], **columns: Any) -> Job:
    return Job(
        id=chunk_id,
        kind=f"{parent.kind}_chunk",
        queue=parent.queue,
        parent_id=parent.id,
        region_id=parent.region_id,
        request_id=parent.request_id,
        payload=parent.payload | {"items": items},
        **columns,
    )


def collect(tx: Transaction, job_id: str) -> tuple[int, list[Document]]:
    """How many items a job's chunks dealt with, and those that they could not."""
    count, skipped = 0, []
    for chunk in queues.chunks(tx, job_id):
        if chunk.report is not None:
            count += chunk.report["count"]
            skipped += chunk.report["skipped"]
        elif chunk.error is not None:
            skipped += [
                skip(item["file"], chunk.error["detail"]) for item in chunk.payload["items"]
            ]
    return count, skipped
