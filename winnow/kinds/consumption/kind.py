"""Monthly consumption."""

import numpy as np

from winnow.kinds.consumption.chain import SmoothingAndForests
from winnow.kinds.consumption.extrapolation import Grey, HoltWinters
from winnow.kinds.consumption.features import features, scale
from winnow.kinds.consumption.naive import SameMonthLastYear
from winnow.kinds.consumption.pooled import PooledRegression
from winnow.kinds.kind import Kind
from winnow.kinds.parts.calibration import Calibration
from winnow.kinds.parts.hints import Hints
from winnow.kinds.parts.measure import Measure
from winnow.kinds.parts.options import Options
from winnow.kinds.parts.products import PeriodsAhead
from winnow.kinds.parts.quality import AmountQuality
from winnow.kinds.parts.schedule import Schedule
from winnow.kinds.parts.shutdowns import Shutdowns
from winnow.models.samples import Targets
from winnow.schemas.durations import YEAR
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.timeline.history import History

_YEARS_SEEN, _FEWEST_ZEROS = 6, 2


class _IdleMonths(Shutdowns):
    """Those that are 0 in every year, as irrigation is in winter. They have no ratio to learn."""

    def certain(self, history: History, starts: Ints) -> Mask:
        figures = history.delivered.final()
        figures = figures.where(figures.time > history.as_of - _YEARS_SEEN * YEAR)
        month = history.grid.month(figures.time) % 12
        count, size = (np.bincount(month, own, 12) for own in (None, abs(figures.value)))
        return ((size == 0) & (count >= _FEWEST_ZEROS))[history.grid.month(starts) % 12]


class Consumption(Kind):
    """A month's energy, as a multiple of the mean of the last twelve."""

    name = "consumption"
    topic = "consumption"
    field = "energy_mwh"

    naive = SameMonthLastYear
    models = (PooledRegression, HoltWinters, SmoothingAndForests)
    rivals = (Grey,)

    options = Options(("1mo",))
    schedule = Schedule(PeriodsAhead("months_ahead", 12), lookback=8 * YEAR, memory=18 * YEAR)
    measure = Measure("MWh", bounds=(0.0, np.inf))
    quality = AmountQuality(repeats_itself=True)
    shutdowns = _IdleMonths()
    calibration = Calibration(whole_pool=True, odds={"pooled": 4, "naive": 0.5}, trust=0.1)
    follows_plans = True
    hints = Hints(
        r"consumption|energy|sales|verbrauch|(?<!发)电量|(?<!発電)電力量",
        header_rank=3,
        file_rank=1,
        fallback=True,
        published=("+20d", "when a month's figure comes out. It is taken to be at once"),
    )

    def scale(self, history: History, targets: Targets) -> Floats:
        return scale(history, targets)

    def features(self, history: History, targets: Targets) -> dict[str, Floats]:
        return features(history, targets)


KIND = Consumption()
