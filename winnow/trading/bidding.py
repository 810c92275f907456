"""Bids that can be submitted, and what they earn. A bid equal to the clearing price fills."""

from dataclasses import dataclass

import numpy as np

from winnow.schemas.advice import Bid
from winnow.timeline.arrays import Floats, Mask

OUTCOME_LEVELS = (np.arange(200) + 0.5) / 200
"""Levels whose quantiles stand for equally likely clearing prices."""


@dataclass(frozen=True)
class Bidder:
    """One side of a market. Arrays of bids and clearing prices broadcast against each other."""

    rules: Bid
    limits: tuple[float, float] = (-np.inf, np.inf)
    """The market's floor and cap, beyond which it takes no bid."""

    @property
    def sign(self) -> int:
        """1 for a buyer, whose higher bid fills more often, and -1 for a seller."""
        return 1 if self.rules.side == "buy" else -1

    def submittable(self, prices: Floats, to_fill: bool = True) -> Floats:
        """Prices rounded to the tick, towards filling or away from it, and kept within limits."""
        if tick := self.rules.tick:
            direction = self.sign if to_fill else -self.sign
            prices = direction * np.ceil(direction * prices / tick - 1e-6) * tick
        return np.clip(prices.clip(*self.limits), self.rules.floor, self.rules.cap).round(6)

    def advisable(self, prices: Floats) -> Floats:
        """Submittable prices that never pass `worth`, beyond which a fill could make a loss."""
        prices = self.submittable(prices)
        if self.rules.worth is None:
            return prices
        # Where no price in the market is worth paying, the bid is one that cannot fill.
        worth = Bidder(self.rules).submittable(np.array(self.rules.worth), to_fill=False)
        return self.sign * np.minimum(self.sign * prices, self.sign * worth)

    def fills(self, bids: Floats, clearing: Floats) -> Mask:
        """Whether each bid is taken."""
        return self.sign * (bids - clearing) >= -1e-6

    def profit(self, bids: Floats, clearing: Floats) -> Floats:
        """What each bid earns over its `worth`, which is also what failing to fill would cost."""
        assert self.rules.worth is not None
        traded = clearing if self.rules.pricing == "uniform" else bids
        margin = self.sign * (self.rules.worth - traded)
        return self.fills(bids, clearing) * margin * (self.rules.fixed_quantity or 1.0)

    def best(self, outcomes: Floats) -> Floats:
        """The bid with most expected profit, (n,), given equally likely prices (n, outcomes)."""
        # Under uniform pricing a bid sets only whether it fills, so its true worth is best.
        worth = self.advisable(np.full((len(outcomes), 1), self.rules.worth))
        if self.rules.pricing == "uniform":
            return worth[:, 0]
        bids = np.c_[worth, self.submittable(outcomes)]
        earned = [
            self.profit(row[:, None], prices).mean(axis=1)
            for row, prices in zip(bids, outcomes, strict=True)
        ]
        return bids[np.arange(len(bids)), np.argmax(earned, axis=1)]

    def regret(self, bids: Floats, clearing: Floats) -> Floats:
        """What a bidder who knew the clearing prices would have earned beyond each bid."""
        hindsight = self.profit(self.submittable(clearing), clearing).clip(0)
        return hindsight - self.profit(bids, clearing)
