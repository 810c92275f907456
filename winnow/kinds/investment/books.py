"""A pool's books (its yearly accounting figures): fill their gaps, choose columns, scale them."""

import numpy as np

from winnow.kinds.investment.settings import InvestmentSeries
from winnow.models.samples import LABEL, Samples
from winnow.models.scaling import moments
from winnow.timeline.arrays import Arrays, Floats, filled, first_known, mean_known

_CLUSTERS, _MOST_FEATURES, _LEAST_CORRELATION = 5, 6, 0.3
_LAST_AMOUNT = "last_amount"


def names_of(features: tuple[str, ...]) -> list[str]:
    """The columns of the table that `prepared` chooses from."""
    return [_LAST_AMOUNT, *(n.removeprefix("book.") for n in features if n.startswith("book."))]


def by_neighbouring_years(now: Floats, before: Floats, after: Floats) -> Floats:
    """Fill each gap in `now` with the mean of the years on either side, or the one known."""
    return first_known(now, mean_known(np.array([before, after]), axis=0))


def by_clusters(table: Floats, centres: Floats) -> Floats:
    """Fill the gaps of `table` (n, columns) from each row's nearest of `centres` (k, columns)."""
    distance = np.nan_to_num((table[:, None] - centres) ** 2).sum(axis=2)
    return first_known(table, centres[distance.argmin(axis=1)])


def learn(samples: Samples, seed: int) -> Arrays:
    """The arrays that `prepared` and `origin_and_unit` need.

    `kept` numbers the chosen columns of `names_of`. In `totals` (years, columns + 1), `mean` and
    `deviation`, the extra last column is the amount that is forecast.
    """
    from scipy.stats import spearmanr
    from sklearn.cluster import KMeans

    table = np.arcsinh(_table(samples, training=True))
    whole = np.array([filled(column) for column in table.T]).T
    clusters = min(_CLUSTERS, len(np.unique(whole.round(6), axis=0)))
    arrays: Arrays = {
        "centres": KMeans(clusters, n_init=2, random_state=seed).fit(whole).cluster_centers_
    }
    table = np.c_[_filled(samples, arrays, training=True), samples.target * samples.scale]
    # Ranks, so that no distribution is assumed. The last amount always stays.
    ranked = [
        abs(spearmanr(c, table[:, -1]).statistic) if np.ptp(c) and np.ptp(table[:, -1]) else 0
        for c in table.T[1:-1]
    ]
    strength = np.r_[np.inf, ranked]
    kept = np.argsort(-strength, kind="stable")[:_MOST_FEATURES]
    years = np.unique(samples.day)
    # The mean times the pool's size, so that a city's missing year does not shrink the total.
    means = np.array([table[samples.day == year].mean(axis=0) for year in years])
    return arrays | {
        "kept": kept[strength[kept] >= _LEAST_CORRELATION],
        "years": years,
        "members": np.unique(samples.member),
        "totals": np.maximum(abs(means) * len(np.unique(samples.member)), 1e-9),
        **moments(table, epsilon=1e-9),
    }


def prepared(samples: Samples, arrays: Arrays, training: bool = False) -> Floats:
    """The chosen columns, filled and scaled as `boosting.features` says, (n, kept).

    Only in `training` may a gap be filled from the year after it.
    """
    table = _filled(samples, arrays, training)
    offset, unit = origin_and_unit(samples, arrays)
    return ((table - offset[:, :-1]) / unit[:, :-1])[:, arrays["kept"]]


def measure(samples: Samples, arrays: Arrays) -> str:
    """How columns are scaled: as `boosting.features` says, but a lone series has no shares."""
    asked = InvestmentSeries.of(samples.series).boosting.features
    return "standardised" if asked == "shares" and len(arrays["members"]) == 1 else asked


def origin_and_unit(samples: Samples, arrays: Arrays) -> tuple[Floats, Floats]:
    """What to subtract from each column, and then divide it by. Both are (n, columns + 1).

    The last column is the amount's. The pool's totals for a year not yet seen follow their trend.
    """
    rows = (len(samples), 1)
    if measure(samples, arrays) == "growth":
        unit = samples.scale[:, None] * np.ones(len(arrays["mean"]))
        return 0 * unit, unit
    if measure(samples, arrays) == "standardised":
        return np.tile(arrays["mean"], rows), np.tile(arrays["deviation"], rows)
    years, totals = arrays["years"], np.log(arrays["totals"])
    growth = (totals[-1] - totals[0]) / max(years[-1] - years[0], 1)
    known = np.array([np.interp(samples.day, years, column) for column in totals.T]).T
    unit = (
        np.exp(known + np.outer(samples.day - samples.day.clip(years[0], years[-1]), growth)) / 100
    )
    return np.zeros(unit.shape), unit


def _table(samples: Samples, training: bool) -> Floats:
    """The last amount and the books in their own units, (n, columns). Gaps may remain."""
    names = names_of(samples.names)[1:]
    now, before, after = (
        samples.with_features([p + n for n in names]).x for p in ("book.", "book_before.", LABEL)
    )
    if InvestmentSeries.of(samples.series).boosting.filling == "neighbours":
        now = by_neighbouring_years(now, before, after if training else before)
    return np.c_[first_known(samples["last"], 1.0) * samples.scale, now]


def _filled(samples: Samples, arrays: Arrays, training: bool) -> Floats:
    """`_table` with no gaps: clusters fill what the neighbouring years could not."""
    return np.sinh(by_clusters(np.arcsinh(_table(samples, training)), arrays["centres"]))
