"""Find the columns that tell apart the rows of one interval: providers, nodes, turbines, places."""

from collections.abc import Sequence

import numpy as np

from winnow.feeds.draft.sample import Sample
from winnow.feeds.draft.times import Timing
from winnow.feeds.draft.words import says, suggests_readings
from winnow.feeds.labels import Labels
from winnow.feeds.mapping.layouts import label
from winnow.feeds.mapping.numbers import is_blank
from winnow.schemas.durations import HOUR
from winnow.timeline.arrays import Floats, Ints

_LEAST_EXPLAINED = 0.2
"""A column is a key if it tells apart this share of the rows that repeat an interval."""


def key_columns(sample: Sample, timing: Timing, same: Sequence[int] = ()) -> list[int]:
    """As few as are needed, in the file's order. Rows that differ in a `same` column are apart."""
    moments = _moments(timing)
    identity = np.unique(moments, return_inverse=True)[1]
    # The hour that a clock change repeats is no sign of a key.
    count, of_an_hour = identity.max() + 1, HOUR // timing.step * timing.within_a_day
    usual_repeats = max(min(of_an_hour, count // 3), count // 50)
    labels = _labels(sample, timing, most_at_once=np.bincount(identity).max())
    codes = {place: _codes(sample, place) for place in (*labels, *same)}
    named = [*sample.like(sample.format.names), *sample.saying("series", "part")]
    keys = [p for p in dict.fromkeys(named) if p in codes and _names_many(sample, p, codes[p])]
    for place in (*same, *keys):
        identity = _joined(identity, codes[place])
    while (np.bincount(identity) > 1).sum() > usual_repeats * _per_moment(identity, moments):
        tried = {p: _joined(identity, own) for p, own in codes.items()}
        best = max(tried, key=lambda p: (tried[p].max(), *_preference(sample, p)), default=None)
        repeats = len(identity) - identity.max() - 1
        if best is None or tried[best].max() - identity.max() < _LEAST_EXPLAINED * repeats:
            break
        keys, identity = [*keys, best], tried[best]
    return sorted(_needed(keys, codes))


def has_repeats(sample: Sample, timing: Timing, keys: Sequence[int]) -> bool:
    """Whether over a tenth of the rows are about the same as another, for all their keys."""
    identity = np.unique(_moments(timing), return_inverse=True)[1]
    for place in keys:
        identity = _joined(identity, _codes(sample, place))
    return bool(len(identity) - identity.max() - 1 > max(len(identity) / 10, HOUR // timing.step))


def _moments(timing: Timing) -> Floats:
    return np.nan_to_num(timing.clock) - np.nan_to_num(timing.offsets)


def _labels(sample: Sample, timing: Timing, most_at_once: int) -> list[int]:
    """The columns that hold names or codes, and not figures."""
    found = []
    for place, header in enumerate(sample.header):
        if place in (*timing.places, timing.issue) or says(header, "repeat"):
            continue
        is_code = says(header, "series", "part", "label", "coordinate")
        if is_code or (place not in sample.table.head.figures and not sample.share_filled(place)):
            names = set(sample.cells(place))
            is_few = 2 * len(names) <= len(sample.rows) or len(timing.days) == 1
            found += [place] if is_few and not all(map(is_blank, names)) else []
        elif most_at_once > 1 and _is_numbering(sample, place, most_at_once):
            found.append(place)
    return found


def _is_numbering(sample: Sample, place: int, most_at_once: int) -> bool:
    """Whether it has about one whole number for each row of an interval, as a bus's number does."""
    numbers = np.unique(sample.numbers(place))
    is_few = 1 < len(numbers) <= min(1.5 * most_at_once, len(sample.rows) / 4)
    return is_few and not (numbers % 1).any() and not suggests_readings(sample.titles[place])


def _names_many(sample: Sample, place: int, codes: Ints) -> bool:
    """winnow's own fields name a series even where there is only one."""
    return bool(codes.max()) or sample.header[place] in ("series", "source")


def _needed(keys: list[int], codes: dict[int, Ints]) -> list[int]:
    """Without those that say nothing beyond the others, as a region beside its cities."""
    for place in reversed(keys.copy()):
        others = np.zeros(len(codes[place]), np.int64)
        for other in set(keys) - {place}:
            others = _joined(others, codes[other])
        if len(keys) > 1 and _joined(others, codes[place]).max() == others.max():
            keys.remove(place)
    return keys


def _preference(sample: Sample, place: int) -> tuple[int, ...]:
    is_text = place not in sample.table.head.figures
    return says(sample.header[place], "series", "part"), is_text, -place


def _per_moment(identity: Ints, moments: Floats) -> float:
    return float((identity.max() + 1) / len(np.unique(moments)))


def _codes(sample: Sample, place: int) -> Ints:
    return Labels.of([row[place] for row in sample.rows]).map(label).merged().codes


def _joined(one: Ints, other: Ints) -> Ints:
    """A number from 0 for each different pair."""
    return np.unique(one * (other.max() + 1) + other, return_inverse=True)[1]
