"""What a monthly forecast is made from. Figures are multiples of the last twelve months' mean."""

from functools import cache

import numpy as np

from winnow.kinds.periods import figures_back, logs
from winnow.models.samples import LABEL, Samples, Targets
from winnow.schemas.durations import DAY, YEAR
from winnow.timeline.arrays import Floats, Ints, first_known, mean_known
from winnow.timeline.calendars import Calendar, day_number, holiday_calendar
from winnow.timeline.history import History

YEARS = 6
MONTHS = 12 * YEARS
_FESTIVAL = np.arange(-7, 15)
"""The days around the Spring Festival on which factories are shut or slow."""


def scale(history: History, targets: Targets) -> Floats:
    """Each target's scale, (n,): the mean of the last twelve figures, in the series' unit."""
    _, past, row = figures_back(history, targets, 12)
    return np.maximum(mean_known(past), 1e-9)[row]


def features(history: History, targets: Targets) -> dict[str, Floats]:
    """Six years of figures, how the month's calendar differs from theirs, and the indicators."""
    grid, calendar = history.grid, history.calendar
    starts, past, row = figures_back(history, targets, MONTHS)
    past = past / np.maximum(mean_known(past[:, :12]), 1e-9)[:, None]
    ahead = grid.month(targets.start) - grid.month(starts[row, 0])
    columns = {
        "ahead": ahead.astype(float),
        "volatility": mean_known(abs(logs(past[:, :36]) - logs(past[:, 12:48])))[row],
        **{f"past.{back}": past[row, back] for back in range(MONTHS)},
    }
    months, same = np.unique(
        grid.month(targets.start)[:, None] - 12 * np.arange(YEARS + 1), return_inverse=True
    )
    table = np.array([_calendar_of(int(month), calendar) for month in months]).reshape(-1, 3)[same]
    known = np.isfinite(past[row[:, None], (12 - ahead[:, None] + 12 * np.arange(YEARS)) % MONTHS])
    for number, name in enumerate(("days", "working_days", "spring_festival")):
        now, before = table[:, 0, number], np.where(known, table[:, 1:, number], np.nan)
        columns[f"calendar.{name}"] = np.nan_to_num(now - mean_known(before))
        columns[f"calendar.{name}_last_year"] = now - table[:, 1, number]
    for name, track in (history.indicators | history.weather).items():
        time, newest = track.latest(targets.issued, targets.issued, YEAR)
        year_before = track.latest(time - YEAR + 20 * DAY, targets.issued, YEAR // 4)[1]
        columns[f"indicator.{name}"] = _growth(newest, year_before)
        then = [
            track.latest(grid.shift(targets.start, n) - 1, history.as_of, YEAR // 4)[1]
            for n in (1, -11)
        ]
        columns[f"{LABEL}{name}"] = _growth(*then)
    return columns


def known_months(samples: Samples) -> tuple[Floats, Ints]:
    """Each distinct issue's figures, newest first, (issues, MONTHS), and each row's issue, (n,)."""
    keys = np.c_[samples.issued, samples.member]
    _, first, row = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    return samples.take(first).with_features([f"past.{back}" for back in range(MONTHS)]).x, row


def past_months(samples: Samples) -> tuple[Floats, Ints]:
    """Each distinct issue's figures, oldest first, (issues, MONTHS), and each row's issue, (n,).

    A missing month is the same month of the nearest year that has it, and else the mean.
    """
    past, row = known_months(samples)
    years = list(past.reshape(-1, YEARS, 12).transpose(1, 0, 2))
    for number in range(YEARS):
        nearest = sorted(range(YEARS), key=lambda other: abs(other - number))
        years[number] = first_known(*(years[other] for other in nearest), 1.0)
    return np.maximum(np.hstack(years)[:, ::-1], 0.02), row


def months_ahead(samples: Samples) -> Ints:
    """Each row's horizon, (n,), from 0 for the month after the last figure to 11."""
    return np.nan_to_num(samples["ahead"] - 1).astype(np.int64).clip(0, 11)


def _growth(now: Floats, before: Floats) -> Floats:
    """The change over the mean size of both, which stays within ±2 even through zero."""
    return 2 * (now - before) / (abs(now) + abs(before) + 1e-12)


@cache
def _calendar_of(month: int, calendar: Calendar) -> tuple[float, float, float]:
    """A month's log length in days, and the shares of its days worked and near the festival."""
    first, end = np.array([month, month + 1], "datetime64[M]").astype("datetime64[D]").astype(int)
    days, year, festival = np.arange(first, end), 1970 + month // 12, 0.0
    if calendar.code and calendar.code.startswith(("CN", "TW", "HK", "MO")):
        named = holiday_calendar("CN", year).get_named("Spring Festival")
        if dates := [day_number(day) for day in named if day.year == year]:
            festival = float(np.isin(days, min(dates) + _FESTIVAL).mean())
    return float(np.log(len(days))), 1 - float(calendar.is_day_off(days).mean()), festival
