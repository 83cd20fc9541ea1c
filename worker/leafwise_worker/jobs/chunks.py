"""What the chunks of imports and re-indexes have in common."""

from leafwise_db.jobs import queues
from leafwise_db.schema.tables import Document
from leafwise_db.state import Transaction

# A few seconds of work: the most that a crash loses, or a lone process keeps a photo waiting.
SIZE = 8


def skip(file: str, reason: object) -> Document:
    return {"file": file, "reason": str(reason)}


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
