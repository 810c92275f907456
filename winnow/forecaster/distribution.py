"""From each model's quantiles to one distribution for each interval, in the series' own unit.

The models are blended and the blend is calibrated, both by past errors. Then comes what the guard
and the kind know beyond the models: a new level, a shutdown, and limits.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from winnow.forecaster import blending
from winnow.forecaster.calibration import calibrated
from winnow.forecaster.guard.forecasting import Guarded
from winnow.forecaster.guard.outcomes import level_mixture, never_varied
from winnow.forecaster.plans import Planned
from winnow.forecaster.record import Record
from winnow.kinds.candidates import naive_competes
from winnow.kinds.registry import kind_of
from winnow.models.losses import EVEN_LEVELS, Tariff, cheapest_point
from winnow.models.model import LEVELS, MEDIAN, NORMAL_SCORES
from winnow.models.samples import Samples
from winnow.timeline.arrays import Floats, Ints, Mask, first_known

_FALLBACK_WIDTH = 1.2
_WIDER_EACH_LEAD = 0.1
"""Until a lead has a record. Its models may have been trained on shorter horizons only."""
_FINE_LEVELS = (np.arange(200) + 0.5) / 200


@dataclass(frozen=True)
class Ensemble:
    """The blend of the models that could forecast each row, in multiples of its scale."""

    quantiles: Floats
    """Each model's, (models, n, levels)."""
    blend: Floats
    """Their weighted mean, (n, levels)."""
    weights: Floats
    """Each model's share in each row, (n, models)."""
    fallback: Mask
    """Rows that only the naive forecast could give, although other models were asked for."""
    leads: list[tuple[Mask, Floats]]
    """The rows that are calibrated alike, and the `true_scores` of their record."""
    width: float = 1.0
    """How many times as wide as the record's its bands are to be."""

    @classmethod
    def of(
        cls, quantiles: Floats, lead: Ints, record: Record, naive_competes: bool = True
    ) -> "Ensemble":
        """Weight the models by the record of each lead. Model 0, the naive one, has every row."""
        present = np.isfinite(quantiles.sum(axis=2)).T
        alone = present[:, 1:].sum(axis=1) == 0
        present[:, 0] = alone | naive_competes
        fallback = alone & (len(quantiles) > 1)

        def weigh(own: Record, row: int) -> tuple[Floats, Floats]:
            past, width = own, 1 + _WIDER_EACH_LEAD * lead[row]
            if fallback[row]:  # It has no record, and is widened.
                past, width = Record.empty(len(quantiles)), _FALLBACK_WIDTH
            return own.weights(present[row]), past.true_scores(width)

        return cls.weighed(quantiles, lead, record, present, fallback, weigh)

    @classmethod
    def weighed(
        cls,
        quantiles: Floats,
        lead: Ints,
        record: Record,
        present: Mask,
        fallback: Mask,
        weigh: Callable[[Record, int], tuple[Floats, Floats]],
    ) -> "Ensemble":
        """Blend alike all the rows of one lead that have the same models `present`, (n, models).

        `weigh` gets that lead's record and one such row, and gives the weights and `true_scores`.
        """
        case = (lead << len(quantiles)) + present @ (1 << np.arange(len(quantiles)))
        blend, weights, leads = np.empty(quantiles.shape[1:]), np.empty(present.shape), []
        for one in set(case.tolist()):
            first = (rows := case == one).argmax()
            shares, scores = weigh(record.take(record.lead == lead[first]), first)
            weights[rows], blend[rows] = shares, blending.blend(quantiles[:, rows], shares)
            leads.append((rows, scores))
        return cls(quantiles, blend, weights, fallback, leads)

    def at(self, levels: ArrayLike) -> Floats:
        """Calibrated quantiles, (n, len(levels))."""
        result = np.empty((len(self.blend), np.size(levels)))
        for rows, scores in self.leads:
            result[rows] = calibrated(self.blend[rows], levels, scores)
        if self.width == 1:
            return result
        middle = replace(self, width=1.0).at([0.5])
        return np.where(self.fallback[:, None], result, middle + self.width * (result - middle))


