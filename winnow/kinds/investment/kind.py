"""Yearly investment."""

import numpy as np

from winnow.kinds.investment.adaboost import AdaBoostSvr, AdaBoostTrees
from winnow.kinds.investment.features import features, scale
from winnow.kinds.investment.naive import LastYear
from winnow.kinds.investment.pooled import PooledRegression
from winnow.kinds.investment.settings import InvestmentSeries
from winnow.kinds.kind import Kind
from winnow.kinds.parts.calibration import Calibration
from winnow.kinds.parts.hints import Hints
from winnow.kinds.parts.measure import Measure
from winnow.kinds.parts.options import Options
from winnow.kinds.parts.products import PeriodsAhead
from winnow.kinds.parts.quality import AmountQuality
from winnow.kinds.parts.schedule import Schedule
from winnow.models.samples import Targets
from winnow.schemas.durations import YEAR
from winnow.timeline.arrays import Floats
from winnow.timeline.history import History


class Investment(Kind):
    """A city's or a company's spending on its grid in a year."""

    name = "investment"
    topic = "investment"
    field = "amount"

    naive = LastYear
    models = (PooledRegression, AdaBoostTrees)
    rivals = (AdaBoostSvr,)

    options = Options(("1y",), optional=("unit",), table=InvestmentSeries)
    schedule = Schedule(PeriodsAhead("year_ahead", 1), lookback=10 * YEAR, memory=30 * YEAR)
    measure = Measure("amount", bounds=(0.0, np.inf))
    quality = AmountQuality()
    calibration = Calibration(
        whole_pool=True, counts_each_series=True, odds={"pooled": 8}, trust=0.1
    )
    follows_plans = True
    hints = Hints(
        r"invest|capex|capital exp|spending|投资|投資",
        fallback=True,
        follows_calendar=False,
        published=("+90d", "when a year's figure comes out. It is taken to be at once"),
    )

    def scale(self, history: History, targets: Targets) -> Floats:
        return scale(history, targets)

    def features(self, history: History, targets: Targets) -> dict[str, Floats]:
        return features(history, targets)


KIND = Investment()
