"""Draft a settings file from a user's files."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from winnow.feeds.draft.contents import Contents, contents_of
from winnow.feeds.draft.coordinates import Coordinates, weather_section
from winnow.feeds.draft.draft import Draft, Where
from winnow.feeds.draft.drivers import Drivers, find_indicators
from winnow.feeds.draft.known import known_formats
from winnow.feeds.draft.naming import Names, as_name, turbine_of
from winnow.feeds.draft.reading_feeds import Measure, describe_readings, measure_of
from winnow.feeds.draft.sample import Key
from winnow.feeds.draft.series import EVERY_NAME, DraftSeries, Found
from winnow.feeds.draft.sources import Sources
from winnow.feeds.draft.splits import Split, split_of
from winnow.feeds.draft.toml import Section, listed, settings_text, template
from winnow.feeds.draft.zones import Zone, likely_zone
from winnow.kinds.registry import KINDS
from winnow.schemas.errors import UserError

_MOST_TABLES = 30


def draft_settings(
    paths: Sequence[Path],
    folder: Path,
    timezone: str | None,
    formats: Sequence[Path] = (),
    place: Coordinates | None = None,
) -> str:
    """The text of a settings file that is to lie in `folder`. `formats` are the user's own."""
    usual_zone = place.nearest_zone() if place else "UTC"
    if not paths:
        farm, output, weather = template(timezone or usual_zone)
        if place:
            place.describe(farm, is_shared=False)
        return settings_text([farm, output, weather_section() if place else weather])
    known = known_formats(formats)
    tables = [table for path in paths for table in contents_of(path, known, timezone)]
    likely = likely_zone([t.sample for t in tables], [t.timing.zone for t in tables], usual_zone)
    draft = Draft(folder, Zone(timezone, True) if timezone else likely, place)
    readings = _Readings(draft, sources := Sources(draft))
    for table in tables:
        if table.readings:
            readings.add(table, Found(table.sample, table.timing, table.keys, table.readings))
    if not draft.series:
        raise UserError("These files hold only weather. Add one with output, load or prices.")
    kinds = [one.newest.readings.kind for one in draft.series.values()]
    if place and not any(KINDS[kind].options.takes("gate") for kind in kinds):
        raise UserError(
            "Weather is fetched only for series that are forecast by the hour or finer, and these "
            "files have none. Omit --latitude and --longitude."
        )
    for table in tables:
        if table.drivers and not table.readings:
            sources.add_weather(table, table.drivers)
    return settings_text(draft.sections())


@dataclass
class _Readings:
    """Adds the series and the feeds of the tables that have readings."""

    draft: Draft
    sources: Sources
    names: Names = field(default_factory=Names)

    def add(self, table: Contents, found: Found) -> None:
        """With one feed where a column can name the series, or else with one for each."""
        split, kind = split_of(found), KINDS[found.readings.kind]
        if not split.series:
            raise UserError(f"{found.sample.path.name} has no row with a name and a figure.")
        taken = {n for n, one in self.draft.series.items() if one.newest.readings.kind != kind.name}
        drivers = _drivers_beside(table, found, split)
        if len(split.by) == 1 and not taken & {name for (name,) in split.series}:
            names = {key: key[0] for key in split.series}
            total = None if kind.options.takes("bid") else split.total()
            if total:
                del names[total,]
            is_many = len(names) > _MOST_TABLES and not kind.options.takes("capacity_mw")
            if is_many and EVERY_NAME not in taken:
                names = dict.fromkeys(names, EVERY_NAME)
            self._add_feed(table, found, split, names, split.where, by=split.by[0])
            if total:
                self.draft.totals[total] = list(dict.fromkeys(names.values()))
            if drivers:
                own = list(dict.fromkeys(names.values()))
                self.sources.add_by_column(
                    table, drivers, kind.driver_topic, split.where, split.by[0], own
                )
            return
        for key in split.series:
            name, doubt = self._name(found, key)
            name += f"_{kind.name}" * (name in taken)
            where = split.where | {place: [cell] for place, cell in zip(split.by, key, strict=True)}
            feed = self._add_feed(table, found, split, {key: name}, where, by=None)
            if doubt:
                feed.ask(doubt)
            if drivers:
                owner = self.draft.series[name]
                self.sources.add(table, drivers, kind.driver_topic, where, owner, name)

    def _name(self, found: Found, key: Key) -> tuple[str, str | None]:
        if turbine := turbine_of(found):
            return turbine[0], None
        return (as_name(" ".join(key)), None) if key else self.names.of(found, {*self.draft.series})

    def _add_feed(
        self,
        table: Contents,
        found: Found,
        split: Split,
        names: dict[Key, str],
        where: Where,
        by: int | None,
    ) -> Section:
        """`by` is the column that gives the `names`. Without it there is only one."""
        sample, turbine, columns = found.sample, turbine_of(found), dict[str, object]()
        feed = self.draft.add_feed(table, KINDS[found.readings.kind].topic, where)
        if by is None:
            feed.set("series", *names.values())
        else:
            columns["series"] = sample.name(by)
        if turbine:
            feed.set("part", turbine[1])
        elif split.part is not None:
            columns["part"] = sample.name(split.part)
        if split.left_out:
            feed.ask(f"rows left out: {listed(split.left_out)}")
            split.left_out = []
        if table.drivers and not table.drivers.by_model:
            measured = listed([sample.header[place] for place in table.drivers.left_out])
            feed.ask(f"left out, as measured and not forecast: {measured}")
        figures = [values for key in names for values in split.series[key].values()]
        is_turbine = _is_by_turbine(found, split)
        measure = measure_of(found, max(figures, key=lambda values: values.sum()), is_turbine)
        describe_readings(feed, found, columns, measure, is_turbine)
        zone = found.timing.zone
        if zone and not found.timing.has_offset and self.draft.zone != Zone(zone.name, True):
            zone.describe(feed)
        for key, name in names.items():
            self._note_series(name, found, split, key, measure)
        return feed

    def _note_series(
        self, name: str, found: Found, split: Split, key: Key, measure: Measure | None
    ) -> None:
        series = self.draft.series.setdefault(name, DraftSeries(name, found))
        if found.timing.days[-1] > series.newest.timing.days[-1]:
            series.newest = found
        if measure and KINDS[found.readings.kind].options.takes("capacity_mw"):
            turbine = turbine_of(found)
            for part, values in split.series[key].items():
                part = turbine[1] if turbine else part
                peak_mw = measure.peak_mw(values, found.readings.step)
                series.peaks_mw[part] = max(series.peaks_mw.get(part, 0), peak_mw)


def _is_by_turbine(found: Found, split: Split) -> bool:
    return bool(turbine_of(found) or found.readings.turbines) or split.part is not None


def _drivers_beside(table: Contents, found: Found, split: Split) -> Drivers | None:
    """A turbine's own sensors forecast nothing."""
    if found.readings.resolution == "1y":
        taken = [*found.timing.places, *found.keys, found.readings.places[0]]
        return find_indicators(found.sample, taken)
    is_of_the_whole = found.timing.within_a_day and not _is_by_turbine(found, split)
    return table.drivers if is_of_the_whole and table.drivers and table.drivers.by_model else None
