"""The game of a quantile forest whose leaves are held fixed.

A forest forecasts a row by the outcomes that share its leaves. A coalition of days changes only
which outcomes are there, so nothing is trained again.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import ndtr

from winnow.models.losses import Tariff
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.valuation.game import Game, SumOfGames, Truncation
from winnow.valuation.leaves import Leaves
from winnow.valuation.study import HELD_OUT, Study

_EDGES = np.r_[0, ndtr(np.linspace(-2.4, 2.4, 15)), 1]
"""The levels of the outcomes that cut their range into cells."""
_PRIOR_DAYS, _SOUND_PRIOR_SHARE = 5, 0.3
_VALIDATION_ROWS, _PARTS = 4096, 13
_NEAR_DAYS = 1
"""A day's weather errors last into the next, so neither may forecast the other."""
_LAST_RESORT = 0.01
"""The weight of all outcomes together, in leaves, for a row whose own leaves are empty."""


@dataclass(frozen=True)
class ForestGame(Game):
    """Utility is the money lost by the whole distribution, beyond a perfect forecast's, negated.

    The loss is the CRPS, tilted by the tariff: a forecast that is sure of one figure costs just
    what the tariff says, and the true distribution costs least. A distribution is given as the
    share of it that lies below each cell of the range.
    """

    kinship: csr_array
    """How much each training row counts in each validation row's forecast, (n, validation)."""
    first: Ints
    """Player p's training rows are first[p] up to first[p + 1]."""
    below: Floats
    """Each training row's outcome as a distribution, (n, cells)."""
    truth: Floats
    """The same for the validation rows."""
    worth: Floats
    """What a validation row's loss in each cell counts for, (validation, cells)."""
    tariff: Tariff
    prior_share: float
    """Every coalition starts with this share of everybody's rows, the empty one too."""

    @property
    def players(self) -> int:
        return len(self.first) - 1

    def utility(self, coalition: Ints) -> float:
        mass, total = (a + b for a, b in zip(self._prior, self._filled(coalition), strict=True))
        return self._perfect - self._loss(mass / total[:, None])

    def marginals(self, orders: Ints, truncation: Truncation) -> Floats:
        from winnow.valuation.forest_kernel import forest_marginals

        near, kin = truncation.tolerance * abs(self.whole), self.kinship
        over, under = self.tariff.over * self.truth, self.tariff.under * (1 - self.truth)
        return forest_marginals(
            (self.first, kin.indptr, kin.indices, kin.data, self.below),
            self._prior,
            ((over * self.worth).astype(np.float32), (under * self.worth).astype(np.float32)),
            np.float32(self.tariff.under / self.tariff.over),
            np.ascontiguousarray(orders),
            (self.whole - self.empty - near, self.whole - self.empty + near),
            truncation.burn_in * float(self.players) if near else self.players + 1.0,
        )

    def _filled(self, coalition: Ints) -> tuple[Floats, Floats]:
        """For each validation row, the coalition's weight below each cell, and in all."""
        if not len(coalition):
            return 0 * self.truth, 0 * self.truth[:, 0]
        is_in = np.isin(np.arange(self.players), coalition).repeat(np.diff(self.first))
        return self.kinship.T @ (self.below * is_in[:, None]), self.kinship.T @ is_in

    @cached_property
    def _prior(self) -> tuple[Floats, Floats]:
        mass, total = self._filled(np.arange(self.players))
        mass = self.prior_share * (mass + _LAST_RESORT * self.below.mean(axis=0))
        return mass, self.prior_share * (total + _LAST_RESORT)

    @cached_property
    def _perfect(self) -> float:
        return self._loss(self.truth)

    def _loss(self, below: Floats) -> float:
        over, under = self.tariff.over, self.tariff.under
        tilted = over * below / (over * below + under * (1 - below))
        losses = over * self.truth * (1 - tilted) ** 2 + under * (1 - self.truth) * tilted**2
        return float((self.worth * losses).sum(dtype=float))


def prior_share_of(study: Study) -> float:
    """The share of all rows that every coalition starts with.

    So values are against an average day, and add up to 0. A fault shows best in a small coalition.
    But those favour the commonest days, which misleads where nothing is wrong.
    """
    return _PRIOR_DAYS / len(study.rows) if study.screen.faults_are_frequent else _SOUND_PRIOR_SHARE


def forest_game(
    study: Study,
    leaves: Leaves,
    among: Mask | None = None,
    held_out: bool = False,
    prior_share: float | None = None,
) -> SumOfGames:
    """The game of all the days, in which any that are not `among` add nothing.

    It is scored on the four folds or, if `held_out`, on the fifth.
    """
    prior_share = prior_share or prior_share_of(study)
    day, (rows, trees) = study.day[study.game_rows], leaves.leaf.shape
    leaf, ones = leaves.leaf.ravel(), np.ones(rows * trees, np.float32)
    is_in = csr_array((ones, leaf, np.arange(rows + 1) * trees))
    shares = csr_array((ones / np.bincount(leaf)[leaf].astype(np.float32), leaf, is_in.indptr))
    if among is not None:
        shares.data *= among[day].repeat(trees)
    edges = np.asarray(np.quantile(leaves.outcome, _EDGES))
    widths, above = np.diff(edges), edges[1:] - leaves.outcome[:, None]
    below = (above / np.where(widths, widths, np.inf)).clip(0, 1).astype(np.float32)
    first = np.searchsorted(day, np.arange(len(study.rows) + 1))
    scored = study.scored((study.fold == HELD_OUT) == held_out, study.game_rows, _VALIDATION_ROWS)
    weight = study.weight[study.game_rows] * leaves.unit / len(scored)

    def part(own: Ints) -> ForestGame:
        kinship = shares @ is_in[own].T
        apart = day.repeat(np.diff(kinship.indptr)) - day[own][kinship.indices]
        kinship.data[abs(apart) <= _NEAR_DAYS] = 0
        kinship.eliminate_zeros()
        worth = np.outer(weight[own], widths)
        return ForestGame(kinship, first, below, below[own], worth, study.tariff, prior_share)

    return SumOfGames([part(scored[n::_PARTS]) for n in range(min(_PARTS, len(scored)))])
