"""Draft a settings file from a user's files."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from winnow.feeds.draft.contents import Contents, contents_of
from winnow.feeds.draft.drivers import (
    Drivers,
    describe_issue,
    describe_values,
    find_indicators,
    time_columns,
)
from winnow.feeds.draft.known import known_formats
from winnow.feeds.draft.naming import Names, as_name, turbine_of
from winnow.feeds.draft.places import weather_places
from winnow.feeds.draft.reading_feeds import describe_readings, measure_of
from winnow.feeds.draft.sample import Key, Sample
from winnow.feeds.draft.series import DraftSeries, Found
from winnow.feeds.draft.splits import Split, split_of
from winnow.feeds.draft.toml import Section, listed, settings_text, template
from winnow.feeds.draft.zones import Zone, likely_zone
from winnow.kinds.registry import KINDS
from winnow.schemas.errors import UserError

_MOST_TABLES = 30
_SAID_ELSEWHERE = ("timezone", "stamp", "issued", "where", "time_format", "date_order", "interval")

Where = dict[int, list[str]]


def draft_settings(
    paths: Sequence[Path], folder: Path, timezone: str | None, formats: Sequence[Path] = ()
) -> str:
    """The text of a settings file that is to lie in `folder`. `formats` are the user's own."""
    if not paths:
        return settings_text(template(timezone))
    known = known_formats(formats)
    tables = [table for path in paths for table in contents_of(path, known, timezone)]
    likely = likely_zone([t.sample for t in tables], [t.timing.zone for t in tables])
    draft = _Draft(folder, Zone(timezone, True) if timezone else likely)
    for table in tables:
        if table.readings:
            draft.add_readings(table, Found(table.sample, table.timing, table.keys, table.readings))
    if not draft.series:
        raise UserError("These files hold only weather. Add one with output, load or prices.")
    for table in tables:
        if table.drivers and not table.readings:
            draft.add_weather(table, table.drivers)
    return settings_text(draft.sections())


