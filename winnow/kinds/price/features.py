"""What a day-ahead price forecast is made from."""

import numpy as np

from winnow.kinds.price.merit_order import merit_prices
from winnow.models.samples import Targets
from winnow.schemas.durations import DAY, HOUR
from winnow.timeline.arrays import Floats, first_known, mean_known, median_known
from winnow.timeline.calendars import weekday
from winnow.timeline.history import History

PRICE_LAGS = ("price-1d", "price-2d", "price-3d", "price-week")
_HOLD = 30 * DAY
_WEDNESDAY = 2


def features(history: History, targets: Targets) -> dict[str, Floats]:
    """Named columns, each (n,): prices on earlier days, drivers now and then, and the calendar.

    Prices are in the series' unit. Bidders react to earlier rounds late, which the lags capture.
    """
    grid, issued = history.grid, targets.issued
    day = grid.day(targets.start)
    back = [targets.lead + 1, targets.lead + 2, targets.lead + 3, (targets.lead // 7 + 1) * 7]
    then = dict(zip(PRICE_LAGS, (grid.days_earlier(targets.start, n) for n in back), strict=True))
    prices = {name: history.readings.at(times, issued) for name, times in then.items()}
    _, last = history.readings.latest(targets.start, issued, _HOLD)
    newest = first_known(*prices.values(), last)
    columns = {name: first_known(values, newest) for name, values in prices.items()}
    changes = abs(np.diff(list(prices.values()), axis=0))

    for suffix, times in (
        ("", targets.start),
        ("-1d", then["price-1d"]),
        ("-week", then["price-week"]),
    ):
        for name, track in history.indicators.items():
            # An hourly load forecast is for its hour; a monthly index holds until the next.
            hold = track.spacing - 1 if track.spacing < DAY else 3 * track.spacing + _HOLD
            columns[f"driver{suffix}.{name}"] = track.latest(times, issued, hold)[1]
        for name, track in history.weather.items():
            columns[f"driver{suffix}.{name}"] = track.around(times + grid.step // 2, issued)

    calendar = history.calendar
    worked = calendar.is_make_up_workday(day)
    in_or_after_weekend = calendar.is_weekend(np.array([day, day - 1])).any(axis=0) & ~worked
    return (
        columns
        | merit_prices(history, targets)
        | _levels(history, targets, newest)
        | {
            "change": mean_known(changes, axis=0),
            "weekday": np.where(worked, _WEDNESDAY, weekday(day)).astype(float),
            "in_or_after_weekend": in_or_after_weekend.astype(float),
            "holiday": calendar.is_holiday(day).astype(float),
            "holiday-1d": calendar.is_holiday(day - back[0]).astype(float),
        }
    )


def _levels(history: History, targets: Targets, newest: Floats) -> dict[str, Floats]:
    """The last week's median at this time of day, and the median price of a week and a month."""
    days = targets.lead[:, None] + np.arange(1, 8)
    week = history.readings.at(targets.start[:, None] - days * DAY, targets.issued[:, None])
    issued, row = np.unique(targets.issued, return_inverse=True)
    probes = history.grid.floor(issued[:, None] - np.arange(-2, 132) * 5 * HOUR)
    month = history.readings.at(probes, issued[:, None])
    return {
        "price-usual": first_known(median_known(week), newest),
        "level-week": first_known(median_known(month[:, :34])[row], newest),
        "level-month": first_known(median_known(month)[row], newest),
    }
