"""Draft what a `[[files]]` table says of its readings' columns and unit."""

from typing import NamedTuple

import numpy as np

from winnow.feeds.draft.series import Found
from winnow.feeds.draft.sizes import (
    LARGEST_TURBINE_MW,
    is_running_count,
    is_year_to_date,
    likely_power_unit,
    peak_mw,
)
from winnow.feeds.draft.toml import Section, listed
from winnow.feeds.draft.weather_words import weather_in
from winnow.feeds.draft.words import hints_by_kind, says, stated_unit
from winnow.kinds.registry import KINDS
from winnow.schemas.inputs import MESSAGES
from winnow.timeline.arrays import Floats

_QUANTITIES = ("offered", "demanded", "cleared")


class Measure(NamedTuple):
    """How a column's figures become power or energy."""

    unit: str
    is_stated: bool
    is_counter: bool
    is_year_to_date: bool

    def peak_mw(self, values: Floats, step: int) -> float:
        """The highest power that the figures of one turbine or farm show."""
        if self.is_counter:
            rises = np.diff(values) * np.sign(np.sign(np.diff(values)).sum())
            values = rises[rises > 0]
        return peak_mw(values, self.unit, step)


def measure_of(found: Found, values: Floats, is_turbine: bool) -> Measure | None:
    """From the figures of one series or turbine. None where the kind's unit is only a label."""
    sample, readings = found.sample, found.readings
    if KINDS[readings.kind].options.takes("unit"):
        return None
    place, monthly = readings.places[0], readings.resolution == "1mo"
    above = [cell for row in sample.table.head.preamble for cell in row if "单位" in cell]
    texts = [sample.titles[place], " ".join(sample.table.head.labels[place]), *above]
    stated = sample.format.unit or next(filter(None, map(stated_unit, texts)), None)
    if monthly:
        stated = stated if stated and stated.endswith("h") else None
        return Measure(stated or "MWh", bool(stated), False, is_year_to_date(values))
    is_energy = stated.endswith("h") if stated else says(sample.titles[place], "counter")
    is_counter = is_energy and not readings.day and is_running_count(values)
    largest_mw = LARGEST_TURBINE_MW if is_turbine else hints_by_kind()[readings.kind].largest_mw
    in_title = filter(None, map(stated_unit, map(" ".join, sample.table.head.preamble)))
    guess = "kWh" if is_counter else next(in_title, likely_power_unit(values, largest_mw))
    return Measure(stated or guess, bool(stated), is_counter, False)


def describe_readings(
    feed: Section,
    found: Found,
    columns: dict[str, object],
    measure: Measure | None,
    is_turbine: bool,
) -> None:
    """Add the columns, after those of `columns` that name series and parts, and the unit."""
    sample, readings, field = found.sample, found.readings, KINDS[found.readings.kind].field
    place, *rivals = readings.places
    units: dict[str, str] = {field: measure.unit} if measure else {}
    if not sample.is_by_period:
        columns = {"start": found.timing.columns(sample)} | columns
    if readings.day:
        feed.set("day_columns", [sample.name(place), sample.name(rivals[-1])])
    elif readings.turbines:
        feed.set("part_columns", {name: sample.name(place) for name, place in readings.turbines})
    elif not sample.is_by_period:
        columns |= {field: sample.name(place)} | _beside(found, units, is_turbine)
        if others := [sample.header[p] for p in rivals if sample.name(p) not in columns.values()]:
            feed.ask(f"{field} could also be {listed(others)}")
    if columns:
        feed.set("columns", columns)
    if measure and measure.is_stated:
        feed.set("units", units)
    elif measure:
        choices = "kWh, 万kWh or GWh" if measure.unit == "MWh" else "MW, kW, W, kWh or MWh"
        feed.guess("units", units, f"the header does not say. It may be {choices}")
    if measure and measure.is_counter:
        feed.guess("counter", True, "the figures only rise, as a meter's count does")
    if measure and measure.is_year_to_date:
        feed.guess("year_to_date", True, "the figures grow through each year")
    found.timing.describe(feed, sample, with_stamp=not (measure and measure.is_counter))


def _beside(found: Found, units: dict[str, str], is_turbine: bool) -> dict[str, object]:
    """The columns of a message's other fields: a market's quantities, or a turbine's own wind."""
    sample, fields = found.sample, MESSAGES[KINDS[found.readings.kind].topic].model_fields
    figures = [p for p in sample.table.head.figures if p != found.readings.places[0]]
    places = {
        name: place
        for name in _QUANTITIES
        for place in reversed(figures)
        if name in fields and says(sample.titles[place], name)
    }
    places = places if {"offered", "demanded"} <= places.keys() else {}
    for place in figures if is_turbine and "wind_speed" in fields else ():
        wind = weather_in(sample.titles[place])
        if (
            wind
            and wind.name.startswith("wind_speed")
            and not says(sample.titles[place], "forecast")
        ):
            places["wind_speed"] = place
            units |= (
                {"wind_speed": wind.unit} if wind.unit not in (None, "m/s") and wind.unit else {}
            )
            break
    return {name: sample.name(place) for name, place in places.items()}
