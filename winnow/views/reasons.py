"""Why a forecast differs from the usual: its inputs and its models, in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from winnow.forecaster.guard.reference import is_within_a_day
from winnow.forecaster.outcome import SentFigures
from winnow.kinds.registry import kind_of
from winnow.schemas.outputs import Forecast
from winnow.timeline.arrays import Floats, or_zero
from winnow.timeline.history import History
from winnow.views.columns import Column
from winnow.views.input_effects import DAY_OFF, DAYS_FITTED, LATEST, Effect, input_effects
from winnow.views.issued import quantiles_of, starts_of, values_of
from winnow.views.model_figures import CORRECTED_MODEL, ModelFigures
from winnow.views.usual import Usual
from winnow.views.wording import adds_up, counted, figure

_MOST_LISTED, _RECENT_FIGURES, _FEWEST_MONTHS = 6, 5, 6
_LEAST_SHARE = 0.005
"""A move is not worth a line below this share of the figure."""
_OVERRULING = {"implausible_input", "level_change"}
"""Under these warnings the forecast does not follow its inputs as the past did."""


@dataclass(frozen=True)
class Reasons:
    """Sentences, but for the table."""

    lead: str
    inputs: list[str]
    method: str
    models: list[str]
    by_model: list[Column]
    """Each model's own forecast beside the blend."""


class _Move(NamedTuple):
    cause: str
    size: float
    """What it adds to the forecast's mean or total."""


