"""Maintenance, outages and curtailment, as limits on each interval."""

import numpy as np

from winnow.timeline.arrays import Floats, Ints
from winnow.timeline.facts import Facts


def limit_mw(notices: Facts, curtailment: bool, start: Ints, end: Ints, capacity: Floats) -> Floats:
    """The mean MW that curtailment, or else maintenance and outages, leave to each interval.

    Where notices overlap, the one known later holds, so a plan is withdrawn by a notice of full
    capacity. A notice with the same start and reason as an earlier one replaces it whole.
    """
    if not len(notices) or not len(start):
        return capacity
    notices = notices.take(notices.column("curtailment") == curtailment)
    order = np.lexsort((notices.position, notices.sent_ms, notices.available_at))
    standing: dict[tuple[int, int], int] = {}
    for row in order:
        standing.pop((notices.time[row], notices.part[row]), None)
        standing[notices.time[row], notices.part[row]] = row
    if not standing:
        return capacity
    rows = list(standing.values())
    since, until = notices.time[rows], notices.values["end"][rows].astype(np.int64)
    edges = np.unique(np.r_[since, until, start, end])
    level = np.full(len(edges) - 1, np.nan)
    for first, last, mw in zip(since, until, notices.values["available_mw"][rows], strict=True):
        level[np.searchsorted(edges, first) : np.searchsorted(edges, last)] = mw

    def mean(values: Floats) -> Floats:
        total = np.r_[0, np.cumsum(values * np.diff(edges))]
        return (total[np.searchsorted(edges, end)] - total[np.searchsorted(edges, start)]) / (
            end - start
        )

    limited = mean(np.isfinite(level).astype(float))
    return np.minimum(capacity, mean(np.nan_to_num(level)) + (1 - limited) * capacity)
