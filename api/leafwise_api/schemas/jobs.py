"""Long jobs, and the workers that run them."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import BaseModel, Field

from leafwise_api.schemas.fields import (
    Count,
    Failure,
    Moment,
    Page,
    RegionOrGlobal,
    RegionPaging,
    RowReply,
    Status,
    Token,
    example,
)
from leafwise_db.jobs import payloads, queues
from leafwise_db.library import regions
from leafwise_db.schema import tables
from leafwise_db.schema.columns import now
from leafwise_db.state import Transaction

JobKind = Literal[
    "import", "gather", "reindex", "refit", "study", "audit", "pack", "names", "compare"
]


class Job(RowReply):
    id: Token
    kind: JobKind
    name: str | None = example("Herbarium 2024", "The leaf set of an import or a gathering.")
    region: RegionOrGlobal
    status: Status = example("done")
    progress: float = example(1.0, "From 0 to 1.")
    done: Count
    total: Count
    report: dict[str, Any] | None = Field(
        description="Once done. Lists leave it out.",
        examples=[{"imported": 41, "skipped": [{"file": "a/1.jpg", "reason": "It is empty."}]}],
    )
    error: Failure | None = example(None, "Why it failed.")
    paused_until: datetime | None = example(None, "While it waits for a limit on fetching.")
    created_at: Moment
    finished_at: Moment | None

    @classmethod
    def of(cls, job: tables.Job, *, with_report: bool = True) -> Self:
        return cls.from_row(
            job,
            name=payloads.Import.of(job).name or None,
            region=regions.slug_of(job.region),
            status=queues.status(job),
            progress=1.0 if job.state == "done" else job.done / job.total if job.total else 0.0,
            report=job.report if with_report and job.state == "done" else None,
            paused_until=_paused_until(job),
        )


def _paused_until(job: tables.Job) -> datetime | None:
    if job.state in queues.FINAL or not (paused := payloads.Import.of(job).paused_until):
        return None
    until = datetime.fromisoformat(paused)
    return until if until > now() else None


class JobPage(Page[Job]):
    pass


class JobQuery(RegionPaging):
    kind: JobKind | None = None


class Worker(RowReply):
    name: str = example("worker-1")
    processes: int = example(2)
    weights_problem: str | None
    seen_at: Moment

    @classmethod
    def of(cls, worker: tables.Worker) -> Self:
        return cls.from_row(worker)


class Queue(BaseModel):
    name: str = example("photos")
    waiting: Count
    oldest_seconds: float = example(0.4)

    @classmethod
    def each(cls, tx: Transaction) -> list[Self]:
        waiting, moment = queues.backlog(tx), now()
        return [
            cls(name=queue, waiting=count, oldest_seconds=(moment - oldest).total_seconds())
            for queue in queues.QUEUES
            for count, oldest in [waiting.get(queue, (0, moment))]
        ]


class Workers(BaseModel):
    workers: list[Worker]
    queues: list[Queue]
