"""The plug for monthly consumption."""

from winnow.kinds.consumption.chain import SmoothingAndForests
from winnow.kinds.consumption.extrapolation import Grey, HoltWinters
from winnow.kinds.consumption.features import features, scale
from winnow.kinds.consumption.naive import SameMonthLastYear
from winnow.kinds.consumption.pooled import PooledRegression
from winnow.kinds.planning_kind import PlanningKind
from winnow.kinds.products import PeriodsAhead, Product
from winnow.models.samples import Targets
from winnow.schemas.durations import YEAR
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats
from winnow.timeline.history import History


class Consumption(PlanningKind):
    """A month's energy, as a multiple of the mean of the last twelve."""

    name = "consumption"
    topic = "consumption"
    field = "energy_mwh"
    resolutions = ("1mo",)

    naive = SameMonthLastYear
    models = (PooledRegression, HoltWinters, SmoothingAndForests)
    rivals = (Grey,)
    lookback = 8 * YEAR
    memory = 18 * YEAR
    repeats_itself = True

    def products(self, series: Series) -> tuple[Product, ...]:
        return (PeriodsAhead("months_ahead", 12),)

    def unit(self, series: Series) -> str:
        return "MWh"

    def scale(self, history: History, targets: Targets) -> Floats:
        return scale(history, targets)

    def features(self, history: History, targets: Targets) -> dict[str, Floats]:
        return features(history, targets)
