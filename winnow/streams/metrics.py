"""What one worker counts for Prometheus."""

from collections.abc import Iterable
from typing import NamedTuple
from zlib import crc32

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)

from winnow.schedule.tasks import Phase, Task
from winnow.schemas.inputs import INPUT_TOPICS
from winnow.schemas.outputs import OUTPUTS
from winnow.schemas.settings import Settings


class StepDone(NamedTuple):
    """What is counted of a step."""

    seconds: float
    """Of a batch's time, each of its steps has an equal share."""
    forecasts: int
    fallbacks: int
    warned: int


class Metrics:
    """One worker's registry."""

    def __init__(self, settings: Settings, tasks: Iterable[Task]) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.facts = self._counter("facts", "Messages stored as facts.", "topic")
        self.dead_letters = self._counter("dead_letters", "Messages refused.", "topic")
        self.published = self._counter("published", "Messages that Kafka acknowledged.", "topic")
        self._forecasts = self._counter("forecasts", "Forecasts made.", "series", "product")
        self._fallbacks = self._counter(
            "fallbacks", "Forecasts that fell back.", "series", "product"
        )
        self._warned = self._counter("warned", "Forecasts with a warning.", "series", "product")
        self.weather_calls = self._counter("weather_calls", "Calls, as Open-Meteo counts them.")
        self.weather_runs = self._counter("weather_runs", "Runs published, for each site.", "model")
        self.weather_failures = self._counter("weather_failures", "Fetches that failed.", "model")
        self._step_seconds = Histogram(
            "winnow_step_duration_seconds",
            "How long steps and jobs took, with their time in the process pool.",
            ["phase"],
            registry=self.registry,
            buckets=(0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000),
        )
        self.jobs = self._gauge("jobs_running", "Jobs that this worker is running.", "phase")
        self.waits = self._gauge("step_wait_seconds", "The longest wait of a due step.", "phase")
        self.ready = self._gauge("ready", "1 while /readyz answers 200.")
        checksum = self._gauge("settings_checksum", "The same in workers with the same series.")
        checksum.set(crc32(repr(sorted(settings.series.items())).encode()))
        self._begin_at_zero(settings, tasks)

    def step_done(self, task: Task, done: StepDone) -> None:
        """Count a step that this worker committed."""
        self._step_seconds.labels(task.phase.label).observe(done.seconds)
        if done.forecasts:
            labels = task.series.name, task.product.name
            self._forecasts.labels(*labels).inc(done.forecasts)
            self._fallbacks.labels(*labels).inc(done.fallbacks)
            self._warned.labels(*labels).inc(done.warned)

    def _begin_at_zero(self, settings: Settings, tasks: Iterable[Task]) -> None:
        """`increase` cannot see the first count of a counter that was not there before."""
        for topic in INPUT_TOPICS:
            self.facts.labels(topic)
        for name in (*INPUT_TOPICS, *(stream.origin for stream in settings.streams)):
            self.dead_letters.labels(name)
        for name in OUTPUTS:
            self.published.labels(name)
        for model in settings.weather.models if settings.weather else ():
            self.weather_runs.labels(model)
            self.weather_failures.labels(model)
        for phase in Phase:
            self._step_seconds.labels(phase.label)
            if phase.heavy:
                self.jobs.labels(phase.label)
        for task in tasks:
            if task.phase is Phase.FORECAST:
                for counter in (self._forecasts, self._fallbacks, self._warned):
                    counter.labels(task.series.name, task.product.name)

    def _counter(self, name: str, text: str, *labels: str) -> Counter:
        return Counter(f"winnow_{name}", text, labels, registry=self.registry)

    def _gauge(self, name: str, text: str, *labels: str) -> Gauge:
        return Gauge(f"winnow_{name}", text, labels, registry=self.registry)
