"""Why a forecast differs from the usual: its inputs and its models, in plain words."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from winnow.forecaster.guard.reference import is_within_a_day
from winnow.forecaster.outcome import SentFigures
from winnow.forecaster.state.outside import PRETRAINED, SUPPLIED
from winnow.kinds.candidates import PRETRAINED_MODEL
from winnow.kinds.registry import kind_of
from winnow.models.model import MEDIAN
from winnow.schemas.outputs import Forecast
from winnow.timeline.arrays import Floats, Ints
from winnow.timeline.history import History
from winnow.views.columns import Column, Numbers, Times, decimals
from winnow.views.input_effects import DAY_OFF, DAYS_FITTED, LATEST, Effect, input_effects
from winnow.views.time_charts import band_edges
from winnow.views.usual import Usual
from winnow.views.wording import adds_up, counted, figure

_MOST_LISTED, _RECENT_FIGURES = 6, 5
_LEAST_SHARE = 0.005
"""A move is not worth a line below this share of the figure."""
_OVERRULED = {"implausible_input", "level_change"}
"""Under these warnings the forecast does not follow its inputs as the past did."""
_CORRECTED_MODEL = "smoothing_forests"


@dataclass(frozen=True)
class Reasons:
    """Sentences, but for the table."""

    lead: str
    inputs: list[str]
    method: str
    models: list[str]
    by_model: list[Column]
    """Each model's own forecast beside the blend."""


