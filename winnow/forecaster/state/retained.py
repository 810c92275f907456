"""Which days and inputs of a series are trained on: the last review's choice, and the user's.

Days are counted from 1970.
"""

from dataclasses import dataclass

import numpy as np

from winnow.forecaster.state.values import State, Value
from winnow.schemas.series import Series
from winnow.timeline.arrays import Ints
from winnow.timeline.calendars import day_number


class Retained(Value):
    """What the last review of a series' days decided."""

    stored_as = "retention"

    at: int | None = None
    kept: int = 0
    """How many days are trained on."""
    pruned: set[int] = set()
    last_prune: set[int] = set()
    """The days that the latest review to prune any added for their low value."""
    surplus: set[int] = set()
    """Sound days past `max_days`."""
    rare: list[int] = []
    """Days that are read for training however old they are."""
    dropped_features: set[str] = set()


class Unpruned(Value):
    """The days that the user has brought back. No review writes this, so none can overwrite it."""

    stored_as = "unpruned"

    days: set[int] = set()


@dataclass(frozen=True)
class Policy:
    """What the user has said of a series' days."""

    max_days: int
    pinned: frozenset[int] = frozenset()
    dropped: frozenset[int] = frozenset()


def retained_of(state: State, series: Series) -> Retained:
    """The last review's choice. Nothing is pruned where retention is off."""
    return (series.retention.enabled and state.find(Retained, series.name)) or Retained()


def undone_days(state: State, series: Series) -> set[int]:
    """The days whose prune the user has undone."""
    return (state.find(Unpruned, series.name) or Unpruned()).days


def policy_of(state: State, series: Series) -> Policy:
    """The user's choices. A day whose prune was undone counts as pinned."""
    rules = series.retention
    pinned, dropped = ({day_number(d) for d in days} for days in (rules.pin, rules.drop))
    return Policy(
        rules.max_days, frozenset(pinned | undone_days(state, series)), frozenset(dropped)
    )


def pruned_days(state: State, series: Series) -> Ints:
    """The days that mislead, which neither train the models nor shape the bands."""
    policy = policy_of(state, series)
    days = retained_of(state, series).pruned - policy.pinned | policy.dropped
    return np.array(sorted(days), np.int64)


def untrained_days(state: State, series: Series) -> list[int]:
    """The pruned days, and the sound days past `max_days`."""
    surplus = retained_of(state, series).surplus - policy_of(state, series).pinned
    return sorted({*pruned_days(state, series).tolist(), *surplus})
