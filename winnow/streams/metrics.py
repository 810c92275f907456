"""What Prometheus scrapes. Counters are this worker's; gauges come from the shared store."""

from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from winnow.schemas.outputs import Forecast
from winnow.steps.learnt import quality_name
from winnow.steps.tasks import Step
from winnow.store.database import DATABASE_AWAY
from winnow.store.store import Outcome, Store
from winnow.streams.progress import IngestProgress
from winnow.timeline.quality import FAULTS


class Metrics:
    """One worker's registry."""

    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.facts = self._counter("facts", "Messages stored as facts.", "topic")
        self.dead_letters = self._counter("dead_letters", "Messages refused.", "topic")
        self.published = self._counter("published", "Messages that Kafka acknowledged.", "topic")
        self._forecasts = self._counter("forecasts", "Forecasts made.", "series", "product")
        self._fallbacks = self._counter(
            "fallbacks", "Forecasts that fell back.", "series", "product"
        )
        self._step_seconds = Histogram(
            "winnow_step_duration_seconds",
            "How long steps took, with their time in the process pool.",
            ["phase"],
            registry=self.registry,
            buckets=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300),
        )

    def step_done(self, step: Step, outcome: Outcome, seconds: float) -> None:
        """Count a step that this worker committed."""
        self._step_seconds.labels(step.task.phase.name.lower()).observe(seconds)
        for message in outcome.messages:
            if isinstance(message, Forecast):
                labels = message.series, message.product
                self._forecasts.labels(*labels).inc()
                self._fallbacks.labels(*labels).inc(message.fallback is not None)

    def _counter(self, name: str, text: str, *labels: str) -> Counter:
        return Counter(f"winnow_{name}", text, labels, registry=self.registry)


class StoreGauges(Collector):
    """Read at each scrape, and absent while the database is away."""

    def __init__(self, store: Store, progress: IngestProgress) -> None:
        self._store, self._progress = store, progress

    def collect(self) -> Iterator[Metric]:
        lag = GaugeMetricFamily(
            "winnow_consumer_lag_records", "Records not yet stored.", labels=["topic", "partition"]
        )
        for (topic, partition), records in self._progress.lag.items():
            lag.add_metric([topic, str(partition)], records)
        yield lag
        try:
            depth, cursors = self._store.messages.outbox_depth(), self._store.cursors.read()
            quality = self._store.documents.headers(quality_name(""))
        except DATABASE_AWAY:
            return
        yield GaugeMetricFamily("winnow_outbox_messages", "Messages that wait to be sent.", depth)
        firing = GaugeMetricFamily(
            "winnow_alert_firing", "1 for each alert that is firing.", labels=["series", "code"]
        )
        alerts = {
            (s, c) for one in cursors.values() for s, codes in one.alerts.items() for c in codes
        }
        for labels in sorted(alerts):
            firing.add_metric(labels, 1)
        yield firing
        flagged = GaugeMetricFamily(
            "winnow_flagged_intervals", "Recent intervals left out.", labels=["series", "code"]
        )
        for series, counts in quality.items():
            for code in FAULTS:
                flagged.add_metric([series, code], counts.get(code, 0))
        yield flagged
