"""Draft the `[[files]]` tables for a file's weather, its indicators, or forecasts of its own."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import numpy as np

from winnow.feeds.draft.sample import Sample
from winnow.feeds.draft.times import Timing
from winnow.feeds.draft.toml import Section, listed
from winnow.feeds.draft.units import likely_weather_unit
from winnow.feeds.draft.weather_words import Weather, names_weather, weather_in
from winnow.feeds.draft.words import says, slug
from winnow.feeds.draft.zones import Zone

_OWN_UNITS = ("m/s", "°C", "hPa", "%", "W/m²")
_MOVES_WITH_OUTPUT, _FEWEST_BENDS = 0.5, 30
_DAYS_BEFORE_ANY_GATE = 2
_MOST_INDICATORS = 12


@dataclass
class Drivers:
    """The columns that a gate could have known."""

    by_model: dict[str, dict[str, int]]
    """Each column by the name that it should have. Most files have one model, without a name."""
    left_out: list[int] = field(default_factory=list)
    """Further columns of the same quantities, or that know too much, or that are not understood."""
    days_old: int = 0


def find_drivers(sample: Sample) -> Drivers | None:
    """Weather, and whatever calls itself a forecast."""
    filled = (p for p, name in enumerate(sample.header) if not says(name, "time", "remark"))
    titles = {p: sample.titles[p] for p in filled if sample.share_filled(p)}
    if sample.format.forecasts is not None:
        known = {slug(titles[p]): p for p in sample.like(sample.format.forecasts) if p in titles}
        return Drivers({"": known}) if known else None
    weather = {p: one for p, title in titles.items() if (one := weather_in(title))}
    ages = {one.days_old for one in weather.values()}
    age = min((a for a in ages if a >= _DAYS_BEFORE_ANY_GATE), default=max(ages, default=0))
    models = {one.model for one in weather.values()}
    by_model = (
        len(models) > 1
        and "" not in models
        and len({w.name for w in weather.values()}) < len(weather)
    )
    found = Drivers(defaultdict(dict), days_old=age)
    for place, title in titles.items():
        one = weather.get(place)
        if one is None and (names_weather(title) or not says(title, "forecast")):
            continue
        name, model = (one.name, one.model * by_model) if one else (slug(title), "")
        is_late = says(title, "measured", "hindsight", "turbine") or (one and one.days_old != age)
        if is_late or name in found.by_model.get(model, ()):
            found.left_out.append(place)
        else:
            found.by_model[model][name] = place
    return found if found.by_model else None


def without_a_weather_station(sample: Sample, drivers: Drivers, output: int) -> Drivers:
    """Sunshine beside a plant's output is mostly its own sensor's, and then so is the rest.

    That would flatter a backtest, and be missing tomorrow. Whatever calls itself a forecast stays.
    """

    def may_be_measured(place: int) -> bool:
        return not says(sample.titles[place], "forecast")

    sensors = list(filter(may_be_measured, sample.saying("sunshine")))
    on_the_level = [place for place in sensors if weather_in(sample.titles[place])]
    # Only a sensor lies in the plane of the panels.
    is_tilted = bool(sensors) and not on_the_level
    if not (is_tilted or any(_sees_the_same_clouds(sample, p, output) for p in on_the_level)):
        return drivers
    found = Drivers({}, [*sensors, *drivers.left_out], drivers.days_old)
    for model, values in drivers.by_model.items():
        found.left_out += filter(may_be_measured, values.values())
        if kept := {name: p for name, p in values.items() if not may_be_measured(p)}:
            found.by_model[model] = kept
    return replace(found, left_out=list(dict.fromkeys(found.left_out)))


def _sees_the_same_clouds(sample: Sample, sunshine: int, output: int) -> bool:
    """By how both bend from row to row in broad daylight. Too few rows do not clear it."""
    both = np.array([sample.numbers(sunshine), sample.numbers(output)])
    bends = np.diff(np.where(both[0] > np.nanmax(both[0], initial=0) / 10, both, np.nan), 2)
    bends = bends[:, np.isfinite(bends).all(axis=0)]
    if bends.shape[1] < _FEWEST_BENDS or not bends.std(axis=1).all():
        return bool(bends.shape[1] < _FEWEST_BENDS)
    return bool(np.corrcoef(bends)[0, 1] >= _MOVES_WITH_OUTPUT)


def with_the_rest_named(sample: Sample, drivers: Drivers, taken: list[int | None]) -> Drivers:
    """For a table that has only drivers: all its other columns of figures count as left out."""
    used = {*taken, *(place for own in drivers.by_model.values() for place in own.values())}
    rest = [p for p in range(len(sample.header)) if p not in used and _varies(sample, p)]
    return replace(drivers, left_out=list(dict.fromkeys([*drivers.left_out, *rest])))


def _varies(sample: Sample, place: int) -> bool:
    return len(np.unique(sample.numbers(place)[np.isfinite(sample.numbers(place))])) > 1


def find_indicators(sample: Sample, taken: list[int]) -> Drivers | None:
    """The other columns of numbers in a yearly table."""
    others = [p for p in sample.table.head.figures if p not in taken and sample.share_filled(p)]
    named = {slug(sample.titles[p]): p for p in others[:_MOST_INDICATORS] if slug(sample.titles[p])}
    return Drivers({"": named}, others[_MOST_INDICATORS:]) if named else None


def time_columns(sample: Sample, timing: Timing) -> dict[str, object]:
    """A driver's time, with its issue time or horizon."""
    own, horizons = timing.columns(sample), sample.saying("horizon")
    if timing.issue is not None:
        return {"time": own, "issued_at": sample.name(timing.issue)}
    if horizons:
        is_valid = says(sample.header[timing.places[0]], "valid")
        return {"time" if is_valid else "issued_at": own, "horizon": sample.name(horizons[0])}
    return {"time": own}


