"""Read what may be known of a series at some moment, with whatever is sick kept apart."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from winnow.forecaster.streams import driver_streams, own_stream
from winnow.kinds.registry import kind_of
from winnow.schemas.durations import DAY, HOUR
from winnow.schemas.inputs import LONGEST_RESTRICTION
from winnow.schemas.series import Series
from winnow.timeline import quality
from winnow.timeline.arrays import Ints, first_known, is_among, mean_known
from winnow.timeline.facts import Facts, Stream
from winnow.timeline.grid import Grid
from winnow.timeline.history import History
from winnow.timeline.intervals import track_on_intervals
from winnow.timeline.resample import with_share_reporting
from winnow.timeline.source import FactSource
from winnow.timeline.track import Track, share_stamps
from winnow.timeline.weather import with_wind_vectors

_CONTEXT = 15 * DAY
"""A reading is judged with this much of what came before it."""
_FEW_MEMBERS = 0.02
"""A portfolio's total is not known where members of more than this share of it lack a figure."""
_ENOUGH_PARTS = 0.75
"""With fewer of the turbines than this, a sum is scored but not learnt from."""


def read_history(source: FactSource, series: Series, as_of: int, back: int, ahead: int) -> History:
    """Readings and drivers about the times from `back` before `as_of` to `ahead` after it."""
    return _read(source, series, as_of - back, as_of + ahead, as_of, series.sources)


def read_truth(source: FactSource, series: Series, first: int, end: int, as_of: int) -> History:
    """Enough of a history to tell which readings from `first` up to `end` are sound."""
    if series.members:
        return _added_up(source, series, first, end, as_of, read_truth)
    context = max(_CONTEXT, 36 * Grid.of(series).step)
    return _read(source, series, first - context, end, as_of, series.sources[:1])


def read_metered(source: FactSource, series: Series, first: int, end: int, as_of: int) -> History:
    """The same, in which what was made under curtailment counts as delivered too."""
    if series.members:
        return _added_up(source, series, first, end, as_of, read_metered)
    truth = read_truth(source, series, first, end, as_of)
    return replace(truth, delivered=truth.metered) if len(truth.metered.time) else truth


def read_span(source: FactSource, series: Series, first: int, end: int, as_of: int) -> History:
    """Readings and drivers about the times from `first` up to `end`."""
    return _read(source, series, first, end, as_of, series.sources)


def read_readings(source: FactSource, series: Series, first: int, end: int, as_of: int) -> Track:
    """The series' own sound figures from `first` up to `end`."""
    readings = read_truth(source, series, first, end, as_of).readings
    return readings.where(readings.time >= first)


def spans_read(series: Series, first: int, end: int) -> dict[Stream, tuple[int, int]]:
    """Each stream that `read_span` reads, and the times that it asks of it."""
    own = own_stream(series)
    sisters = [Stream(own.topic, name) for name in series.sisters or ()]
    spans = dict.fromkeys([own, *sisters, *driver_streams(series)], (first, end))
    if series.capacity_mw is not None:
        spans[Stream("availability", series.name)] = first - LONGEST_RESTRICTION, end
    return spans


def _added_up(
    source: FactSource,
    series: Series,
    first: int,
    end: int,
    as_of: int,
    read: Callable[..., History],
) -> History:
    """A portfolio's truth. In a large one, a few members that lack a figure count at their mean."""
    grid, members = Grid.of(series), [series.links.named[name] for name in series.shares]
    tracks = [_with_nights(read(source, one, first, end, as_of), first) for one in members]
    starts = grid.between(first, min(end, 1 + max(t.time.max(initial=first) for t in tracks)))
    table = np.array(
        [
            track_on_intervals(track, Grid.of(one), starts, grid)
            for one, track in zip(members, tracks, strict=True)
        ]
    )
    # Also by the readings before the span, or a silent solar plant would be as small as its nights.
    earlier = [mean_known(abs(track.value)) for track in tracks]
    weights, sizes = (
        np.array(list(series.shares.values())),
        np.fmax(mean_known(abs(table)), earlier),
    )
    sizes = abs(weights) * first_known(sizes, mean_known(sizes))
    known = sizes @ np.isnan(table) <= _FEW_MEMBERS * sizes.sum()
    known &= (sizes.sum() > 0) | ~np.isnan(table).any(axis=0)
    usual = first_known(mean_known(table), mean_known(table, (0, 1)))
    total = (weights @ first_known(table, usual[:, None]))[known]
    track = Track(starts[known], np.full(len(total), as_of), total)
    empty = History.empty(series, as_of)
    return replace(empty, readings=track, delivered=track, members=list(table[:, known]))


