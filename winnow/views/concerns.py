"""What needs attention in a series: a missed gate, a fallback, or a bad run of scores."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from winnow.forecaster.totals import RECENT, Totals
from winnow.kinds.registry import kind_of
from winnow.schemas.durations import MINUTE
from winnow.schemas.outputs import Forecast, Score
from winnow.schemas.series import Series
from winnow.views.wording import zoned_time

WEEK = 7
_ENOUGH = 20
_OVERDUE = 10 * MINUTE
_WEEK_SHORT_BY, _WEEK_COSTLIER = 0.25, 1.5
"""A week is far noisier than a month, so its limits are wider."""


class Concern(NamedTuple):
    """Something that needs attention. It is critical where forecasts are at stake."""

    critical: bool
    text: str


class BadWeek(NamedTuple):
    """Seven scores in a row, and what was wrong with them."""

    first: Score
    last: Score
    fault: str


def overdue_at(series: Series, forecast: Forecast | None) -> int | None:
    """When the lack of a newer forecast becomes a concern."""
    product = kind_of(series).schedule.main_product
    gate = product.next_gate(series, int(forecast.issued_at.timestamp())) if forecast else None
    return None if gate is None else gate + _OVERDUE


def of_forecast(
    series: Series, forecast: Forecast | None, now: int, alerts: Iterable[str]
) -> Iterator[Concern]:
    """About the newest forecast of its main product, beyond what these alerts say."""
    if forecast is None:
        yield Concern(False, "No forecast has been sent yet.")
        return
    if (overdue := overdue_at(series, forecast)) is not None and overdue < now:
        gate = zoned_time(series, overdue - _OVERDUE)
        yield Concern(True, f"The forecast that was due at {gate} has not been made.")
    elif forecast.late:
        gate = zoned_time(series, int(forecast.issued_at.timestamp()))
        yield Concern(False, f"The forecast that was due at {gate} was late.")
    if forecast.fallback and not any(forecast.fallback in alert for alert in alerts):
        yield Concern(False, f"The newest forecast is a fallback: {forecast.fallback}.")


def of_month(series: Series, scores: Sequence[Score]) -> Iterator[Concern]:
    """By the same limits as the rules for Prometheus."""
    if len(scores := scores[-RECENT:]) < _ENOUGH:
        return
    totals, last = Totals.of(scores), f"In the last {len(scores)} forecasts"
    if totals.sum("cost") > 1.1 * totals.sum("naive_cost"):
        yield Concern(False, f"{last}, the naive forecast would have cost less.")
    if (held := totals.mean("coverage")) < (promised := series.promised) - 0.15:
        yield Concern(False, f"{last}, the {promised:.0%} band held only {held:.0%}.")


def bad_weeks(series: Series, scores: Sequence[Score]) -> Iterator[BadWeek]:
    """The worst week of the last month for the band, and for the cost, if each is bad enough.

    Only daily forecasts have weeks.
    """
    scores = scores[-RECENT:]
    if len(scores) < WEEK or not kind_of(series).schedule.main_product.has_gates(series):
        return
    figures = np.array([(s.points, s.points * s.coverage, s.cost, s.naive_cost) for s in scores])
    weeks = np.lib.stride_tricks.sliding_window_view(figures, WEEK, axis=0).sum(axis=2)
    held, dearer = (
        weeks[:, 1] / weeks[:, 0],
        weeks[:, 2] / np.where(weeks[:, 3], weeks[:, 3], np.inf),
    )
    if held[n := held.argmin()] < series.promised - _WEEK_SHORT_BY:
        fault = f"the {series.promised:.0%} band held only {held[n]:.0%}"
        yield BadWeek(scores[n], scores[n + WEEK - 1], fault)
    if dearer[n := dearer.argmax()] > _WEEK_COSTLIER:
        fault = f"errors cost {dearer[n]:.1f} times the naive forecast's"
        yield BadWeek(scores[n], scores[n + WEEK - 1], fault)
