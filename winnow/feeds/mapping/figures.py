"""A mapping's numeric columns, in the message's units."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from winnow.feeds.batch import Batch
from winnow.feeds.labels import Labels
from winnow.feeds.mapping.layouts import Getter, Layout
from winnow.feeds.mapping.numbers import Numbers
from winnow.schemas.durations import HOUR
from winnow.schemas.mapping import MAIN_FIELDS, Mapping
from winnow.schemas.units import unit_of
from winnow.timeline.arrays import Floats, Ints


class Figures:
    """Reads the cells that `getters` take, which share one decimal mark."""

    def __init__(self, mapping: Mapping, layout: Layout, getters: Iterable[Getter]) -> None:
        self._layout, self._getters = layout, list(getters)
        self._main = MAIN_FIELDS.get(mapping.topic)
        self._numbers = Numbers(mapping.decimal, layout.delimiter, self._cells)
        units = {name: unit_of(name, given) for name, given in mapping.units.items()}
        self._units = {
            name: (*unit.factor.as_integer_ratio(), float(unit.offset))
            for name, unit in units.items()
        }
        self.per_interval = {
            n for n, u in units.items() if n[-3:] == "_mw" and u.measure == "energy"
        }
        """The powers that come as the energy of an interval."""

    def read(
        self, batch: Batch, name: str | Labels[str], cells: Sequence[Any], step: Ints | int = HOUR
    ) -> Floats:
        """The figure of each row, which covers `step` seconds, or NaN for a gap."""
        names = Labels.same(name, len(batch)) if isinstance(name, str) else name
        with batch.rewording(lambda row, error: f"{names[row]} {error}", Exception):
            numbers = self._numbers.read_all(batch, cells)
        values = np.array(numbers, float)
        for code, one in enumerate(names.values):
            if one in self._units:
                values = np.where(names.codes == code, self._converted(one, values, step), values)

        def check(row: int) -> None:
            # A table writes NaN for a gap. A message that has nothing to say is not sent.
            may_be_nan = self._layout.table or names[row] != self._main
            is_gap = numbers[row] is None or (np.isnan(values[row]) and may_be_nan)
            if not is_gap:
                shown = repr(cells[row])[:60]
                raise ValueError(f"{names[row]} should be a finite number, not {shown}")

        batch.visit(~np.isfinite(values), check)
        return values

    def read_optional(
        self, batch: Batch, name: str, cells: Sequence[Any], step: Ints | int = HOUR
    ) -> Floats:
        """The same, but a bad cell is a gap, and its row stays open."""
        with batch.sparing() as copy:
            values = self.read(copy, name, cells, step)
        return np.where(copy.open, values, np.nan)

    def _converted(self, name: str, values: Floats, step: Ints | int) -> Floats:
        times, over, offset = self._units[name]
        hours, seconds = (HOUR, step) if name in self.per_interval else (1, 1)
        with np.errstate(over="ignore"):
            values = values * float(times * hours) / (float(over) * seconds)
        # numpy rounds by way of a product, which can be off in the last digit.
        return np.array([round(one + offset, 10) for one in values.tolist()]) if offset else values

    def _cells(self) -> Iterator[Any]:
        return (get(row) for row in self._layout.rows() for get in self._getters)
