"""Share a table's rows out among series, by the columns that tell them apart."""

from collections import defaultdict
from dataclasses import dataclass, field

from winnow.feeds.draft.plants import is_any_power, kind_by_course
from winnow.feeds.draft.readings import is_sure_plant, kinds_in
from winnow.feeds.draft.sample import Key
from winnow.feeds.draft.series import Found
from winnow.feeds.draft.toml import listed
from winnow.feeds.draft.words import says
from winnow.feeds.formats.headers import folded
from winnow.feeds.labels import Labels
from winnow.feeds.mapping.layouts import label
from winnow.kinds.registry import KINDS
from winnow.schemas.errors import UserError
from winnow.timeline.arrays import Floats

_MOST_FEEDS = 24
"""A series that only several columns name needs a `[[files]]` table, and so a pass, of its own."""
_ROUNDING, _NEARLY, _LAST_COMPARED = 0.0005, 0.01, 3


@dataclass
class Split:
    """The series in one table."""

    by: list[int]
    """The columns that name a series."""
    part: int | None
    series: dict[Key, dict[str, Floats]]
    """The figures of each, by turbine or else under an empty name."""
    where: dict[int, list[str]] = field(default_factory=dict)
    """Columns in which only some rows are wanted."""
    left_out: list[str] = field(default_factory=list)

    def keep(self, place: int, names: list[str]) -> None:
        """Keep only the rows that have one of these in a column."""
        at = self.by.index(place)
        if others := sorted({key[at] for key in self.series} - set(names)):
            self.left_out += others
            self.where[place] = names
            self.series = {key: own for key, own in self.series.items() if key[at] in names}
        if others and len(names) == 1 and len(self.by) > 1:
            self.series = {key[:at] + key[at + 1 :]: own for key, own in self.series.items()}
            self.by.remove(place)

    def total(self) -> str | None:
        """The series whose figures are the sum of all the others', if there is one."""
        figures = {key[0]: own[""] for key, own in self.series.items() if len(own.get("", ()))}
        if len(self.by) != 1 or len(figures) < max(3, len(self.series)):
            return None
        name = max(figures, key=lambda one: figures[one].sum())
        total = figures.pop(name)
        whole, last = (
            abs(sum(own[rows].sum() for own in figures.values()) - total[rows].sum())
            / (abs(total[rows]).sum() or 1)
            for rows in (slice(None), slice(-_LAST_COMPARED, None))
        )
        # Rows are not matched by time, so the last ones disagree where one of the others has ended.
        return name if whole < _ROUNDING or max(whole, last) < _NEARLY else None

    def names(self, place: int) -> list[str]:
        """What a column of `by` holds."""
        return list(dict.fromkeys(key[self.by.index(place)] for key in self.series))


def split_of(found: Found) -> Split:
    """Raises UserError where no row is of a kind that winnow has."""
    sample, readings = found.sample, found.readings
    takes_parts = KINDS[readings.kind].options.takes("parts")
    part = next((p for p in found.keys if takes_parts and says(sample.header[p], "part")), None)
    by = [place for place in found.keys if place != part]
    series: dict[Key, dict[str, Floats]] = defaultdict(dict)
    spellings: dict[Key, Key] = {}
    totals: list[str] = []
    columns = readings.turbines or [("", readings.places[0])]
    for turbine, place in columns:
        for key, values in sample.grouped(by if part is None else [*by, part], place).items():
            own = spellings.setdefault(tuple(map(folded, key[: len(by)])), key[: len(by)])
            if part is not None and says(key[-1], "total"):
                totals.append(key[-1])
            elif all(key):
                series[own].setdefault(turbine if part is None else key[-1], values)
    split = Split(by, part, dict(series))
    if part is not None and totals:
        split.where[part] = sorted({name for own in series.values() for name in own})
        split.left_out += sorted(set(totals))
    for place in by.copy():
        _keep_its_kind(found, split, place)
    if len(split.by) == 1 and is_any_power(sample, readings):
        _leave_out_other_plants(found, split, split.by[0])
    for place in split.by.copy():
        at = split.by.index(place)
        filled = {key[at] for key, own in split.series.items() if any(map(len, own.values()))}
        split.keep(place, [name for name in split.names(place) if name in filled])
    while len(split.by) > 1 and len(split.series) > _MOST_FEEDS:
        fewest = min(split.by, key=lambda place: len(split.names(place)))
        split.keep(fewest, split.names(fewest)[:1])
        if fewest in split.by:
            break
    return split


def _leave_out_other_plants(found: Found, split: Split, place: int) -> None:
    """A list of a market's units does not say what kind of plant each is."""
    sample, names = found.sample, Labels.of([label(row[place]) for row in found.sample.rows])
    unlike = [
        name
        for name, rows in names.groups()
        if kind_by_course(sample, found.timing, found.readings, rows)
        not in (None, found.readings.kind)
    ]
    if others := [name for name in split.names(place) if name not in unlike]:
        split.keep(place, others)


def _keep_its_kind(found: Found, split: Split, place: int) -> None:
    """Where a column names fuels or indicators, only some of its rows are these readings."""
    names, readings = split.names(place), found.readings
    own = [name for name in names if readings.kind in kinds_in(name, readings.resolution)]
    plants = {n for n in names if any(map(is_sure_plant, kinds_in(n, readings.resolution)))}
    others = [name for name in names if says(name, "other plant") or name in plants - {*own}]
    is_mixed = len(others) >= len(names) / 4 and not KINDS[readings.kind].options.takes("unit")
    if own and (is_mixed or not readings.is_named):
        split.keep(place, own)
    elif len(others) == len(names) and is_mixed:
        raise UserError(
            f"{found.sample.path.name} has only {listed(names)}. winnow has no such kind."
        )
