"""Solar plants."""

from collections.abc import Iterator

import numpy as np

from winnow.kinds.kind import Kind
from winnow.kinds.parts.options import WITHIN_A_DAY, Options
from winnow.kinds.parts.plants import PLANT_SETTINGS, PlantOutput, PlantQuality, running_scale
from winnow.kinds.parts.pretraining import Pretraining
from winnow.kinds.parts.retention import Retention
from winnow.kinds.parts.schedule import DaysAndHours
from winnow.kinds.parts.shutdowns import Shutdowns
from winnow.kinds.solar import stand_in, suspicions
from winnow.kinds.solar.envelopes import envelope
from winnow.kinds.solar.features import features
from winnow.kinds.solar.fitting import learn_site
from winnow.kinds.solar.hints import HINTS
from winnow.kinds.solar.learners import Forest, Network, SmallForest, SmoothNetwork, Xgboost
from winnow.kinds.solar.physical import ClearnessPersistence, Physical
from winnow.kinds.solar.place import is_night
from winnow.kinds.solar.plant import Plant
from winnow.kinds.solar.quality import faults, looks_measured
from winnow.kinds.solar.settings import SolarSeries
from winnow.models.samples import Samples, Targets
from winnow.schemas.durations import DAY, YEAR
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.timeline.history import History

_ALL_AWAKE_DEGREES = 14
"""With the sun this far above where night ends, every inverter has woken, even under cloud."""


class _SolarQuality(PlantQuality):
    def faults(self, history: History) -> dict[str, Mask]:
        return faults(history)

    def parts_may_sleep(self, history: History, starts: Ints) -> Mask:
        return is_night(history, starts, further_degrees=-_ALL_AWAKE_DEGREES)

    def cannot_do_without(self, driver: str) -> bool:
        return driver.endswith(("_radiation", "cloud_cover", "_mw"))

    def envelope(self, history: History, driver: str, times: Ints) -> tuple[Floats, Floats] | None:
        return envelope(history, driver, times)

    def expected(self, history: History, starts: Ints) -> Floats:
        return Plant.of(history).expected(starts, history.as_of)

    def looks_measured(self, history: History) -> list[str]:
        return looks_measured(history)

    def suspicions(self, history: History) -> Iterator[str]:
        for sign in (
            super().suspicions,
            suspicions.wrong_clock,
            suspicions.wrong_site,
            suspicions.odd_radiation,
        ):
            yield from sign(history)


class _Nights(Shutdowns):
    def certain(self, history: History, starts: Ints) -> Mask:
        return is_night(history, starts)


def _covariates(history: History, starts: Ints) -> list[Floats]:
    plant = Plant.of(history)
    return [plant.clear(starts), plant.expected(starts, history.as_of)]


class Solar(Kind):
    """A plant's output, as a share of its capacity."""

    name = "solar"
    topic = "generation"
    field = "power_mw"
    driver_topic = "weather"
    weather = (
        "shortwave_radiation", "direct_radiation", "diffuse_radiation", "cloud_cover",
        "temperature_2m", "relative_humidity_2m", "wind_speed_10m", "precipitation", "snow_depth",
    )  # fmt: skip

    naive = ClearnessPersistence
    models = (Physical, Forest, Network, SmoothNetwork)
    rivals = (Xgboost,)

    options = Options(
        WITHIN_A_DAY, required=("capacity_mw",), optional=PLANT_SETTINGS, table=SolarSeries
    )
    schedule = DaysAndHours(lookback=15 * DAY, memory=3 * YEAR)
    measure = PlantOutput()
    # Haze and low winter sun take off a third for weeks, which the models follow by themselves.
    quality = _SolarQuality(evidence_a_day=0.8)
    shutdowns = _Nights()
    retention = Retention(judge=SmallForest, inputs=stand_in.inputs, extreme=stand_in.extreme)
    pretraining = Pretraining(_covariates, young_share=0.4)
    hints = HINTS

    def learn_site(self, history: History) -> dict[str, float]:
        return learn_site(history)

    def scale(self, history: History, targets: Targets) -> Floats:
        return running_scale(history, targets.start)

    def features(self, history: History, targets: Targets) -> dict[str, Floats]:
        return features(history, targets)

    def needs(self, samples: Samples) -> tuple[str, tuple[str, ...]]:
        # A plant that has never had any weather is still learnt, from the sun and its own output.
        if np.isfinite(samples["expected"]).any():
            return "weather", ("expected",)
        return "weather", tuple(name for name in samples.names if name.startswith("weather."))


KIND = Solar()
