"""The server's figures, in Prometheus's text format. They are gathered only when asked for."""

from collections.abc import Iterator
from itertools import accumulate

from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily as Counter
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.core import HistogramMetricFamily as Histogram
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from ridged.api.journal import BOUNDS, Journal
from ridged.jobs.crew import Crew

_STATUSES = ("queued", "running", "succeeded", "failed", "cancelled")


class Metrics(Collector):
    def __init__(self, journal: Journal, crew: Crew, buffered: int, jobs: dict[str, int]) -> None:
        self._journal, self._crew, self._buffered, self._jobs = journal, crew, buffered, jobs

    def text(self) -> bytes:
        ProcessCollector(registry=(registry := CollectorRegistry()))
        registry.register(self)
        return generate_latest(registry)

    def collect(self) -> Iterator[Metric]:
        yield from self._requests()
        pools = self._crew.pools.items()
        busy = {name: len(pool.busy) for name, pool in pools}
        yield _gauge("ridged_busy_workers", "Workers that are at work.", "pool", busy)
        waiting = {name: pool.waiting for name, pool in pools}
        yield _gauge("ridged_queued_requests", "Calls that wait for a worker.", "pool", waiting)
        held = {"bodies": self._buffered, "workers": self._crew.memory.claimed}
        yield _gauge("ridged_reserved_bytes", "Memory that calls have reserved.", "use", held)
        jobs = dict.fromkeys(_STATUSES, 0) | self._jobs
        yield _gauge("ridged_jobs", "Jobs in the store.", "status", jobs)

    def _requests(self) -> Iterator[Metric]:
        names = ["method", "route", "status"]
        counts = Counter("ridged_requests", "Requests that have ended.", labels=names)
        times = Histogram("ridged_request_seconds", "The time to answer.", labels=names)
        bounds = [*map(str, BOUNDS), "+Inf"]
        for labels, timings in self._journal.timings.items():
            values = list(map(str, labels))
            counts.add_metric(values, sum(timings.counts))
            buckets = list(zip(bounds, accumulate(timings.counts), strict=True))
            times.add_metric(values, buckets, timings.seconds)
        yield from (counts, times)


def _gauge(name: str, meaning: str, label: str, values: dict[str, int]) -> Gauge:
    gauge = Gauge(name, meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge
