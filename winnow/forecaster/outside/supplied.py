"""A driver that forecasts the series itself, such as its operator's or a vendor's forecast."""

import numpy as np
from pydantic import BaseModel

from winnow.kinds.candidates import DEFAULT
from winnow.kinds.parts.products import Product
from winnow.kinds.registry import kind_of
from winnow.models.model import LEVELS
from winnow.models.residuals import error_bands, with_bands
from winnow.models.samples import Targets
from winnow.schemas.durations import DAY, HOUR
from winnow.timeline.arrays import Floats
from winnow.timeline.history import History
from winnow.timeline.quality import is_weather

_DAYS_JUDGED, _FEWEST_DAYS = 120, 5
_LEAST_CORRELATION, _SAME_SIZE = 0.5, 1.6
_LATELY = 12 * HOUR


class Supplied(BaseModel):
    """Which driver it is, and how the readings have lain about it."""

    name: str
    centres: list[float]
    errors: list[list[float]]
    """These two are as `error_bands` gives them."""

    def quantiles(self, history: History, targets: Targets) -> Floats:
        """In the series' unit, (n, len(LEVELS)); NaN where a row's issue time had no figure."""
        values = history.driver_in(self.name, targets.start, targets.issued)
        bands = {"band_centres": np.array(self.centres), "band_errors": np.array(self.errors)}
        made = np.sort(with_bands(values, bands), axis=1)
        return np.where(np.isnan(values)[:, None], np.nan, made)

    def has_strayed(self, history: History) -> bool:
        """Whether it missed most of the newest readings by more than its 80% band is wide."""
        readings, step = history.readings.final(), history.grid.step
        readings = readings.where(readings.time >= readings.time.max(initial=0) - _LATELY)
        start, now = readings.time, np.full(len(readings.time), history.as_of)
        bands = self.quantiles(history, Targets(now, start, start + step, 0 * start))
        low, middle, high = bands[:, LEVELS.searchsorted([0.1, 0.5, 0.9])].T
        return bool(2 * (abs(readings.value - middle) > high - low).sum() > len(start))


def find_supplied(history: History, product: Product) -> Supplied | None:
    """The driver, whatever its name, that has come nearest to the readings in their own unit."""
    names = [name for name in history.drivers if not is_weather(name.rpartition(":")[2])]
    is_wanted = DEFAULT in (history.series.models or (DEFAULT,))
    is_main = product is kind_of(history.series).schedule.main_product
    if not (names and is_wanted and is_main and product.has_gates(history.series)):
        return None
    past = product.past_targets(history)
    past = past.take(past.start > past.start.max(initial=0) - _DAYS_JUDGED * DAY)
    actual, found = history.readings.at(past.start, history.as_of), {}
    for name in names:
        values = history.driver_in(name, past.start, past.issued)
        known = np.isfinite(values + actual)
        x, y = values[known], actual[known]
        days = len(np.unique(history.grid.day(past.start[known])))
        if days >= _FEWEST_DAYS and _are_alike(x, y):
            found[name] = x, y
    if not found:
        return None
    name = min(found, key=lambda name: np.std(np.subtract(*found[name])))
    bands = error_bands(*found[name])
    return Supplied(
        name=name, centres=bands["band_centres"].tolist(), errors=bands["band_errors"].tolist()
    )


def _are_alike(forecast: Floats, actual: Floats) -> bool:
    sizes = abs(forecast).mean(), abs(actual).mean()
    if max(sizes) > _SAME_SIZE * min(sizes) or not (forecast.std() and actual.std()):
        return False
    return bool(np.corrcoef(forecast, actual)[0, 1] >= _LEAST_CORRELATION)
