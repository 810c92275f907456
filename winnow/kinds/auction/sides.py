"""Each side's lowest and highest bid, learnt as a price of its own."""

from dataclasses import replace

import numpy as np

from winnow.kinds.auction.adaptive import AdaptiveLearner
from winnow.kinds.auction.features import earlier_rounds
from winnow.kinds.kind import Kind
from winnow.models.model import MEDIAN
from winnow.models.samples import Targets
from winnow.models.trained import fit_and_predict
from winnow.timeline.arrays import Floats, first_known
from winnow.timeline.history import History

SIDES = ("buy_min", "buy_max", "sell_min", "sell_max")
_KEPT_EACH_ROUND = 0.6


def side_bids(kind: Kind, history: History, targets: Targets, value: Floats) -> dict[str, Floats]:
    """The four bids, (n,) each, for rounds whose price is forecast at `value`. NaN if never sent.

    Each is in order with its side's other one, and within the market's limits.
    """
    bids = np.array(
        [
            first_known(
                _learnt(kind, history, targets, side), at_distance(history, targets, value, side)
            )
            for side in SIDES
        ]
    )
    pairs = bids.reshape(2, 2, -1)
    crossed = (pairs[:, 0] > pairs[:, 1])[:, None]
    bids = np.where(crossed, pairs.mean(axis=1, keepdims=True), pairs).reshape(bids.shape)
    bids = bids.clip(*(history.series.limits or (-np.inf, np.inf)))
    return dict(zip(SIDES, bids, strict=True))


def at_distance(history: History, targets: Targets, value: Floats, side: str) -> Floats:
    """One bid, (n,): the forecast `value` plus that bid's recent distance from the price."""
    starts, prices = earlier_rounds(history.readings, targets.start, targets.issued)
    distance = history.field(side).at(starts, targets.issued[:, None]) - prices
    weight = np.isfinite(distance) * _KEPT_EACH_ROUND ** np.arange(distance.shape[1])
    total = np.where(weight.any(axis=1), weight.sum(axis=1), np.nan)
    return value + (first_known(distance, 0.0) * weight).sum(axis=1) / total


def _learnt(kind: Kind, history: History, targets: Targets, side: str) -> Floats:
    """One bid by the adaptive learner, (n,). NaN with too few rounds, or without the last one's.

    It is fitted for each forecast. That takes milliseconds, and a new round would outdate it.
    """
    bids, cleared = history.field(side), history.readings.time[-1:]
    if not len(targets.start) or not np.isin(cleared, bids.time).any():
        return np.full(len(targets.start), np.nan)
    own = replace(history, readings=bids)
    past = kind.samples(own, kind.schedule.main_product.past_targets(own))
    past = past.take(np.isfinite(past.target - past["last"]))
    ahead = kind.samples(own, targets)
    return fit_and_predict(AdaptiveLearner, past, ahead, seed=0)[:, MEDIAN] * ahead.scale
