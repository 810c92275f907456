"""A column whose values repeat, so that work on a value is done once for all its rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, Generic, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from winnow.timeline.arrays import Floats, Ints, Mask

T = TypeVar("T", covariant=True)
U = TypeVar("U")


@dataclass(frozen=True)
class Labels(Generic[T]):
    """Row `n` holds `values[codes[n]]`."""

    values: Sequence[T]
    codes: Ints

    @staticmethod
    def of(cells: Sequence[U]) -> "Labels[U]":
        """Equal cells share a value."""
        values = list(dict.fromkeys(cells))
        if len(values) == len(cells):
            return Labels.apart(values)
        numbers = dict(zip(values, range(len(values)), strict=True))
        return Labels(values, np.fromiter(map(numbers.__getitem__, cells), np.int64, len(cells)))

    @staticmethod
    def apart(cells: Sequence[U]) -> "Labels[U]":
        """Each cell has a value of its own: for those that rarely repeat, or cannot be hashed."""
        return Labels(cells, np.arange(len(cells)))

    @staticmethod
    def same(value: U, rows: int) -> "Labels[U]":
        """One value in all of so many rows."""
        return Labels([value], np.zeros(rows, np.int64))

    @staticmethod
    def numbers(numbers: Ints) -> "Labels[int]":
        """Equal numbers share a value."""
        values, codes = np.unique(numbers, return_inverse=True)
        return Labels(values.tolist(), codes)

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> T:
        return self.values[self.codes[row]]

    def tolist(self) -> list[T]:
        """Each row's value."""
        if len(self.values) == 1:
            return [self.values[0]] * len(self)
        return list(map(self.values.__getitem__, self.codes.tolist()))

    def take(self, rows: Ints | Mask) -> "Labels[T]":
        """Only these rows."""
        return Labels(self.values, self.codes[rows])

    def map(self, change: Callable[[T], U]) -> "Labels[U]":
        """What each row's value is changed to."""
        return Labels(list(map(change, self.values)), self.codes)

    def array(self, number: Callable[[T], Any], dtype: DTypeLike = np.int64) -> NDArray[Any]:
        """A number, or a yes or no, about each row's value."""
        return np.fromiter(map(number, self.values), dtype, len(self.values))[self.codes]

    def table(self, width: int) -> Floats:
        """Values that are each so many numbers as an array, (rows, width), with NaN for None."""
        numbers = chain.from_iterable(cast("Sequence[Sequence[float | None]]", self.values))
        return np.array(list(numbers), float).reshape(-1, width)[self.codes]

    def merged(self) -> "Labels[T]":
        """The same rows, with equal values as one."""
        return Labels.of(self.values).take(self.codes)

    def paired(self, other: "Labels[U]") -> "Labels[tuple[T, U]]":
        """Each row's value here, with its value in the other column."""
        width = len(other.values)
        pairs = Labels.numbers(self.codes * width + other.codes)
        return pairs.map(lambda pair: (self.values[pair // width], other.values[pair % width]))

    def groups(self) -> Iterator[tuple[T, Mask]]:
        """Each different value with its rows. For columns that have few."""
        merged = self.merged()
        return ((value, merged.codes == code) for code, value in enumerate(merged.values))