class _Draft:
    """The tables so far."""

    def __init__(self, folder: Path, zone: Zone) -> None:
        self.series: dict[str, DraftSeries] = {}
        self._feeds: list[Section] = []
        self._folder, self._zone, self._names = folder, zone, Names()

    def sections(self) -> list[Section]:
        """Each series, and then each feed."""
        every = self.series.values()
        files = Counter(one.newest.readings.kind for one in every if not one.newest.keys)
        tables = [one.section(self._zone, files[one.newest.readings.kind] > 1) for one in every]
        return [*tables, *self._feeds]

    def add_readings(self, table: Contents, found: Found) -> None:
        """Add a table's series, with one feed where a column can name them, or else one each."""
        split, kind = split_of(found), KINDS[found.readings.kind]
        if not split.series:
            raise UserError(f"{found.sample.path.name} has no row with a name and a figure.")
        others = {n for n, one in self.series.items() if one.newest.readings.kind != kind.name}
        if len(split.by) == 1 and not others & {name for (name,) in split.series}:
            self._add_feed(table, found, split, {key: key[0] for key in split.series}, split.where)
            return
        for key in split.series:
            if turbine := turbine_of(found):
                name = turbine[0]
            else:
                name = as_name(" ".join(key)) if key else self._names.of(found, set(self.series))
            name += f"_{kind.name}" * (name in others)
            where = split.where | {place: [cell] for place, cell in zip(split.by, key, strict=True)}
            self._add_feed(table, found, split, {key: name}, where, fixed=name)
            split.left_out, table.other_sheets = [], []

    def add_weather(self, table: Contents, drivers: Drivers) -> None:
        """Add a table that has only drivers. Each place in it is a source."""
        sample, keys, topic = table.sample, table.keys, "weather"
        if len(keys) == 1 and set(sample.cells(keys[0])) <= self.series.keys():
            for name in set(sample.cells(keys[0])):
                self._add_source(self.series[name], name)
            self._add_drivers(table, drivers, topic, None, {}, by=keys[0])
            return
        owner, *others = self.series.values()
        places, left_out = weather_places(sample, keys)
        for number, (name, where) in enumerate(places.items()):
            source = f"{owner.name}.{name}" if number else owner.name
            feed = self._add_drivers(table, drivers, topic, source, where, owner=owner)
            if others and not number:
                feed.ask(
                    f"this is taken as {owner.name}'s weather. Others can name it in `drivers`"
                )
            if left_out and not number:
                feed.ask(f"of its places, the {left_out} farthest from the middle are left out")

    def _add_feed(
        self,
        table: Contents,
        found: Found,
        split: Split,
        names: dict[Key, str],
        where: Where,
        fixed: str | None = None,
    ) -> None:
        """`fixed` is the name of the only series, where no column gives it."""
        sample, kind, turbine = found.sample, KINDS[found.readings.kind], turbine_of(found)
        feed, columns = self._feed(table, kind.topic, where), dict[str, object]()
        if fixed:
            feed.set("series", fixed)
        else:
            columns["series"] = sample.name(split.by[0])
        if turbine:
            feed.set("part", turbine[1])
        elif split.part is not None:
            columns["part"] = sample.name(split.part)
        if split.left_out:
            feed.ask(f"rows left out: {listed(split.left_out)}")
        is_turbine = bool(turbine or found.readings.turbines) or split.part is not None
        figures = [values for key in names for values in split.series[key].values()]
        measure = measure_of(found, max(figures, key=lambda v: v.sum()), is_turbine)
        describe_readings(feed, found, columns, measure, is_turbine)
        zone = found.timing.zone
        if zone and not found.timing.has_offset and self._zone != Zone(zone, True):
            feed.set("timezone", zone, "of this file's times")
        is_many = len(names) > _MOST_TABLES and not kind.options.takes("capacity_mw")
        for key, name in ({(): "*"} if is_many else names).items():
            series = self.series.setdefault(name, DraftSeries(name, found))
            if found.timing.days[-1] > series.newest.timing.days[-1]:
                series.newest = found
            for part, values in split.series[key].items() if kind.options.takes("parts") else ():
                assert measure is not None
                part = turbine[1] if turbine else part
                peak_mw = measure.peak_mw(values, found.readings.step)
                series.peaks_mw[part] = max(series.peaks_mw.get(part, 0), peak_mw)
        if drivers := self._beside(table, found, is_turbine):
            by = None if fixed else split.by[0]
            owner = self.series[fixed] if fixed else None
            self._add_drivers(table, drivers, kind.driver_topic, fixed, where, by, owner)

    def _beside(self, table: Contents, found: Found, is_turbine: bool) -> Drivers | None:
        """The drivers beside a table's readings. A turbine's own sensors forecast nothing."""
        if found.readings.resolution == "1y":
            taken = [*found.timing.places, *found.keys, found.readings.places[0]]
            return find_indicators(found.sample, taken)
        return table.drivers if found.timing.within_a_day and not is_turbine else None

    def _add_drivers(
        self,
        table: Contents,
        drivers: Drivers,
        topic: str,
        source: str | None,
        where: Where,
        by: int | None = None,
        owner: DraftSeries | None = None,
    ) -> Section:
        """A feed for each model, of `source` or of those in the column `by`. Gives the first."""
        feeds = []
        for number, model in enumerate(list(drivers.by_model)[: None if source else 1]):
            feeds.append(feed := self._feed(table, topic, where))
            columns = time_columns(table.sample, table.timing)
            if source and owner:
                feed.set("source", name := f"{source}.{model}" if number else source, model)
                self._add_source(owner, name)
            else:
                assert by is not None
                columns["source"] = table.sample.name(by)
            feed.set("columns", columns)
            describe_values(feed, table.sample, drivers, model)
            describe_issue(feed, table.sample, table.timing, drivers, self._zone)
        return feeds[0]

    def _add_source(self, series: DraftSeries, source: str) -> None:
        series.sources += [source] * (source not in series.sources)

    def _feed(self, table: Contents, topic: str, where: Where) -> Section:
        sample = table.sample
        self._feeds.append(feed := Section("[[files]]"))
        if sample.format.name:
            feed.note(f"Format: {sample.format.name}")
        feed.set("path", self._path(sample))
        if sample.sheet:
            feed.set("sheet", sample.sheet)
        if table.other_sheets:
            feed.ask(f"the sheet could also be {listed(table.other_sheets)}")
        feed.set("topic", topic)
        known = sample.format.file
        chosen = {c: v for name, v in known.get("where", {}).items() for c in sample.like([name])}
        if chosen := chosen | where:
            feed.set("where", {sample.header[place]: cells for place, cells in chosen.items()})
        for name in known.keys() - set(_SAID_ELSEWHERE):
            feed.set(name, known[name])
        return feed

    def _path(self, sample: Sample) -> str:
        path = sample.path.resolve()
        near = path.is_relative_to(self._folder.parent) and self._folder.parent != Path(path.anchor)
        return Path(os.path.relpath(path, self._folder) if near else path).as_posix()
