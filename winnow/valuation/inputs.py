"""The value of a series' inputs, one by one and by source."""

from typing import NamedTuple

import numpy as np

from winnow.kinds.parts.retention import Input
from winnow.models.losses import Tariff
from winnow.models.samples import Samples
from winnow.timeline.arrays import Ints
from winnow.valuation.shapley import Budget
from winnow.valuation.study import FOLDS, Study


class Worth(NamedTuple):
    """A player's share of the loss that is saved, and what would be lost without it alone."""

    name: str
    value: float
    error: float
    without: float


def study_of_inputs(
    inputs: list[Input], samples: Samples, tariff: Tariff
) -> tuple[Study, list[Ints]]:
    """A study of the inputs' columns side by side, and which columns are each input's."""
    x = np.hstack([one.columns for one in inputs])
    edges = np.cumsum([one.columns.shape[1] for one in inputs])[:-1]
    study = Study.of(x, samples.target, samples.day, samples.slot, samples.scale, tariff)
    return study, np.split(np.arange(x.shape[1]), edges)


def value_inputs(
    inputs: list[Input], samples: Samples, tariff: Tariff, budget: Budget, seed: int
) -> tuple[list[Worth], list[Worth]]:
    """The worth of each input, and of each source."""
    study, columns = study_of_inputs(inputs, samples, tariff)
    sources: dict[str, list[int]] = {}
    for one, own in zip(inputs, columns, strict=True):
        sources.setdefault(one.source, []).extend(own)

    def worth(names: list[str], groups: list[Ints]) -> list[Worth]:
        found, everyone = study.column_values(groups, budget, seed), np.arange(len(groups))
        games = [study.column_game(fold, groups) for fold in range(FOLDS)]
        without = [
            np.mean([g.whole - g.utility(np.delete(everyone, n)) for g in games]) for n in everyone
        ]
        rows = zip(names, found.values, found.errors, without, strict=True)
        return [Worth(name, *map(float, figures)) for name, *figures in rows]

    by_input = worth([one.name for one in inputs], columns)
    return by_input, worth(list(sources), [np.array(own) for own in sources.values()])
