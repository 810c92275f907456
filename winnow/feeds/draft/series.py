"""Draft the table of one series, from all the files that have its readings."""

from dataclasses import dataclass, field

from winnow.feeds.draft.readings import Readings, names_kind, words_about
from winnow.feeds.draft.sample import Sample
from winnow.feeds.draft.sizes import LARGEST_TURBINE_MW, rounded_up
from winnow.feeds.draft.times import Timing
from winnow.feeds.draft.toml import Section, listed, series_section
from winnow.feeds.draft.words import hints_by_kind, says, unit_label
from winnow.feeds.draft.zones import Zone
from winnow.kinds.registry import KINDS
from winnow.schemas.durations import MINUTE

EVERY_NAME = "*"
"""The table that stands for all the series of a file."""


@dataclass(frozen=True)
class Found:
    """A table that has readings."""

    sample: Sample
    timing: Timing
    keys: list[int]
    readings: Readings


@dataclass
class DraftSeries:
    """What the files have shown of one series."""

    name: str
    newest: Found
    peaks_mw: dict[str, float] = field(default_factory=dict)
    """The highest output of each turbine, or of the whole under an empty name."""
    sources: list[str] = field(default_factory=list)

    def add_source(self, source: str) -> None:
        """Note that this one drives it."""
        if source not in self.sources:
            self.sources.append(source)

    def section(self, zone: Zone, has_siblings: bool) -> Section:
        """`has_siblings` says whether other files gave series of the same kind."""
        sample, readings = self.newest.sample, self.newest.readings
        table, takes = series_section(self.name), KINDS[readings.kind].options.takes
        self._kind(table)
        if zone.is_known:
            table.set("timezone", zone.name)
        else:
            table.guess("timezone", zone.name, 'where it is, such as "Europe/Berlin"')
        if readings.resolution:
            self._resolution(table)
        if takes("capacity_mw"):
            self._capacity(table, has_siblings)
        if self.sources not in ([], [self.name]):
            table.set("drivers", self.sources)
        for name, value in sample.format.series.items():
            if name != "timezone" and takes(name):
                table.set(name, value)
        if takes("unit") and (unit := unit_label(sample.titles[readings.places[0]])):
            table.default("unit", unit)
        self._published(table)
        self._offers(table)
        return table

    def _kind(self, table: Section) -> None:
        sample, readings = self.newest.sample, self.newest.readings
        said = f"{words_about(sample, readings)} {self.name}"
        is_plain = not hints_by_kind()[readings.kind].vague or len(self.peaks_mw) > 1
        is_sure = readings.is_named and (is_plain or names_kind(said, readings))
        if readings.other_kinds:
            table.guess("kind", readings.kind, f"the file also has {listed(readings.other_kinds)}")
        elif is_sure:
            table.set("kind", readings.kind)
        else:
            fitting = [
                k for k in hints_by_kind() if readings.resolution in KINDS[k].options.resolutions
            ]
            choices = f"At this resolution winnow has {listed(fitting)}"
            table.guess("kind", readings.kind, f"the file does not say. {choices}")

    def _resolution(self, table: Section) -> None:
        resolution, first = self.newest.readings.resolution, self.newest.timing.cadences[0]
        if first == self.newest.timing.step:
            table.set("resolution", resolution)
        else:
            earlier = f"The first are {first // MINUTE} minutes long"
            table.guess("resolution", resolution, f"that of the newest rows. {earlier}")

    def _capacity(self, table: Section, has_siblings: bool) -> None:
        capacity_mw = rounded_up(sum(self.peaks_mw.values()))
        table.guess("capacity_mw", capacity_mw, "from the highest output. Use the nameplate")
        if any(self.peaks_mw):
            table.guess("parts", len(self.peaks_mw), "how many turbines the farm has")
        elif has_siblings and capacity_mw <= LARGEST_TURBINE_MW / 3:
            table.ask("if these are one farm's turbines, keep one series, and name each `part`")

    def _published(self, table: Section) -> None:
        sample, readings = self.newest.sample, self.newest.readings
        hints = hints_by_kind()[readings.kind]
        if "published" in sample.format.series or not hints.published:
            return
        names = sample.titles[readings.places[0]], sample.path.stem
        if self.newest.timing.within_a_day and any(says(name, "after delivery") for name in names):
            table.guess("published", "+0min", 'it is known after its interval. Or "D-1 13:00"')
        else:
            table.query("published", *hints.published)

    def _offers(self, table: Section) -> None:
        kind = self.newest.readings.kind
        takes = KINDS[kind].options.takes
        if takes("gate"):
            table.offer("gate", "09:00", "local time at which the next day is forecast")
        if takes("intraday_hours"):
            table.default("intraday_hours", 0, "4 forecasts the next hours too, in a slower replay")
        if takes("money"):
            tariff = {"currency": "EUR", "over": 20, "under": 20}
            table.offer("money", tariff, "what a MWh of error costs")
        if takes("bid"):
            table.offer("bid", {"side": "buy", "fill_probability": 0.8}, "for bid advice")
        if hints_by_kind()[kind].follows_calendar:
            table.offer("calendar", "CN", "the country, for holidays")
