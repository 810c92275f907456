"""The score of one forecast."""

import numpy as np

from winnow.forecaster.errors import grid_scores, point_scores
from winnow.kinds.products import Intraday
from winnow.kinds.registry import KINDS
from winnow.models.losses import Tariff, pinball
from winnow.schemas.durations import DAY, HOUR
from winnow.schemas.outputs import GridScore, HorizonScore, Score, message_id, moment
from winnow.schemas.series import Series
from winnow.store.documents import Document
from winnow.store.store import OpenForecast
from winnow.timeline.arrays import Arrays, Floats, first_known
from winnow.timeline.grid import Grid
from winnow.timeline.history import History
from winnow.trading.bidding import Bidder


def score(truth: History, forecast: OpenForecast, basis: Document) -> Score | None:
    """Over the points whose outcome is known, if any, and for each band of horizons."""
    series, due = truth.series, truth.as_of
    actual = truth.delivered.at(basis.arrays["start"], due)
    if not (known := np.isfinite(actual)).any():
        return None
    rows = {name: array[known] for name, array in basis.arrays.items() if name != "quantiles"}
    # The turbines that reported are set against their share of the forecast.
    share = first_known(truth.reporting.at(rows["start"], due), 1.0)
    rows |= {name: (rows[name].T * share).T for name in ("value", "sent", "naive", "scale")}
    actual, value, sent = actual[known] * share, rows["value"], rows["sent"]
    per_interval = KINDS[series.kind].loss_unit(series)[1]
    tariff = Tariff.of(series.money, per_interval)

    def figures(points: slice | np.ndarray) -> dict[str, float | None]:
        found = point_scores(value[points], actual[points], tariff)
        if series.money:
            earned = series.money.revenue * per_interval * actual[points].sum()
            found["revenue"] = earned - tariff.cost(value[points], actual[points]).sum()
        return found | {"points": len(actual[points])}

    bands = [rows["lead"] == lead for lead in np.unique(rows["lead"])]
    return Score(
        id=message_id("score", forecast.id),
        series=series.name,
        issued_at=moment(due),
        forecast_id=forecast.id,
        product=forecast.product,
        revision=basis.header["revision"],
        **figures(slice(None)),
        pinball=pinball(actual, sent, basis.header["levels"]).mean(),
        coverage=np.mean((sent[:, 0] <= actual) & (actual <= sent[:, -1])),
        naive_cost=tariff.cost(rows["naive"], actual).sum(),
        cost_unit=KINDS[series.kind].cost_unit(series),
        **_bid_scores(series, rows, actual),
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


def _bid_scores(series: Series, rows: Arrays, actual: Floats) -> dict[str, float]:
    if series.bid is None or "bid" not in rows:
        return {}
    bidder = Bidder(series.bid, series.limits or (-np.inf, np.inf))
    scores = {"filled": float(bidder.fills(rows["bid"], actual).mean())}
    if series.bid.worth is None:
        return scores
    return scores | {
        "profit": float(bidder.profit(rows["bid"], actual).sum()),
        "regret": bidder.regret(rows["bid"], actual),
        "best_regret": bidder.regret(rows["best"], actual),
    }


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
