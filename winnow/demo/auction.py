"""A simulated two-sided monthly auction, with inertia, shocks and new entrants."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from winnow.timeline.arrays import Floats

_FUEL_COST = 320.0
_SHOCK_CHANCE, _ENTRANT_CHANCE = 0.06, 0.1


class _Side:
    """Sellers or buyers. Each has a size and a bid, and moves part of the way to its aim."""

    def __init__(self, random: np.random.Generator, sign: int, members: int) -> None:
        self.random, self.sign = random, sign
        self.sizes = random.uniform(50, 150, members)
        self.margins = random.uniform(-15, 45, members)
        self.inertia = random.uniform(0.4, 0.8, members)
        self.bids = _FUEL_COST + sign * self.margins

    def bid(self, expected: float) -> None:
        """Each member aims at the expected price and its own margin, and its habits drift."""
        if self.random.random() < _ENTRANT_CHANCE:
            # An entrant takes a member's place, and bids keenly and freely to win a share.
            seat = self.random.integers(len(self.sizes))
            self.sizes[seat], self.margins[seat], self.inertia[seat] = 150, 45, 0.2
        self.margins += 0.05 * (15 - self.margins) + self.random.normal(0, 4, len(self.sizes))
        aim = expected + self.sign * self.margins
        self.bids = self.inertia * self.bids + (1 - self.inertia) * aim


def _clear(asks: Floats, offered: Floats, bids: Floats, wanted: Floats) -> tuple[float, float]:
    """The price at which supply meets demand, and the quantity that trades."""
    prices = np.sort(np.r_[asks, bids])
    supply, demand = (asks <= prices[:, None]) @ offered, (bids >= prices[:, None]) @ wanted
    price = float(np.interp(0, supply - demand, prices))
    return price, float(min(offered[asks <= price].sum(), wanted[bids >= price].sum()))


def simulate(
    closes: pd.DatetimeIndex, seed: int = 0, shocks: Mapping[int, float] | None = None
) -> pd.DataFrame:
    """One row for each round. `shocks` moves all the bids of some rounds; by default, at random."""
    random = np.random.default_rng(seed)
    sellers, buyers = _Side(random, -1, 14), _Side(random, 1, 30)
    buyers.sizes *= sellers.sizes.sum() / buyers.sizes.sum()
    remembered, cost, tightness, rows = _FUEL_COST, _FUEL_COST, 0.0, []
    for number in range(len(closes)):
        cost += 0.03 * (_FUEL_COST - cost) + random.normal(0, 6)
        offered = sellers.sizes * np.exp(0.15 * np.sin(number * np.pi / 6) + random.normal(0, 0.1))
        for side in (sellers, buyers):
            side.bid((remembered + cost) / 2 + 60 * tightness)
        by_chance = (random.random() < _SHOCK_CHANCE) * random.normal(0, 50)
        shock = by_chance if shocks is None else shocks.get(number, 0)
        asks, bids = sellers.bids + shock, buyers.bids + shock
        price, cleared = _clear(asks, offered, bids, buyers.sizes)
        remembered, tightness = (remembered + price) / 2, np.log(buyers.sizes.sum() / offered.sum())
        volumes = {"offered": offered.sum(), "demanded": buyers.sizes.sum(), "cleared": cleared}
        sides = {
            "buy_min": bids.min(),
            "buy_max": bids.max(),
            "sell_min": asks.min(),
            "sell_max": asks.max(),
        }
        rows.append({"price": price, **volumes, **sides})
    return pd.DataFrame(rows, closes.rename("start")).round(2)


def messages(series: str, rounds: pd.DataFrame) -> list[dict[str, object]]:
    """For the market topic: each round is announced with its offer a week before it clears."""
    found: list[dict[str, object]] = []
    for start, result in rounds.to_dict("index").items():
        about, notice = {"series": series, "start": start.isoformat()}, start - pd.Timedelta(days=7)
        found += [
            about | {"offered": result["offered"], "available_at": notice.isoformat()},
            about | result,
        ]
    return found
