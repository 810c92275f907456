"""Wind farms."""

from collections.abc import Iterator

import numpy as np

from winnow.kinds.kind import Kind
from winnow.kinds.parts.hints import Hints
from winnow.kinds.parts.measure import Power
from winnow.kinds.parts.options import WITHIN_A_DAY, Options
from winnow.kinds.parts.quality import Quality
from winnow.kinds.parts.retention import Retention
from winnow.kinds.parts.schedule import DaysAndHours
from winnow.kinds.parts.shutdowns import Shutdowns
from winnow.kinds.wind import storms, suspicions
from winnow.kinds.wind.capacity import capacity_mw, curtailed_to_mw, running_mw
from winnow.kinds.wind.features import features
from winnow.kinds.wind.hub import hub_speed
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
from winnow.kinds.wind.power_curve import PowerCurve
from winnow.kinds.wind.quality import faults, looks_measured
from winnow.kinds.wind.settings import WindSeries
from winnow.kinds.wind.stand_in import inputs
from winnow.models.samples import Samples, Targets
from winnow.schemas.durations import DAY, YEAR
from winnow.schemas.series import Objective, Series
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.timeline.history import History

_OVERLOAD, _OWN_USE = 1.25, 0.1
_NOTHING_MW = 1e-9
_FEWEST_RUNNING = 0.25
"""With less of a farm than this, its output is too coarse a measure of the wind."""
_LARGEST_PART = 5
"""A turbine may be this many times the size of the farm's average one."""


def _largest_capacity(series: Series) -> float:
    """The largest, since a farm often runs its new turbines before their official date."""
    assert series.capacity_mw is not None
    return max(series.capacity_mw.values())


class _Output(Power):
    """Power under a capacity, which the grid may curtail."""

    def objective(self, series: Series) -> Objective:
        return series.objective or ("money" if series.money else self.usual_objective)

    def capacity(self, history: History, starts: Ints) -> tuple[Floats, Floats]:
        return capacity_mw(history.series, starts), running_mw(history, starts)

    def extras(self, history: History, targets: Targets, value: Floats) -> dict[str, Floats]:
        return {"capped": np.minimum(value, curtailed_to_mw(history, targets.start))}


class _FarmQuality(Quality):
    def ceiling(self, series: Series, of_a_part: bool) -> float:
        share = _LARGEST_PART / (series.parts or 1) if of_a_part else np.inf
        return _largest_capacity(series) * min(_OVERLOAD, share)

    def refusal(self, series: Series, value: float) -> str:
        capacity = _largest_capacity(series)
        what = "too much for one part of" if value <= capacity * _OVERLOAD else "above"
        return (
            f"{value:g} MW is {what} {series.name}'s capacity of {capacity:g} MW. "
            'If the feed is in kW, set units = { power_mw = "kW" }, or divide it by 1000.'
        )

    def impossible(self, series: Series, values: Floats) -> Mask:
        assert series.capacity_mw is not None
        return values < -_OWN_USE * max(series.capacity_mw.values())

    def faults(self, history: History) -> dict[str, Mask]:
        return faults(history)

    def held_back(self, history: History, starts: Ints) -> Mask:
        flagged = np.zeros(len(starts), bool)
        if (history.facts.column("curtailed") > 0).any():
            flagged = history.field("curtailed").at(starts, history.as_of) > 0
        if not len(history.notices):
            return flagged
        installed = capacity_mw(history.series, starts)
        too_few = running_mw(history, starts) < _FEWEST_RUNNING * installed
        return flagged | too_few | np.isfinite(curtailed_to_mw(history, starts))

    def cannot_do_without(self, driver: str) -> bool:
        return driver.rpartition(":")[2].startswith("wind_") or driver.endswith("_mw")

    def looks_measured(self, history: History) -> list[str]:
        return looks_measured(history)

    def suspicions(self, history: History) -> Iterator[str]:
        for sign in (suspicions.low_output, suspicions.wind_shift, suspicions.no_weather):
            yield from sign(history)


class _Storms(Shutdowns):
    def possible(self, history: History, starts: Ints) -> Mask:
        speed = hub_speed(history, starts + history.grid.step // 2, history.as_of)
        return speed >= storms.onset_ms(history.series)

    def happened(self, samples: Samples) -> Mask:
        return storms.stopped(samples.series, samples["speed"], samples.target)

    def learn(self, history: History) -> list[float]:
        return storms.shutdown_curve(history).tolist()

    def chance(self, samples: Samples, learnt: list[float]) -> Floats:
        return storms.shutdown_chance(samples["speed"], np.array(learnt))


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
        optional=("gate", "days_ahead", "intraday_hours", "retention", "money", "parts", "grid"),
        table=WindSeries,
    )
    schedule = DaysAndHours(lookback=15 * DAY, memory=3 * YEAR)
    measure = _Output(usual_objective="rmse", bounds=(0.0, 1.0))
    quality = _FarmQuality()
    shutdowns = _Storms()
    retention = Retention(judge=SmallForest, inputs=inputs, extreme=_stormy)
    hints = Hints(
        r"power|output|generation|production|energy export|yield|leistung|erzeugung|[eé]olien"
        r"|^wind( ?(on|off)shore.*| total| [(\[]?[kmg]wh?[)\]]?)?$|^yd15$|^targetvar$|^wp\d+$"
        r"|^p( avg)?$|^patv$|功率|出力|発電|发电|风电",
        sure_words=r"wind|[eé]olien|turbine|风|風",
        header_rank=1,
        file_rank=3,
        vague=True,
        largest_mw=2000,
        follows_calendar=False,
    )

    def scale(self, history: History, targets: Targets) -> Floats:
        return np.maximum(running_mw(history, targets.start), _NOTHING_MW)

    def features(self, history: History, targets: Targets) -> dict[str, Floats]:
        return features(history, targets)

    def needs(self, samples: Samples) -> tuple[str, tuple[str, ...]]:
        # A feed may hold only a vendor's forecast, or call its wind by a name of its own.
        others = tuple(name for name in samples.names if name.startswith("weather."))
        no_speed = np.isnan(samples["speed"]).all()
        return "weather", others if others and no_speed else ("speed",)


KIND = Wind()
