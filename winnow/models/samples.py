"""The rows that models learn from and forecast."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.timeline.history import History

LABEL = "label."
"""The prefix of features from after the issue time. Only `fit` may read them, like targets."""


@dataclass(frozen=True)
class Targets:
    """Intervals to forecast, each with the moment of its forecast. All arrays are (n,)."""

    issued: Ints
    start: Ints
    end: Ints
    lead: Ints
    """Which band of horizons it is in, from 0. Each band is weighted and calibrated apart."""

    def take(self, rows: Ints | Mask | slice) -> "Targets":
        """Only these rows."""
        return Targets(self.issued[rows], self.start[rows], self.end[rows], self.lead[rows])


@dataclass(frozen=True)
class Samples(Targets):
    """One row for each interval and issue time, holding what that issue time had seen."""

    day: Ints
    """The local day of each interval, counted from 1970."""
    slot: Ints
    """Its place in that day by the local clock, from 0."""
    member: Ints
    """Which series of its pool a row belongs to."""
    scale: Floats
    """What a target is a multiple of, such as the farm's capacity at the time."""
    target: Floats
    """The reading over the scale; NaN where it is not known."""
    x: Floats
    """Features, (n, len(names))."""
    names: tuple[str, ...]
    series: Series
    """Whose settings the models follow: of a pool, its first member's."""
    histories: NDArray[np.object_] | None = None
    """The `History` that each row was made from. Read it with `history`."""

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, name: str) -> Floats:
        """One feature; missing throughout where there is none of that name."""
        if name in self.names:
            return self.x[:, self.names.index(name)]
        return np.full(len(self), np.nan)

    def history(self, row: int) -> History:
        """The readings and drivers of a row's series, as they stood at the row's issue time."""
        if self.histories is None:
            raise ValueError("These rows have no history. Set `reads_history = True` on the model.")
        return self.histories[row].known_at(int(self.issued[row]))

    def take(self, rows: Ints | Mask | slice) -> "Samples":
        """Only these rows."""
        taken = {name: getattr(self, name)[rows] for name in ROW_FIELDS}
        histories = None if self.histories is None else self.histories[rows]
        return replace(self, **taken, histories=histories)

    def with_features(self, names: Sequence[str]) -> "Samples":
        """Exactly these features, in this order."""
        if tuple(names) == self.names:
            return self
        return replace(self, x=self._columns(names), names=tuple(names))

    def _columns(self, names: Sequence[str]) -> Floats:
        """These features, (n, len(names)), with NaN for one that is absent.

        They lie row after row in memory, or a row alone would be summed in another order.
        """
        place = {name: column for column, name in enumerate(self.names)}
        if not place:
            return np.full((len(self), len(names)), np.nan)
        x = self.x.take([place.get(name, 0) for name in names], axis=1)
        x[:, [name not in place for name in names]] = np.nan
        return x

    def lacking(self, names: Sequence[str]) -> Mask:
        """The rows that have none of these features. No row lacks an empty list."""
        return (np.isfinite(self._columns(names)).sum(axis=1) == 0) & bool(names)

    def series_days(self) -> int:
        """How many days there are, counting each once for every series that has it."""
        return len(np.unique(self.day * (self.member.max(initial=0) + 1) + self.member))

    def rounds(self) -> Ints:
        """A number from 0 for each series' day as one issue time saw it, oldest first."""
        order = np.lexsort((self.member, self.issued, self.day))
        keys = np.c_[self.day, self.issued, self.member][order]
        numbers = np.zeros(len(self), np.int64)
        numbers[order[1:]] = np.cumsum(np.diff(keys, axis=0).any(axis=1))
        return numbers

    @classmethod
    def pooled(cls, members: Sequence["Samples"]) -> "Samples":
        """The rows of several series, with the features of any."""
        names = tuple(dict.fromkeys(name for member in members for name in member.names))
        alike = [member.with_features(names) for member in members]
        joined = [*ROW_FIELDS, *["histories"] * all(one.histories is not None for one in alike)]
        rows = {name: np.concatenate([getattr(one, name) for one in alike]) for name in joined}
        return cls(**rows, names=names, series=members[0].series)


ROW_FIELDS = [f.name for f in fields(Samples) if f.name not in ("names", "series", "histories")]
"""The fields of `Samples` that are plain arrays with one entry for each row."""
