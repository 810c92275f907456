"""From the models and the guarded history to a forecast's distribution, in the series' own unit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from winnow.forecaster.ensemble import Ensemble
from winnow.forecaster.guard.forecasting import Guarded
from winnow.forecaster.guard.outcomes import level_mixture, never_varied
from winnow.forecaster.record import Record
from winnow.kinds.registry import KINDS
from winnow.models.model import LEVELS, MEDIAN, NORMAL_SCORES
from winnow.models.samples import Samples
from winnow.models.trained import Trained
from winnow.steps.failures import ModelFailures
from winnow.timeline.arrays import Floats, Mask, first_known

_FINE_LEVELS = (np.arange(400) + 0.5) / 400


@dataclass(frozen=True)
class Outlook:
    """Calibrated, corrected, and within what is possible."""

    samples: Samples
    ensemble: Ensemble
    correction: float
    limits: tuple[float, float]
    """In the series' unit."""
    factors: Floats
    chances: Floats
    """Each row is one of these multiples of what the models say, (multiples, n) both."""
    shutdown: Floats
    """The chance that each row is 0 instead."""
    certain: Floats
    """The value of each row about which there is no doubt at all, and NaN for the others."""
    unusual: Mask
    """The rows that lack an input, or lie at a level that is not settled."""

    def at(self, levels: ArrayLike) -> Floats:
        """Quantiles, (n, len(levels))."""
        quantiles = self._of_models(levels)
        for row, (outcomes, shares) in self._mixtures.items():
            quantiles[row] = outcomes[shares.searchsorted(levels).clip(max=len(shares) - 1)]
        quantiles = (quantiles.clip(*self._bounds) * self.samples.scale[:, None]).clip(*self.limits)
        return first_known(self.certain[:, None], quantiles)

    def naive(self) -> "Outlook":
        """The same for the naive model alone."""
        alone = Ensemble.of(self.ensemble.quantiles[:1], self.samples.lead, Record.empty(1))
        return replace(self, ensemble=alone, correction=0.0, shutdown=0 * self.shutdown)

    @property
    def _bounds(self) -> tuple[float, float]:
        return KINDS[self.samples.series.kind].bounds

    def _of_models(self, levels: ArrayLike) -> Floats:
        shift = self.correction / self.samples.scale[:, None]
        return (self.ensemble.at(levels) + shift).clip(*self._bounds)

    @cached_property
    def _mixtures(self) -> dict[int, tuple[Floats, Floats]]:
        """For each row that is a mixture, its outcomes in order and the share up to each."""
        rows = np.flatnonzero((self.shutdown > 0) | (self.factors != 1).any(axis=0)).tolist()
        plain, found = self._of_models(_FINE_LEVELS) if rows else np.empty(0), {}
        for row in rows:
            outcomes = np.outer(np.r_[self.factors[:, row], 0], plain[row]).ravel()
            chances = np.r_[self.chances[:, row] * (1 - self.shutdown[row]), self.shutdown[row]]
            order = outcomes.argsort(kind="stable")
            shares = chances.repeat(len(_FINE_LEVELS))[order].cumsum() / len(_FINE_LEVELS)
            found[row] = outcomes[order], shares
        return found


def outlook_of(
    guarded: Guarded,
    models: Sequence[Trained | None],
    member: int,
    correction: float,
    failures: ModelFailures,
) -> Outlook:
    """Of the rows that the naive model, which comes first, can forecast."""
    history, series, count = guarded.history, guarded.history.series, len(guarded.targets.start)
    kind, scenario = KINDS[series.kind], np.arange(guarded.scenarios + 1).repeat(count)
    targets = guarded.targets.take(np.arange(len(scenario)) % count)
    every = kind.samples(history, replace(targets, issued=targets.issued + scenario), member)
    absent = np.full((len(every), len(LEVELS)), np.nan)
    naive, *others = models
    assert naive is not None
    made = [m and failures.guarded(m.model.name, partial(m.predict, every)) for m in others]
    each = np.array([naive.predict(every), *(absent if one is None else one for one in made)])
    quantiles = _widened(each.reshape(len(models), -1, count, len(LEVELS)))
    rows = np.flatnonzero(np.isfinite(quantiles[0]).all(axis=1))
    samples, levels = every.take(rows), guarded.levels
    ensemble = Ensemble.of(
        quantiles[:, rows], samples.lead, guarded.record, kind.naive_competes(series)
    )
    shutdown = kind.shutdown_chance(every, guarded.profile.shutdowns)
    return Outlook(
        samples,
        # The models will have caught up with some of it.
        replace(ensemble, width=max(guarded.error_leap / 2, 1)),
        correction,
        kind.limits(history),
        *level_mixture(history, levels, samples, guarded.link_is_back),
        shutdown=shutdown.reshape(-1, count).mean(axis=0)[rows],
        certain=never_varied(history, samples),
        unusual=guarded.estimated[rows] | levels.is_unsettled(history),
    )


def _widened(quantiles: Floats) -> Floats:
    """From (models, scenarios, n, levels): wider by how far the scenarios move each median."""
    if quantiles.shape[1] == 1:
        return quantiles[:, 0]
    medians = quantiles[..., MEDIAN, None]
    own = (quantiles - medians).mean(axis=1)
    spread = np.hypot(own, medians[:, 1:].std(axis=1) * NORMAL_SCORES)
    return medians.mean(axis=1) + np.sign(NORMAL_SCORES) * spread


def rounded(values: Floats) -> Any:
    """As plain lists, without digits that only make a message long."""
    return (values.round(6) + 0.0).tolist()
