"""What the chunks of imports and re-indexes have in common."""

from collections.abc import Sequence

from leafwise_db.jobs import leases, payloads, queues
from leafwise_db.schema.columns import now
from leafwise_db.schema.tables import Document, Job
from leafwise_db.state import Transaction

# A few seconds of work: the most that a crash loses.
SIZE = 8


def skip(file: str, reason: object) -> Document:
    return {"file": file, "reason": str(reason)}


def hand_out(tx: Transaction, job: Job, *groups: tuple[Sequence[payloads.Item], int]) -> None:
    """End a job's step by handing out groups of items, each with the size of its chunks."""
    (items, size), *others = [group for group in groups if group[0]] or groups[:1]
    leases.fan_out(tx, job, items, size)
    for number, (items, size) in enumerate(others):
        job.total += len(items)
        leases.add_chunks(tx, job, f"{job.id}.{job.step}+{number}", items, size)


def replace(
    tx: Transaction, chunk: Job, items: Sequence[payloads.Item], size: int, report: Document
) -> None:
    """End a chunk whose work was to find these items. They take its place in the queue."""
    leases.add_chunks(tx, tx.get_one(Job, chunk.parent_id), chunk.id, items, size, chunk.run_after)
    payloads.Chunk([]).save(chunk)
    leases.finish(tx, chunk, {"count": 0, "skipped": []} | report)


def settle(tx: Transaction, chunk: Job, count: int, report: Document) -> None:
    """Report on a chunk's first items. If others are left, it goes on with those."""
    items = payloads.Chunk[payloads.Item].of(chunk).items
    done, left = items[:count], items[count:]
    if not left:
        leases.finish(tx, chunk, report)
        return
    parent = tx.get_one(Job, chunk.parent_id)
    parent.done += count
    payloads.Chunk(left).save(chunk)
    chunk.attempts = 1
    ended = {"state": "done", "report": report, "finished_at": now()}
    tx.add(leases.new_chunk(parent, f"{chunk.id}-{len(left)}", done, **ended))


def collect(tx: Transaction, job_id: str) -> tuple[int, list[Document]]:
    """How many items a job's chunks dealt with, and those that they could not."""
    count, skipped = 0, []
    for chunk in queues.chunks(tx, job_id):
        if chunk.report is not None:
            count += chunk.report["count"]
            skipped += chunk.report["skipped"]
        elif chunk.error is not None:
            items = payloads.Chunk[payloads.Item].of(chunk).items
            skipped += [skip(item["file"], chunk.error["detail"]) for item in items]
    return count, skipped
