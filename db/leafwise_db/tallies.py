"""Counters that every process adds to, and the metrics page reads."""

from collections.abc import Mapping

from sqlalchemy import select

from leafwise_db.state import Transaction
from leafwise_db.tables import Tally

SECONDS_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, 60.0, float("inf"))

Counts = dict[tuple[str, str], float]


def stage_times(seconds: Mapping[str, float]) -> Counts:
    counts: Counts = {}
    for stage, value in seconds.items():
        bound = next(bound for bound in SECONDS_BUCKETS if value <= bound)
        counts["stage_bucket", f"{stage} {bound}"] = 1
        counts["stage_seconds", stage] = value
    return counts


def add(tx: Transaction, counts: Counts) -> None:
    # Sorted, so that two transactions lock the rows in one order.
    rows = [{"name": n, "label": label, "value": v} for (n, label), v in sorted(counts.items())]
    insert = tx.upsert(Tally)
    tx.connection().execute(
        insert.on_conflict_do_update(
            index_elements=["name", "label"], set_={"value": Tally.value + insert.excluded.value}
        ),
        rows,
    )


def read(tx: Transaction) -> Counts:
    return {(tally.name, tally.label): tally.value for tally in tx.scalars(select(Tally))}
