"""A product's past out-of-sample errors, from which weights, bands and corrections are learnt."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import ArrayLike

from winnow.forecaster import blending, calibration
from winnow.models.model import MEDIAN
from winnow.timeline.arrays import Floats, Ints, Mask

_DAYS_KEPT, _ROWS_KEPT = 240, 480
_WEIGHTS_HALF_LIFE = 90
_BANDS_HALF_LIFE = 60


@dataclass(frozen=True)
class Record:
    """One row of means for each day and lead, oldest first. Arrays are (rows,) unless noted.

    Days stay apart so that one which is pruned later also stops shaping the bands.
    """

    day: Ints
    lead: Ints
    count: Floats
    """How many intervals a row is the mean of."""
    residual: Floats
    """The reading less the blend's median, in the series' unit and before any correction."""
    losses: Floats
    """The pinball loss of each of `blending.mixtures`, (rows, mixtures)."""
    shares: Floats
    """The share of readings at or below each of `calibration.MARKS`, (rows, marks)."""
    evidence: Floats
    """How many days of one series a row is worth in comparing models.

    For the bands it is worth one, since a pool's series are all too high or too low together.
    """

    @classmethod
    def empty(cls, models: int) -> "Record":
        """The record of a product that has never been settled."""
        none = np.empty(0, np.int64)
        losses = np.empty((0, len(blending.mixtures(models))))
        shares = np.empty((0, len(calibration.MARKS)))
        return cls(none, none, np.empty(0), np.empty(0), losses, shares, np.empty(0))

    @classmethod
    def observed(
        cls,
        day: Ints,
        lead: Ints,
        quantiles: Floats,
        blend: Floats,
        actual: Floats,
        bounds: tuple[float, float],
        correction: float = 0.0,
        scale: Floats | None = None,
    ) -> "Record":
        """Summarise n forecast intervals against their readings.

        Args:
            day, lead: Each interval's day number and band of horizons, (n,).
            quantiles: Each model's forecast, (models, n, len(LEVELS)), in multiples of `scale`.
            blend: Their weighted mean, (n, len(LEVELS)).
            actual: The readings, (n,), in multiples of `scale`.
            bounds: The lowest and highest reading that is possible, in multiples of `scale`.
            correction: What feedback added to the blend, in the series' unit.
            scale: Each interval's scale in the series' unit, (n,). By default 1.
        """
        keys, group = np.unique(np.c_[day, lead], axis=0, return_inverse=True)
        groups = [np.flatnonzero(group == number) for number in range(len(keys))]
        scale = np.ones(len(day)) if scale is None else scale
        residual, corrected = (
            (actual - blend[:, MEDIAN]) * scale,
            blend + correction / scale[:, None],
        )
        if not groups:
            return cls.empty(len(quantiles))
        return cls(
            day=keys[:, 0],
            lead=keys[:, 1],
            count=np.bincount(group).astype(float),
            residual=np.array([residual[g].mean() for g in groups]),
            losses=np.array([blending.mixture_losses(quantiles[:, g], actual[g]) for g in groups]),
            evidence=np.ones(len(groups)),
            shares=np.array(
                [calibration.shares_below(corrected[g], actual[g], bounds) for g in groups]
            ),
        )

    @classmethod
    def joined(cls, records: Sequence["Record"]) -> "Record":
        """The newest days of all the records, with rows of the same day and lead averaged."""
        merged = cls(*(np.concatenate([getattr(r, name) for r in records]) for name in _FIELDS))
        if not len(merged.day):
            return merged
        merged = merged.take(np.lexsort((merged.lead, merged.day)))
        firsts = np.flatnonzero(np.r_[True, np.diff(np.c_[merged.day, merged.lead], axis=0).any(1)])
        count = np.add.reduceat(merged.count, firsts)
        means = (
            (np.add.reduceat(values.T * merged.count, firsts, axis=-1) / count).T
            for values in (merged.residual, merged.losses, merged.shares, merged.evidence)
        )
        merged = cls(merged.day[firsts], merged.lead[firsts], count, *means)
        days = min(_DAYS_KEPT, _ROWS_KEPT * len(np.unique(merged.day)) // len(merged.day))
        return merged.take(merged.day >= np.unique(merged.day)[-days:][0])

    def take(self, rows: Ints | Mask) -> "Record":
        """Only these rows."""
        return Record(*(getattr(self, name)[rows] for name in _FIELDS))

    def weights(self, present: Mask) -> Floats:
        """Each model's weight in the blend, (models,). Those not `present` get 0."""
        recency = self._recency(_WEIGHTS_HALF_LIFE) * self.evidence
        return blending.weights(self.losses, recency, present)

    def calibrated(self, quantiles: Floats, levels: ArrayLike, width: float = 1) -> Floats:
        """A blend (n, len(LEVELS)) as quantiles (n, len(levels)) that would have held so far."""
        recency = self._recency(_BANDS_HALF_LIFE)
        return calibration.calibrated(quantiles, levels, self.shares, recency, width)

    def _recency(self, half_life: int) -> Floats:
        """Each row's weight. Age counts rows, so that months and auction rounds are like days."""
        age = np.arange(len(self.day))[::-1]
        return 0.5 ** (age / half_life) * self.count / self.count.max(initial=1)


_FIELDS = [field.name for field in fields(Record)]
