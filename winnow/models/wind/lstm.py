"""An LSTM over earlier days' output, with and without the day's weather."""

import re
from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from winnow.models.days import Days
from winnow.models.model import Model
from winnow.models.residuals import error_bands, held_out, with_bands
from winnow.models.samples import Samples
from winnow.models.wind.features import LAG_DAYS
from winnow.timeline.arrays import Arrays, Floats

if TYPE_CHECKING:
    from winnow.models.wind.lstm_network import DayNetwork

_WEATHER = re.compile(
    r"speed|direction_(sin|cos)|weather\.(wind_[uv]_\d+m|temperature_2m|surface_pressure|[^:]*_mw)"
)


class WeatherLstm(Model):
    """The LSTM reads the three latest days and the same day a week before.

    Its output joins the weather and the weekday in dense layers that give the whole day.
    """

    name = "lstm_weather"
    min_days = 30
    refit_days = 28
    products = ("day_ahead",)
    weather: ClassVar[bool] = True

    @classmethod
    def reads(cls, feature: str) -> bool:
        return feature.startswith("lag.") or bool(cls.weather and _WEATHER.fullmatch(feature))

    @classmethod
    def fit(cls, samples: Samples, seed: int) -> Arrays:
        from winnow.models.wind.lstm_network import train

        arrays: Arrays = {
            "mean": np.nanmean(samples.x, axis=0),
            "spread": np.nanstd(samples.x, axis=0) + 1e-6,
            "slots": np.array([samples.slot.max() + 1]),
        }
        days = Days(samples, int(arrays["slots"][0]))
        sequence, context = cls._inputs(days, arrays)
        network = train(sequence, context, days.sparse(samples.target), held_out(days.day), seed)
        point, unseen = network.run(sequence, context)[days.row, days.slot], held_out(samples.day)
        return arrays | network.arrays() | error_bands(point[unseen], samples.target[unseen])

    def predict(self, samples: Samples) -> Floats:
        days = Days(samples, int(self.arrays["slots"][0]))
        point = self._network.run(*self._inputs(days, self.arrays))[days.row, days.slot]
        return with_bands(point, self.arrays)

    @cached_property
    def _network(self) -> "DayNetwork":
        from winnow.models.wind.lstm_network import DayNetwork

        return DayNetwork.restored(self.arrays)

    @classmethod
    def _inputs(cls, days: Days, arrays: Arrays) -> tuple[Floats, Floats]:
        """(days, 4, hours), and what joins it. The latest day's unseen hours are the mean."""
        samples = days.samples
        scaled = dict(
            zip(samples.names, ((samples.x - arrays["mean"]) / arrays["spread"]).T, strict=True)
        )
        missing = np.full(len(samples), np.nan)
        lags = [days.sparse(scaled.get(f"lag.{back}d", missing)) for back in LAG_DAYS]
        sequence = np.stack([days.in_blocks(np.nan_to_num(lag)) for lag in lags], axis=1)
        weather = [
            days.in_blocks(days.table(v)) for k, v in scaled.items() if not k.startswith("lag.")
        ]
        weekday = (samples["lag.weekday"][days.first, None] == np.arange(7)) * cls.weather
        return sequence, np.nan_to_num(np.hstack([*weather, weekday])).clip(-5, 5)


class PlainLstm(WeatherLstm):
    """The same network on past output alone."""

    name = "lstm"
    weather = False
