"""Simulated sites whose drivers matter, and ways to spoil or read them."""

import numpy as np
import pandas as pd

from tests import sites
from winnow.demo import simulated

TIMES = sites.hours("2021-01-01", 75)
TOWN = sites.TOWN | {"models": ["regression"], "retention": {"enabled": False}}
MARKET = sites.MARKET | {"models": ["ridge"]}


def day(number):
    """The date of a day of TIMES, counted from 0."""
    return str(TIMES[24 * number].date())


def hours_of(first, end):
    return slice(24 * first, 24 * end)


def wandering(seed, alpha):
    """A smooth random course with a standard deviation of 1."""
    noise = pd.Series(np.random.default_rng(seed).normal(size=len(TIMES) + 200))
    course = noise.ewm(alpha=alpha).mean().ewm(alpha=0.3).mean().to_numpy()[200:]
    return (course - course.mean()) / course.std()


def _feeds(name, topic, field, figures, driver_topic, drivers):
    rows = pd.DataFrame(drivers).round(2).to_dict("records")
    return {
        topic: [
            {"series": name, "start": time.isoformat(), field: round(float(figure), 2)}
            for time, figure in zip(TIMES, figures, strict=True)
        ],
        driver_topic: [
            {
                "source": name,
                "issued_at": (time.normalize() - 18 * sites.HOUR).isoformat(),
                "time": time.isoformat(),
                "values": values,
            }
            for time, values in zip(TIMES, rows, strict=True)
        ],
    }


def farm(storm=0):
    """A 100 MW farm that runs in any wind, with two heights. `storm` is added to the wind."""
    speed = np.abs(8 + 3.2 * wandering(1, 0.08)) + storm
    power = 100 / (1 + np.exp(-(speed + wandering(2, 0.5) - 8.5) * 0.8))
    low = (0.72 * speed + 0.25 * wandering(3, 0.3)).clip(0)
    wind = {"wind_speed_100m": speed, "wind_speed_10m": low}
    return _feeds("farm", "generation", "power_mw", power, "weather", wind)


def plant():
    """A 10 MW solar plant."""
    made = simulated.solar(TIMES, 45, 10)
    light = {
        "shortwave_radiation": np.interp(
            np.arange(len(made)) - 0.5, range(len(made)), made.shortwave_radiation
        )
    }
    return _feeds("plant", "generation", "power_mw", 10 * made.share, "weather", light)


def town(heat_wave=0):
    """A load that rises with the heat."""
    daily = -np.cos((TIMES.hour.to_numpy() - 3) * np.pi / 12)
    heat = 17 + 4 * daily + 3.5 * wandering(4, 0.02) + heat_wave
    load = 400 + 60 * daily - 50 * (TIMES.day_of_week >= 5) + 7 * heat + 6 * wandering(5, 0.5)
    return _feeds("town", "load", "power_mw", load, "weather", {"temperature_2m": heat})


def market():
    """A price that follows forecasts of demand and of wind."""
    daily = -np.cos((TIMES.hour.to_numpy() - 4) * np.pi / 12)
    demand, wind = 9000 + 1500 * daily + 500 * wandering(6, 0.02), 2500 + 700 * wandering(7, 0.05)
    price = (demand - wind) / 150 + wandering(8, 0.4)
    drivers = {"demand": demand, "wind": wind}
    return _feeds("spot", "market", "price", price, "indicators", drivers)


PLACES = {
    "farm": (sites.FARM, farm),
    "plant": (sites.PLANT, plant),
    "town": (TOWN, town),
    "spot": (MARKET, market),
}


def spoil(feeds, first, end, name, change):
    """Give one driver other values on some days. `change` takes them all; None leaves it out."""
    rows = (feeds.get("weather") or feeds["indicators"])[hours_of(first, end)]
    old = np.array([row["values"].pop(name) for row in rows])
    for row, value in zip(rows, change(old) if change else (), strict=False):
        row["values"][name] = float(value)
    for topic in {"weather", "indicators"} & feeds.keys():
        feeds[topic] = [row for row in feeds[topic] if row["values"]]
    return feeds


def forecasts(folder, name, feeds, first, end, **settings):
    """The forecast of each day from `first` up to `end`, by its number, and every topic."""
    series = {name: PLACES[name][0] | settings}
    topics = sites.replayed(folder, series, feeds, day(first - 1), f"{day(end - 2)} 10:00")
    return dict(zip(range(first, end), topics["forecasts"], strict=True)), topics


def codes(message):
    return [warning["code"] for warning in message.get("warnings", [])]


def truth(feeds, number):
    rows = next(iter(feeds.values()))[hours_of(number, number + 1)]
    return np.array([row.get("power_mw", row.get("price")) for row in rows])


def error(sent, feeds, numbers):
    """The mean absolute error over those days."""
    return np.mean([abs(sites.values(sent[n]) - truth(feeds, n)) for n in numbers])