def describe_values(feed: Section, sample: Sample, drivers: Drivers, model: str) -> None:
    """Add one model's columns and their units."""
    values = drivers.by_model[model]
    feed.set("values", {name: sample.name(place) for name, place in values.items()})
    weather = {p: one for p in values.values() if (one := weather_in(sample.titles[p]))}
    if unknown := [sample.header[p] for p, one in weather.items() if not one.has_height]:
        feed.ask(f"no height is given for {listed(unknown)}. If it is 10 m, write _10m for _100m")
    if drivers.left_out and model == next(iter(drivers.by_model)):
        feed.ask(f"left out: {listed([sample.header[place] for place in drivers.left_out])}")
    units = {one.name: one.unit or _by_size(sample, p, one) for p, one in weather.items()}
    others = {name: unit for name, unit in units.items() if unit not in (None, *_OWN_UNITS)}
    # Under its physical name, a column is in winnow's own unit unless it says otherwise.
    unsaid = [
        one.name
        for p, one in weather.items()
        if not one.unit and (one.name in others or _may_be_knots(sample.header[p], one))
    ]
    if unsaid and others:
        feed.guess("units", others, f"by the size of {listed(unsaid)}. Wind is in m/s unless set")
    elif others:
        feed.set("units", others, "from the headers")
    elif unsaid:
        feed.query("units", {unsaid[0]: "km/h"}, "or knots, or mph. It is taken to be in m/s")


def describe_issue(
    feed: Section, sample: Sample, timing: Timing, drivers: Drivers, zone: Zone
) -> None:
    """Add how the times are written, and when the values were in hand."""
    has_runs = len(time_columns(sample, timing)) > 1
    timing.describe(feed, sample)
    if timing.zone or not timing.has_offset:
        (timing.zone or Zone(zone.name, False)).describe(feed)
    if not timing.within_a_day and timing.days_apart > 27:
        feed.guess(
            "issued", "+0d", "how long after its period a figure comes out, as in `published`"
        )
    elif "issued" in sample.format.file:
        feed.set("issued", sample.format.file["issued"])
    elif drivers.days_old:
        feed.set(
            "issued", f"D{1 - drivers.days_old:+} 05:00", "by when that day's runs are all out"
        )
    elif not has_runs:
        feed.ask("these must be forecasts. Measurements, or the latest runs, flatter a backtest")
        feed.guess("issued", "D-1 05:00", "when a day's values were in hand. The gate is 09:00")
    elif timing.issue is not None and says(sample.header[timing.issue], "issue"):
        feed.query("delay", "1h", "from issue until a run is in hand. It is taken to be none")
    else:
        feed.guess("delay", "6h", "from a run's start until it is in hand: 1 to 6 hours")


def _by_size(sample: Sample, place: int, weather: Weather) -> str | None:
    return likely_weather_unit(weather.name, float(np.nanmedian(sample.numbers(place))))


def _may_be_knots(header: str, weather: Weather) -> bool:
    return weather.name.startswith("wind_speed") and not header.endswith(weather.name)
