"""Find the new levels of a series that has no capacity, and whose level also drifts by itself.

Each stretch of readings is held against the stretch before it.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal

import numpy as np
from pydantic import BaseModel

from winnow.timeline.arrays import Floats, Ints, Mask

_SPANS = np.array([1, 2, 4, 8, 14])
"""The stretches that are tested, as multiples of the shortest. The longest is also the baseline."""
_BEYOND_CHANCE = 4.5
"""In standard deviations of the same measure over the series' own history."""
_LEAST_CHANGE, _MORE_IN_HOLIDAYS, _SAME_LEVEL = 1.25, 0.2, 1.12
_NOTHING = 0.001
_MOST_READINGS, _ONE_SIGN = 0.75, 0.9


@dataclass(frozen=True)
class _Stretches:
    """Output beside its reference, both (n,), oldest first."""

    output: Floats
    reference: Floats

    def level(self, first: Ints | int, end: Ints | int) -> Floats:
        """Output as a multiple of the reference, from each row `first` up to its `end`."""
        output, reference = self._totals[:, end] - self._totals[:, first]
        return (output / reference).clip(0)

    def is_a_multiple(self, first: int, end: int) -> bool:
        """False for output about or below 0, as of a load that has begun to export."""
        output = self.output[first:end]
        return bool(output.sum() >= _ONE_SIGN * abs(output).sum())

    def moved(self, first: int, end: int, base: float, new: float) -> Floats:
        """How much nearer each of these readings is to the new level than to the old."""
        level = self.output[first:end] / self.reference[first:end]
        return abs(level - base) - abs(level - new)

    @cached_property
    def _totals(self) -> Floats:
        return np.pad(np.cumsum([self.output, self.reference], axis=1), ((0, 0), (1, 0)))


class Drifting(BaseModel):
    """How much a series' level moves by chance."""

    test: Literal["drifting"] = "drifting"
    shortest: int
    """How many readings a new level must last."""
    spreads: list[float]
    """The standard deviation of the change at each of the spans."""

    @classmethod
    def learn(cls, output: Floats, reference: Floats, shortest: int, tails: bool) -> "Drifting":
        """Leave out the `tails` while the readings may still hold changes."""
        rows, count, found = _Stretches(output, reference), len(output), []
        longest = _SPANS[-1] * shortest
        for length in _SPANS * shortest:
            first = np.arange(min(longest, count // 4), count - length + 1, max(1, shortest // 3))
            base = rows.level((first - longest).clip(0), first)
            sizes = abs(_change(base, rows.level(first, first + length))) if len(first) else 1.0
            median, high = np.quantile(sizes, [0.5, 0.9])
            # A history that holds few such stretches shows too little of their spread.
            found.append(max(median / 0.674, tails * high / 1.645, 0.01) * (1 + 2 * length / count))
        return cls(shortest=shortest, spreads=found)

    def levels(
        self, output: Floats, reference: Floats, holiday_season: Mask
    ) -> tuple[list[int], list[float]]:
        """The rows at which a level begins, and each level against the newest that is not 0."""
        rows, searched = _Stretches(output, reference), 0
        # Both the slump of a holiday season and the rise after it are to be expected.
        baseline = _SPANS[-1] * self.shortest
        in_baseline = np.convolve(holiday_season, np.ones(baseline) / baseline)[: len(output)]
        least = _LEAST_CHANGE + _MORE_IN_HOLIDAYS * np.maximum(holiday_season, in_baseline)
        found: list[int] = []
        while (candidate := self._next(rows, least, found, searched)) is not None:
            first, end, base = candidate
            new, earliest = float(rows.level(first, end)), max(searched, 2 * first - end)
            gains = np.cumsum(rows.moved(earliest, end, base, new)[::-1])[::-1]
            row = earliest + int(gains.argmax())
            # Most of the readings must have moved, and not just a spike among them.
            moved = rows.moved(row, end, base, float(rows.level(row, end))) > 0
            if row and len(moved) >= self.shortest and moved.mean() >= _MOST_READINGS:
                found.append(row)
                searched = row + self.shortest
            else:
                searched = max(row, first) + 1
        # A change may turn out smaller than it first seemed, and the models follow those unaided.
        while True:
            factors = self._against_newest(rows, found)
            smaller, larger = np.sort([factors[:-1], factors[1:]], axis=0)
            margins = larger / (smaller * least[found] + 1e-300)
            margins *= [rows.is_a_multiple(*edges) for edges in pairwise([*found, len(output)])]
            if margins.min(initial=1) >= 1:
                return found, factors
            del found[margins.argmin()]

    def _next(
        self, rows: _Stretches, least: Floats, found: list[int], searched: int
    ) -> tuple[int, int, float] | None:
        """The clearest stretch about the next change: its first row and end, and the old level."""
        count, lengths = len(rows.output), _SPANS * self.shortest
        earliest = searched if found else max(searched, lengths[2])
        first = np.arange(count - self.shortest, earliest - 1, -max(1, self.shortest // 12))[::-1]
        base = rows.level(np.maximum(first - lengths[-1], found[-1] if found else 0), first)
        ends = np.minimum(first + lengths[:, None], count)
        new = np.array([rows.level(first, end) for end in ends])
        large = np.maximum(new, base) > least[first] * np.minimum(new, base)
        scores = large * _change(base, new) / np.interp(ends - first, lengths, self.spreads)
        if not (clear := abs(scores) >= _BEYOND_CHANCE).any():
            return None
        # Of the stretches that begin before the first clear one ends, the clearest the same way.
        soonest = np.unravel_index(np.where(clear, ends, count + 1).argmin(), ends.shape)
        rivals = scores * np.sign(scores[soonest]) * (first < ends[soonest])
        span, column = np.unravel_index(rivals.argmax(), ends.shape)
        return int(first[column]), int(ends[span, column]), float(base[column])

    def _against_newest(self, rows: _Stretches, found: list[int]) -> list[float]:
        """Each step is measured close to where it was taken, so that a drift stays what it is."""
        edges, near = [0, *found, len(rows.output)], _SPANS[-1] * self.shortest
        factors, running, base = [1.0], [1.0], 1.0
        for before, row, end in zip(edges, found, edges[2:], strict=False):
            if factors[-1]:
                base = max(float(rows.level(max(before, row - near), row)), 1e-9) / factors[-1]
            factor = float(rows.level(row, min(end, row + near))) / base
            if factor < _NOTHING * running[-1]:
                factors.append(0.0)
                continue
            # A level that is nearly an earlier one is a return to it.
            earlier = (f for f in running[::-1] if max(f / factor, factor / f) < _SAME_LEVEL)
            factors.append(next(earlier, factor))
            running.append(factors[-1])
        return [factor / running[-1] for factor in factors]


def _change(base: Floats, new: Floats) -> Floats:
    """About the logarithm of their ratio, but finite where one is 0."""
    return 2 * (new - base) / (new + base + 1e-300)
