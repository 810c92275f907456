"""Draft a settings file from the headers and first rows of a user's files."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from winnow.feeds.draft.drivers import describe_drivers, driver_columns
from winnow.feeds.draft.readings import (
    Readings,
    find_readings,
    is_year_to_date,
    likely_capacity_mw,
    likely_unit,
)
from winnow.feeds.draft.sample import Sample
from winnow.feeds.draft.times import Timing, find_timing
from winnow.feeds.draft.toml import Section, series_section, settings_text, template
from winnow.feeds.draft.words import hints_by_kind, likely_zone, price_unit
from winnow.kinds.registry import KINDS
from winnow.schemas.errors import UserError

_HEADERS_SHOWN = 8


def draft_settings(paths: Sequence[Path], folder: Path, timezone: str | None) -> str:
    """The text of a settings file that is to lie in `folder`."""
    if not paths:
        return settings_text(template(timezone))
    files = [(sample, find_timing(sample)) for sample in map(Sample, paths)]
    headers = [name for sample, _ in files for name in sample.header]
    draft = _Draft(folder, timezone or likely_zone(headers) or "UTC", timezone is not None)
    alone = []
    for sample, timing in files:
        has_drivers = bool(driver_columns(sample))
        if readings := find_readings(sample, timing, has_drivers):
            draft.add_readings(sample, timing, readings)
        elif has_drivers:
            alone.append((sample, timing))
        else:
            raise UserError(f"{sample.path.name} has no column of readings or weather. Omit it.")
    if not draft.series:
        raise UserError("These files hold only weather. Add one with output, load or prices.")
    for sample, timing in alone:
        draft.add_drivers(sample, timing, None, "weather")
    return settings_text([*draft.series.values(), *draft.feeds])


class _Draft:
    """The tables so far."""

    def __init__(self, folder: Path, zone: str, zone_known: bool) -> None:
        self.series: dict[str, Section] = {}
        self.feeds: list[Section] = []
        self._folder, self._zone, self._zone_known = folder, zone, zone_known
        self._spans: dict[str, tuple[list[str], int, int]] = {}

    def add_readings(self, sample: Sample, timing: Timing, readings: Readings) -> None:
        kind, (place, *rivals) = KINDS[readings.kind], readings.places
        feed = self._feed(sample, kind.topic)
        columns = {"start": timing.columns(sample)}
        by, takes = sample.naming("series"), kind.options.takes
        parts = sample.naming("part") if takes("parts") else None
        if by is None:
            names = [self._name(sample, timing)]
            feed.set("series", names[0])
        else:
            names, columns["series"] = sorted(set(sample.cells(by))), sample.name(by)
        if parts is not None:
            columns["part"] = sample.name(parts)
        if readings.wide:
            feed.set("day_columns", [sample.name(place), sample.name(rivals[-1])])
        else:
            columns[kind.field] = sample.name(place)
            if rivals:
                others = ", ".join(sample.header[p] for p in rivals[:_HEADERS_SHOWN])
                feed.note(f"CONFIRM: {kind.field} could also be {others}")
        feed.set("columns", columns)
        unit = ""
        if not takes("unit"):  # Or else its unit is only a label.
            unit, stated = likely_unit(sample, readings, parts is not None)
            if stated:
                feed.set("units", {kind.field: unit}, "from the header")
            else:
                feed.guess("units", {kind.field: unit}, "the header does not say")
        timing.describe(feed)
        for name in names:
            values = sample.numbers(place, None if by is None else (by, name))
            if name == names[0] and timing.monthly and is_year_to_date(values):
                feed.guess("year_to_date", True, "the figures grow through each year")
            if name in self.series:
                continue
            table = self._series(name, sample, readings)
            if takes("capacity_mw"):
                count = 1 if parts is None else sample.count_of(parts, by, name)
                capacity = likely_capacity_mw(values * count, unit, readings.step)
                table.guess("capacity_mw", capacity, "from the highest output. Use the nameplate")
                if parts is not None:
                    table.guess("parts", count, "how many turbines the farm has")
        if driver_columns(sample) and not timing.monthly:
            self.add_drivers(sample, timing, names[0], kind.driver_topic)

    def add_drivers(self, sample: Sample, timing: Timing, source: str | None, topic: str) -> None:
        feed, by = self._feed(sample, topic), sample.naming("series")
        if by is not None and not set(sample.cells(by)) <= self.series.keys():
            by = None
        if by is None and source:
            feed.set("source", source)
        elif by is None:
            feed.guess("source", next(iter(self.series)), "the series that this weather is for")
        describe_drivers(feed, sample, timing, self._zone, by)

    def _feed(self, sample: Sample, topic: str) -> Section:
        feed, path = Section("[[files]]"), sample.path.resolve()
        near = path.is_relative_to(self._folder.parent) and self._folder.parent != Path(path.anchor)
        feed.set("path", Path(os.path.relpath(path, self._folder) if near else path).as_posix())
        feed.set("topic", topic)
        self.feeds.append(feed)
        return feed

    def _name(self, sample: Sample, timing: Timing) -> str:
        """A file with an earlier one's header and other days continues that one's series."""
        first, last = min(timing.days), max(timing.days)
        for name, (header, since, until) in self._spans.items():
            if header == sample.header and (first >= until or last <= since) and first != since:
                self._spans[name] = header, min(first, since), max(last, until)
                return name
        name = re.sub(r"\W+", "_", sample.path.stem.lower()).strip("_")[:100]
        name = name if name[:1].isalpha() else f"site_{name}"
        while name in self.series:
            name += "_2"
        self._spans[name] = sample.header, first, last
        return name

    def _series(self, name: str, sample: Sample, readings: Readings) -> Section:
        table = self.series[name] = series_section(name)
        table.set("kind", readings.kind, f"one of {', '.join(KINDS)}")
        if self._zone_known:
            table.set("timezone", self._zone)
        else:
            table.guess("timezone", self._zone, 'where it is, such as "Europe/Berlin"')
        table.set("resolution", readings.resolution)
        takes = KINDS[readings.kind].options.takes
        if takes("gate"):
            table.offer("gate", "09:00", "local time at which the next day is forecast")
        if takes("intraday_hours"):
            table.set("intraday_hours", 0, "4 forecasts the next hours too, in a slower replay")
        if takes("money"):
            tariff = {"currency": "EUR", "over": 20, "under": 20}
            table.offer("money", tariff, "what a MWh of error costs")
        if takes("unit") and (unit := price_unit(sample.header[readings.places[0]])):
            table.set("unit", unit)
        if takes("bid"):
            table.offer("bid", {"side": "buy", "fill_probability": 0.8}, "for bid advice")
        if hints_by_kind()[readings.kind].follows_calendar:
            table.offer("calendar", "CN", "the country, for holidays")
        return table
