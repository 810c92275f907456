"""The rows that models learn from and forecast."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Targets:
    """Intervals to forecast, each with the moment of its forecast. All arrays are (n,)."""

    issued: Ints
    start: Ints
    end: Ints
    lead: Ints
    """Which band of horizons it is in, from 0. Each band is weighted and calibrated apart."""

    def take(self, rows: Ints | Mask) -> "Targets":
        """Only these rows."""
        return Targets(self.issued[rows], self.start[rows], self.end[rows], self.lead[rows])


@dataclass(frozen=True)
class Samples(Targets):
    """One row for each interval and issue time, holding what that issue time had seen."""

    day: Ints
    slot: Ints
    member: Ints
    """Which series of its pool a row belongs to."""
    scale: Floats
    """What a target is a multiple of, such as the farm's capacity at the time."""
    target: Floats
    x: Floats
    """Features, (n, len(names))."""
    names: tuple[str, ...]
    series: Series
    """Whose settings the models follow: of a pool, its first member's."""

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, name: str) -> Floats:
        """One feature; missing throughout where there is none of that name."""
        if name in self.names:
            return self.x[:, self.names.index(name)]
        return np.full(len(self), np.nan)

    def take(self, rows: Ints | Mask) -> "Samples":
        """Only these rows."""
        return replace(self, **{name: getattr(self, name)[rows] for name in _ROWS})

    def with_features(self, names: Sequence[str]) -> "Samples":
        """Exactly these features, in this order."""
        if tuple(names) == self.names:
            return self
        x = np.array([self[name] for name in names]).reshape(len(names), len(self)).T
        return replace(self, x=x, names=tuple(names))

    def lacking(self, names: Sequence[str]) -> Mask:
        """The rows that have none of these features. No row lacks an empty list."""
        return (np.isfinite(self.with_features(names).x).sum(axis=1) == 0) & bool(names)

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
        rows = {name: np.concatenate([getattr(one, name) for one in alike]) for name in _ROWS}
        return cls(**rows, names=names, series=members[0].series)


_ROWS = [field.name for field in fields(Samples) if field.name not in ("names", "series")]
