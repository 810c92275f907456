"""The score of one forecast."""

import numpy as np

from winnow.forecaster.errors import grid_scores, point_scores
from winnow.forecaster.outcome import OpenForecast, SentFigures
from winnow.kinds.parts.products import Intraday
from winnow.kinds.registry import kind_of
from winnow.models.losses import pinball
from winnow.schemas.durations import DAY, HOUR
from winnow.schemas.outputs import GridScore, HorizonScore, Score, message_id, moment
from winnow.schemas.series import Series
from winnow.timeline.arrays import Arrays, Floats, first_known
from winnow.timeline.grid import Grid
from winnow.timeline.history import History

_AMOUNTS = ("value", "sent", "naive", "scale")


def score(truth: History, forecast: OpenForecast, sent: SentFigures) -> Score | None:
    """Over the points whose outcome is known, if any, and for each band of horizons."""
    series, due = truth.series, truth.as_of
    actual = truth.delivered.at(sent.start, due)
    if not (known := np.isfinite(actual)).any():
        return None
    rows = {name: getattr(sent, name)[known] for name in ("start", "end", "day", "lead", *_AMOUNTS)}
    # The turbines that reported are set against their share of the forecast.
    share = first_known(truth.reporting.at(rows["start"], due), 1.0)
    rows |= {name: (rows[name].T * share).T for name in _AMOUNTS}
    actual, value, quantiles = actual[known] * share, rows["value"], rows["sent"]
    measure = kind_of(series).measure
    tariff, mwh_for_each_mw = measure.tariff(series), measure.loss_unit(series)[1]

    def figures(points: slice | np.ndarray) -> dict[str, float | None]:
        found = point_scores(value[points], actual[points], tariff)
        if series.money:
            earned = series.money.revenue * mwh_for_each_mw * actual[points].sum()
            found["revenue"] = earned - tariff.cost(value[points], actual[points]).sum()
        return found | {"points": len(actual[points])}

    held = (quantiles[:, 0] <= actual) & (actual <= quantiles[:, -1])
    stopped = kind_of(series).shutdowns.certain(truth, rows["start"])
    stopped = stopped if sent.certain is None else sent.certain[known]
    bands = [rows["lead"] == lead for lead in np.unique(rows["lead"])]
    return Score(
        id=message_id("score", forecast.id),
        series=series.name,
        issued_at=moment(due),
        forecast_id=forecast.id,
        product=forecast.product,
        revision=sent.revision,
        **figures(slice(None)),
        pinball=pinball(actual, quantiles, sent.levels).mean(),
        coverage=np.mean(held if stopped.all() else held[~stopped]),
        naive_cost=tariff.cost(rows["naive"], actual).sum(),
        cost_unit=measure.cost_unit(series),
        grid=_grid_score(series, forecast.product, rows, actual),
        horizons=[
            HorizonScore(
                from_hours=(rows["start"][band][0] - forecast.issued_at) / HOUR,
                to_hours=(rows["end"][band][-1] - forecast.issued_at) / HOUR,
                **figures(band),
            )
            for band in bands
        ],
    )


def _grid_score(series: Series, product: str, rows: Arrays, actual: Floats) -> GridScore | None:
    rules = series.grid
    if rules is None:
        return None
    required, day, share = rules.accuracy, rows["day"], 1.0
    if product == Intraday.name:
        # One of the day's many intraday forecasts bears its share of the day's charge.
        required, day, share = rules.intraday_accuracy, 0 * day, Grid.of(series).step / DAY
    accuracy, passed, mwh = grid_scores(rules, required, rows["value"] - actual, rows["scale"], day)
    price = series.money.revenue if rules.price is None and series.money else rules.price
    charge = None if price is None else share * mwh * price
    return GridScore(accuracy=accuracy, pass_rate=passed, charged_mwh=share * mwh, charge=charge)
