"""Wind farms."""

from collections.abc import Iterator

import numpy as np

from winnow.kinds.kind import Kind
from winnow.kinds.parts.hints import Hints
from winnow.kinds.parts.options import WITHIN_A_DAY, Options
from winnow.kinds.parts.plants import (
    PLANT_SETTINGS,
    PlantOutput,
    PlantQuality,
    moving_with_output,
    running_scale,
)
from winnow.kinds.parts.pretraining import Pretraining, driver_tables
from winnow.kinds.parts.retention import Retention
from winnow.kinds.parts.schedule import DaysAndHours
from winnow.kinds.parts.shutdowns import Shutdowns
from winnow.kinds.wind import calms, storms, suspicions
from winnow.kinds.wind.features import features
from winnow.kinds.wind.hub import hub_height, hub_speed
from winnow.kinds.wind.learners import (
    Forest,
    Network,
    RandomForest,
    SmallForest,
    SmoothNetwork,
    Xgboost,
)
from winnow.kinds.wind.lstm import PlainLstm, WeatherLstm
from winnow.kinds.wind.naive import FadingPersistence
from winnow.kinds.wind.power_curve import PowerCurve, generic_output
from winnow.kinds.wind.quality import faults
from winnow.kinds.wind.settings import WindSeries
from winnow.kinds.wind.stand_in import inputs
from winnow.models.samples import Samples, Targets
from winnow.schemas.durations import DAY, YEAR
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.timeline.history import History


class _FarmQuality(PlantQuality):
    def faults(self, history: History) -> dict[str, Mask]:
        return faults(history)

    def cannot_do_without(self, driver: str) -> bool:
        return driver.rpartition(":")[2].startswith("wind_") or driver.endswith("_mw")

    def looks_measured(self, history: History) -> list[str]:
        names = [n for n in history.drivers if "wind_speed_" in n or n.endswith("_mw")]
        return moving_with_output(history, names)

    def suspicions(self, history: History) -> Iterator[str]:
        for sign in (super().suspicions, suspicions.wind_shift, suspicions.no_weather):
            yield from sign(history)


class _Storms(Shutdowns):
    def possible(self, history: History, starts: Ints) -> Mask:
        speed = hub_speed(history, starts + history.grid.step // 2, history.as_of)
        return speed >= storms.onset_ms(history.series)

    def least_output(self, history: History) -> float:
        return history.site.get(calms.LEAST_OUTPUT, 0.0)

    def happened(self, samples: Samples) -> Mask:
        return storms.stopped(samples.series, samples["speed"], samples.target)

    def learn(self, history: History) -> list[float]:
        return storms.shutdown_curve(history).tolist()

    def chance(self, samples: Samples, learnt: list[float]) -> Floats:
        return storms.shutdown_chance(samples["speed"], np.array(learnt))


def _covariates(history: History, starts: Ints) -> list[Floats]:
    speed = hub_speed(history, starts + history.grid.step // 2, history.as_of)
    names = [f"wind_{part}_{hub_height(history)}m" for part in "uv"]
    names += [name for name in history.drivers if name.endswith("_mw")][:1]
    return [speed, generic_output(speed), *driver_tables(history, starts, names)]


def _stormy(samples: Samples) -> Mask:
    return samples["speed"] >= storms.onset_ms(samples.series)


class Wind(Kind):
    """A farm's output, as a share of its capacity."""

    name = "wind"
    topic = "generation"
    field = "power_mw"
    driver_topic = "weather"
    weather = (
        "wind_speed_100m", "wind_direction_100m", "wind_speed_10m", "wind_direction_10m",
        "temperature_2m", "surface_pressure",
    )  # fmt: skip

    naive = FadingPersistence
    models = (PowerCurve, Forest, Network, SmoothNetwork, WeatherLstm)
    rivals = (PlainLstm, RandomForest, Xgboost)

    options = Options(
        WITHIN_A_DAY,
        required=("capacity_mw",),
        optional=PLANT_SETTINGS,
        table=WindSeries,
    )
    schedule = DaysAndHours(lookback=15 * DAY, memory=3 * YEAR)
    measure = PlantOutput()
    quality = _FarmQuality()
    shutdowns = _Storms()
    retention = Retention(judge=SmallForest, inputs=inputs, extreme=_stormy)
    pretraining = Pretraining(_covariates, young_share=0.4)
    hints = Hints(
        r"power|output|generation|production|energy export|yield|leistung|erzeugung|[eé]olien"
        r"|^wind( ?(on|off)shore.*| total| [(\[]?[kmg]wh?[)\]]?)?$|^yd15$|^targetvar$|^wp\d+$"
        r"|^p( avg)?$|^patv$|^p ?ac\b|功率|出力|発電|发电|风电",
        sure_words=r"wind|[eé]olien|turbine|风|風",
        header_rank=1,
        file_rank=3,
        vague=True,
        largest_mw=2000,
        follows_calendar=False,
    )

    def learn_site(self, history: History) -> dict[str, float]:
        return calms.learn_least_output(history)

    def scale(self, history: History, targets: Targets) -> Floats:
        return running_scale(history, targets.start)

    def features(self, history: History, targets: Targets) -> dict[str, Floats]:
        return features(history, targets)

    def needs(self, samples: Samples) -> tuple[str, tuple[str, ...]]:
        # A feed may hold only a vendor's forecast, or call its wind by a name of its own.
        others = tuple(name for name in samples.names if name.startswith("weather."))
        no_speed = np.isnan(samples["speed"]).all()
        return "weather", others if others and no_speed else ("speed",)


KIND = Wind()
