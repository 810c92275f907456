"""Whether an input agrees with its neighbours: the other inputs that usually move with it."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from winnow.forecaster.guard.habits import Usual
from winnow.forecaster.guard.pieces import Pieces
from winnow.forecaster.guard.verdicts import Verdict
from winnow.schemas.durations import HOUR, YEAR
from winnow.timeline.arrays import Floats, Ints, first_known, or_zero
from winnow.timeline.history import History

_LEAST_CORRELATION, _MOST_NEIGHBOURS, _FEWEST_VALUES = 0.85, 2, 100
_DISAGREES, _AGREES = 3.0, 2.0


class Neighbour(BaseModel):
    """The straight line from another input to this one."""

    name: str
    mean: float
    deviation: float
    """These two are the neighbour's."""
    own_mean: float
    slope: float
    miss: Usual = Usual()

    def misses(self, history: History, name: str, pieces: Pieces) -> Floats:
        """Each piece's mean distance from the line. A line holds less well at the extremes."""
        track = history.drivers[name]
        away = history.driver_at(self.name, track.time, history.as_of) - self.mean
        miss = abs(track.value - self.own_mean - self.slope * away)
        return _means(miss / np.maximum(abs(away) / (1.5 * self.deviation), 1), pieces)


def learn_neighbours(
    raw: History, sound: History, pieces: dict[str, Pieces], verdicts: dict[str, Ints]
) -> dict[str, list[Neighbour]]:
    """For each input that has any. `sound` is the history less what the verdicts condemn."""
    names = [name for name in pieces if not pieces[name].slow and name in sound.drivers]
    if len(names) < 2:
        return {}
    last = max(sound.drivers[name].time[-1] for name in names)
    times = np.arange(last, last - YEAR, -5 * HOUR)
    table = np.ma.masked_invalid([sound.driver_at(name, times, raw.as_of) for name in names])
    known = ~np.ma.getmaskarray(table)
    mean, deviation = table.mean(axis=1).filled(0), table.std(axis=1).filled(0)
    z = ((table - mean[:, None]) / (deviation[:, None] + 1e-9 * abs(mean[:, None]))).filled(0)
    shared = known.astype(float) @ known.T
    squares = z**2 @ known.T  # Of the row's input, over the times that both have.
    correlation = z @ z.T / (np.sqrt(squares * squares.T) + 1e-12) * (shared >= _FEWEST_VALUES)
    np.fill_diagonal(correlation, 0)
    found: dict[str, list[Neighbour]] = {}
    for own, name in enumerate(names):
        for other in np.argsort(-abs(correlation[own]), kind="stable")[:_MOST_NEIGHBOURS]:
            if abs(correlation[own, other]) >= _LEAST_CORRELATION:
                x, y = table.data[[other, own]][:, known[own] & known[other]]
                line = Neighbour(
                    name=names[other],
                    mean=x.mean(),
                    deviation=x.std(),
                    own_mean=y.mean(),
                    slope=np.cov(x, y, bias=True)[0, 1] / x.var(),
                )
                beside = sound.with_drivers({name: raw.drivers[name]})
                misses = line.misses(beside, name, pieces[name])[verdicts[name] == Verdict.SOUND]
                line.miss = Usual.of(misses, 0, least=0.2 * y.std())
                found.setdefault(name, []).append(line)
    return found


def with_agreement(
    raw: History,
    pieces: dict[str, Pieces],
    verdicts: dict[str, Ints],
    neighbours: dict[str, list[Neighbour]],
) -> dict[str, Ints]:
    """Also condemn a piece that leaves all its sound neighbours, or follows a faulty one.

    Where two inputs have only each other, nothing tells which is right, so both go.
    """
    revised = dict(verdicts)
    for name in verdicts.keys() & neighbours.keys():
        near = [line for line in neighbours[name] if line.name in verdicts]
        if not near:
            continue
        odd = np.array([n.miss.oddness(n.misses(raw, name, pieces[name])) for n in near])
        theirs = np.array([_verdicts_beside(raw, name, n.name, pieces, verdicts) for n in near])
        witness = (theirs == Verdict.SOUND) & np.isfinite(odd)
        leaves = witness.any(axis=0) & ((odd >= _DISAGREES) | ~witness).all(axis=0)
        follows = ((theirs == Verdict.OUT_OF_PLACE) & (odd < _AGREES)).any(axis=0)
        own = verdicts[name]
        by_neighbours = np.where(follows, Verdict.OUT_OF_PLACE, leaves * Verdict.DISAGREES)
        revised[name] = np.where(own != Verdict.SOUND, own, by_neighbours)
    return revised


def _verdicts_beside(
    raw: History, name: str, other: str, pieces: dict[str, Pieces], verdicts: dict[str, Ints]
) -> Floats:
    """The verdict on the other input at the middle of each of this one's pieces."""
    if not verdicts[other].any():
        return np.zeros(len(verdicts[name]))
    own, theirs = raw.drivers[name], raw.drivers[other]
    theirs = replace(theirs, value=verdicts[other][pieces[other].of_version].astype(float))
    middle, arrived = (
        np.nan_to_num(_means(times, pieces[name])).astype(np.int64)
        for times in (own.time, own.available_at)
    )
    then, last = (theirs.latest(middle, at, 6 * HOUR)[1] for at in (arrived + HOUR, raw.as_of))
    return first_known(then, last)


def _means(values: NDArray[Any], pieces: Pieces) -> Floats:
    """From one value for each version to one for each piece."""
    count, total = (
        np.bincount(pieces.of_version, weights, len(pieces.start))
        for weights in (np.isfinite(values), or_zero(values))
    )
    return total / np.where(count, count, np.nan)
