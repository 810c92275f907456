"""The inspect step: alerts for a sick feed, and for errors that drift."""

import numpy as np

from winnow.forecaster.drift import error_growth
from winnow.schemas.durations import EVER
from winnow.schemas.outputs import stamp
from winnow.steps import learnt
from winnow.steps.history import read_history
from winnow.steps.silence import silence
from winnow.steps.tasks import Step, driver_streams, own_stream
from winnow.store.documents import Document
from winnow.store.store import Outcome, Store
from winnow.timeline.quality import FAULTS
from winnow.timeline.track import Track

_DRIFT_BEGINS, _DRIFT_ENDS = 1.5, 1.2


def inspect(store: Store, step: Step) -> Outcome:
    """Look at what came since the last inspection; at first, and after backfill, at everything."""
    series, kind = step.task.series, step.task.kind
    everything = not step.cursor.version or step.seen != step.cursor.seen
    back, since = (kind.memory, -EVER) if everything else (kind.lookback, step.cursor.done)
    history = read_history(store, series, step.due, back, step.task.product.horizon(series))
    reading = store.facts.last_arrival([own_stream(series)], step.due)
    driver = store.facts.last_arrival(driver_streams(series), step.due)

    conditions: dict[str, str | None] = {"error_drift": _drift(store, step)}
    for code, what in FAULTS.items():
        found = history.faults.get(code, Track.empty())
        times = np.unique(found.time[found.available_at > since])
        arrival = driver if code == "impossible_weather" else reading
        if len(times):
            span = f"from {stamp(times[0])} to {stamp(times[-1])}"
            fate = "are scored on the others" if code == "silent_turbine" else "are left out"
            conditions[code] = f"{len(times)} {what}, {span}, {fate}."
        elif arrival is not None and arrival > since:  # Silence is no recovery.
            conditions[code] = None
    conditions["feed_silent"] = silence(store, series, step.due)

    recent = step.due - kind.lookback
    counts = {code: len(np.unique(t.time[t.time >= recent])) for code, t in history.faults.items()}
    return Outcome(
        documents={learnt.quality_name(series.name): Document(counts, {})},
        conditions={(series.name, code): problem for code, problem in conditions.items()},
    )


def _drift(store: Store, step: Step) -> str | None:
    series = step.task.series
    growth = error_growth(learnt.whole_record(store, series, step.task.product.name))
    firing = "error_drift" in step.cursor.alerts.get(series.name, {})
    if growth < (_DRIFT_ENDS if firing else _DRIFT_BEGINS):
        return None
    return f"Recent forecast errors are {growth:.1f} times their usual size."
