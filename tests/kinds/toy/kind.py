"""District heat: a whole kind in one folder, as docs/architecture.md describes it."""

import numpy as np
from pydantic import Field

from winnow.kinds.kind import Kind
from winnow.kinds.parts.hints import Hints
from winnow.kinds.parts.measure import Power
from winnow.kinds.parts.options import WITHIN_A_DAY, Options
from winnow.kinds.parts.products import DayAhead
from winnow.kinds.parts.quality import Quality
from winnow.kinds.parts.schedule import Schedule
from winnow.models import LEVELS, Model
from winnow.models.forest import QuantileForest
from winnow.schemas.durations import DAY, YEAR
from winnow.schemas.series import Series


class HeatSeries(Series):
    heating_below_c: float = Field(15, le=25)
    """The temperature at which heating begins."""


class TwoDaysAgo(Model):
    name = "naive"
    min_days = 0

    def predict(self, samples):
        return samples["two_days_ago"][:, None] * (0.5 + LEVELS)


class HeatQuality(Quality):
    def suspicions(self, history):
        if history.readings.value.min() > 0:
            yield "The boilers never rest."


class Heat(Kind):
    name = "heat"
    topic = "load"
    field = "power_mw"
    driver_topic = "weather"

    naive = TwoDaysAgo
    models = (QuantileForest,)

    options = Options(WITHIN_A_DAY, optional=("gate",), table=HeatSeries)
    schedule = Schedule(DayAhead(), lookback=7 * DAY, memory=YEAR)
    measure = Power()
    quality = HeatQuality()
    hints = Hints(r"heat")

    def features(self, history, targets):
        air = history.driver_at("temperature_2m", targets.start, targets.issued)
        return {
            "cold": np.maximum(HeatSeries.of(history.series).heating_below_c - air, 0),
            "two_days_ago": history.readings.at(targets.start - 2 * DAY, targets.issued),
        }


KIND = Heat()
