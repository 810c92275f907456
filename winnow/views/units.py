"""Forecasts in another unit, such as a planner's own."""

from collections.abc import Iterable, Mapping

from winnow.kinds.registry import kind_of
from winnow.schemas.errors import UserError
from winnow.schemas.outputs import Forecast
from winnow.schemas.series import Series
from winnow.schemas.units import UNITS, unit_of

_FIELDS = {"MW": "power_mw", "MWh": "energy_mwh"}
_AMOUNTS = ("before_correction", "after_correction", "without_plans")
"""The parts of an explanation that are in the series' unit."""


class OtherUnit:
    """Power becomes another unit of power, and energy one of energy. Other series keep theirs."""

    def __init__(self, name: str | None, every: Mapping[str, Series]) -> None:
        """Raises UserError for a unit that suits none of the series."""
        self._name, self._sizes = name, dict[str, float]()
        own = {kind_of(series).measure.unit(series) for series in every.values()}
        for usual in own & _FIELDS.keys() if name else ():
            try:
                unit = unit_of(_FIELDS[usual], str(name))
            except ValueError:
                continue
            if unit.measure == UNITS[usual].measure and unit.factor > 0:
                self._sizes[usual] = float(unit.factor)
        if name and not self._sizes:
            measures = {UNITS[usual].measure for usual in own & _FIELDS.keys()}
            choices = ", ".join(one for one, unit in UNITS.items() if unit.measure in measures)
            cure = f"Use one of {choices}." if choices else "Only MW and MWh can be converted."
            raise UserError(f"--unit {name} does not suit {' or '.join(sorted(own))}. {cure}")

    def of(self, forecasts: Iterable[Forecast]) -> Iterable[Forecast]:
        """Each keeps its id, by which its bids and offers name it."""
        return map(self._converted, forecasts)

    def _converted(self, forecast: Forecast) -> Forecast:
        if (size := self._sizes.get(forecast.unit)) is None:
            return forecast

        def amount(value: float) -> float:
            return float(f"{value / size:.12g}")

        new = forecast.model_copy(deep=True, update={"unit": self._name})
        for point in new.points:
            point.value, point.capped = amount(point.value), point.capped and amount(point.capped)
            point.quantiles = {level: amount(value) for level, value in point.quantiles.items()}
        for peak in new.peaks:
            peak.value = amount(peak.value)
        for name in new.explanation.keys() & _AMOUNTS:
            new.explanation[name] = list(map(amount, new.explanation[name]))
        return new
