"""A portfolio's forecast: its members' added up, with bands that are calibrated on the total."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from winnow.forecaster.distribution import Ensemble
from winnow.forecaster.message import Request, forecast_of, ingest_behind, points_of, rounded
from winnow.forecaster.outcome import SentFigures
from winnow.forecaster.pool import Pool
from winnow.forecaster.portfolio.comovement import loadings_of, total_quantiles
from winnow.forecaster.portfolio.members import Members
from winnow.forecaster.predict import predict
from winnow.forecaster.sharing import latest_of, spread_of
from winnow.forecaster.state import State
from winnow.forecaster.state.portfolio import TotalRecord
from winnow.forecaster.state.records import with_proven_bias
from winnow.forecaster.state.shared import Latest
from winnow.kinds.parts.products import Product
from winnow.kinds.registry import kind_of
from winnow.models.losses import EVEN_LEVELS, Tariff, cheapest_point
from winnow.models.model import MEDIAN
from winnow.models.samples import Targets
from winnow.schemas.outputs import Forecast
from winnow.schemas.series import Objective, Series
from winnow.timeline.arrays import Floats, first_known
from winnow.timeline.grid import Grid
from winnow.timeline.history import History
from winnow.timeline.source import FactSource

MODEL = "members"
"""What its forecasts give as their model."""
_MOST_IN_DOUBT = 0.2
"""With more of the total in doubt than this, its errors teach the bands nothing."""


@dataclass(frozen=True)
class TotalDistribution:
    """What n intervals may add up to."""

    ensemble: Ensemble
    extremes: Floats
    """The total with every member at its least, and at its most, (2, n, 1)."""

    def at(self, levels: ArrayLike) -> Floats:
        """Quantiles, (n, len(levels))."""
        return self.ensemble.at(levels).clip(*self.extremes)


@dataclass(frozen=True)
class Total:
    """A portfolio's `Prediction`."""

    message: Forecast
    distribution: TotalDistribution
    figures: SentFigures
    held_back: Floats | None
    """As in `Latest`."""


def add_up(facts: FactSource, state: State, product: Product, request: Request) -> Total | None:
    """None where it has nothing left to forecast, or no member has anything for it."""
    series = request.series
    targets = request.targets or _targets(state, product, request)
    if not request.is_worth_making(targets):
        return None
    members = Members.of(state, series, product, targets, partial(_plain, facts, product))
    known = np.isfinite(members.figures[0, :, 0])
    targets, weights = targets.take(known), members.weights
    figures, quantiles = members.figures[:, known], members.quantiles[:, known]
    loadings, seen = loadings_of(state, series, product.name)
    blend = total_quantiles(quantiles, weights, loadings)
    record = with_proven_bias(TotalRecord.read(state, series.name, product.name))
    ends = np.sort(quantiles[..., [0, -1]] * weights[:, None, None]).sum(axis=0)
    total = TotalDistribution(Ensemble.of(blend[None], targets.lead, record), ends.T[..., None])

    value: Floats = weights @ figures[..., 0]
    if (objective := series.objective) and _differs_from_its_members(objective, series):
        value = cheapest_point(total.at(EVEN_LEVELS), objective, Tariff.of(series.money, 1.0))
    lost = weights @ first_known(figures[..., 0] - figures[..., 2], 0.0)
    capped = np.where(np.isfinite(figures[..., 2]).any(axis=0), value - lost, np.nan)
    held_back = None
    if (taken := members.held_back[:, known]).any():
        left = total_quantiles(quantiles - taken, weights, loadings)
        held_back = np.pad(blend - left, ((0, 0), (1, 1)), "edge")
    sent = total.at(series.quantiles)
    is_new = (seen == 0) & seen.any()
    message = forecast_of(
        request,
        product,
        weights={MODEL: 1.0},
        correction=0.0,
        fallback=None if known.all() else "no member has anything to forecast from",
        points=points_of(series, targets, rounded(value), sent, {"capped": capped}),
        warnings=list(filter(None, [members.warning(is_new), ingest_behind(request)])),
    ).sealed()
    certain = ends[:, 0] == ends[:, 1]
    sent_figures = SentFigures(
        models=[MODEL],
        levels=series.quantiles,
        correction=0.0,
        revision=message.revision,
        **vars(targets),
        day=Grid.of(series).day(targets.start),
        scale=np.ones(len(value)),
        value=np.array(rounded(value)),
        sent=np.array(rounded(sent)),
        naive=weights @ figures[..., 1],
        quantiles=blend[None].astype(np.float32),
        blend=blend,
        fallback=certain | (members.share_of(members.is_in_doubt) > _MOST_IN_DOUBT),
        certain=certain,
        members=series.members,
        centres=quantiles[..., 1 + MEDIAN].astype(np.float32),
        spreads=(spread_of(quantiles[..., 1:-1]).T * ~members.is_in_doubt).T.astype(np.float32),
    )
    return Total(message, total, sent_figures, held_back)


def _targets(state: State, product: Product, request: Request) -> Targets:
    """Its product's or, for months and years, those of the member that reaches furthest."""
    series, at = request.series, request.at
    if product.has_gates(series):
        return product.targets(History.empty(series, at))
    every = (Latest.of(state, name, product.name) for name in series.shares)
    spans = [one.start[one.is_newest] for one in every if one and one.is_newest.any()]
    start = max(spans, key=lambda starts: starts[-1], default=np.empty(0, np.int64))
    return Targets(
        0 * start + at, start, Grid.of(series).shift(start, 1), np.arange(len(start)) // 4
    )


def _differs_from_its_members(objective: Objective, series: Series) -> bool:
    """Only under such an objective is its value not their sum."""
    return any(kind_of(one).measure.objective(one) != objective for one in series.metered)


def _plain(facts: FactSource, product: Product, member: Series, targets: Targets) -> Latest | None:
    """With no learnt state, only the models that need no training have a say."""
    series = member.model_copy(update={"models": None, "inputs": ()})
    request = Request(series, int(targets.issued[0]), targets=targets)
    if member.members:
        total = add_up(facts, State(), product, replace(request, series=member))
        return latest_of(total) if total else None
    made = predict(facts, State(), Pool(member.name, (series,)), product, [request])
    return latest_of(made[0]) if made else None