class Explainer:
    """For a forecast with at least one point. `history` is as that forecast knew it."""

    def __init__(
        self, forecast: Forecast, history: History, usual: Usual, sent: SentFigures | None
    ) -> None:
        self._forecast, self._history, self._usual, self._sent = forecast, history, usual, sent
        self._starts, self._values = starts_of(forecast.points), values_of(forecast.points)
        self._figures = ModelFigures.of(forecast, history.series, sent)
        self._compared = np.isfinite(usual.values)
        self._level = self._overall(self._values)
        self._difference = self._level - self._overall(usual.values)
        self._is_overruled = any(warning.code in _OVERRULING for warning in forecast.warnings)

    def reasons(self) -> Reasons:
        """All that can be said."""
        estimated, method = self._of_inputs()
        least = _LEAST_SHARE * abs(self._level)
        moves = [move for move in (*estimated, *self._adjustments()) if abs(move.size) > least]
        moves = sorted(moves, key=lambda move: -abs(move.size))[:_MOST_LISTED]
        if moves and abs(rest := self._difference - sum(move.size for move in moves)) > least:
            is_alone = not estimated and not self._is_overruled
            moves.append(_Move("The models' own view" if is_alone else "All else together", rest))
        lines = [f"{cause}: {self._signed(size)}." for cause, size in moves]
        table = self._figures.columns(self._forecast, self._history.series)
        return Reasons(self._lead(), [*lines, *self._context()], method, [*self._models()], table)

    def _overall(self, values: Floats) -> float:
        """The total of amounts, or the mean of powers or prices, where there is a usual figure."""
        values = values[self._compared] if self._compared.any() else values
        return float(values.sum() if adds_up(self._history.series) else values.mean())

    def _amount(self, value: float) -> str:
        return f"{figure(value)} {self._forecast.unit}"

    def _signed(self, value: float) -> str:
        return f"{'+' if value >= 0 else ''}{self._amount(value)}"

    def _lead(self) -> str:
        count, compared, words = len(self._values), int(self._compared.sum()), self._usual.words
        verb = "is" if count == 1 else "totals" if adds_up(self._history.series) else "averages"
        said = f"The forecast {verb} {self._amount(self._level)}"
        if not compared:
            return f"{said}. There are no readings of {words} to compare."
        if compared < count:
            said += f" in the {counted(compared, 'interval')} that can be compared"
        usual, difference = self._level - self._difference, self._difference
        share = f" ({difference / usual:+.1%})" if usual > abs(difference) / 10 else ""
        return (
            f"{said}, against {self._amount(usual)} for {words}. "
            f"That is {self._signed(difference)}{share}."
        )

    def _of_inputs(self) -> tuple[list[_Move], str]:
        """The parts of its inputs or members, and how they were found."""
        if self._forecast.fallback:
            return [], "A fallback repeats earlier readings wherever the models had no answer."
        if self._is_overruled:
            return [], "No input is named, since the cause in the warning overrules the usual ones."
        if self._history.series.members:
            return list(self._of_members()), ""
        if not is_within_a_day(self._history) or self._forecast.weights.keys() <= {"naive"}:
            return [], ""
        if not (effects := input_effects(self._history, self._starts, self._usual)):
            return [], "No single input explains much of the recent readings."
        return [_Move(_described(effect), effect.move) for effect in effects], (
            "The inputs' parts are estimates, from how the readings followed each input in the "
            f"{DAYS_FITTED} days before."
        )

    def _of_members(self) -> Iterator[_Move]:
        sent, history = self._sent, self._history
        if sent is None or sent.centres is None or sent.members != history.series.members:
            return
        rows = history.delivered.time.searchsorted(self._usual.times)
        members = zip(history.series.shares.items(), history.members, sent.centres, strict=True)
        for (name, weight), past, median in members:
            now = self._overall(median)
            usual = self._overall(self._usual.mean_of(np.r_[past, np.nan][rows]))
            words = f"{name} has a median of {figure(now)}, against a usual {figure(usual)}"
            yield _Move(words, weight * (now - usual))

    def _adjustments(self) -> Iterator[_Move]:
        """What is known exactly: notices, plans, the last result, and the calibration."""
        forecast, history, planned = self._forecast, self._history, 0.0
        if capacity := kind_of(history.series).measure.capacity(history, self._starts):
            share = capacity[1] / capacity[0]
            whole = np.where(share > 0, self._values / share.clip(1e-9), self._usual.values)
            words = f"An announced outage leaves {share.mean():.0%} of the capacity"
            yield _Move(words, self._overall(or_zero(self._values - whole)))
        if plans := forecast.explanation.get("plans"):
            median = quantiles_of(forecast.points).get(0.5, self._values)
            planned = self._overall(median - forecast.explanation["without_plans"])
            yield _Move(f"The plan for {', '.join(plans)}", planned)
        yield _Move("The correction from the last result", forecast.correction)
        if self._figures.blend is not None and not (self._is_overruled or forecast.fallback):
            rest = self._level - self._overall(self._figures.blend) - planned - forecast.correction
            yield _Move("Calibrating on recent errors, and aiming at the least loss", rest)

    def _context(self) -> Iterator[str]:
        """For months, years and rounds, whose few figures show no input's part."""
        history, figures = self._history, self._history.delivered.final()
        if is_within_a_day(history) or self._forecast.fallback:
            return
        if adds_up(history.series) and history.grid.months == 1:
            months = history.grid.shift(self._starts[0], np.arange(-24, 0))
            years = figures.at(months, history.as_of).reshape(2, 12)
            before, last = years[:, np.isfinite(years).all(axis=0)]
            if len(last) >= _FEWEST_MONTHS and before.sum() > 0:
                growth = last.sum() / before.sum() - 1
                yield f"The trend: the last 12 months were {growth:+.1%} on a year earlier."
        elif len(recent := figures.value[-_RECENT_FIGURES:]) > 1:
            yield (
                f"The level: the last {len(recent)} figures average {self._amount(recent.mean())}, "
                f"and range from {figure(recent.min())} to {figure(recent.max())}."
            )
        if outliers := self._forecast.explanation.get("outlier_months"):
            yield f"Months that {CORRECTED_MODEL} took for outliers: {', '.join(outliers)}."

    def _models(self) -> Iterator[str]:
        if self._history.series.members:
            return
        each, blend, weights = self._figures.each, self._figures.blend, self._forecast.weights
        for name in sorted(weights, key=lambda name: -weights[name]):
            supplied = ", one of your inputs," if name in self._history.drivers else ""
            said = f"{name}{supplied} has {weights[name]:.0%} of the weight"
            if name in each and np.isfinite(own := self._overall(each[name])):
                said += f", and alone says {self._amount(own)}"
            yield f"{said}."
        if len(each) > 1 and blend is not None:
            yield f"Blended, before any adjustment, they say {self._amount(self._overall(blend))}."


def _described(effect: Effect) -> str:
    if effect.name == DAY_OFF:
        days = {0.0: "A working day", 1.0: "A day off"}
        return days.get(effect.now, "The mix of working days and days off")
    name = "The last whole day's reading" if effect.name == LATEST else effect.name
    return f"{name} averages {figure(effect.now)}, against a usual {figure(effect.usual)}"
