"""One small regression for a whole pool."""

import numpy as np

from winnow.kinds.periods import logs, robust_ridge
from winnow.models.ratio import RatioModel
from winnow.models.rowwise import times
from winnow.models.samples import Samples
from winnow.timeline.arrays import Arrays, Floats, mean_known

_PENALTY, _BOOKS_PENALTY = 5.0, 60.0
_GROWTH_PRIOR, _GROWTH_PRIOR_YEARS = 0.06, 10
"""Prices and networks grow, so until a pool shows otherwise, its spending does too.

Of this, 0.02 makes up for a harmonic mean lying below the middle.
"""
_GAP_CLOSED = 0.3
"""How much of the gap to what its books suggest a series closes in a year, at the most."""
_CLOSE = 1.5
"""A book counts in full if spending strays from it by no more than this many yearly changes."""
_CENTRE_YEARS = 3


class PooledRegression(RatioModel):
    """Spending drifts back to its own mean, and to what others with such books spend.

    The mean is harmonic, since one large project lifts a single year, while a cut tends to last.
    A few years cannot set so many slopes, so they start from those two rules and stay near them.
    """

    name = "pooled"
    min_days = 1
    refit_days = 180

    @classmethod
    def _learn(cls, samples: Samples, y: Floats, seed: int) -> Arrays:
        books = _books(samples)
        # Prices rise, so what a kilometre or a customer cost long ago is no guide.
        recent = np.isin(samples.day, np.unique(samples.day)[-_CENTRE_YEARS:])
        centre = np.nan_to_num(mean_known(books[recent], axis=0))
        arrays: Arrays = {
            "centre": centre,
            "spread": np.nan_to_num(mean_known(abs(books - centre), 0)) + 1e-6,
        }
        x = _design(samples, arrays)
        for_books = np.full(books.shape[1], _BOOKS_PENALTY + 15 * books.shape[1])
        # The whole pool rises and falls together, so its growth has one example a year.
        for_growth = _GROWTH_PRIOR_YEARS * len(y) / len(np.unique(samples.day))
        penalty = np.r_[for_growth, _PENALTY, _PENALTY, for_books, _PENALTY]
        prior = np.r_[_GROWTH_PRIOR, 0, 0, _books_prior(books, arrays["spread"], y), 1]
        return arrays | {"slopes": prior + robust_ridge(x, y - x @ prior, penalty)}

    @classmethod
    def _point(cls, samples: Samples, arrays: Arrays) -> Floats:
        # A stored fit may have no slope for the last column.
        return times(_design(samples, arrays)[:, : len(arrays["slopes"])], arrays["slopes"])


def _books(samples: Samples) -> Floats:
    """Logarithms of each book figure over the scale, and of its yearly growth, (n, 2 × books)."""
    names = [name for name in samples.names if name.startswith("book.")]
    now = logs(samples.with_features(names).x)
    before = logs(
        samples.with_features([name.replace("book", "book_before", 1) for name in names]).x
    )
    return np.c_[now - np.log(samples.scale)[:, None], now - before]


def _books_prior(books: Floats, spread: Floats, y: Floats) -> Floats:
    """Slopes for the scaled `_books`, (2 × books,), that draw a series towards its peers.

    A book counts by how closely spending keeps in proportion to it. Its growth does not count.
    """
    is_level = np.arange(len(spread)) < len(spread) // 2
    counts = is_level & (np.isfinite(books).sum(axis=0) > 1)
    closeness = counts * np.minimum(_CLOSE * abs(y).mean() / spread, 1) ** 2
    return _GAP_CLOSED * spread * closeness**2 / (closeness.sum() + 1e-12)


def _design(samples: Samples, arrays: Arrays) -> Floats:
    """A constant, the last amount, the longer mean, the scaled books and the harmonic mean."""
    books = ((_books(samples) - arrays["centre"]) / arrays["spread"]).clip(-2.5, 2.5)
    own = np.c_[np.ones(len(samples)), logs(samples["last"]), samples["longer_mean"]]
    return np.nan_to_num(np.c_[own, books, samples["harmonic_mean"]])
