"""What a load forecast is made from. Loads are multiples of the last week's mean."""

import re

import numpy as np

from winnow.models.samples import Samples, Targets
from winnow.schemas.durations import DAY, HOUR
from winnow.timeline.arrays import Floats, Ints, first_known, mean_known
from winnow.timeline.calendars import weekday
from winnow.timeline.history import History
from winnow.timeline.track import Track

LOOKBACK = 45 * DAY
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_THERMAL_LAGS = {"3h": (1, 2, 3), "12h": (4, 6, 9, 12), "2d": range(15, 52, 6)}
"""Buildings answer the weather late: the hours back that each mean is over."""


def level(history: History, targets: Targets) -> Floats:
    """Each target's scale in MW, (n,): the mean load of the last week that its issue had seen."""
    issued, row = np.unique(targets.issued, return_inverse=True)
    newest, _ = history.readings.latest(issued, issued, LOOKBACK)
    probes = history.grid.floor(newest[:, None] - np.arange(56) * 3 * HOUR)
    mean = mean_known(abs(history.readings.at(probes, issued[:, None])))
    return np.where(mean == 0, 1.0, mean)[row]


def features(history: History, targets: Targets) -> dict[str, Floats]:
    """Named columns, each (n,): earlier loads, the weather and the calendar.

    Each earlier day comes with its own weather and calendar, so that a model can allow for both.
    """
    grid, issued, start = history.grid, targets.issued, targets.start
    scale, temperatures = level(history, targets), _temperature(history)

    def load(times: Ints) -> Floats:
        return history.readings.at(times, issued) / scale

    def temperature_at(times: Ints) -> Floats:
        return temperatures.around(times + grid.step // 2, issued)

    back = np.maximum(grid.day(start) - grid.day(issued), 1)
    back += np.isnan(load(grid.days_earlier(start, back)))
    weeks = -(-back // 7) * 7
    newest, last = history.readings.latest(issued, issued, LOOKBACK)
    columns = {"days_back": back.astype(float), "temperature": temperature_at(start)}
    for name, days in (("day", back), ("days", back + 1), ("week", weeks), ("weeks", weeks + 7)):
        then = grid.days_earlier(start, days)
        columns[f"load.{name}"] = load(then)
        columns[f"temperature.{name}"] = first_known(temperature_at(then), columns["temperature"])
        columns[f"off.{name}"] = history.calendar.is_day_off(grid.day(then)).astype(float)
    loads = [name for name in columns if name.startswith("load.")]
    usual = mean_known(np.array([load(grid.days_earlier(start, back + n)) for n in range(7)]), 0)
    columns["load.usual"] = first_known(usual, *(columns[name] for name in loads), last / scale)
    columns |= {name: first_known(columns[name], columns["load.usual"]) for name in loads}

    # How far the newest readings are from those of earlier days corrects what the lags would say.
    fade = np.exp(-(start - newest).clip(0) / (6 * HOUR))
    for name, days in (("day", 1), ("week", 7)):
        then = grid.days_earlier(newest, days)
        change = np.nan_to_num(last / scale - load(then))
        columns |= {f"latest.{name}": change, f"fresh.{name}": change * fade}
        columns[f"latest.warmer_than_{name}"] = np.nan_to_num(
            temperature_at(newest) - temperature_at(then)
        )
    columns["fresh.load"] = np.nan_to_num(last / scale - 1) * fade
    columns["latest.off"] = history.calendar.is_day_off(grid.day(newest)).astype(float)
    columns["latest.temperature"] = first_known(temperature_at(newest), columns["temperature"])
    return (
        columns
        | _weather(history, targets, columns["temperature"])
        | calendar_columns(history, targets)
    )


def usual_load(samples: Samples) -> Floats:
    """Last week's mean at each row's time of day. Models forecast the change from it."""
    return np.nan_to_num(samples["load.usual"], nan=1)


def _temperature(history: History) -> Track:
    names = [name for name in history.weather if re.fullmatch(r"temperature_\d+m", name)]
    return history.weather[names[0]] if names else Track.empty()


def _weather(history: History, targets: Targets, now: Floats) -> dict[str, Floats]:
    """Temperatures before and around each interval, and other drivers. `now` fills the gaps."""
    temperatures, grid, issued = _temperature(history), history.grid, targets.issued
    middle = (targets.start + targets.end) // 2
    columns = {}
    for name, hours in _THERMAL_LAGS.items():
        earlier = temperatures.around(middle[:, None] - np.array(hours) * HOUR, issued[:, None])
        columns[f"temperature.lag{name}"] = first_known(mean_known(earlier), now)
    # These two are the same for a whole day or issue, so each is looked up once.
    keys, row = np.unique(np.c_[grid.day(middle), issued], axis=0, return_inverse=True)
    day = temperatures.around(grid.at(keys[:, :1]) + np.arange(3, 24, 2) * HOUR, keys[:, 1:])
    week = temperatures.around(keys[:, 1:] - np.arange(1, 169, 7) * HOUR, keys[:, 1:])
    columns["temperature.high"] = first_known(np.fmax.reduce(day, axis=1)[row], now)
    columns["temperature.low"] = first_known(np.fmin.reduce(day, axis=1)[row], now)
    columns["temperature.last_week"] = first_known(mean_known(week)[row], now)
    for family, days in (("driver", 0), ("driver_before", grid.day(middle) - grid.day(issued) + 1)):
        then = middle - days * DAY
        others = {
            name: track for name, track in history.weather.items() if track is not temperatures
        }
        columns |= {f"{family}.{name}": t.around(then, issued) for name, t in others.items()}
        columns |= {f"{family}.{n}": t.holding(then, issued) for n, t in history.indicators.items()}
    return columns


def calendar_columns(history: History, targets: Targets) -> dict[str, Floats]:
    """Days off, holidays, the season, the weekday and the time of day, each (n,)."""
    calendar, wall = history.calendar, history.grid.wall(targets.start)
    day = wall // DAY
    before, off, after = calendar.is_day_off(day + np.arange(-1, 2)[:, None]).astype(float)
    holidays = calendar.is_holiday(day + np.arange(-5, 6)[:, None])
    make_up, year = calendar.is_make_up_workday(day), 2 * np.pi * day / 365.2425
    columns = {
        "off": off,
        "off.before": before,
        "off.after": after,
        "holiday": holidays[5],
        "holidays_near": holidays.sum(axis=0),
        "bridge_day": before * after * (1 - off),
        "make_up_workday": make_up,
        "year_end": np.exp(-((((day + 2.5 + 182) % 365.2425 - 182) / 6) ** 2)),
        "season_sin": np.sin(year),
        "season_cos": np.cos(year),
        "summer_time": (wall - targets.start) / HOUR,
        **{name: (weekday(day) == n) & ~make_up for n, name in enumerate(WEEKDAYS)},
    }
    for n in (1, 2, 3, 4):
        turn = 2 * np.pi * n * (wall % DAY) / DAY
        columns |= {f"hour_sin{n}": np.sin(turn), f"hour_cos{n}": np.cos(turn)}
    return {name: values.astype(float) for name, values in columns.items()}
