"""A learner for markets with few rounds, whose players keep changing their habits."""

import numpy as np

from winnow.kinds.auction.features import BEFORE
from winnow.kinds.auction.naive import LAPLACE
from winnow.kinds.auction.settings import AuctionSeries, Learner
from winnow.models.model import Model
from winnow.models.rowwise import times
from winnow.models.samples import Samples
from winnow.timeline.arrays import Arrays, Floats, Ints, first_known

_MEMORIES = (6, 18, 54, 160)
"""In rounds: the half-life of exponential forgetting, and a third of linear forgetting's span."""
_PENALTIES = np.array([1.0, 4.0, 16.0, 64.0, 256.0])
_ROUNDS_TRIED = 60
_SHOCK = 2.5
"""An error is a shock for as far as it passes this many times the usual change."""
_SHOCK_PRIOR = -0.5
"""Until a market shows otherwise, this share of a shock is gone by the next round."""
_MOST_PASSES, _SETTLED = 8, 0.01


class AdaptiveLearner(Model):
    """A regression of the change in price, with four mechanisms that `learner` can switch off.

    Forgetting weights recent rounds more. Inertia features carry late reactions. Scaling and
    regularisation keep a few rounds from being overfitted. Self-verification feeds the last
    forecast's error back as a variable, again and again until the fit settles.
    """

    name = "adaptive"
    min_days = 8
    refit_days = 1

    @classmethod
    def fit(cls, samples: Samples, seed: int) -> Arrays:
        rules, y = AuctionSeries.of(samples.series).learner, samples.target - samples["last"]
        usual = float(np.median(abs(y)) or abs(y).mean() or 1e-6)
        x = _columns(samples, rules)
        arrays: Arrays = {"usual": np.array([usual]), "slopes": np.zeros(x.shape[1] + 3)}
        arrays |= {"centre": np.zeros(x.shape[1]), "spread": np.ones(x.shape[1])}
        if rules.scaling:
            known = np.where(np.isnan(x).all(axis=0), 0, x)
            centre = np.nanmedian(known, axis=0)
            arrays |= {"centre": centre, "spread": 1.25 * np.nanmean(abs(known - centre), 0) + 1e-9}
        round_number, y, errors = (
            np.unique(samples.day, return_inverse=True)[1],
            y / usual,
            y / usual,
        )
        for _ in range(_MOST_PASSES):
            before, design = arrays["slopes"], _design(samples, arrays)
            # Weighted towards the median, so that one wild round does not set the slopes.
            robust = 1 / np.maximum(abs(errors), 1)
            arrays["slopes"], missed = _choose_rates(design, y, robust, round_number, rules)
            errors = y - design @ arrays["slopes"]
            if abs(design @ (arrays["slopes"] - before)).mean() < _SETTLED:
                break
        moves = float(np.nanmean(np.r_[samples["volatility"], usual]))
        ratio = (
            usual * np.nansum(missed) / _expected_move(samples, moves)[np.isfinite(missed)].sum()
        )
        return arrays | {"moves": np.array([moves]), "ratio": np.array([ratio])}

    def predict(self, samples: Samples) -> Floats:
        change = times(_design(samples, self.arrays), self.arrays["slopes"]) * self.arrays["usual"]
        size = self.arrays["ratio"] * _expected_move(samples, self.arrays["moves"][0])
        return (samples["last"] + change)[:, None] + size[:, None] * LAPLACE


def _expected_move(samples: Samples, usual: float) -> Floats:
    """Each row's expected size of price change, (n,): its recent one, drawn towards `usual`."""
    return 0.7 * first_known(samples["volatility"], usual) + 0.3 * usual


def _columns(samples: Samples, rules: Learner, prefix: str = "") -> Floats:
    """The regression's features, (n, columns), for this round or with `prefix` the one before."""
    families = ("market.", "driver.", "inertia.")
    names = [name for name in samples.names if name.startswith(families)]
    x = samples.with_features([prefix + name for name in names]).x
    return x * [rules.inertia or not name.startswith("inertia.") for name in names]


