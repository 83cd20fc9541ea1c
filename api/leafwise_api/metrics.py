"""Prometheus metrics. Most come from the database, so every API process gives the same ones."""

from collections.abc import Iterator
from itertools import accumulate, product

from flask import current_app
from prometheus_client import Counter, Metric, ProcessCollector, Summary, disable_created_metrics
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from leafwise.errors import UnavailableError
from leafwise_api.schemas.jobs import Queue
from leafwise_api.service import Service
from leafwise_db.jobs import queues, tallies, workers
from leafwise_db.library import revisions

_VERDICTS = ("confident", "uncertain", "unknown_species", "no_leaf")
_OUR_FAULTS = ("worker_died", "internal_error")

disable_created_metrics()  # type: ignore[no-untyped-call]
_PROCESS = ProcessCollector(registry=None)
_REPLIES = Counter(
    "leafwise_http_replies", "Replies by this API process.", ["route", "status"], registry=None
)
_REPLY_SECONDS = Summary(
    "leafwise_http_seconds", "Time to reply, long polls included.", ["route"], registry=None
)


def count_reply(route: str, status: int, seconds: float) -> None:
    _REPLIES.labels(route, status).inc()
    _REPLY_SECONDS.labels(route).observe(seconds)


def _database_up(is_up: bool) -> Metric:
    return GaugeMetricFamily("leafwise_database_up", "1 if it answers.", int(is_up))


class DatabaseDown(Collector):
    def collect(self) -> Iterator[Metric]:
        yield _database_up(False)


class Metrics(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        try:
            shared = list(self._of_service())
        except UnavailableError:
            shared = []
        yield _database_up(bool(shared))
        yield from shared
        yield from self._of_process()

    def _of_service(self) -> Iterator[Metric]:
        with self._service.state.read() as tx:
            backlogs, counts = Queue.each(tx), tallies.read(tx)
            processes, revision = workers.process_count(tx), revisions.install(tx).revision
        for name, field, meaning in (
            ("leafwise_queue_depth", "waiting", "Jobs waiting for a worker."),
            ("leafwise_queue_age_seconds", "oldest_seconds", "How long the oldest has waited."),
        ):
            gauge = GaugeMetricFamily(name, meaning, labels=["queue"])
            for queue in backlogs:
                gauge.add_metric([queue.name], getattr(queue, field))
            yield gauge
        # A series that begins at 1 shows Prometheus no increase.
        zeros = {("verdicts", verdict): 0.0 for verdict in _VERDICTS}
        zeros |= {
            (name, f"{kind} {code}"): 0.0
            for name, kind, code in product(("failures", "retries"), queues.KINDS, _OUR_FAULTS)
        }
        counts = zeros | counts
        yield _counter(counts, "verdicts", "Identifications answered.", ["verdict"])
        yield _counter(counts, "failures", "Jobs that failed.", ["kind", "code"])
        yield _counter(counts, "retries", "Attempts that were given up.", ["kind", "code"])
        yield _stage_times(counts)
        yield GaugeMetricFamily("leafwise_worker_processes", "Live worker processes.", processes)
        yield GaugeMetricFamily("leafwise_library_revision", "Changes to the library.", revision)

    def _of_process(self) -> Iterator[Metric]:
        yield GaugeMetricFamily(
            "leafwise_waiting_pollers",
            "Long polls in this API process.",
            len(self._service.waiting_room),
        )
        yield CounterMetricFamily(
            "leafwise_rate_limit_fallbacks",
            "Requests that this API process counted by itself, as Redis was down.",
            self._service.rate_limits.fallbacks,
        )
        for rule in current_app.url_map.iter_rules():
            _REPLIES.labels(rule.rule, 500)  # from zero, as above
        for collector in (_REPLIES, _REPLY_SECONDS, _PROCESS):
            yield from collector.collect()


def _counter(counts: tallies.Counts, name: str, meaning: str, labels: list[str]) -> Metric:
    counter = CounterMetricFamily(f"leafwise_{name}", meaning, labels=labels)
    for (counted, label), value in sorted(counts.items()):
        if counted == name:
            counter.add_metric(label.split(), value)
    return counter


def _stage_times(counts: tallies.Counts) -> Metric:
    histogram = HistogramMetricFamily(
        "leafwise_stage_seconds", "Time in each stage of an identification.", labels=["stage"]
    )
    bounds = tallies.SECONDS_BUCKETS
    for (name, stage), total in sorted(counts.items()):
        if name == "stage_seconds":
            seen = accumulate(counts.get(("stage_bucket", f"{stage} {b}"), 0) for b in bounds)
            buckets = list(zip(map(floatToGoString, bounds), seen, strict=True))
            histogram.add_metric([stage], buckets, total)
    return histogram
