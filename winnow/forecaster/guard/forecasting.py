"""Guard one forecast: set aside what is implausible, estimate what is missing, find the level."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from winnow.forecaster.drift import error_leap
from winnow.forecaster.guard import warnings
from winnow.forecaster.guard.estimates import ERRORS, Estimate, estimate, has_gap, last_sound_value
from winnow.forecaster.guard.inputs import Screened, screen_inputs
from winnow.forecaster.guard.levels import Levels, find_levels, restated
from winnow.forecaster.guard.profile import GOOD_ESTIMATE, Profile, has_value, occasions
from winnow.forecaster.guard.reference import is_quick, is_within_a_day
from winnow.forecaster.guard.spoiled import without_days
from winnow.forecaster.guard.verdicts import Verdict
from winnow.forecaster.record import Record
from winnow.kinds.registry import kind_of
from winnow.models.samples import Targets
from winnow.schemas.durations import DAY
from winnow.schemas.outputs import ForecastWarning
from winnow.timeline.arrays import Mask
from winnow.timeline.history import History
from winnow.timeline.track import Track

_DAYS_TO_ESTIMATE_FROM = 90
_LAGS_REACH = 9 * DAY
_BETTER_THAN_NAIVE = 0.5
"""The share of its variance that the estimate of an indispensable input must explain."""


@dataclass(frozen=True)
class Guarded:
    """What the models may read for one forecast."""

    history: History
    """With sound or estimated inputs, and its readings at one level and without spoiled days."""
    targets: Targets
    scenarios: int
    """How many other values the estimated inputs might have had.

    Each scenario is a version of them that becomes known one second after the one before, so that
    a single look-up, as of those seconds, serves them all.
    """
    estimated: Mask
    """The rows that lack an input, (n,)."""
    doubted: set[str]
    """The inputs that are lacking, or were set aside."""
    levels: Levels
    link_is_back: bool
    """Whether an input that froze as the output stopped is moving again.

    Then both were one failure, of the site or of its data link, and it is likely to be over.
    """
    profile: Profile
    record: Record
    """Without the days that a change of level upset."""
    error_leap: float
    """How many times their usual size the last days' errors were, if that is beyond chance."""
    warnings: list[ForecastWarning]


def guard(
    history: History,
    targets: Targets,
    profile: Profile,
    record: Record,
    read_since: Callable[[int], History],
) -> Guarded:
    """`read_since` gives the same history from an earlier time on, for a day that needs it."""
    screened = screen_inputs(replace(history, site=profile.site), profile.inputs)
    lacking = _lacking(screened.sound, targets, profile)
    if lacking:
        last = min(history.as_of, *(profile.last_seen[name] for name in lacking))
        first = last - _DAYS_TO_ESTIMATE_FROM * DAY
        if first < history.as_of - kind_of(history.series).schedule.lookback:
            screened = screen_inputs(replace(read_since(first), site=profile.site), profile.inputs)
    set_aside = _set_aside(screened, targets, profile)
    guesses = _estimates(screened, targets, lacking, set_aside)
    in_doubt = guesses.keys() & {*lacking, *set_aside}
    filled = screened.sound.with_drivers(
        {name: _with(screened.sound, name, one, name in in_doubt) for name, one in guesses.items()}
    )
    spoiled = profile.spoiled.days_in(filled, profile.level)
    filled = without_days(filled, spoiled)
    levels = find_levels(filled, profile.level)
    for seen in (profile.levels, levels):
        record = record.take(~seen.upsets(history, history.grid.at(record.day)))
    is_daily = is_within_a_day(history) and not levels.is_unsettled(history)
    leap = error_leap(record, int(history.grid.day(history.as_of))) if is_daily else 1.0
    found = [
        warnings.implausible_input(set_aside),
        warnings.missing_input({n: rows for n, rows in lacking.items() if n not in set_aside}),
        warnings.level_change(history, levels),
        warnings.large_errors(leap),
        warnings.suspect_readings(history, levels)
        or warnings.spoiled_day(history, np.setdiff1d(spoiled, profile.spoiled.days)),
        warnings.calendar_incomplete(history, targets),
    ]
    return Guarded(
        restated(filled, levels),
        targets,
        2 * ERRORS * bool(in_doubt),
        np.any([np.full(len(targets.start), bool(set_aside)), *lacking.values()], axis=0),
        {*lacking, *set_aside},
        levels,
        bool(_frozen_with_the_output(screened, levels) - {*set_aside, *lacking}),
        profile,
        record,
        leap,
        [warning for warning in found if warning],
    )


