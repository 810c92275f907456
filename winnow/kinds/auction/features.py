"""What the forecast of a round is made from. Prices are multiples of the round's scale."""

import numpy as np

from winnow.models.samples import Targets
from winnow.schemas.durations import YEAR
from winnow.timeline.arrays import Floats, Ints, mean_known
from winnow.timeline.history import History
from winnow.timeline.track import Track

BEFORE = "before:"
"""The prefix of the same features for the round before, from which its error is worked out."""
_ROUNDS = 9
_WILD = 0.2
_LONGEST_PAUSE = 2 * YEAR


def earlier_rounds(results: Track, time: Ints, issued: Ints) -> tuple[Ints, Floats]:
    """The starts and prices of the rounds that each issue time had seen, (n, 9), newest first."""
    starts, prices = [], []
    for _ in range(_ROUNDS):
        time, price = results.latest(time - 1, issued, _LONGEST_PAUSE)
        starts.append(time)
        prices.append(price)
    return np.array(starts).T, np.array(prices).T


def scale_of(prices: Floats) -> Floats:
    """Each row's scale, (n,): the last price's size or, near zero, that of its recent moves."""
    size = np.fmax(abs(prices[:, 0]), 2 * mean_known(abs(np.diff(prices[:, :5]))))
    return np.where(size > 0, size, 1.0)


def features(history: History, targets: Targets) -> dict[str, Floats]:
    """Named columns, each (n,), for each target's round and for the round before it."""
    starts, prices = earlier_rounds(history.readings, targets.start, targets.issued)
    scale, starts = scale_of(prices), np.c_[targets.start, starts]
    before = _of_round(history, targets.issued, starts[:, 1:], prices[:, 1:] / scale[:, None])
    return {
        "last": prices[:, 0] / scale,
        "volatility": mean_known(abs(np.diff(prices))) / scale,
        **{f"move{n + 1}": (prices[:, n] - prices[:, n + 1]) / scale for n in range(4)},
        **_of_round(history, targets.issued, starts, prices / scale[:, None]),
        **{BEFORE + name: values for name, values in before.items()},
    }


def _of_round(history: History, issued: Ints, starts: Ints, prices: Floats) -> dict[str, Floats]:
    """One round's columns. `starts` begins with that round, and `prices` with the one before."""

    def field(name: str) -> Floats:
        return history.field(name).at(starts[:, :3], issued[:, None])

    offered, demanded = (
        np.log(np.where(v > 0, v, np.nan)) for v in map(field, ("offered", "demanded"))
    )
    cover = demanded - offered
    columns = {
        "market.supply": offered[:, 0] - offered[:, 1],
        "market.cover": cover[:, 1],
        # Bidders answer a round late, and then all at once.
        "inertia.change1": prices[:, 0] - prices[:, 1],
        "inertia.change2": prices[:, 1] - prices[:, 2],
        "inertia.gap": prices[:, 0] - mean_known(prices[:, :6]),
        "inertia.supply": offered[:, 1] - offered[:, 2],
        "inertia.cover": cover[:, 1] - cover[:, 2],
    }
    if history.sisters:
        others = [earlier_rounds(sister, starts[:, 0], issued)[1] for sister in history.sisters]
        theirs = np.array([other / scale_of(other)[:, None] for other in others])
        moves, gaps = theirs[..., 0] - theirs[..., 1], theirs[..., 0] - mean_known(theirs[..., :6])
        # A market that has lagged behind its sisters tends to catch up.
        moves, gaps, own = (v.clip(-_WILD, _WILD) for v in (moves, gaps, columns["inertia.gap"]))
        columns["market.sisters_move"] = mean_known(moves, axis=0)
        columns["market.sisters_lead"] = mean_known(gaps, axis=0) - own
    for side in ("buy", "sell"):
        middle = (field(f"{side}_min")[:, 1] + field(f"{side}_max")[:, 1]) / 2
        price = history.readings.at(starts[:, 1], issued)
        columns[f"market.{side}"] = (middle - price) / np.maximum(abs(middle) + abs(price), 1e-9)
    for name, track in (history.indicators | history.weather).items():
        now = track.latest(starts[:, 0], issued, YEAR)[1]
        then = track.latest(starts[:, 1], np.minimum(issued, starts[:, 1]), YEAR)[1]
        columns[f"driver.{name}"] = now - then
    return columns
