"""What the monthly and yearly kinds share."""

import numpy as np

from winnow.kinds.kind import Kind
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Mask
from winnow.timeline.history import History
from winnow.timeline.quality import in_another_unit


class PlanningKind(Kind):
    """Monthly or yearly amounts, of which a series has too few to tell its own errors."""

    bounds = (0.0, np.inf)
    shares_record = True
    level_lasts = 2

    def impossible(self, series: Series, values: Floats) -> Mask:
        return values < 0

    def faults(self, history: History) -> dict[str, Mask]:
        return {"wrong_unit": in_another_unit(history.readings.final(), history.grid)}
