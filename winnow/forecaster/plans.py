"""Plans: indicators for the very months or years that are forecast, such as a planned GDP.

The models read only the past. A plan then moves their forecast, by how the pool's yearly growth has
gone with that indicator's.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import BaseModel

from winnow.forecaster.history import read_span
from winnow.kinds.registry import kind_of
from winnow.models.samples import Targets
from winnow.schemas.durations import DAY, EVER, YEAR
from winnow.schemas.outputs import ForecastWarning, stamp
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Ints, Mask, first_known, or_zero
from winnow.timeline.history import History
from winnow.timeline.source import FactSource
from winnow.timeline.track import Track

EXTRA = "extra"
"""An indicator of this name is in the series' own unit, and is added as it is."""
_FEWEST_YEARS, _BEYOND_CHANCE = 5, 2.5
_WILDEST_GROWTH, _PENALTY = 0.7, 0.02
_SLACK = 20 * DAY
"""Months and years differ in length by less than this."""


class Responses(BaseModel):
    """The yearly growth, in logarithms, of the indicators that a pool has followed, and its own."""

    names: list[str] = []
    means: list[float] = []
    covariances: list[list[float]] = []
    """In both, the pool's own growth comes last."""


class Planned(NamedTuple):
    """What the plans make of a forecast's n rows."""

    factor: Floats
    added: Floats
    explanation: dict[str, Any]
    warning: ForecastWarning | None


def yearly_growth(history: History) -> pd.DataFrame:
    """For each period, that of each indicator, and under an empty name that of the series."""
    readings = history.readings.final()
    columns = {
        name: _growth(history, track, readings.time)
        for name, track in history.indicators.items()
        if name != EXTRA
    }
    columns[""] = _log_ratio(readings.value, _year_before(history, readings.time))
    years = history.grid.month(readings.time) // 12
    return pd.DataFrame(columns, years).clip(-_WILDEST_GROWTH, _WILDEST_GROWTH)


def learn_responses(members: Sequence[pd.DataFrame]) -> Responses:
    """From each member's `yearly_growth`. The months of one year count as one."""
    table = pd.concat(members, keys=range(len(members))).dropna(subset="")
    years = table.notna().groupby(level=[0, 1]).any().sum()
    fit = table.corr()[""].clip(upper=0.9999) ** 2
    is_shown = fit * (years - 2) >= _BEYOND_CHANCE**2 * (1 - fit)
    names = [name for name in table if name and is_shown[name] and years[name] >= _FEWEST_YEARS]
    table = table[[*names, ""]].dropna(subset=names, how="all")
    if not names:
        return Responses()
    covariances = table.cov().fillna(0).to_numpy().tolist()
    return Responses(names=names, means=table.mean().tolist(), covariances=covariances)


def planned(
    history: History, doubted: set[str], responses: Responses, targets: Targets, middle: Floats
) -> Planned | None:
    """`middle` is each row's median without the plans. None where there is no plan."""
    starts, factor = targets.start, np.ones(len(targets.start))
    plans = {
        name: track
        for name, track in history.indicators.items()
        if name not in doubted and np.isfinite(_figures(history, track, starts)[1]).any()
    }
    if not plans:
        return None
    growth = np.full((len(starts), len(responses.names)), np.nan)
    for column, name in enumerate(responses.names):
        growth[:, column] = _growth(history, plans.get(name, Track.empty()), starts)
    expected = _log_ratio(middle, _year_before(history, starts))
    has = np.isfinite(growth) & np.isfinite(expected)[:, None]
    for columns in np.unique(has[has.any(axis=1)], axis=0):
        rows = (has == columns).all(axis=1)
        factor[rows] = np.exp(_move(responses, columns, growth[rows], expected[rows]))
    used = [name for name, does in zip(responses.names, has.any(axis=0), strict=True) if does]
    added: Floats = np.zeros(len(starts))
    if EXTRA in plans:
        # What it had come to by the last figure is in that figure, and so in the forecast.
        so_far = or_zero(_figures(history, plans[EXTRA], history.readings.time[-1:])[1])
        added = first_known(_figures(history, plans[EXTRA], starts)[1] - so_far, 0.0)
        used.append(EXTRA)
    without = {"plans": used, "without_plans": middle.round(6).tolist()} if used else {}
    unused = [name for name in plans if name not in used and _is_a_plan(history, name, starts)]
    return Planned(factor, added, without, _warning(unused, responses))


