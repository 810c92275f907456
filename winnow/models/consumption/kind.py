"""The plug for monthly consumption."""

import numpy as np

from winnow.models.consumption.naive import SameMonthLastYear
from winnow.models.kind import Kind
from winnow.models.products import PeriodsAhead, Product
from winnow.models.samples import Targets
from winnow.schemas.durations import YEAR
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Mask, mean_known
from winnow.timeline.history import History
from winnow.timeline.quality import in_another_unit


class Consumption(Kind):
    """A month's energy, as a multiple of the mean of the last twelve."""

    name = "consumption"
    topic = "consumption"
    field = "energy_mwh"
    resolutions = ("1mo",)

    naive = SameMonthLastYear
    lookback = 6 * YEAR
    memory = 30 * YEAR
    bounds = (0.0, np.inf)

    def products(self, series: Series) -> tuple[Product, ...]:
        return (PeriodsAhead("months_ahead", 12),)

    def unit(self, series: Series) -> str:
        return "MWh"

    def impossible(self, series: Series, values: Floats) -> Mask:
        return values < 0

    def faults(self, history: History) -> dict[str, Mask]:
        return {"wrong_unit": in_another_unit(history.readings.final().value)}

    def scale(self, history: History, targets: Targets) -> Floats:
        return np.maximum(mean_known(self._months_back(history, targets, 12)), 1e-9)

    def features(self, history: History, targets: Targets) -> dict[str, Floats]:
        last_year = history.readings.at(history.grid.shift(targets.start, -12), targets.issued)
        past = self._months_back(history, targets, 36)
        logs = np.log(np.where(past > 0, past, np.nan))
        return {
            "last_year": last_year / self.scale(history, targets),
            "yearly_change": mean_known(abs(logs[:, :-12] - logs[:, 12:])),
        }

    def _months_back(self, history: History, targets: Targets, months: int) -> Floats:
        """The figures up to the last that each row's issue time had seen, newest first."""
        issued, row = np.unique(targets.issued, return_inverse=True)
        last, _ = history.readings.latest(issued, issued, self.lookback)
        starts = history.grid.shift(last[:, None], -np.arange(months))
        return history.readings.at(starts, issued[:, None])[row]
