"""An LSTM over earlier days' output, with and without the day's weather."""

import re
from typing import ClassVar

import numpy as np
from scipy.special import expit

from winnow.kinds.wind.features import LAG_DAYS
from winnow.models.days import Days
from winnow.models.model import Model
from winnow.models.residuals import error_bands, held_out, with_bands
from winnow.models.rowwise import times
from winnow.models.samples import Samples
from winnow.models.scaling import moments, z_scored
from winnow.timeline.arrays import Arrays, Floats

_WEATHER = re.compile(
    r"speed|direction_(sin|cos)|weather\.(wind_[uv]_\d+m|temperature_2m|surface_pressure|[^:]*_mw)"
)


class WeatherLstm(Model):
    """The LSTM reads the three latest days and the same day a week before.

    Its output joins the weather and the weekday in dense layers that give the whole day.
    """

    name = "lstm_weather"
    min_days = 30
    products = ("day_ahead",)
    weather: ClassVar[bool] = True

    @classmethod
    def reads(cls, feature: str) -> bool:
        return feature.startswith("lag.") or bool(cls.weather and _WEATHER.fullmatch(feature))

    @classmethod
    def fit(cls, samples: Samples, seed: int) -> Arrays:
        from winnow.kinds.wind.lstm_network import train

        arrays: Arrays = moments(samples.x) | {"slots": np.array([samples.slot.max() + 1])}
        days = Days(samples, int(arrays["slots"][0]))
        sequence, context = cls._inputs(days, arrays)
        arrays |= train(sequence, context, days.sparse(samples.target), held_out(days.day), seed)
        point, unseen = run(arrays, sequence, context)[days.row, days.slot], held_out(samples.day)
        return arrays | error_bands(point[unseen], samples.target[unseen])

    def predict(self, samples: Samples) -> Floats:
        days = Days(samples, int(self.arrays["slots"][0]))
        point = run(self.arrays, *self._inputs(days, self.arrays))[days.row, days.slot]
        return with_bands(point, self.arrays)

    @classmethod
    def _inputs(cls, days: Days, arrays: Arrays) -> tuple[Floats, Floats]:
        """The LSTM's sequence (days, 4, hours), and the dense layers' context (days, columns).

        Hours of the latest day that the gate had not seen are given the mean.
        """
        samples = days.samples
        columns = z_scored(samples.x, arrays)  # Gaps are filled below.
        scaled = dict(zip(samples.names, columns.T, strict=True))
        missing = np.full(len(samples), np.nan)
        lags = [days.sparse(scaled.get(f"lag.{back}d", missing)) for back in LAG_DAYS]
        sequence = np.stack([days.in_blocks(np.nan_to_num(lag)) for lag in lags], axis=1)
        weather = [
            days.in_blocks(days.table(v)) for k, v in scaled.items() if not k.startswith("lag.")
        ]
        weekday = (samples["lag.weekday"][days.first, None] == np.arange(7)) * cls.weather
        return sequence, np.nan_to_num(np.hstack([*weather, weekday])).clip(-5, 5)


def run(weights: Arrays, sequence: Floats, context: Floats) -> Floats:
    """The network's output as shares of capacity, (days, slots).

    It is `DayNetwork.forward` in numpy, so that a gate never waits for torch to load.
    """
    recurrent, bias = (
        weights["lstm.weight_hh_l0"].T,
        weights["lstm.bias_ih_l0"] + weights["lstm.bias_hh_l0"],
    )
    hidden = cell = np.zeros((len(sequence), len(recurrent)))
    for day in sequence.transpose(1, 0, 2):
        gates = times(day, weights["lstm.weight_ih_l0"].T) + times(hidden, recurrent) + bias
        input_gate, forget_gate, candidate, output_gate = np.split(gates, 4, axis=1)
        cell = expit(forget_gate) * cell + expit(input_gate) * np.tanh(candidate)
        hidden = expit(output_gate) * np.tanh(cell)
    dense = times(np.c_[hidden, context], weights["dense.0.weight"].T) + weights["dense.0.bias"]
    return expit(times(dense * expit(dense), weights["dense.3.weight"].T) + weights["dense.3.bias"])


class PlainLstm(WeatherLstm):
    """The same network on past output alone."""

    name = "lstm"
    weather = False