@dataclass(frozen=True)
class Distribution:
    """What n intervals may come to: calibrated, corrected, and within what is possible."""

    samples: Samples
    ensemble: Ensemble
    correction: float
    """What a market's last result adds, in the series' unit."""
    limits: tuple[float, float]
    """What no figure can pass, in the series' unit."""
    factors: Floats
    chances: Floats
    """Each row is one of these multiples of what the models say, (multiples, n) both."""
    shutdown: Floats
    """The chance that each row is 0 instead."""
    least_output: float
    """A quantile that is nearer to 0 than this multiple of its scale is 0."""
    certain: Floats
    """The value of each row about which there is no doubt at all, and NaN for the others."""
    unusual: Mask
    """The rows that lack an input, lie at a level that is not settled, or are surely shut down."""
    mix: Ensemble | None = None
    """The ensemble mixed with any outside forecasts."""
    planned: Planned | None = None
    """What plans for these periods make of it."""

    def at(self, levels: ArrayLike) -> Floats:
        """Quantiles, (n, len(levels))."""
        quantiles = self._of_models(levels)
        for row, (outcomes, shares) in self._mixtures.items():
            quantiles[row] = outcomes.take(shares.searchsorted(levels), mode="clip")
        quantiles[abs(quantiles) < self.least_output] = 0
        quantiles = (quantiles.clip(*self._bounds) * self.samples.scale[:, None]).clip(*self.limits)
        quantiles = first_known(self.certain[:, None], quantiles)
        if plans := self.planned:
            return (quantiles * plans.factor[:, None] + plans.added[:, None]).clip(0)
        return quantiles

    def value(self) -> Floats:
        """The one figure for each row that minimises the series' objective, (n,)."""
        series = self.samples.series
        objective = kind_of(series).measure.objective(series)
        return cheapest_point(self.at(EVEN_LEVELS), objective, Tariff.of(series.money, 1.0))

    def naive(self) -> "Distribution":
        """The distribution that the naive model alone would have given."""
        alone = Ensemble.of(self.ensemble.quantiles[:1], self.samples.lead, Record.empty(1))
        plain = replace(self, ensemble=alone, mix=None, planned=None)
        return replace(plain, correction=0.0, shutdown=0 * self.shutdown)

    @property
    def own_share(self) -> Floats:
        """The weight of winnow's own models in each row, (n,)."""
        return np.ones(len(self.samples)) if self.mix is None else self.mix.weights[:, 0]

    @property
    def _bounds(self) -> tuple[float, float]:
        return kind_of(self.samples.series).measure.bounds

    def _of_models(self, levels: ArrayLike) -> Floats:
        blend = self.mix if self.mix and (self.own_share < 1).any() else self.ensemble
        shift = self.correction / self.samples.scale[:, None]
        return (blend.at(levels) + shift).clip(*self._bounds)

    @cached_property
    def _mixtures(self) -> dict[int, tuple[Floats, Floats]]:
        """For each row that is a mixture, its outcomes in order and the share up to each."""
        rows = np.flatnonzero((self.shutdown > 0) | (self.factors != 1).any(axis=0)).tolist()
        if not rows:
            return {}
        factors, chances = self.factors, self.chances
        if self.shutdown.any():
            factors = np.vstack([factors, 0 * self.shutdown])
            chances = np.vstack([chances * (1 - self.shutdown), self.shutdown])
        plain, weights, found = self._of_models(_FINE_LEVELS), chances.T / len(_FINE_LEVELS), {}
        for row in rows:
            outcomes = (factors[:, row, None] * plain[row]).ravel()
            order = outcomes.argsort(kind="stable")
            shares = weights[row].repeat(len(_FINE_LEVELS))[order].cumsum()
            found[row] = outcomes[order], shares
        return found


def distribution_of(
    guarded: Guarded, rows: Samples, quantiles: Floats, correction: float
) -> Distribution:
    """The distribution of the targets that the naive model, which comes first, can forecast.

    `rows` has each target once for each scenario, and `quantiles` is (models, len(rows), levels).
    """
    history, count = guarded.history, len(guarded.targets.start)
    kind = kind_of(history.series)
    quantiles = _widened(quantiles.reshape(len(quantiles), -1, count, len(LEVELS)))
    known = np.flatnonzero(np.isfinite(quantiles[0]).all(axis=1))
    samples = rows.take(known)
    ensemble = Ensemble.of(
        quantiles[:, known], samples.lead, guarded.record, naive_competes(history.series)
    )
    shutdown = kind.shutdowns.chance(rows, guarded.profile.shutdowns)
    stopped = kind.shutdowns.certain(history, samples.start)
    return Distribution(
        samples,
        # The models will have caught up with some of a leap in the errors.
        replace(
            ensemble, width=max(guarded.error_leap / 2, 1), fallback=ensemble.fallback & ~stopped
        ),
        correction,
        kind.measure.limits(history),
        *level_mixture(history, guarded.levels, samples, guarded.link_is_back),
        shutdown=shutdown.reshape(-1, count).mean(axis=0)[known],
        least_output=kind.shutdowns.least_output(history),
        certain=np.where(stopped, 0.0, never_varied(history, samples)),
        unusual=stopped | guarded.estimated[known] | guarded.levels.is_unsettled(history),
    )


def _widened(quantiles: Floats) -> Floats:
    """From (models, scenarios, n, levels): wider by how far the scenarios move each median."""
    if quantiles.shape[1] == 1:
        return quantiles[:, 0]
    medians = quantiles[..., MEDIAN, None]
    own = (quantiles - medians).mean(axis=1)
    spread = np.hypot(own, medians[:, 1:].std(axis=1) * NORMAL_SCORES)
    return medians.mean(axis=1) + np.sign(NORMAL_SCORES) * spread
