"""A small network that takes each interval of the day as a row of its own."""

from dataclasses import replace

import numpy as np

from winnow.kinds.price.days import PriceDays
from winnow.models.network import QuantileNetwork
from winnow.models.samples import Samples
from winnow.timeline.arrays import Arrays, Floats, mean_known

_HARMONICS = (1, 2, 3, 4, 6)


class PriceNetwork(QuantileNetwork):
    """One network for all of a day's intervals, so it needs far fewer days than one for each."""

    name = "network"
    min_days = 60
    refit_days = 14
    members = 4
    sparsity = 0.0005
    half_life_days = 500
    effort = 10

    @classmethod
    def jitter(cls, name: str) -> float:
        # What a day's intervals all share would otherwise let it learn the days by rote.
        return 0.35 if name == "day" else 0.05

    @classmethod
    def fit(cls, samples: Samples, seed: int) -> Arrays:
        scaling = PriceDays.scaling_of(samples)
        rows = _by_interval(PriceDays(samples, scaling, relative=True))
        return super().fit(rows, seed) | scaling

    def predict(self, samples: Samples) -> Floats:
        days = PriceDays(samples, self.arrays, relative=True)
        return days.prices(super().predict(_by_interval(days)))


def _by_interval(days: PriceDays) -> Samples:
    """The samples with the network's own inputs, and tamed prices as their targets.

    Each column is named `interval` or, where the whole day shares it, `day`, for `jitter` to read.
    """
    lags, drivers = days.tamed(days.lags), days.drivers()
    hour = max(1, days.slots // 24)
    tables = [*lags, np.roll(lags[0], hour, axis=1), np.roll(lags[0], -hour, axis=1)]
    tables.append(days.tamed(days.table(days.samples["price-usual"])))
    tables += (merits := days.merits())
    shared = [days.summary(), *(mean_known(merit)[:, None] for merit in merits)]
    for name, now in drivers.items():
        if name.startswith("driver."):
            then = [
                drivers.get(name.replace("driver", f"driver{lag}", 1), now)
                for lag in ("-1d", "-week")
            ]
            tables += [
                now,
                now - mean_known(now)[:, None],
                now - then[0][:, -1:],
                *(now - t for t in then),
            ]
            tables.append(np.gradient(now, axis=1))
            shared += [mean_known(now - earlier)[:, None] for earlier in then]
    turn = 2 * np.pi * days.slot[:, None] / days.slots * _HARMONICS
    own = np.c_[np.array(tables)[:, days.row, days.slot].T, np.sin(turn), np.cos(turn), days.slot]
    day = np.hstack(shared)[days.row]
    return replace(
        days.samples,
        x=np.nan_to_num(np.c_[own, day]),
        names=("interval",) * own.shape[1] + ("day",) * day.shape[1],
        target=days.targets()[days.row, days.slot],
    )
