"""Count what the files held, before the store merges their repeats."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from winnow.schemas.outputs import DeadLetter
from winnow.timeline.arrays import Ints
from winnow.timeline.facts import Fact, Stream

_PARTICULARS = re.compile(r"'[^']*'|-?\d[\d.,:e+-]*")


class Arrivals:
    """One stream's facts, at 24 bytes each."""

    def __init__(self) -> None:
        self._times, self._subjects, self._claims = array("q"), array("q"), array("q")

    def __len__(self) -> int:
        return len(self._times)

    def add(self, fact: Fact) -> None:
        """Note what a fact is about, and what it says."""
        subject = (fact.time, fact.issued_at, fact.part)
        self._times.append(fact.time)
        self._subjects.append(hash(subject))
        # As text, since -1.0 and -2.0 have the same hash.
        self._claims.append(hash((subject, repr(fact.values))))

    def times(self) -> Ints:
        """The distinct times, in order."""
        return np.unique(self._times)

    def repeats(self) -> tuple[int, int]:
        """How many facts repeat an earlier one's time, and how many of those say something new."""
        subjects, claims = len(np.unique(self._subjects)), len(np.unique(self._claims))
        return len(self) - subjects, claims - subjects


class Tally:
    """The facts by stream, and the refused lines by reason."""

    def __init__(self) -> None:
        self.streams: dict[Stream, Arrivals] = defaultdict(Arrivals)
        self._refused: Counter[tuple[str | None, str, str]] = Counter()
        self._examples: dict[tuple[str | None, str, str], DeadLetter] = {}

    def add(self, results: Iterable[Fact | DeadLetter]) -> None:
        """Count a batch."""
        for result in results:
            if isinstance(result, DeadLetter):
                kind = (result.series, result.topic, general_reason(result))
                self._refused[kind] += 1
                self._examples.setdefault(kind, result)
            elif not result.withdraws:
                self.streams[result.stream].add(result)

    def refusals(self, series: str | None) -> list[tuple[int, DeadLetter]]:
        """How many of a series' lines were refused for each reason, and the first of them."""
        kinds = self._refused.most_common()
        return [(count, self._examples[kind]) for kind, count in kinds if kind[0] == series]


def general_reason(letter: DeadLetter) -> str:
    """A letter's reason without its numbers and quoted values, so that like ones are equal."""
    return _PARTICULARS.sub("_", letter.reason)