def _design(samples: Samples, arrays: Arrays) -> Floats:
    """The features, a constant, and the last forecast's error in two parts: ordinary, and shock."""
    rules = AuctionSeries.of(samples.series).learner

    def scaled(prefix: str) -> Floats:
        x = np.nan_to_num((_columns(samples, rules, prefix) - arrays["centre"]) / arrays["spread"])
        return np.c_[x.clip(-_SHOCK, _SHOCK) if rules.scaling else x, np.ones(len(x))]

    expected, shock = times(scaled(BEFORE), arrays["slopes"][:-2]), np.zeros(len(samples))
    for back in (4, 3, 2, 1):
        error = np.nan_to_num(samples[f"move{back}"] / arrays["usual"] - expected * (back == 1))
        # As far as a move only undoes the shock before it, it is no news.
        error -= error.clip(np.minimum(-shock, 0), np.maximum(-shock, 0))
        shock = error - error.clip(-_SHOCK, _SHOCK)
    return np.c_[scaled(""), np.c_[error - shock, shock] * rules.feedback]


def _forgetting(age: Ints, rules: Learner) -> Floats:
    """The weights of rounds of these ages under each allowed rule, (rules, *age.shape)."""
    shapes = {
        "none": [np.ones(age.shape)],
        "exponential": [0.5 ** (age.clip(0) / memory) for memory in _MEMORIES],
        "linear": [(1 - age.clip(0) / (3 * memory)).clip(0) for memory in _MEMORIES],
    }
    allowed = shapes if rules.forgetting == "auto" else [rules.forgetting]
    return np.array([weights for shape in allowed for weights in shapes[shape]]) * (age >= 0)


def _choose_rates(
    x: Floats, y: Floats, robust: Floats, round_number: Ints, rules: Learner
) -> tuple[Floats, Floats]:
    """Slopes (columns,), and the size of each recent row's error from earlier rounds alone, (n,).

    Every rate of forgetting and every penalty forecasts the recent rounds in turn. Those that did
    best are averaged, which is steadier than taking the one best. `robust` (n,) weights the rows
    of `x` (n, columns), and `round_number` (n,) numbers their rounds from 0.
    """
    first = max(2, round_number.max() + 1 - _ROUNDS_TRIED)
    weight = (
        _forgetting(np.arange(first, round_number.max() + 2)[:, None] - 1 - round_number, rules)
        * robust
    )
    size, prior = x.shape[1], np.zeros(x.shape[1])
    prior[-1] = _SHOCK_PRIOR * rules.regularisation
    gram = (weight @ (x[:, :, None] * x[:, None]).reshape(len(x), -1)).reshape(-1, size, size)
    eigenvalues, eigenvectors = np.linalg.eigh(gram)
    moment = (weight @ (x * (y - x @ prior)[:, None])).reshape(-1, 1, size) @ eigenvectors
    penalties = _PENALTIES if rules.regularisation else np.array([1e-6])
    slopes = (moment / (eigenvalues[:, None] + penalties[:, None])) @ eigenvectors.transpose(
        0, 2, 1
    ) + prior
    slopes = slopes.reshape(*weight.shape[:2], -1, size).transpose(1, 0, 2, 3)
    slopes = slopes.reshape(len(slopes), -1, size)

    tried = round_number >= first
    forecasts = np.einsum("nrf,nf->nr", slopes[round_number[tried] - first], x[tried])
    loss = abs(y[tried, None] - forecasts).sum(axis=0)
    merit = np.exp(-(loss - loss.min()) / (loss.min() / tried.sum() + 1e-12))
    missed = np.full(len(y), np.nan)
    missed[tried] = abs(y[tried] - forecasts @ merit / merit.sum())
    return merit @ slopes[-1] / merit.sum(), missed
