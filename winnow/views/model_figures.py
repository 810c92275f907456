"""What each model of a blend said on its own."""

from dataclasses import dataclass

import numpy as np

from winnow.forecaster.outcome import SentFigures
from winnow.forecaster.state.outside import PRETRAINED, SUPPLIED
from winnow.kinds.candidates import PRETRAINED_MODEL
from winnow.kinds.registry import kind_of
from winnow.models.model import MEDIAN
from winnow.schemas.outputs import Forecast
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats
from winnow.views.columns import Column, Numbers, Times, decimals
from winnow.views.issued import quantiles_of, starts_of, values_of
from winnow.views.time_charts import band_edges

CORRECTED_MODEL = "smoothing_forests"
"""The one that explains itself by `before_correction` and `after_correction`."""


@dataclass(frozen=True)
class ModelFigures:
    """Medians in the series' unit, (n,) each."""

    each: dict[str, Floats]
    """Of the models that have weight."""
    blend: Floats | None

    @classmethod
    def of(cls, forecast: Forecast, series: Series, sent: SentFigures | None) -> "ModelFigures":
        """There are none for a portfolio, or once the forecast is scored and `sent` is gone."""
        if sent is None or series.members:
            return cls({}, None)
        each = dict(zip(sent.models, sent.quantiles, strict=True))
        if sent.mixed is not None:
            each[PRETRAINED_MODEL] = sent.mixed[PRETRAINED]
            each |= dict.fromkeys(forecast.weights.keys() - each, sent.mixed[SUPPLIED])

        def median(quantiles: Floats) -> Floats:
            return quantiles[:, MEDIAN].clip(*kind_of(series).measure.bounds) * sent.scale

        weighted = {name: median(own) for name, own in each.items() if name in forecast.weights}
        return cls(weighted, median(sent.blend if sent.mix is None else sent.mix))

    def columns(self, forecast: Forecast, series: Series) -> list[Column]:
        """A table of them beside the forecast and its band. Empty for a single model."""
        each, explanation = dict(self.each), forecast.explanation
        if "before_correction" in explanation:
            each.pop(CORRECTED_MODEL, None)
            for when in ("before", "after"):
                name = f"{CORRECTED_MODEL}, {when} its economic correction"
                each[name] = np.array(explanation[f"{when}_correction"])
        if len(each) < 2:
            return []
        digits = decimals(values := values_of(forecast.points))
        return [
            Times.of(series, starts_of(forecast.points)),
            Numbers.of(f"Forecast ({forecast.unit})", values, digits),
            *band_edges(quantiles_of(forecast.points), digits),
            *(Numbers.of(name, own, digits) for name, own in each.items()),
        ]
