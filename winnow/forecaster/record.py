"""A product's past out-of-sample errors, from which weights, bands and corrections are learnt."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace

import numpy as np

from winnow.forecaster import blending, calibration
from winnow.models.model import MEDIAN
from winnow.timeline.arrays import Floats, Ints, Mask, differs_from_last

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
    prior: Floats = field(default_factory=lambda: np.empty(0))
    """Each mixture's log-odds before the first row, (mixtures,). Empty for the usual ones."""
    trust: Floats = field(default_factory=lambda: np.ones(1))
    """What all the `evidence` is multiplied by when it is held against the prior, (1,)."""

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
        ones = np.ones(len(day))
        scale = ones if scale is None else scale
        return cls(
            day=day,
            lead=lead,
            count=ones,
            residual=(actual - blend[:, MEDIAN]) * scale,
            losses=blending.mixture_losses(quantiles, actual),
            shares=calibration.shares_below(blend + correction / scale[:, None], actual, bounds),
            evidence=ones,
        )._averaged()

    @classmethod
    def joined(cls, records: Sequence["Record"]) -> "Record":
        """The newest days of all the records, with rows of the same day and lead averaged.

        The prior and the trust are those of the first record that has a prior.
        """
        rows = {name: np.concatenate([getattr(r, name) for r in records]) for name in _ROW_FIELDS}
        merged = replace(max(records, key=lambda r: len(r.prior)), **rows)._averaged()
        if not len(opens := differs_from_last(merged.day).nonzero()[0]):
            return merged
        days = min(_DAYS_KEPT, _ROWS_KEPT * len(opens) // len(merged.day))
        return merged.take(slice(opens[-days:][0], None))

    def take(self, rows: Ints | Mask | slice) -> "Record":
        """Only these rows."""
        if isinstance(rows, np.ndarray) and rows.dtype == bool and rows.all():
            return self
        return replace(self, **{name: getattr(self, name)[rows] for name in _ROW_FIELDS})

    def weights(
        self, present: Mask, prior: Floats | None = None, half_life: int = _WEIGHTS_HALF_LIFE
    ) -> Floats:
        """Each model's weight in the blend, (models,). As `blending.weights`.

        A `prior` that is given takes the place of the record's own.
        """
        if prior is None and len(self.prior):
            prior = self.prior
        recency = self._recency(half_life) * self.evidence * self.trust
        return blending.weights(self.losses, recency, present, prior)

    def true_scores(self, width: float = 1) -> Floats:
        """What `calibration.calibrated` needs, to give quantiles that would have held so far."""
        return calibration.true_scores(self.shares, self._recency(_BANDS_HALF_LIFE), width)

    def _averaged(self) -> "Record":
        """In order, with the rows of one day and lead made one."""
        order = np.lexsort((self.lead, self.day))
        opens = differs_from_last(self.day[order]) | differs_from_last(self.lead[order])
        merged = self.take(order[opens])
        # Most rows of a long record have no other, and stay as they are.
        group = opens.cumsum() - 1
        if len(shared := (np.bincount(group)[group] > 1).nonzero()[0]):
            rows, firsts = self.take(order[shared]), opens[shared].nonzero()[0]
            places = group[shared][firsts]
            merged.count[places] = count = np.add.reduceat(rows.count, firsts)
            for name in ("residual", "losses", "shares", "evidence"):
                total = np.add.reduceat(getattr(rows, name).T * rows.count, firsts, axis=-1)
                getattr(merged, name)[places] = (total / count).T
        return merged

    def _recency(self, half_life: int) -> Floats:
        """Each row's weight. Age counts rows, so that months and auction rounds are like days."""
        age = np.arange(len(self.day))[::-1]
        return 0.5 ** (age / half_life) * self.count / self.count.max(initial=1)


_ROW_FIELDS = [one.name for one in fields(Record) if one.name not in ("prior", "trust")]
