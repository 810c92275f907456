"""One small regression for a whole pool."""

import numpy as np

from winnow.kinds.periods import logs, robust_ridge
from winnow.models.ratio import RatioModel
from winnow.models.rowwise import times
from winnow.models.samples import Samples
from winnow.timeline.arrays import Arrays, Floats, mean_known

_PENALTY, _BOOKS_PENALTY = 5.0, 60.0
_GROWTH_PRIOR, _GROWTH_PRIOR_YEARS = 0.04, 10
"""Prices and networks grow, so until a pool shows otherwise, its spending does too."""
_LAST_YEAR_PRIOR = 0.5


class PooledRegression(RatioModel):
    """Spending drifts back to its own mean, and to what others with such books spend."""

    name = "pooled"
    min_days = 1
    refit_days = 180

    @classmethod
    def _learn(cls, samples: Samples, y: Floats, seed: int) -> Arrays:
        books = _books(samples)
        centre = np.nan_to_num(mean_known(books, axis=0))
        arrays: Arrays = {
            "centre": centre,
            "spread": np.nan_to_num(mean_known(abs(books - centre), 0)) + 1e-6,
        }
        x = _design(samples, arrays)
        for_books = np.full(books.shape[1], _BOOKS_PENALTY + 15 * books.shape[1])
        # The whole pool rises and falls together, so its growth has one example a year.
        for_growth = _GROWTH_PRIOR_YEARS * len(y) / len(np.unique(samples.day))
        penalty = np.r_[for_growth, _PENALTY, _PENALTY, for_books]
        prior = np.r_[_GROWTH_PRIOR, _LAST_YEAR_PRIOR, np.zeros(len(penalty) - 2)]
        return arrays | {"slopes": prior + robust_ridge(x, y - x @ prior, penalty)}

    @classmethod
    def _point(cls, samples: Samples, arrays: Arrays) -> Floats:
        return times(_design(samples, arrays), arrays["slopes"])


def _books(samples: Samples) -> Floats:
    """Logarithms of each book figure over the scale, and of its yearly growth, (n, 2 × books)."""
    names = [name for name in samples.names if name.startswith("book.")]
    now = logs(samples.with_features(names).x)
    before = logs(
        samples.with_features([name.replace("book", "book_before", 1) for name in names]).x
    )
    return np.c_[now - np.log(samples.scale)[:, None], now - before]


def _design(samples: Samples, arrays: Arrays) -> Floats:
    """A constant, the last amount, the longer mean, and the scaled books, (n, 3 + 2 × books)."""
    books = ((_books(samples) - arrays["centre"]) / arrays["spread"]).clip(-2.5, 2.5)
    own = np.c_[np.ones(len(samples)), logs(samples["last"]), samples["longer_mean"]]
    return np.nan_to_num(np.c_[own, books])
