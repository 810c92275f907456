"""What a load is forecast from where no weather reaches: like days of earlier years, grown.

Those days had the season's usual weather, so their mean is the load's climate. Loads are multiples
of the last week's mean, as in the day-ahead features.
"""

import numpy as np

from winnow.kinds.load.features import calendar_columns, level
from winnow.kinds.load.level_step import step_factors
from winnow.kinds.load.like_days import LikeDays
from winnow.models.samples import Targets
from winnow.schemas.durations import DAY
from winnow.timeline.arrays import Floats, Ints, Mask, first_known, mean_known
from winnow.timeline.history import History

_DAYS_READ = 3 * 365
LOOKBACK = _DAYS_READ * DAY
_SPAN_DAYS = {"week": 7, "month": 28, "quarter": 91, "year": 364}
_ENOUGH_DAYS = 28
_WHOLE_DAY = 0.9
_LOADS = ("climate", "size", "swing", "recent", "week")
_IN_THE_CLIMATE = ("season", "summer_time", "year_end")
_NAIVE_SPREAD, _SPREAD_OF_SEASONS, _SEASON_DAYS = 0.08, 0.1, 45
"""The naive forecast's band opens as the season moves on from the weeks that it has seen."""


def features(history: History, targets: Targets) -> dict[str, Floats]:
    """Named columns, each (n,): the climate, how the load has lately stood to it, the calendar.

    `load.size` is the climate's mean over the day, and `load.swing` how much its like days differ.
    """
    grid, now = history.grid, int(history.grid.day(history.as_of))
    day, slot, today = grid.day(targets.start), grid.slot(targets.start), grid.day(targets.issued)
    days = np.arange(today.min(initial=now) - _DAYS_READ, day.max(initial=now) + 1)
    load, known_at = _by_day_and_slot(history, days)
    like, off = LikeDays.of(history.calendar, days), history.calendar.is_day_off(days)
    names = [*(f"load.{name}" for name in _LOADS), *(f"above.{name}" for name in _SPAN_DAYS)]
    columns = {name: np.full(len(day), np.nan) for name in names[:-1]}
    for issued in np.unique(targets.issued):
        rows = np.flatnonzero(targets.issued == issued)
        wanted, row = np.unique(day[rows] - days[0], return_inverse=True)
        seen = np.where(known_at <= issued, load, np.nan)
        for name, table in _of_issue(seen, like, off, today[rows[0]] - days[0], wanted).items():
            columns[name][rows] = np.broadcast_to(table, load[wanted].shape)[row, slot[rows]]
    scale, ahead = level(history, targets), (day - today).clip(1)
    columns |= {f"load.{name}": columns[f"load.{name}"] / scale for name in _LOADS}
    columns["load.usual"] = first_known(columns["load.climate"], columns["load.recent"])
    columns["spread"] = _NAIVE_SPREAD - _SPREAD_OF_SEASONS * np.expm1(-ahead / _SEASON_DAYS)
    calendar = calendar_columns(history, targets)
    columns |= {name: v for name, v in calendar.items() if not name.startswith(_IN_THE_CLIMATE)}
    return columns | {"log_days_ahead": np.log(ahead)}


def _by_day_and_slot(history: History, days: Ints) -> tuple[Floats, Ints]:
    """The readings, and when each became known, both (days, slots)."""
    grid, readings = history.grid, history.readings.final()
    readings = readings.where(np.isin(grid.day(readings.time), days))
    load = np.full((len(days), DAY // grid.step), np.nan)
    known_at = np.zeros(load.shape, np.int64)
    place = grid.day(readings.time) - days[0], grid.slot(readings.time)
    load[place], known_at[place] = readings.value, readings.available_at
    return load, known_at


def _of_issue(
    seen: Floats, like: LikeDays, off: Mask, today: int, wanted: Ints
) -> dict[str, Floats]:
    """One issue's columns in MW, each for (wanted, slots), from the (days, slots) that it saw."""
    seen = _at_one_level(seen, like, today)
    growth = _growth(_daily(seen), like, today)
    usual = first_known(growth["year"], growth["quarter"], growth["month"])
    usual = first_known(usual, usual[0] ** (1 + np.arange(len(usual))), 1.0)
    each, squares = (like.mean(seen**power, wanted) for power in (1, 2))
    climate = mean_known(each * usual[:, None, None], axis=0)
    swing = np.sqrt((squares - each**2).clip(0)) * usual[:, None, None]
    last = np.arange(today - _SPAN_DAYS["month"], today + 1)
    of_kind = np.array([mean_known(seen[last[off[last] == kind]], 0) for kind in (False, True)])
    recent = first_known(of_kind, mean_known(seen[last], 0))[off[wanted].astype(int)]
    years_ago = np.where(wanted - 364 < today, 364, 728)
    return {
        "load.climate": climate,
        "load.size": mean_known(abs(climate))[:, None],
        "load.swing": mean_known(swing, axis=0),
        "load.recent": first_known(recent, climate),
        # The naive forecast: the same weekday a year ago.
        "load.week": first_known(seen[wanted - years_ago], climate, recent),
        **{
            f"above.{name}": np.nan_to_num(mean_known(np.log(growth[name] / usual)))
            for name in ("week", "month", "quarter")
        },
    }


def _daily(seen: Floats) -> Floats:
    """Each whole day's mean size, (days,)."""
    is_whole = np.isfinite(seen).mean(axis=1) > _WHOLE_DAY
    return np.where(is_whole, mean_known(abs(seen)), np.nan)


def _at_one_level(seen: Floats, like: LikeDays, today: int) -> Floats:
    """Without a lasting step, which would otherwise be taken for growth that comes every year."""
    daily, past = _daily(seen), np.arange(today - _DAYS_READ, today)
    then, growth = like.mean(daily[:, None], past)[0, :, 0], np.full(len(daily), np.nan)
    usable = daily[past] * then > 0
    growth[past[usable]] = np.log(daily[past][usable] / then[usable])
    return seen * step_factors(growth)[:, None]


def _growth(daily: Floats, like: LikeDays, today: int) -> dict[str, Floats]:
    """Over each span up to today, the load as a multiple of each earlier year's, (years,)."""
    past = np.arange(today - _SPAN_DAYS["year"], today)
    then = like.mean(daily[:, None], past)[..., 0]
    both, growth = np.isfinite(then + daily[past]), {}
    for name, span in _SPAN_DAYS.items():
        now, before = (np.where(both, v, 0)[:, -span:].sum(axis=1) for v in (daily[past], then))
        enough = both[:, -span:].sum(axis=1) >= min(span / 2, _ENOUGH_DAYS)
        growth[name] = now / np.where(enough & (now * before > 0), before, np.nan)
    return growth
