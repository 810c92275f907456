"""What each member brings to a portfolio's forecast. One that has none never counts as 0."""

import logging
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from winnow.forecaster.state import State
from winnow.forecaster.state.shared import SHARED_LEVELS, Latest
from winnow.kinds.parts.products import Product
from winnow.models.samples import Targets
from winnow.schemas.outputs import ForecastWarning
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Mask, first_known, mean_known, or_zero
from winnow.timeline.grid import Grid
from winnow.timeline.intervals import on_intervals

log = logging.getLogger(__name__)

PlainForecast = Callable[[Series, Targets], Latest | None]
"""A member's forecast of some of its own intervals, by no trained model."""

_NAMES_SHOWN = 5
_WARNED_SHARE = 0.1
"""The members' own warnings are passed on where those members are this much of the total."""
_LATE, _UNKNOWN, _FALLBACK, _NEW, _WARNED = _DOUBTS = (
    "Members that are late, so that an earlier or a plain forecast stands in",
    "Members with nothing to forecast from, which count as an average one",
    "Members on a fallback",
    "New members, of which it is not yet known how their errors go with the others'",
    "Members whose own forecast has a warning",
)


@dataclass(frozen=True)
class Members:
    """Their forecasts on the portfolio's n intervals. A row is NaN only where all members' are."""

    names: list[str]
    weights: Floats
    figures: Floats
    """As in `Latest`, (members, n, 3)."""
    quantiles: Floats
    """At SHARED_LEVELS, (members, n, len(SHARED_LEVELS))."""
    held_back: Floats
    """What curtailment takes off each of those."""
    doubts: dict[str, Mask]
    """The members that each doubt is about."""
    ignores_plans: bool
    """Whether a plain forecast stands in for a member that has a plan."""

    @classmethod
    def of(
        cls, state: State, series: Series, product: Product, targets: Targets, plain: PlainForecast
    ) -> "Members":
        """As they stand at the targets' issue time."""
        names, grid, at = list(series.shares), Grid.of(series), int(targets.issued[0])
        table = np.full((len(names), len(targets.start), 3 + 2 * len(SHARED_LEVELS)), np.nan)
        doubts: dict[str, Mask] = defaultdict(lambda: np.zeros(len(names), bool))
        ignores_plans = False
        for number, name in enumerate(names):
            member, rows = series.links.named[name], table[number]
            if latest := Latest.of(state, name, product.name):
                rows[:] = _on_targets(latest, member, targets, grid)
                gate = product.next_gate(member, latest.issued_at)
                doubts[_LATE][number] = gate is not None and gate <= at
                doubts[_FALLBACK][number] = latest.fallback is not None
                doubts[_WARNED][number] = bool(latest.warnings)
            if (lacking := np.isnan(rows[:, 0])).any():
                if other := _tried(plain, member, _own_targets(member, targets)):
                    rows[lacking] = _on_targets(other, member, targets, grid)[lacking]
                    ignores_plans |= any(one.code == "plan_unused" for one in other.warnings)
                is_unknown = doubts[_UNKNOWN][number] = np.isnan(rows[:, 0]).any()
                doubts[_LATE][number] = not is_unknown
        figures, (quantiles, held_back) = table[..., :3], np.split(table[..., 3:], 2, axis=2)
        if (lacking := np.isnan(figures[..., :1])).any():
            # Its size is not known either, so it may be anything up to twice the average.
            average = mean_known(figures[..., :1], axis=0)
            figures = np.where(lacking, average * [1, 1, np.nan], figures)
            quantiles = first_known(quantiles, np.sort(2 * average * SHARED_LEVELS))
        weights = np.array(list(series.shares.values()))
        return cls(names, weights, figures, quantiles, or_zero(held_back), doubts, ignores_plans)

    @property
    def is_in_doubt(self) -> Mask:
        """The members whose forecast says nothing of how they usually do."""
        return self.doubts[_LATE] | self.doubts[_UNKNOWN] | self.doubts[_FALLBACK]

    def share_of(self, members: Mask) -> float:
        """How much of the total's size they are."""
        sizes = abs(self.weights) * first_known(mean_known(abs(self.figures[..., 0])), 0.0)
        return float(sizes[members].sum() / (sizes.sum() or 1))

    def warning(self, is_new: Mask) -> ForecastWarning | None:
        """Which members deserve less trust than usual, and why."""
        doubts, told = self.doubts | {_NEW: is_new}, np.zeros(len(self.names), bool)
        if self.share_of(self.doubts[_WARNED]) < _WARNED_SHARE:
            doubts.pop(_WARNED, None)
        sentences = []
        for doubt in _DOUBTS:
            if len(these := np.flatnonzero(doubts.get(doubt, False) & ~told)):
                more = f" and {len(these) - _NAMES_SHOWN:,} more" * (len(these) > _NAMES_SHOWN)
                named = ", ".join(self.names[number] for number in these[:_NAMES_SHOWN])
                sentences.append(f"{doubt}: {named}{more}.")
                told[these] = True
        said = " ".join(sentences + ["A plain forecast follows no plan."] * self.ignores_plans)
        return ForecastWarning(code="member_in_doubt", message=said) if said else None


def _on_targets(latest: Latest, member: Series, targets: Targets, grid: Grid) -> Floats:
    """Its three arrays side by side. Errors within one interval are taken to be alike."""
    value, capped = latest.figures[:, 0], latest.figures[:, 2]
    rows = np.c_[latest.figures, latest.quantiles, latest.held_back, np.isfinite(capped)]
    rows[:, 2] = first_known(capped, value)
    rows = on_intervals(latest.start, rows, Grid.of(member), targets.start, grid)
    rows[rows[:, -1] == 0, 2] = np.nan
    return rows[:, :-1]


def _own_targets(member: Series, targets: Targets) -> Targets:
    grid = Grid.of(member)
    start = grid.between(targets.start[0], targets.end[-1])
    whole = targets.take(targets.start.searchsorted(start, side="right") - 1)
    return Targets(whole.issued, start, grid.shift(start, 1), whole.lead)


def _tried(plain: PlainForecast, member: Series, targets: Targets) -> Latest | None:
    try:
        return plain(member, targets)
    except (ArithmeticError, LookupError, ValueError):  # Its own forecast will show the fault.
        log.exception("%s has no plain forecast either", member.name)
        return None
