"""Which days and inputs of a series are trained on: the last review's choice, and the user's."""

import numpy as np
from pydantic import BaseModel

from winnow.schemas.series import Series
from winnow.store.documents import Document, put_document
from winnow.store.store import Store
from winnow.timeline.arrays import Ints
from winnow.timeline.calendars import day_number
from winnow.valuation.retention import Policy


class Retained(BaseModel):
    """What the last review decided. Days are counted from 1970."""

    at: int | None = None
    seen: int | None = None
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


def retained_name(series: str) -> str:
    """Where the last review's choice is kept."""
    return f"retention/{series}"


def read_retained(store: Store, series: Series) -> Retained:
    """Nothing is pruned where retention is off."""
    if not series.retention.enabled:
        return Retained()
    stored = store.documents.get(retained_name(series.name), lambda found: Retained(**found.header))
    return stored or Retained()


def policy_of(store: Store, series: Series) -> Policy:
    """The user's choices. A day whose prune was undone counts as pinned."""
    rules = series.retention
    pinned, dropped = ({day_number(d) for d in days} for days in (rules.pin, rules.drop))
    return Policy(
        rules.max_days, frozenset(pinned | undone_days(store, series)), frozenset(dropped)
    )


def pruned_days(store: Store, series: Series) -> Ints:
    """The days that mislead, which neither train the models nor shape the bands."""
    policy = policy_of(store, series)
    days = read_retained(store, series).pruned - policy.pinned | policy.dropped
    return np.array(sorted(days), np.int64)


def untrained_days(store: Store, series: Series) -> list[int]:
    """Those, and the days past `max_days`."""
    surplus = read_retained(store, series).surplus - policy_of(store, series).pinned
    return sorted({*pruned_days(store, series).tolist(), *surplus})


def undone_days(store: Store, series: Series) -> set[int]:
    """The days that the user has brought back."""
    return set(store.documents.header(f"unpruned/{series.name}").get("days", []))


def set_undone_days(store: Store, series: Series, days: set[int]) -> None:
    """Only the user writes this document, so a review that is running cannot overwrite it."""
    with store.engine.begin() as connection:
        body = Document({"days": sorted(days)}, {}).packed()
        put_document(connection, f"unpruned/{series.name}", body, None)