def _lacking(history: History, targets: Targets, profile: Profile) -> dict[str, Mask]:
    """For each input that a forecast like this usually has, the rows that do not."""
    occasion, found = occasions(history, targets), {}
    stopped = kind_of(history.series).shutdowns.certain(history, targets.start)
    for name, expected in profile.expected.items():
        if expected == [-1]:
            now = np.full(len(occasion), history.as_of)
            rows = np.isnan(history.drivers.get(name, Track.empty()).holding(now, now))
        elif (rows := ~has_value(history, name, targets)).any():
            rows &= np.isin(occasion, expected) & ~stopped
        if rows.any() and name not in profile.unused:
            found[name] = rows
    return found


def _set_aside(screened: Screened, targets: Targets, profile: Profile) -> dict[str, Verdict]:
    """The inputs whose last word on these intervals, or last word at all, is implausible."""
    found = {}
    for name, verdicts in screened.verdicts.items():
        last = verdicts.final()
        until = last.time + (0 if name in screened.raw.weather else verdicts.spacing)
        read = (last.time < targets.end[-1]) & (until > targets.start[0])
        # Weather that ends before the forecast begins is simply missing.
        read[-1] |= not read.any() and not profile.expected.get(name, [-1])[1:]
        if last.value[read].any() and name not in profile.unused:
            found[name] = Verdict(int(last.value[read].max()))
    return found


def _frozen_with_the_output(screened: Screened, levels: Levels) -> set[str]:
    """The inputs that froze within a day of the start of a standstill which still lasts."""
    found = set()
    for name, verdicts in screened.verdicts.items() if levels.factors[-1] == 0 else ():
        frozen = verdicts.time[verdicts.value == Verdict.FROZEN]
        if len(frozen) and abs(frozen[0] - levels.since[-1]) <= DAY:
            found.add(name)
    return found


def _estimates(
    screened: Screened, targets: Targets, lacking: dict[str, Mask], set_aside: dict[str, Verdict]
) -> dict[str, Estimate]:
    history, found = screened.sound, {}
    kind, since = kind_of(history.series), history.as_of - _LAGS_REACH
    for name, track in history.drivers.items():
        if not is_quick(history, track):
            if name in set_aside:
                raw = screened.raw.drivers[name].final()
                found[name] = last_sound_value(track, raw.time[raw.time > track.time[-1]])
        elif name in lacking or has_gap(track, since):
            end = track.time[-1]
            if name in lacking:
                end = max(end, targets.end[lacking[name]].max() + (name in history.weather))
            guess = estimate(history, name, since, end, hindsight=True)
            least = _BETTER_THAN_NAIVE if kind.quality.cannot_do_without(name) else -np.inf
            # An earlier day's gap is filled where a training would have filled it.
            found[name] = guess.where(
                guess.explained >= (least if name in lacking else GOOD_ESTIMATE)
            )
    return {name: guess for name, guess in found.items() if len(guess.time)}


def _with(history: History, name: str, guess: Estimate, in_doubt: bool) -> Track:
    """The input with its estimate and, if that is in doubt, each error of it in both directions."""
    track = history.drivers[name]
    errors = np.r_[0 * guess.errors[:1], guess.errors, -guess.errors][: None if in_doubt else 1]
    values = (guess.value + errors).clip(0 if track.value.min() >= 0 else None)
    known_at = history.as_of + np.arange(len(values)).repeat(len(guess.time))
    return Track.joined([track, Track(np.tile(guess.time, len(values)), known_at, values.ravel())])
