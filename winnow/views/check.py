"""What the files held for each series and source, for the terminal."""

from collections.abc import Iterator

import numpy as np

from winnow.feeds.draft.toml import listed
from winnow.forecaster.history import read_history
from winnow.forecaster.streams import driver_streams, own_stream
from winnow.kinds.registry import kind_of
from winnow.schemas.durations import DAY, EVER, HOUR, MINUTE, YEAR
from winnow.schemas.series import Series
from winnow.schemas.settings import Settings
from winnow.store.store import Store
from winnow.timeline.arrays import Ints
from winnow.timeline.facts import Stream
from winnow.timeline.history import History
from winnow.timeline.quality import FAULTS
from winnow.views import suspicions
from winnow.views.doubts import doubts
from winnow.views.tally import Arrivals, Tally
from winnow.views.wording import figure, local_time

_REASONS_SHOWN = 8


def check_lines(store: Store, settings: Settings, tally: Tally) -> Iterator[str]:
    """A paragraph for each series and each source. Times are local."""
    described: set[Stream] = set()
    for series in settings.series.values():
        yield f"{series.name} ({series.kind}, {series.timezone})"
        yield from (f"  {line}" for line in _series(store, series, tally))
        for stream in driver_streams(series):
            if stream in tally.streams and stream not in described:
                described.add(stream)
                yield f"{stream.name} ({stream.topic})"
                yield from (f"  {line}" for line in _source(store, series, stream, tally))
    if others := list(_refused(tally, None)):
        yield "Other lines"
        yield from (f"  {line}" for line in others)


def _series(store: Store, series: Series, tally: Tally) -> Iterator[str]:
    if series.members:
        yield f"Adds up: {listed(list(series.members))}. Rows under its own name are passed over"
        return
    arrivals = tally.streams.get(own_stream(series))
    if not arrivals:
        yield from _refused(tally, series.name)
        yield "Check: No file has readings of it. Check `series` and `topic` under [[files]]."
        return
    yield from _extent(series, arrivals, "readings")
    yield from _refused(tally, series.name)
    times = arrivals.times()
    last_known = store.facts.last_arrival([own_stream(series), *driver_streams(series)], EVER)
    as_of = max(int(times[-1]), last_known or 0) + DAY
    history = read_history(store.facts, series, as_of, as_of - int(times[0]) + YEAR, DAY)
    yield from _flagged(history)
    yield _usable(history)
    own = kind_of(series).quality.suspicions
    for suspicion in (own, suspicions.running_count, suspicions.unseen_weather, doubts):
        yield from (f"Check: {sign}" for sign in suspicion(history))


def _source(store: Store, series: Series, stream: Stream, tally: Tally) -> Iterator[str]:
    times = tally.streams[stream].times()
    facts = store.facts.read(stream, int(times[0]), int(times[-1]) + 1)
    yield from _extent(series, tally.streams[stream], "rows")
    yield f"Values: {', '.join(sorted(facts.values))}"
    if stream.topic == "weather":
        yield from (f"Check: {sign}" for sign in suspicions.weather_units(facts))


def _extent(series: Series, arrivals: Arrivals, noun: str) -> Iterator[str]:
    times = arrivals.times()
    span = f"{local_time(series, times[0])} to {local_time(series, times[-1])}"
    if len(times) == 1:
        yield f"Read: {len(arrivals):,} {noun}, {span}"
    else:
        steps = np.diff(times)
        cadence = int(np.quantile(steps, 0.5, method="lower"))
        yield f"Read: {len(arrivals):,} {noun}, {span}, every {_length(cadence)}"
        # Months differ in length, so a gap is clearly more than one step.
        if len(gaps := np.flatnonzero(steps > 1.5 * cadence)):
            missing, longest = int((np.rint(steps[gaps] / cadence) - 1).sum()), steps.argmax()
            yield (
                f"Gaps: {len(gaps):,}, with {missing:,} missing; the longest is "
                f"{_length(steps[longest] - cadence)} after {local_time(series, times[longest])}"
            )
        else:
            yield "Gaps: none"
    repeats, conflicts = arrivals.repeats()
    conflicting = f", of which {conflicts:,} with another value (the later counts)"
    yield f"Duplicates: {repeats:,}{conflicting}" if repeats else "Duplicates: none"


def _refused(tally: Tally, series: str | None) -> Iterator[str]:
    refusals = tally.refusals(series)
    for count, first in refusals[:_REASONS_SHOWN]:
        yield f"Refused: {count:,} like {first.where}: {first.reason}"
    if rest := sum(count for count, _ in refusals[_REASONS_SHOWN:]):
        yield f"Refused: {rest:,} for other reasons"


def _flagged(history: History) -> Iterator[str]:
    for code, flagged in sorted(history.faults.items()):
        if len(times := np.unique(flagged.time)):
            runs = _runs(times, max(history.grid.step, history.readings.spacing))
            longest = max(runs, key=len)
            first, last = (local_time(history.series, time) for time in longest[[0, -1]])
            yield (
                f"Flagged: {len(times):,} {FAULTS[code]}. "
                f"Runs: {len(runs):,}, the longest from {first} to {last}"
            )


def _usable(history: History) -> str:
    series, values = history.series, history.readings.final().value
    if not len(values):
        return "Check: No interval is usable. Check `resolution` and `parts`, and any flags above."
    low, mean, high = (figure(value) for value in (values.min(), values.mean(), values.max()))
    unit = kind_of(series).measure.unit(series)
    return f"Usable: {len(values):,} intervals, {low} to {high} {unit}, mean {mean}"


def _runs(times: Ints, step: int) -> list[Ints]:
    return np.split(times, np.flatnonzero(np.diff(times) > step) + 1)


def _length(seconds: int) -> str:
    for size, unit in ((DAY, "d"), (HOUR, "h"), (MINUTE, "min")):
        if seconds >= size:
            return f"{round(seconds / size, 1):g} {unit}"
    return f"{seconds} s"
