"""What Prometheus is told at each scrape: a worker's troubles, and the shared store."""

from collections.abc import Iterable, Iterator, Sequence

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from winnow.forecaster.inspection import FaultCounts
from winnow.forecaster.state.retained import Retained
from winnow.forecaster.streams import driver_streams, own_stream
from winnow.forecaster.totals import Totals
from winnow.kinds.registry import kind_of
from winnow.schedule.tasks import Phase, Task
from winnow.steps.alerts import firing_alerts
from winnow.store.clock import current_time
from winnow.store.database import DATABASE_AWAY
from winnow.store.store import Store
from winnow.streams import troubles
from winnow.streams.progress import IngestProgress
from winnow.timeline.quality import FAULTS

Rows = Iterable[tuple[*tuple[str, ...], float]]


class TroubleGauge(Collector):
    """What is wrong in this worker."""

    def collect(self) -> Iterator[Metric]:
        rows = [(*trouble, 1) for trouble in troubles.current()]
        yield _gauge("trouble", "1 for each thing that is wrong.", "code topic cause", rows)


class StoreGauges(Collector):
    """Read at each scrape, and absent while the database is away."""

    def __init__(self, store: Store, tasks: Sequence[Task], progress: IngestProgress) -> None:
        self._store, self._tasks, self._progress = store, tasks, progress
        self._series = {task.series.name: task.series for task in tasks}

    def collect(self) -> Iterator[Metric]:
        lag, lost = self._progress.lag, self._progress.expired
        rows = [(topic, str(partition), records) for (topic, partition), records in lag.items()]
        yield _gauge("consumer_lag_records", "Records not yet stored.", "topic partition", rows)
        yield CounterMetricFamily("winnow_expired_records", "Records deleted unread.", lost)
        if any(trouble.code == "database" for trouble in troubles.current()):
            return  # To wait for it would cost the whole scrape, and so the word of what is wrong.
        try:
            yield from [*self._ages(), *self._health(), *self._scores()]
        except DATABASE_AWAY:
            return

    def _ages(self) -> Iterator[Metric]:
        store, now = self._store, current_time(self._store.engine)
        streams = {
            s for one in self._series.values() for s in (own_stream(one), *driver_streams(one))
        }
        arrivals = store.facts.last_arrivals(sorted(streams), now)
        rows = [(stream.name, stream.topic, now - at) for stream, at in arrivals.items()]
        yield _gauge(
            "feed_age_seconds", "Since a series' or source's last fact.", "series topic", rows
        )
        forecasts = [t for t in self._tasks if t.phase is Phase.FORECAST]
        issued = store.messages.last_issued((t.series.name, t.product.name) for t in forecasts)
        rows = [(*labels, max(0, now - at)) for labels, at in issued.items()]
        yield _gauge("forecast_age_seconds", "Since the last forecast.", "series product", rows)

    def _health(self) -> Iterator[Metric]:
        depth = self._store.messages.outbox_depth()
        yield GaugeMetricFamily("winnow_outbox_messages", "Messages that wait to be sent.", depth)
        firing = firing_alerts(self._store, {task.key for task in self._tasks})
        rows = [(series, code, 1) for series, codes in firing.items() for code in codes]
        yield _gauge("alert_firing", "1 for each alert that is firing.", "series code", rows)
        quality = self._store.state.every(FaultCounts)
        rows = [
            (series, code, found.counts.get(code, 0))
            for series, found in quality.items()
            for code in FAULTS
            if series in self._series
        ]
        yield _gauge("flagged_intervals", "Recent intervals left out.", "series code", rows)
        reviews = self._store.state.every(Retained)
        retained = {name: review for name, review in reviews.items() if name in self._series}
        kept = [(name, review.kept) for name, review in retained.items()]
        yield _gauge("retained_samples", "Days that are trained on.", "series", kept)
        pruned = [(name, len(review.pruned)) for name, review in retained.items()]
        yield _gauge("pruned_samples", "Days pruned for their low value.", "series", pruned)

    def _scores(self) -> Iterator[Metric]:
        known = self._store.state.every(Totals)
        scored = [(s, kind_of(s), known[name]) for name, s in self._series.items() if name in known]
        errors = [(s.name, kind.measure.unit(s), found.mean("mae")) for s, kind, found in scored]
        yield _gauge(
            "forecast_error", "MAE of the last 30 scored forecasts.", "series unit", errors
        )
        for name, field, text in (
            ("forecast_cost", "cost", "What those forecasts' errors cost."),
            ("naive_cost", "naive_cost", "What the naive forecast's would have cost."),
        ):
            costs = [(s.name, f.cost_unit, f.sum(field)) for s, _, f in scored if f.cost_unit]
            yield _gauge(name, text, "series unit", costs)
        held = [(s.name, found.mean("coverage")) for s, _, found in scored]
        yield _gauge("band_coverage_ratio", "How often their outer band held.", "series", held)
        promised = [(s.name, s.promised) for s, _, _ in scored]
        yield _gauge("band_promised_ratio", "How often it should.", "series", promised)
        counts = [(s.name, len(found.points)) for s, _, found in scored]
        yield _gauge("scored_forecasts", "How many there are, up to 30.", "series", counts)


def _gauge(name: str, text: str, labels: str, rows: Rows) -> Metric:
    family = GaugeMetricFamily(f"winnow_{name}", text, labels=labels.split())
    for *values, value in rows:
        family.add_metric(values, value)
    return family
