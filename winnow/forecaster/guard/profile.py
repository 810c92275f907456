"""What the guard learns of a series when its models are trained, and the history that they get."""

from dataclasses import replace

import numpy as np
from pydantic import BaseModel

from winnow.forecaster.guard.estimates import estimate, has_gap
from winnow.forecaster.guard.inputs import KnownInputs, learn_inputs
from winnow.forecaster.guard.levels import KnownLevel, Levels, learn_level, restated
from winnow.forecaster.guard.reference import is_quick
from winnow.forecaster.guard.spoiled import Spoiled
from winnow.forecaster.outside.supplied import Supplied, find_supplied
from winnow.forecaster.plans import Responses
from winnow.kinds.parts.products import Product
from winnow.kinds.registry import kind_of
from winnow.models.samples import Targets
from winnow.schemas.durations import DAY, EVER, HOUR
from winnow.timeline.arrays import Ints, Mask
from winnow.timeline.history import History
from winnow.timeline.track import Track

GOOD_ESTIMATE = 0.8
"""The share of its variance that an estimate must explain to stand in for an input's past."""
_GONE_FOR_GOOD = 30 * DAY
_DAYS_OF_PRACTICE = 60
_MOVED, _OTHER_UNIT = 1.25, 1.5


class Profile(BaseModel):
    """What a series' inputs and output were like in a training."""

    at: int
    inputs: KnownInputs
    expected: dict[str, list[int]]
    """For each input that the models read, the `occasions` on which a forecast usually has it."""
    last_seen: dict[str, int]
    """The time of each one's last sound value."""
    unused: list[str] = []
    """Inputs that valuation has dropped, and that no forecast misses."""
    failed_models: dict[str, str] = {}
    """The error of each model that this training could not fit."""
    measured: list[str]
    """Inputs that look measured, and not forecast."""
    level: KnownLevel | None
    shutdowns: list[float]
    site: dict[str, float] = {}
    supplied: Supplied | None = None
    spoiled: Spoiled = Spoiled()
    responses: Responses = Responses()
    """How its pool has followed the indicators that it may have plans for."""

    @property
    def levels(self) -> Levels:
        """Those of the training's history."""
        return self.level.levels if self.level else Levels()

    @property
    def supplier(self) -> str | None:
        """The name of the driver that forecasts the series."""
        return self.supplied.name if self.supplied else None

    def outdates(self, earlier: "Profile | None") -> bool:
        """Whether models from the time of an earlier profile had other inputs, or another level."""
        if earlier is None or earlier.expected.keys() != self.expected.keys():
            return True
        # Once most of an input's history is in a new unit, it is the old one that is set aside.
        for name, habits in self.inputs.habits.items():
            sizes = habits.size, earlier.inputs.habits.get(name, habits).size
            if max(sizes) > _OTHER_UNIT * min(sizes):
                return True
        known = earlier.levels.known_until or earlier.at
        then, now = (float(profile.levels.at(known)) for profile in (earlier, self))
        return max(then, now) > _MOVED * min(then, now)


def study(history: History, product: Product) -> tuple[History, Profile]:
    """The history as models should learn it, and its profile.

    Implausible inputs are gone, gaps that can be estimated well are filled, and the readings are
    at one level.
    """
    screened, inputs = learn_inputs(history)
    kind, sound = kind_of(history.series), _without_ended_inputs(screened.sound)
    sound = replace(sound, site=kind.learn_site(sound))
    last_seen = {name: int(track.time[-1]) for name, track in sound.drivers.items()}
    expected, filled = _expected(sound, product), _with_gaps_filled(sound)
    level = learn_level(filled) if product.follows_levels else None
    even = restated(filled, level.levels.lasting()) if level else filled
    profile = Profile(
        at=history.as_of,
        inputs=inputs,
        expected=expected,
        last_seen=last_seen,
        measured=kind.quality.looks_measured(sound),
        level=level,
        shutdowns=kind.shutdowns.learn(filled),
        site=sound.site,
        supplied=find_supplied(even, product),
    )
    return even, profile


def occasions(history: History, targets: Targets) -> Ints:
    """A number for each row's lead, kind of day and hour, by which a feed's cover may differ."""
    wall = history.grid.wall(targets.start)
    return (2 * targets.lead + history.calendar.is_day_off(wall // DAY)) * 24 + wall % DAY // HOUR


def has_value(history: History, name: str, targets: Targets) -> Mask:
    """Whether each row's issue time knew the input for its interval."""
    return np.isfinite(history.driver_in(name, targets.start, targets.issued))


def _without_ended_inputs(history: History) -> History:
    """Models learn to do without an input that has long been gone, unless it is all they have."""
    kind, last = kind_of(history.series), history.readings.time.max(initial=-EVER)
    ended = {
        name
        for name, track in history.drivers.items()
        if is_quick(history, track) and track.time[-1] < last - _GONE_FOR_GOOD
    }
    if not any(kind.quality.cannot_do_without(name) for name in history.drivers.keys() - ended):
        ended = {name for name in ended if not kind.quality.cannot_do_without(name)}
    return history.with_drivers(dict.fromkeys(ended, Track.empty()))


def _expected(history: History, product: Product) -> dict[str, list[int]]:
    """A slow input has the one occasion -1, if it is up to date."""
    if not history.drivers:
        return {}
    past, found = product.past_targets(history), {}
    for name, track in history.drivers.items():
        if not is_quick(history, track):
            current = np.isfinite(track.holding(np.array([history.as_of]), history.as_of)).all()
            found[name] = [-1] if current else []
            continue
        end = min(track.time[-1], past.start.max(initial=-EVER))
        since = max(track.time[0], end - _DAYS_OF_PRACTICE * DAY)
        rows = past.take((past.start >= since) & (past.start <= end))
        occasion = occasions(history, rows)
        there = np.bincount(occasion, has_value(history, name, rows))
        found[name] = np.flatnonzero(there > np.bincount(occasion) / 2).tolist()
    return found


def _with_gaps_filled(history: History) -> History:
    filled = {}
    for name, track in history.drivers.items():
        if is_quick(history, track) and has_gap(track, -EVER):
            guess = estimate(history, name, track.time[0], track.time[-1], hindsight=False)
            guess = guess.where(guess.explained >= GOOD_ESTIMATE)
            # It counts as known as early as the real values usually are.
            ahead = int(np.quantile(track.time - track.available_at, 0.95))
            known_at = np.minimum(guess.time - ahead, history.as_of)
            filled[name] = Track.joined([track, Track(guess.time, known_at, guess.value)])
    return history.with_drivers(filled)
