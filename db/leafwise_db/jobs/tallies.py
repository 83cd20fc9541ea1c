"""Counters that every process adds to, and the metrics page reads."""

from collections.abc import Mapping
from functools import cache

from sqlalchemy import TextClause, select, text

from leafwise_db.schema.tables import Tally
from leafwise_db.state import Transaction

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
    values = {
        f"{column}{row}": value
        for row, (key, count) in enumerate(sorted(counts.items()))
        for column, value in zip("nlv", (*key, count), strict=True)
    }
    tx.connection().execute(_adding(len(counts)), values)


@cache
def _adding(rows: int) -> TextClause:
    """One statement for all rows, which both databases read alike: it runs for every photo."""
    places = ", ".join(f"(:n{row}, :l{row}, :v{row})" for row in range(rows))
    return text(
        f"INSERT INTO tallies (name, label, value) VALUES {places} "
        "ON CONFLICT (name, label) DO UPDATE SET value = tallies.value + excluded.value"
    )


def read(tx: Transaction) -> Counts:
    return {(tally.name, tally.label): tally.value for tally in tx.scalars(select(Tally))}
