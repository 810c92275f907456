"""The tables of a draft so far."""

import os
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from winnow.feeds.draft.contents import Contents
from winnow.feeds.draft.coordinates import Coordinates, weather_section
from winnow.feeds.draft.series import DraftSeries
from winnow.feeds.draft.toml import Section, listed, series_section
from winnow.feeds.draft.zones import Zone

Where = dict[int, list[str]]
"""By column, the cells of the rows that a feed keeps."""

_SET_WITH_THE_TIMES = {"timezone", "stamp", "issued", "time_format", "date_order", "interval"}


@dataclass
class Draft:
    """`folder` is where the settings are to lie, and `zone` is that of the series."""

    folder: Path
    zone: Zone
    place: Coordinates | None = None
    series: dict[str, DraftSeries] = field(default_factory=dict)
    feeds: list[Section] = field(default_factory=list)
    totals: dict[str, list[str]] = field(default_factory=dict)
    """The members of each series whose rows are the sum of the others'."""

    def sections(self) -> list[Section]:
        """Each series, the weather to fetch, and then each feed."""
        every = [one for one in self.series.values() if one.name not in self.totals]
        totals = [self._portfolio(name) for name in self.totals]
        files = Counter(one.newest.readings.kind for one in every if not one.newest.keys)
        tables = [one.section(self.zone, files[one.newest.readings.kind] > 1) for one in every]
        if self.place is None:
            return [*tables, *totals, *self.feeds]
        for table in tables:
            self.place.describe(table, len(tables) > 1)
        return [*tables, *totals, weather_section(), *self.feeds]

    def add_feed(self, table: Contents, topic: str, where: Where) -> Section:
        """Begin a `[[files]]` table, with which rows of which file it reads."""
        sample, known = table.sample, table.sample.format.file
        self.feeds.append(feed := Section("[[files]]"))
        if sample.format.name:
            feed.note(f"Format: {sample.format.name}")
        feed.set("path", self._path(sample.path.resolve()))
        if sample.sheet:
            feed.set("sheet", sample.sheet)
        if table.other_sheets:
            feed.ask(f"the sheet could also be {listed(table.other_sheets)}")
            table.other_sheets = []
        feed.set("topic", topic)
        chosen = {c: v for name, v in known.get("where", {}).items() for c in sample.like([name])}
        if chosen := chosen | where:
            feed.set("where", {sample.header[place]: cells for place, cells in chosen.items()})
        if sample.decimal:
            feed.set("decimal", sample.decimal)
        if table.has_repeats:
            feed.ask(
                "many rows repeat an interval, and no column tells them apart. The later counts"
            )
        for name in sorted(known.keys() - _SET_WITH_THE_TIMES - {"where", "decimal"}):
            feed.set(name, known[name])
        return feed

    def _portfolio(self, name: str) -> Section:
        table = series_section(name)
        table.guess("kind", "portfolio", "its rows are the sum of the others'")
        table.set("timezone", self.zone.name)
        table.set("members", self.totals[name])
        return table

    def _path(self, path: Path) -> str:
        near = path.is_relative_to(self.folder.parent) and self.folder.parent != Path(path.anchor)
        return Path(os.path.relpath(path, self.folder) if near else path).as_posix()
