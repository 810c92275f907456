"""From each model's quantiles to one distribution for each interval."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from winnow.forecaster import blending
from winnow.forecaster.record import Record
from winnow.timeline.arrays import Floats, Ints, Mask

_FALLBACK_WIDTH = 1.2
_WIDER_EACH_LEAD = 0.1
"""Until a lead has a record. Its models may have been trained on shorter horizons only."""


@dataclass(frozen=True)
class Ensemble:
    """The blend of the models that could forecast each row, in multiples of its scale."""

    lead: Ints
    quantiles: Floats
    """Each model's, (models, n, levels)."""
    blend: Floats
    weights: Floats
    """(n, models)."""
    fallback: Mask
    """Rows that only the naive forecast could give, although other models were asked for."""
    record: Record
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
        cases, case = np.unique(np.c_[lead, present], axis=0, return_inverse=True)
        blend, weights = np.empty(quantiles.shape[1:]), np.empty(present.shape)
        for number, (own_lead, *models) in enumerate(cases):
            rows = case == number
            weights[rows] = shares = record.take(record.lead == own_lead).weights(
                np.array(models) > 0
            )
            blend[rows] = blending.blend(quantiles[:, rows], shares)
        return cls(lead, quantiles, blend, weights, alone & (len(quantiles) > 1), record)

    def at(self, levels: ArrayLike) -> Floats:
        """Calibrated quantiles. The record says nothing of a fallback, which is widened instead."""
        result = np.empty((len(self.lead), np.size(levels)))
        for lead in np.unique(self.lead):
            rows = self.lead == lead
            record = self.record.take(self.record.lead == lead)
            result[rows] = record.calibrated(self.blend[rows], levels, 1 + _WIDER_EACH_LEAD * lead)
        if self.width != 1:
            middle = replace(self, width=1.0).at([0.5])
            result = middle + self.width * (result - middle)
        if self.fallback.any():
            naive, unknown = self.blend[self.fallback], Record.empty(len(self.quantiles))
            result[self.fallback] = unknown.calibrated(naive, levels, _FALLBACK_WIDTH)
        return result
