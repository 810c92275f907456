"""The columns of a table. Each gives its cells as text, and in the short form of table.js."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from winnow.schemas.series import Series
from winnow.timeline.arrays import Ints
from winnow.timeline.grid import Grid
from winnow.views.wording import period_width

_MESSAGE_DECIMALS = 6


def decimals(values: ArrayLike) -> int:
    """How many show the largest of these figures to four digits or more."""
    largest = np.nanmax(np.abs(np.asarray(values, float)), initial=0) or 1
    if largest >= 10:
        return 2 if largest < 10_000 else 0
    return min(3 - int(np.floor(np.log10(largest))), _MESSAGE_DECIMALS)


def runs(cells: Iterable[Any]) -> list[Any]:
    """Equal neighbours become `[cell, count]`. A cell on its own stays as it is."""
    counted = ((cell, sum(1 for _ in same)) for cell, same in groupby(cells))
    return [cell if count == 1 else [cell, count] for cell, count in counted]


@dataclass(frozen=True)
class Numbers:
    """Rounded figures, with None for one that is missing."""

    heading: str
    values: list[float | None]
    digits: int
    suffix: str = ""

    @classmethod
    def of(
        cls, heading: str, values: ArrayLike, digits: int | None = None, suffix: str = ""
    ) -> "Numbers":
        """NaN and None are missing."""
        figures = np.asarray(values, float)
        digits = decimals(figures) if digits is None else digits
        rounded = (figures.round(digits) + 0.0).astype(object)
        rounded[~np.isfinite(figures)] = None
        return cls(heading, rounded.tolist(), digits, suffix)

    @classmethod
    def exact(cls, heading: str, values: ArrayLike) -> "Numbers":
        """With all the decimals that the message has, for a figure that will be typed in."""
        figures = np.asarray(values, float)
        known = figures[np.isfinite(figures)].round(_MESSAGE_DECIMALS)
        enough = (n for n in range(_MESSAGE_DECIMALS) if (known.round(n) == known).all())
        return cls.of(heading, figures, next(enough, _MESSAGE_DECIMALS))

    @classmethod
    def shares(cls, heading: str, values: ArrayLike, digits: int = 0) -> "Numbers":
        """Fractions, in per cent."""
        return cls.of(heading, 100 * np.asarray(values, float), digits, "%")

    def cells(self) -> list[str]:
        return ["" if x is None else f"{x:,.{self.digits}f}{self.suffix}" for x in self.values]

    def data(self) -> dict[str, Any]:
        return vars(self)


@dataclass(frozen=True)
class Words:
    """Text, which may be a user's."""

    heading: str
    values: Sequence[str]

    def cells(self) -> list[str]:
        return list(self.values)

    def data(self) -> dict[str, Any]:
        return {"heading": self.heading, "runs": runs(self.values)}


@dataclass(frozen=True)
class Times:
    """Times on a series' own clock."""

    heading: str
    wall: Ints
    """What that clock shows, in seconds."""
    width: int
    """How many characters of `YYYY-MM-DD HH:MM` are shown."""
    remarks: list[str]
    """What follows each: for the hour that comes twice as the clocks go back, which one it is."""

    @classmethod
    def of(cls, series: Series, times: ArrayLike, heading: str = "", width: int = 0) -> "Times":
        """By default, the starts of its intervals."""
        grid, width = Grid.of(series), width or period_width(series)
        wall = grid.wall(times)
        first, second = grid.instant(wall), grid.instant(wall, second=True)
        which = np.where(np.asarray(times) == first, " (first)", " (second)")
        has_clock = width > len("YYYY-MM-DD")
        remarks = np.where((first != second) & has_clock, which, "").tolist()
        if has_clock:
            return cls(f"{heading or 'Start'} ({series.timezone})", wall, width, remarks)
        unit = {len("YYYY"): "Year", len("YYYY-MM"): "Month"}.get(width, "Day")
        return cls(heading or unit, wall, width, remarks)

    def cells(self) -> list[str]:
        texts = self.wall.astype("datetime64[s]").astype(str).tolist()
        pairs = zip(texts, self.remarks, strict=True)
        return [text[: self.width].replace("T", " ") + remark for text, remark in pairs]

    def data(self) -> dict[str, Any]:
        """Steps in minutes take far less room than times."""
        steps = runs(np.diff(self.wall // 60, prepend=0).tolist())
        remarks = runs(self.remarks)
        return {"heading": self.heading, "steps": steps, "width": self.width, "runs": remarks}


Column = Numbers | Words | Times


def rows_of(columns: Sequence[Column], first: int = 0) -> list[tuple[str, ...]]:
    """The headings, and then the rows from `first` on. A column that is empty there is left out."""
    every = ([column.heading, *column.cells()[first:]] for column in columns)
    return list(zip(*(cells for cells in every if any(cells[1:])), strict=True))
