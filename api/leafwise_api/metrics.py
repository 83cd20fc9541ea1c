"""Prometheus metrics. Most come from the database, so any API process tells the whole story."""

from collections.abc import Iterator
from itertools import accumulate

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from leafwise_api.service import Service
from leafwise_db import jobs, library, tallies, workers


class Metrics(Collector):
    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        with self._service.state.read() as tx:
            queues, counts = jobs.queue_documents(tx), tallies.read(tx)
            processes, revision = workers.process_count(tx), library.install(tx).revision
        for name, field, meaning in (
            ("leafwise_queue_depth", "waiting", "Jobs waiting for a worker."),
            ("leafwise_queue_age_seconds", "oldest_seconds", "How long the oldest has waited."),
        ):
            gauge = GaugeMetricFamily(name, meaning, labels=["queue"])
            for queue in queues:
                gauge.add_metric([queue["name"]], queue[field])
            yield gauge
        yield _counter(counts, "verdicts", "Identifications answered.", ["verdict"])
        yield _counter(counts, "failures", "Jobs that failed.", ["kind", "code"])
        yield _stage_times(counts)
        yield GaugeMetricFamily("leafwise_worker_processes", "Live worker processes.", processes)
        yield GaugeMetricFamily("leafwise_library_revision", "Changes to the library.", revision)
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