def late_plans(facts: FactSource, every: Iterable[Series], as_of: int) -> list[str]:
    """A sentence on the plans in the files that are dated after `as_of`, if there are any.

    No forecast can tell of those, since none may see what comes after it.
    """
    names, dates = set[str](), []
    for series in (one for one in every if kind_of(one).follows_plans):
        history = read_span(facts, series, as_of - 2 * YEAR, EVER, EVER - 1)
        if len(history.readings.time) and history.readings.available_at.max() <= as_of:
            ahead = history.grid.shift(history.readings.time[-1], 1)
            for name, track in history.indicators.items():
                own = track.first()
                is_next = (own.time >= ahead) & (own.time < ahead + YEAR)
                if len(late := own.available_at[is_next & (own.available_at > as_of)]):
                    names.add(name)
                    dates.append(late.min())
    return [
        f"The planned {', '.join(sorted(names))} was not used: it counts as known only from "
        f"{stamp(min(dates))}. Give its rows an `issued_at`, or run `winnow forecast`."
        for _ in dates[:1]
    ]


def _move(responses: Responses, columns: Mask, growth: Floats, expected: Floats) -> Floats:
    """From the growth that the models expect to that under the plans of some columns, (n,)."""
    means, table, which = (
        np.array(responses.means),
        np.array(responses.covariances),
        columns.nonzero()[0],
    )
    among = table[np.ix_(which, which)]
    slopes = np.linalg.solve(among + _PENALTY * np.diag(among.diagonal()), table[which, -1])
    # The models' own view counts only for the part of growth that the plans do not explain.
    explained = np.clip(slopes @ table[which, -1] / table[-1, -1], 0, 1)
    return (growth[:, which] - means[which]) @ slopes + explained * (means[-1] - expected)


def _figures(history: History, track: Track, starts: Ints) -> tuple[Ints, Floats]:
    """The time and the value of the newest figure in each period, or of one that spans it."""
    time, value = track.latest(history.grid.shift(starts, 1) - 1, history.as_of, YEAR + _SLACK)
    covers = (time >= starts) | (time + track.spacing - _SLACK > starts)
    return time, np.where(covers, value, np.nan)


def _growth(history: History, track: Track, starts: Ints) -> Floats:
    time, value = _figures(history, track, starts)
    return _log_ratio(value, track.latest(time - YEAR + _SLACK, history.as_of, 2 * _SLACK)[1])


def _year_before(history: History, starts: Ints) -> Floats:
    grid = history.grid
    return history.readings.at(grid.shift(starts, -12 // grid.months), history.as_of)


def _log_ratio(now: Floats, before: Floats) -> Floats:
    return np.log(np.where((now > 0) & (before > 0), now, np.nan) / before)


def _is_a_plan(history: History, name: str, starts: Ints) -> bool:
    """A month's indicator that merely comes out before that month's figure is none."""
    track = history.indicators[name]
    time, value = _figures(history, track, starts)
    own = track.where(np.isin(track.time, time[np.isfinite(value)]))
    is_early = own.available_at < own.time + track.spacing - _SLACK // 4
    return history.grid.months > 1 or bool(is_early.any())


def _warning(unused: list[str], responses: Responses) -> ForecastWarning | None:
    unfollowed = [name for name in unused if name not in responses.names]
    reasons = {
        "the past does not show that this series follows it": unfollowed,
        "it or the series has no figure above 0 a year before": sorted({*unused} - {*unfollowed}),
    }
    said = " ".join(
        f"The planned {', '.join(names)} was not used: {why}."
        for why, names in reasons.items()
        if names
    )
    return ForecastWarning(code="plan_unused", message=said) if said else None
