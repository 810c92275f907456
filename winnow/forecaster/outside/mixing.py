"""Mix outside forecasts into that of winnow's own models, by a record of their own.

They are there on some days only. Among the models, each such day would be missing from the
comparison of all the others.
"""

from dataclasses import replace

import numpy as np

from winnow.forecaster import blending
from winnow.forecaster.distribution import Distribution, Ensemble
from winnow.forecaster.guard.forecasting import Guarded
from winnow.forecaster.outside.answer import pretrained_quantiles
from winnow.forecaster.outside.quota import pretrained_users
from winnow.forecaster.pool import Pool
from winnow.forecaster.record import Record
from winnow.forecaster.state import State
from winnow.forecaster.state.outside import MIXED, OWN, PRETRAINED, SUPPLIED, mix_record
from winnow.forecaster.state.records import with_proven_bias
from winnow.kinds.kind import Kind
from winnow.kinds.parts.products import Product
from winnow.kinds.registry import kind_of
from winnow.models.model import LEVELS
from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats, Ints, Mask

_HALF_LIFE_DAYS = 30
"""Shorter than the models', since those of a young series get better by the week."""
_PRETRAINED_IS_NARROW = 0.12
"""Its 80% band holds about 74%, so it starts this much wider."""
_PROVEN = 4
"""How much firmer the start is where a supplied forecast has earned all the weight."""
_FIRMNESS, _AGAINST_SUPPLIED = 16.0, 12.0
"""Log-odds against a share that is 1 from the prior one, and against all of a supplied forecast."""


def with_outside(
    distribution: Distribution, state: State, guarded: Guarded, pool: Pool, product: Product
) -> Distribution:
    """With whichever outside forecasts there are for its rows."""
    rows, series = distribution.samples, guarded.history.series
    if product is not pool.kind.schedule.main_product:
        return distribution
    answers = state if pool.pretrained_quota and pretrained_users(pool) else State()
    pretrained, prior_share = pretrained_quantiles(answers, guarded, rows)
    theirs = _supplied(distribution, guarded)
    if np.isnan(pretrained).all() and np.isnan(theirs).all():
        return distribution
    own = replace(distribution.ensemble, width=1.0).at(LEVELS)
    quantiles = np.array([own, pretrained, theirs]).clip(*kind_of(series).measure.bounds)
    mix = mixed(quantiles, rows.lead, mix_record(state, series, product.name), prior_share)
    return replace(distribution, mix=replace(mix, width=distribution.ensemble.width))


def has_pretrained(distribution: Distribution) -> bool:
    """Whether the pretrained model had an answer for it, whatever weight that got."""
    mix = distribution.mix
    return mix is not None and bool(np.isfinite(mix.quantiles[PRETRAINED]).any())


def _supplied(distribution: Distribution, guarded: Guarded) -> Floats:
    """None for a row with a notice or at a new level: its maker may know of those, or may not."""
    rows, supplied, history = distribution.samples, guarded.profile.supplied, guarded.history
    if (
        supplied is None
        or supplied.name in guarded.doubted
        or (distribution.factors != 1).any()
        or supplied.has_strayed(history)
    ):
        return np.full((len(rows), len(LEVELS)), np.nan)
    quantiles = supplied.quantiles(history, rows) / rows.scale[:, None]
    if capacity := kind_of(history.series).measure.capacity(history, rows.start):
        quantiles[capacity[1] < capacity[0]] = np.nan
    return quantiles


def mixed(quantiles: Floats, lead: Ints, record: Record, prior_share: float = 0) -> Ensemble:
    """`quantiles` is (3, n, levels), in the order of MIXED. Only the own forecast has every row."""
    present = np.isfinite(quantiles.sum(axis=2)).T

    def weigh(own: Record, row: int) -> tuple[Floats, Floats]:
        shares = mix_weights(own, present[row], prior_share)
        # The own forecast alone has been calibrated already.
        past = with_proven_bias(own) if shares[OWN] < 1 else Record.empty(len(MIXED))
        return shares, past.true_scores(1 + _PRETRAINED_IS_NARROW * shares[PRETRAINED])

    return Ensemble.weighed(quantiles, lead, record, present, np.zeros(len(lead), bool), weigh)


def backtest_record(kind: Kind, samples: Samples, own: Floats, supplied: Floats) -> Record:
    """How mixing in a supplied forecast would have done. Both are (n, levels), as targets are."""
    bounds, rows = kind.measure.bounds, np.isfinite((own + supplied).sum(axis=1))
    quantiles = np.array([own, np.full(own.shape, np.nan), supplied])[:, rows].clip(*bounds)
    samples, record = samples.take(rows), Record.empty(len(MIXED))
    for _ in ("losses, which give the weights", "bands, which depend on them"):
        blend = mixed(quantiles, samples.lead, record).blend
        record = Record.observed(
            samples.day, samples.lead, quantiles, blend, samples.target, bounds
        )
    return record


def mix_weights(record: Record, present: Mask, prior_share: float) -> Floats:
    """The weights of the own, the pretrained and the supplied forecast, (3,)."""
    shares = blending.mixtures(len(MIXED))
    others = present & (np.arange(len(MIXED)) != PRETRAINED)
    without = record.weights(others, -_AGAINST_SUPPLIED * shares[:, SUPPLIED], _HALF_LIFE_DAYS)
    if not present[PRETRAINED]:
        return without
    # Only the days with all three compare all three. The other days say where to begin.
    share = prior_share * without[OWN]
    away = shares[:, [PRETRAINED, SUPPLIED]] - [share, without[SUPPLIED] * (1 - share)]
    firmness = _FIRMNESS * (1 + _PROVEN * without[SUPPLIED])
    return record.weights(present, -firmness * (away**2).sum(axis=1), _HALF_LIFE_DAYS)


def pretrained_gain(record: Record) -> tuple[float, float]:
    """The share of the loss that its best weight would have saved, and the days that show it."""
    shares = blending.mixtures(len(MIXED))
    record = record.take(np.isfinite(record.losses[:, shares[:, PRETRAINED] == 1][:, 0]))
    if not len(record.day):
        return 0, 0
    recency = 0.5 ** ((record.day[-1] - record.day) / _HALF_LIFE_DAYS)
    totals = recency @ record.losses
    without = np.nanmin(totals[shares[:, PRETRAINED] == 0])
    # With a quarter of the weight at least, so that a model which only harms shows a loss.
    saved = 1 - np.nanmin(totals[shares[:, PRETRAINED] > 0]) / (without + 1e-12)
    return float(max(saved, -1)), float(recency.sum() / len(np.unique(record.lead)))
