"""A mapping's numeric columns, in the message's units."""

from collections.abc import Iterable, Iterator
from math import isfinite
from typing import Any

from winnow.feeds.mapping.layouts import Getter, Layout
from winnow.feeds.mapping.numbers import Numbers
from winnow.schemas.durations import HOUR
from winnow.schemas.mapping import MAIN_FIELDS, Mapping
from winnow.schemas.units import unit_of


class Figures:
    """Reads the cells that `getters` take, which share one decimal mark."""

    def __init__(self, mapping: Mapping, layout: Layout, getters: Iterable[Getter]) -> None:
        self._layout, self._getters = layout, list(getters)
        self._main = MAIN_FIELDS.get(mapping.topic)
        self._number = Numbers(mapping.decimal, layout.delimiter, self._cells).read
        units = {name: unit_of(name, given) for name, given in mapping.units.items()}
        self._units = {
            name: (*unit.factor.as_integer_ratio(), float(unit.offset))
            for name, unit in units.items()
        }
        self.per_interval = {
            n for n, u in units.items() if n[-3:] == "_mw" and u.measure == "energy"
        }
        """The powers that come as the energy of an interval."""

    def read(self, name: str, cell: Any, step: int) -> float | None:
        """The figure of a row that covers `step` seconds, or None for a gap."""
        try:
            value = self._number(cell)
        except (ValueError, OverflowError) as error:
            raise ValueError(f"{name} {error}") from None
        if value is None:
            return None
        if name in self._units:
            times, over, offset = self._units[name]
            if name in self.per_interval:
                times, over = times * HOUR, over * step
            value = value * times / over
            if offset:
                value = round(value + offset, 10)
        if isfinite(value):
            return value
        if value != value and name != self._main:
            return None
        raise ValueError(f"{name} should be a finite number, not {repr(cell)[:60]}")

    def _cells(self) -> Iterator[Any]:
        return (get(row) for row in self._layout.rows() for get in self._getters)
