"""Draft the `[[files]]` table for a file's weather, or for the forecasts beside its prices."""

import re

import numpy as np

from winnow.feeds.draft.sample import Sample
from winnow.feeds.draft.times import Timing
from winnow.feeds.draft.toml import Section
from winnow.feeds.draft.units import likely_weather_unit
from winnow.feeds.draft.words import is_measured, stated_unit, weather_name


def driver_columns(sample: Sample) -> dict[str, int]:
    """The columns that a gate could have known, by the name that each should have."""
    columns: dict[str, int] = {}
    for place, header in enumerate(sample.header):
        name = weather_name(header)
        if name is None and sample.meanings[place] == "forecast":
            name = re.sub(r"\W+", "_", header.lower()).strip("_")
        if name and not is_measured(header) and len(sample.numbers(place)):
            columns.setdefault(name, place)
    return columns


def describe_drivers(
    feed: Section, sample: Sample, timing: Timing, zone: str, source_column: int | None
) -> None:
    """Add the columns, their units, and when they were issued."""
    values, horizons = driver_columns(sample), sample.meaning("horizon")
    issues = [place for place in sample.meaning("issued_at") if place not in timing.places]
    columns = {"issued_at" if horizons and not issues else "time": timing.columns(sample)}
    if issues:
        columns["issued_at"] = sample.name(issues[0])
    elif horizons:
        columns["horizon"] = sample.name(horizons[0])
    if source_column is not None:
        columns["source"] = sample.name(source_column)
    feed.set("columns", columns)
    feed.note("CONFIRM: these must be forecasts, since measurements would flatter a backtest.")
    feed.set("values", {name: sample.name(place) for name, place in values.items()})
    units = {name: unit for name, place in values.items() if (unit := _unit(sample, name, place))}
    if units:
        feed.guess("units", units, "from the headers and the size of the values")
    timing.describe(feed)
    if not timing.has_offset:
        feed.guess("timezone", zone, "of this file's times. Change it along with the series'")
    if issues or horizons:
        feed.offer("delay", "6h", "from issue until a run is in hand")
    else:
        feed.guess("issued", "D-1 05:00", "when a day's values were in hand. The gate is 09:00")


def _unit(sample: Sample, name: str, place: int) -> str | None:
    if name.startswith("wind_") and stated_unit(sample.header[place]) == "km/h":
        return "km/h"
    return likely_weather_unit(name, float(np.median(sample.numbers(place))))
