"""The load of a grid or a customer base."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from winnow.kinds.kind import Kind
from winnow.kinds.load import stand_in
from winnow.kinds.load.climate import Climate
from winnow.kinds.load.features import LOOKBACK, features, level
from winnow.kinds.load.naive import SameTimeLastWeek
from winnow.kinds.load.network import LoadNetwork
from winnow.kinds.load.regression import SlotRegression
from winnow.kinds.load.screened import BackpropNetwork, BayesianNetwork
from winnow.kinds.load.weeks import WeeksAhead
from winnow.kinds.parts.hints import Hints
from winnow.kinds.parts.measure import Power
from winnow.kinds.parts.options import WITHIN_A_DAY, Options
from winnow.kinds.parts.pretraining import Pretraining, days_off, driver_tables
from winnow.kinds.parts.products import Product
from winnow.kinds.parts.quality import CLOCK_CURE, Quality, shows_its_clock
from winnow.kinds.parts.retention import Retention
from winnow.kinds.parts.schedule import DaysAndHours
from winnow.models.boosting import Boosting
from winnow.models.model import Model
from winnow.models.samples import Samples, Targets
from winnow.schemas.durations import DAY, HOUR, YEAR
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.timeline.history import History
from winnow.timeline.quality import in_another_unit, runs, stuck, unless_habitual

_COOLING_FROM_C = 22


class _WithWeeks(DaysAndHours):
    def products(self, series: Series) -> tuple[Product, ...]:
        return (*super().products(series), *[WeeksAhead()] * bool(series.weeks_ahead))


class _LoadQuality(Quality):
    def faults(self, history: History) -> dict[str, Mask]:
        readings, grid = history.readings.final(), history.grid
        flat = stuck(readings.value, grid.step)
        return {
            "stuck_meter": unless_habitual(flat, readings.time, grid, runs(readings.value)),
            "wrong_unit": in_another_unit(readings, grid),
        }

    def suspicions(self, history: History) -> Iterator[str]:
        if shows_its_clock(history):
            readings = history.readings.final()
            hours = history.grid.wall(readings.time) % DAY // HOUR
            trough = pd.Series(readings.value).groupby(hours).mean().idxmin()
            if not 0 <= trough <= 6:
                yield (
                    f"Load is lowest at {trough:02}:00 local time, not at night. "
                    f"Rooftop solar can do that; so can a wrong clock. {CLOCK_CURE}"
                )


def _covariates(history: History, starts: Ints) -> list[Floats]:
    """Days off, temperature, the heat that is cooled away, and light or somebody's forecast."""
    air = driver_tables(history, starts, [n for n in history.weather if "temperature" in n][:1])
    others = [name for name in history.drivers if name.endswith(("shortwave_radiation", "_mw"))]
    heat = [(one - _COOLING_FROM_C).clip(0) for one in air]
    return [days_off(history, starts), *air, *heat, *driver_tables(history, starts, others[:1])]


class Load(Kind):
    """Demand, as a multiple of its last week's mean."""

    name = "load"
    topic = "load"
    field = "power_mw"
    driver_topic = "weather"

    naive = SameTimeLastWeek
    models = (SlotRegression, LoadNetwork, BayesianNetwork, Climate)
    rivals = (BackpropNetwork, Boosting)

    options = Options(
        WITHIN_A_DAY,
        optional=(
            "gate",
            "days_ahead",
            "weeks_ahead",
            "intraday_hours",
            "retention",
            "money",
            "offer",
        ),
    )
    schedule = _WithWeeks(lookback=LOOKBACK, memory=3 * YEAR)
    measure = Power(peaks=True, is_bought=True)
    quality = _LoadQuality(repeats_itself=True)
    retention = Retention(judge=SlotRegression, inputs=stand_in.inputs, extreme=stand_in.extreme)
    pretraining = Pretraining(_covariates, young_share=1, mature_share=0.25, steps=4096)
    hints = Hints(
        r"load|demand|consumption|netzlast|verbrauch|consommation|负荷|需要|負荷",
        weak_words=r"energy|电量|電力量",
        header_rank=2,
        file_rank=2,
        fallback=True,
    )

    def usual_models(self, product: str) -> tuple[type[Model], ...]:
        # A year or two of seasons are too few for a network, which learns them by rote.
        return (Climate,) if product == WeeksAhead.name else self.models

    def scale(self, history: History, targets: Targets) -> Floats:
        return level(history, targets)

    def features(self, history: History, targets: Targets) -> dict[str, Floats]:
        return features(history, targets)

    def needs(self, samples: Samples) -> tuple[str, tuple[str, ...]]:
        if "load.climate" in samples.names:
            return "earlier year", ("load.climate",)
        # Temperatures for only part of the history are a help, and not a need.
        usual = np.isfinite(samples["temperature"]).sum() > len(samples) / 2
        return "temperature", ("temperature",) if usual else ()


KIND = Load()
