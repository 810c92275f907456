"""Cross-fitted games over all seasons. Validating on the latest weeks alone fails."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from winnow.models.losses import Tariff
from winnow.models.scaling import moments, z_scored
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.valuation.game import ColumnGame, Game, RetrainGame, RidgeGame, Validation, ridge_slopes
from winnow.valuation.screen import Screen
from winnow.valuation.shapley import Budget, Values, shapley

FOLDS = 4
HELD_OUT = FOLDS
"""The fifth fold is never validated on while valuing, so it can prove a prune."""
FEWEST_DAYS = 30
_PRIOR_DAYS = 30
_PLAYED_A_DAY = 25
_AIM_BINS = 10
_VALIDATION_ROWS = 2048


@dataclass(frozen=True)
class Study:
    """Rows to value. `day` counts from 0, and `weight` turns a row's cost into a year's."""

    x: Floats
    y: Floats
    day: Ints
    slot: Ints
    weight: Floats
    tariff: Tariff
    screened: bool = True

    @classmethod
    def of(
        cls,
        x: Floats,
        y: Floats,
        day: Ints,
        slot: Ints,
        scale: Floats,
        tariff: Tariff,
        screened: bool = True,
    ) -> "Study":
        """With the columns standardised and a constant after them."""
        rank = np.unique(day, return_inverse=True)[1]
        columns = np.c_[z_scored(x, moments(x, epsilon=1e-9)), np.ones(len(x))]
        return cls(
            columns, y, rank, slot, scale * 365 * len(x) / (rank.max() + 1), tariff, screened
        )

    @cached_property
    def rows(self) -> list[Ints]:
        """The row numbers of each day, one array a day."""
        order = np.argsort(self.day, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(self.day[order])) + 1)

    @cached_property
    def fold(self) -> Ints:
        """Each day's fold. Three go together, as a day's weather errors last into the next."""
        return np.arange(len(self.rows)) // 3 % (FOLDS + 1)

    @cached_property
    def trusted(self) -> Mask:
        """The days that may be validated on."""
        return self.screen.trusted | (not self.screened)

    @cached_property
    def trusted_rows(self) -> Mask:
        """The same for each row."""
        return self.trusted[self.day]

    @cached_property
    def game_rows(self) -> Ints:
        """The rows of a forest's game, day by day. More than one an hour would only cost time."""
        return np.concatenate([rows[:: -(-len(rows) // _PLAYED_A_DAY)] for rows in self.rows])

    @cached_property
    def screen(self) -> Screen:
        """How each day departs from the sound ones."""
        return Screen.of(self.x, self.y, self.day, self.slot)

    @cached_property
    def aim(self) -> Floats:
        """The labels that stand-ins train on, moved so that their mean is the cheapest forecast.

        Least squares finds a mean, but money rewards a quantile. In light wind that lies below
        the mean, so unmoved, a curtailed day would seem to help.
        """
        sound = self.trusted_rows
        table = np.c_[self.x, self.y][sound]
        fitted = self.x @ ridge_slopes(table.T @ table, penalty=1)
        rows = np.flatnonzero(sound)[np.argsort(fitted[sound])]
        bins, errors = np.array_split(rows, _AIM_BINS), self.y - fitted
        shifts = [
            np.quantile(errors[b], self.tariff.cheapest_level) - errors[b].mean() for b in bins
        ]
        return self.y + np.interp(fitted, [fitted[b].mean() for b in bins], shifts)

    @cached_property
    def grams(self) -> Floats:
        """Each day's [x aim]ᵀ[x aim]."""
        table = np.c_[self.x, self.aim]
        return np.array([table[rows].T @ table[rows] for rows in self.rows])

    def scored(self, days: Mask, among: Ints, most: int) -> Ints:
        """Which of some rows validate those days. Their number bounds a game's cost."""
        days = days & self.trusted if self.trusted[days].any() else days
        rows = np.flatnonzero(days[self.day[among]])
        return rows[np.linspace(0, len(rows) - 1, min(most, len(rows))).astype(int)]

    def validation(self, fold: int) -> Validation:
        """The fold's trusted rows."""
        rows = self.scored(self.fold == fold, np.arange(len(self.y)), _VALIDATION_ROWS)
        return Validation(self.x[rows], self.y[rows], self.weight[rows] / len(rows), self.tariff)

    def ridge_game(self, fold: int, prior_days: float = _PRIOR_DAYS) -> RidgeGame:
        """Among the other folds' days, from a prior worth some average ones.

        Without it, the first ten marginals of an order would carry most of the variance.
        """
        grams = self.grams[self.fold != fold]
        prior = prior_days * grams.mean(axis=0) + np.eye(grams.shape[1])
        return RidgeGame(grams, prior, self.validation(fold))

    def retrain_game(
        self, fold: int, forecast: Callable[[Floats, Floats, Floats], Floats]
    ) -> RetrainGame:
        """The same for any model. Its prior is 30 days' worth of rows, spread over all the days."""
        rows = [self.rows[day] for day in np.flatnonzero(self.fold != fold)]
        every = np.concatenate(rows)
        prior = np.random.default_rng(fold).choice(every, len(every) * _PRIOR_DAYS // len(rows))
        return RetrainGame(forecast, self.x, self.aim, rows, prior, self.validation(fold))

    def column_game(self, fold: int, columns: Sequence[Ints]) -> ColumnGame:
        """Among groups of columns, trained on the other folds' trusted days."""
        table = np.c_[self.x, self.aim][((self.fold != fold) & self.trusted)[self.day]]
        gram = table.T @ table + 1e-3 * len(table) * np.eye(table.shape[1])
        return ColumnGame(gram, columns, self.validation(fold))

    def values_by_fold(self, game: Callable[[int], Game], budget: Budget, seed: int) -> Values:
        """Days' values as (folds, days), NaN where a day validates."""
        values, errors = np.full((2, FOLDS, len(self.rows)), np.nan)
        drawn = 0
        for fold in range(FOLDS):
            found, players = shapley(game(fold), budget, seed * FOLDS + fold), self.fold != fold
            values[fold, players], errors[fold, players] = found.values, found.errors
            drawn += found.permutations
        return Values(values, errors, drawn)

    def column_values(self, columns: Sequence[Ints], budget: Budget, seed: int) -> Values:
        """The value of each group of columns."""
        games = (self.column_game(fold, columns) for fold in range(FOLDS))
        found = [shapley(game, budget, seed * FOLDS + fold) for fold, game in enumerate(games)]
        values, errors, drawn = zip(*found, strict=True)
        return over_folds(Values(np.array(values), np.array(errors), sum(drawn)))


def over_folds(found: Values) -> Values:
    """The mean of the folds that valued each player."""
    folds = np.isfinite(found.values).sum(axis=0)
    errors = np.sqrt(np.nansum(found.errors**2, axis=0)) / folds
    return Values(np.nanmean(found.values, axis=0), errors, found.permutations)