@dataclass(frozen=True)
class Explaining:
    """One forecast with at least one point, and what is known about it."""

    forecast: Forecast
    history: History
    """As it stood when the forecast was issued."""
    usual: Usual
    sent: SentFigures | None
    """These are kept only until the forecast is scored."""

    def reasons(self) -> Reasons:
        """All that can be said."""
        moves, method = self._moves()
        inputs = [f"{words}: {self._signed(move)}." for words, move in moves[:_MOST_LISTED]]
        if moves and np.isfinite(self._difference):
            rest = self._difference - sum(move for _, move in moves[:_MOST_LISTED])
            inputs.append(f"All else together: {self._signed(rest)}.")
        inputs += self._context()
        return Reasons(self._lead(), inputs, method, list(self._models()), self._by_model())

    @property
    def _starts(self) -> Ints:
        return np.array([int(point.start.timestamp()) for point in self.forecast.points])

    @property
    def _values(self) -> Floats:
        return np.array([point.value for point in self.forecast.points])

    @property
    def _difference(self) -> float:
        return self._overall(self._values) - self._overall(self.usual.values)

    def _overall(self, values: Floats) -> float:
        """The total of amounts, or the mean of powers or prices, where there is a usual figure."""
        known = np.isfinite(self.usual.values)
        values = values[known] if known.any() else values
        return float(values.sum() if adds_up(self.history.series) else values.mean())

    def _amount(self, value: float) -> str:
        return f"{figure(value)} {self.forecast.unit}"

    def _signed(self, value: float) -> str:
        return "+" * (value >= 0) + self._amount(value)

    def _lead(self) -> str:
        count, known = len(self._values), int(np.isfinite(self.usual.values).sum())
        verb = "is" if count == 1 else "totals" if adds_up(self.history.series) else "averages"
        said = f"{verb} {self._amount(self._overall(self._values))}"
        if not known:
            return f"The forecast {said}. There are no readings of {self.usual.words} to compare."
        usual, difference = self._overall(self.usual.values), self._difference
        over = f" in the {counted(known, 'interval')} that can be compared" * (known < count)
        share = f" ({difference / usual:+.1%})" if usual > abs(difference) / 10 else ""
        return (
            f"The forecast {said}{over}, against {self._amount(usual)} for {self.usual.words}. "
            f"That is {self._signed(difference)}{share}."
        )

    def _moves(self) -> tuple[list[tuple[str, float]], str]:
        """What each cause adds, the largest first, and how that was found."""
        forecast, series, moves, method = self.forecast, self.history.series, [], ""
        if forecast.fallback:
            return [], "A fallback repeats earlier readings wherever the models had no answer."
        if is_overruled := _OVERRULED & {warning.code for warning in forecast.warnings}:
            method = "No input is named, since the cause in the warning overrules the usual ones."
        elif series.members:
            moves = self._of_members()
        elif is_within_a_day(self.history) and forecast.weights.keys() - {"naive"}:
            effects = input_effects(self.history, self._starts, self.usual)
            moves = [(self._of_input(effect), effect.move) for effect in effects]
            method = (
                "The inputs' parts are estimates, from how the readings followed each input in "
                f"the {DAYS_FITTED} days before."
                if effects
                else "No single input explains much of the recent readings."
            )
        if plans := forecast.explanation.get("plans"):
            without = np.array(forecast.explanation["without_plans"])
            moves.append(
                (f"The plan for {', '.join(plans)}", self._overall(self._values - without))
            )
        if forecast.correction:
            moves.append(("The correction from the last result", forecast.correction))
        if (blend := self._blend()) is not None and not plans and not is_overruled:
            rest = self._overall(self._values) - blend - forecast.correction
            moves.append(("Calibrating on recent errors, and aiming at the least loss", rest))
        least = _LEAST_SHARE * abs(self._overall(self._values))
        return sorted((m for m in moves if abs(m[1]) > least), key=lambda m: -abs(m[1])), method

    def _of_input(self, effect: Effect) -> str:
        if effect.name == DAY_OFF:
            days = {0.0: "A working day", 1.0: "A day off"}
            return days.get(effect.now, "The mix of working days and days off")
        name = "The last whole day's reading" if effect.name == LATEST else effect.name
        return f"{name} averages {figure(effect.now)}, against a usual {figure(effect.usual)}"

    def _of_members(self) -> list[tuple[str, float]]:
        sent, history = self.sent, self.history
        if sent is None or sent.centres is None or sent.members != history.series.members:
            return []
        rows = history.delivered.time.searchsorted(self.usual.times)
        moves = []
        members = zip(history.series.shares.items(), history.members, sent.centres, strict=False)
        for (name, weight), past, median in members:
            usual = self.usual.mean_of(np.r_[past, np.nan][rows])
            now, before = self._overall(median), self._overall(usual)
            words = f"{name} has a median of {figure(now)}, against a usual {figure(before)}"
            moves.append((words, weight * (now - before)))
        return moves

    def _context(self) -> Iterator[str]:
        """For months, years and rounds, whose few figures show no input's part."""
        figures, explanation = self.history.delivered.final().value, self.forecast.explanation
        if is_within_a_day(self.history) or self.forecast.fallback:
            return
        if adds_up(self.history.series) and self.history.grid.months == 1:
            if len(figures) >= 24 and (before := figures[-24:-12].sum()) > 0:
                growth = figures[-12:].sum() / before - 1
                yield f"The trend: the last 12 months were {growth:+.1%} on the 12 before them."
        elif len(recent := figures[-_RECENT_FIGURES:]) > 1:
            yield (
                f"The level: the last {len(recent)} figures average {self._amount(recent.mean())}, "
                f"and range from {figure(recent.min())} to {figure(recent.max())}."
            )
        if months := explanation.get("outlier_months"):
            yield f"Months that {_CORRECTED_MODEL} took for outliers: {', '.join(months)}."

    def _medians(self) -> dict[str, Floats]:
        """Each model's own forecast, (n,), for the models that have weight."""
        sent, weights = self.sent, self.forecast.weights
        if sent is None or self.history.series.members:
            return {}
        medians = dict(zip(sent.models, sent.quantiles[..., MEDIAN], strict=True))
        if sent.mixed is not None:
            medians[PRETRAINED_MODEL] = sent.mixed[PRETRAINED, :, MEDIAN]
            medians |= dict.fromkeys(weights.keys() - medians, sent.mixed[SUPPLIED, :, MEDIAN])
        bounds = kind_of(self.history.series).measure.bounds
        return {n: m.clip(*bounds) * sent.scale for n, m in medians.items() if n in weights}

    def _models(self) -> Iterator[str]:
        medians, weights = self._medians(), self.forecast.weights
        for name in (
            () if self.history.series.members else sorted(weights, key=lambda n: -weights[n])
        ):
            said = f"{name} has {weights[name]:.0%} of the weight"
            if name in medians and np.isfinite(own := self._overall(medians[name])):
                said += f", and alone says {self._amount(own)}"
            yield f"{said}."
        if len(medians) > 1 and (blend := self._blend()) is not None:
            yield f"Blended, and before any adjustment, they say {self._amount(blend)}."

    def _blend(self) -> float | None:
        """The models' weighted median, where their figures are still kept."""
        if (sent := self.sent) is None or self.history.series.members:
            return None
        median = (sent.blend if sent.mix is None else sent.mix)[:, MEDIAN]
        return self._overall(median.clip(*kind_of(self.history.series).measure.bounds) * sent.scale)

    def _by_model(self) -> list[Column]:
        medians, points = self._medians(), self.forecast.points
        explanation, digits = self.forecast.explanation, decimals(self._values)
        if "before_correction" in explanation:
            medians.pop(_CORRECTED_MODEL, None)
            for when in ("before", "after"):
                name = f"{_CORRECTED_MODEL}, {when} its economic correction"
                medians[name] = np.array(explanation[f"{when}_correction"])
        if len(medians) < 2:
            return []
        quantiles = {
            float(q): np.array([p.quantiles[q] for p in points]) for q in points[0].quantiles
        }
        return [
            Times.of(self.history.series, self._starts),
            Numbers.of(f"Forecast ({self.forecast.unit})", self._values, digits),
            *band_edges(quantiles, digits),
            *(Numbers.of(name, values, digits) for name, values in medians.items()),
        ]