def _with_nights(truth: History, first: int) -> Track:
    """What it delivered, and 0 while it was surely shut down, when a meter may send nothing."""
    if not len((delivered := truth.delivered).time):
        return delivered
    last = min(truth.as_of - truth.grid.step, delivered.time.max(initial=first) + DAY)
    first = max(first, delivered.time.min(initial=last) - DAY)
    gaps = np.setdiff1d(truth.grid.between(first, last + 1), delivered.time)
    gaps = gaps[kind_of(truth.series).shutdowns.certain(truth, gaps)]
    return Track.joined([delivered, Track(gaps, gaps, np.zeros(len(gaps)))])


def _read(
    source: FactSource, series: Series, first: int, end: int, as_of: int, sources: tuple[str, ...]
) -> History:
    drivers: dict[str, dict[str, Track]] = {"weather": {}, "indicators": {}}
    impossible: dict[str, Track] = {}
    for stream in driver_streams(series):
        if stream.name in sources and len(facts := source.read(stream, first, end)):
            facts = facts.known_at(as_of)
            facts, bad = quality.without(facts, quality.impossible_drivers(facts))
            facts = with_wind_vectors(facts)
            prefix = "" if stream.name == sources[0] else f"{stream.name}:"
            tracks = {prefix + name: facts.track(name) for name in sorted(facts.values)}
            share_stamps(tracks)
            drivers[stream.topic] |= tracks
            impossible |= {prefix + name: track for name, track in bad.items()}
    notices = Facts.empty()
    if series.capacity_mw is not None:
        notices = source.read(Stream("availability", series.name), first - LONGEST_RESTRICTION, end)
    if len(notices):
        notices = notices.take(notices.column("end") > first).known_at(as_of)
    own = source.read(own_stream(series), first, end).known_at(as_of)
    sisters = []
    for name in series.sisters or ():
        kind = kind_of(series)
        track = source.read(Stream(kind.topic, name), first, end).known_at(as_of).track(kind.field)
        sisters.append(track.where(~kind.quality.impossible(series, track.value)))
    faults = {"impossible_weather": Track.joined([Track.empty(), *impossible.values()])}
    unread, weather, indicators = (Track.empty(),) * 3, drivers["weather"], drivers["indicators"]
    return _screened(
        History(
            series, as_of, *unread, own, notices, faults, sisters, weather, indicators, impossible
        )
    )


def _screened(history: History) -> History:
    """Put the readings on the grid. Impossible ones go first, or they would spoil a mean."""
    series, kind, grid = history.series, kind_of(history.series), history.grid
    values = history.facts.column(kind.field)
    facts, impossible = quality.without(
        history.facts, {kind.field: kind.quality.impossible(series, values)}
    )
    every, reporting = with_share_reporting(facts, kind.field, grid, series.parts)
    readings = _without(every, reporting.time[reporting.value < _ENOUGH_PARTS])
    history, last = replace(history, facts=facts, readings=readings), readings.final()

    flags = kind.quality.faults(history)
    marks = facts.track("refused").final() if "refused" in facts.values else Track.empty()
    marks = _without(marks, facts.time[np.isfinite(facts.column(kind.field))])
    doubtful = quality.among_refused(last, marks.time)
    flags["wrong_unit"] = flags.get("wrong_unit", False) | doubtful
    faults = {code: last.where(rows) for code, rows in flags.items()}
    faults["wrong_unit"] = Track.joined([faults["wrong_unit"], marks])
    faults["impossible_reading"] = impossible.get(kind.field, Track.empty())
    # The newest readings of the other turbines may still be on their way.
    overdue = reporting.time + HOUR <= every.time.max(initial=0)
    asleep = kind.quality.parts_may_sleep(history, reporting.time)
    faults["silent_turbine"] = reporting.where(overdue & ~asleep)

    held_back = every.time[kind.quality.held_back(history, every.time)]
    # An outage teaches the models nothing, but it happened, and cost what it cost.
    outage = np.concatenate([last.time[flags.pop(code, slice(0))] for code in quality.OUTAGES])
    flagged = last.time[np.any([*flags.values()], axis=0)]
    unknown = np.append(held_back, flagged)
    return replace(
        history,
        readings=_without(readings, np.append(unknown, outage)),
        delivered=_without(every, unknown),
        metered=_without(every, flagged) if len(held_back) else Track.empty(),
        reporting=reporting,
        faults={
            code: found for code, found in (history.faults | faults).items() if len(found.time)
        },
    )


def _without(track: Track, times: Ints) -> Track:
    return track.where(~is_among(track.time, times)) if len(times) and len(track.time) else track
