"""Look a series over for a sick feed, and for errors that drift."""

import numpy as np

from winnow.forecaster.drift import error_growth
from winnow.forecaster.history import read_history
from winnow.forecaster.outcome import Outcome
from winnow.forecaster.silence import silence
from winnow.forecaster.state import Key, State, Value
from winnow.forecaster.state.records import whole_record
from winnow.forecaster.streams import driver_streams, own_stream
from winnow.kinds.registry import kind_of
from winnow.schemas.durations import EVER
from winnow.schemas.outputs import stamp
from winnow.schemas.series import Series
from winnow.timeline.quality import FAULTS
from winnow.timeline.source import FactSource
from winnow.timeline.track import Track

_DRIFT_BEGINS, _DRIFT_ENDS = 1.5, 1.2


class FaultCounts(Value):
    """How many of a series' recent intervals have each fault, by its code."""

    stored_as = "faults"

    counts: dict[str, int]


def inspect(
    facts: FactSource, state: State, series: Series, at: int, since: int | None, drifting: bool
) -> Outcome:
    """Look at what came after `since`, or at everything. `drifting` is the last look's verdict."""
    schedule = kind_of(series).schedule
    back, since = (schedule.memory, -EVER) if since is None else (schedule.lookback, since)
    history = read_history(facts, series, at, back, schedule.main_product.horizon(series))
    reading = facts.last_arrival([own_stream(series)], at)
    driver = facts.last_arrival(driver_streams(series), at)

    conditions: dict[str, str | None] = {"error_drift": None}
    growth = error_growth(whole_record(state, series, schedule.main_product.name))
    if growth >= (_DRIFT_ENDS if drifting else _DRIFT_BEGINS):
        conditions["error_drift"] = (
            f"Recent forecast errors are {growth:.1f} times their usual size."
        )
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
    conditions["feed_silent"] = silence(facts, series, at)

    recent = at - schedule.lookback
    counts = {code: len(np.unique(t.time[t.time >= recent])) for code, t in history.faults.items()}
    return Outcome(
        state={Key(FaultCounts, series.name): FaultCounts(counts=counts)},
        conditions={(series.name, code): problem for code, problem in conditions.items()},
    )
