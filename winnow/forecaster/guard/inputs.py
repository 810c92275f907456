"""Set aside whatever a series' weather and indicators say that is implausible."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

import numpy as np
from pydantic import BaseModel

from winnow.forecaster.guard.agreement import Neighbour, learn_neighbours, with_agreement
from winnow.forecaster.guard.envelopes import by_envelope
from winnow.forecaster.guard.habits import Habits
from winnow.forecaster.guard.pieces import Pieces, cut
from winnow.forecaster.guard.verdicts import Fault, Verdict, judge, judge_by_itself
from winnow.timeline.arrays import Ints
from winnow.timeline.history import History
from winnow.timeline.quality import is_sentinel
from winnow.timeline.track import Track

_WIND_SPEED = re.compile(r"(.*wind_)speed(_\d+m)")


class KnownInputs(BaseModel):
    """What a training learnt of each input, by its name."""

    habits: dict[str, Habits] = {}
    neighbours: dict[str, list[Neighbour]] = {}
    faults: dict[str, Fault] = {}
    """Those that were still going on."""

    @cached_property
    def last_screening(self) -> dict[bytes, dict[str, Track]]:
        """The `Screened.verdicts` of the inputs last held against this, by their digest."""
        return {}


@dataclass(frozen=True)
class Screened:
    """A history as it came, and without its implausible inputs."""

    raw: History
    sound: History
    verdicts: dict[str, Track]
    """For each input that has lost any value, the Verdict on each of its versions."""


def learn_inputs(history: History) -> tuple[Screened, KnownInputs]:
    """Learn each input's habits from the history, and hold the same history against them."""
    pieces, known, verdicts = _pieces(history), KnownInputs(), {}
    for name, own in pieces.items():
        by_habits, habits, fault = judge_by_itself(own)
        verdicts[name] = by_envelope(history, name, own, by_habits)
        if habits is not None:
            known.habits[name] = habits
        if fault is not None:
            known.faults[name] = fault
    sound = _screened(history, _condemned(history, pieces, verdicts)).sound
    known.neighbours = learn_neighbours(history, sound, pieces, verdicts)
    verdicts = with_agreement(history, pieces, verdicts, known.neighbours)
    return _screened(history, _condemned(history, pieces, verdicts)), known


def screen_inputs(history: History, known: KnownInputs) -> Screened:
    """Hold a history against what a training learnt. An input that it lacked is held to itself."""
    if (condemned := known.last_screening.get(digest := _digest(history))) is None:
        known.last_screening.clear()
        condemned = known.last_screening[digest] = _judged(history, known)
    return _screened(history, condemned)


def _digest(history: History) -> bytes:
    """Of all that a screening reads of a history."""
    digest = sha256(history.series.timezone.encode())
    for tracks in (history.weather, history.indicators, history.impossible):
        stamps = list(dict.fromkeys(track.stamps for track in tracks.values()))
        layout = [(name, len(one.time), stamps.index(one.stamps)) for name, one in tracks.items()]
        digest.update(repr(layout).encode())
        for one in stamps:
            digest.update(one.time.tobytes() + one.available_at.tobytes())
        for track in tracks.values():
            digest.update(track.value.tobytes())
    return digest.digest()


def _judged(history: History, known: KnownInputs) -> dict[str, Track]:
    pieces, verdicts = _pieces(history), {}
    for name, own in pieces.items():
        if (habits := known.habits.get(name)) is None:
            by_habits = judge_by_itself(own)[0]
        else:
            fault = known.faults.get(name)
            earlier = fault if fault is not None and fault.since <= own.start[0] else None
            by_habits = judge(own, habits, earlier)[0]
        verdicts[name] = by_envelope(history, name, own, by_habits)
    return _condemned(history, pieces, with_agreement(history, pieces, verdicts, known.neighbours))


def _pieces(history: History) -> dict[str, Pieces]:
    """A stretch of impossible values is judged along with the possible ones beside it.

    In another unit, only the cool of the night may pass for a temperature.
    """
    tracks = {name: track for name, track in history.drivers.items() if len(track.time)}
    spoiled = {name: bad for name, bad in history.impossible.items() if name in tracks}
    for name, bad in spoiled.items():
        step = tracks[name].spacing
        beside = np.isin(bad.time[:, None] + [-step, step], bad.time).any(axis=1)
        tracks[name] = Track.joined([tracks[name], bad.where(beside & ~is_sentinel(bad.value))])
    pieces = cut(tracks, history.grid)
    for name, bad in spoiled.items():
        possible = ~np.isin(tracks[name].value, bad.value)
        pieces[name] = replace(pieces[name], of_version=pieces[name].of_version[possible])
    return pieces


def _condemned(
    history: History, pieces: dict[str, Pieces], verdicts: dict[str, Ints]
) -> dict[str, Track]:
    """From the verdict on each piece to `Screened.verdicts`."""
    if not any(found.any() for found in verdicts.values()):
        return {}
    by_version = {
        name: replace(history.drivers[name], value=found[pieces[name].of_version].astype(float))
        for name, found in verdicts.items()
    }
    shared = _with_all_light(_with_whole_winds(by_version))
    return {name: track for name, track in shared.items() if track.value.any()}


def _screened(history: History, condemned: dict[str, Track]) -> Screened:
    kept = {name: history.drivers[name].where(t.value == 0) for name, t in condemned.items()}
    return Screened(history, history.with_drivers(kept), condemned)


def _with_whole_winds(verdicts: dict[str, Track]) -> dict[str, Track]:
    """A wind's speed, u and v are worked out from each other, so they share a fault.

    One component alone swings too freely to be condemned, unless it has frozen.
    """
    verdicts = dict(verdicts)
    for match in filter(None, map(_WIND_SPEED.fullmatch, list(verdicts))):
        names = [match[0], *(f"{match[1]}{part}{match[2]}" for part in "uv")]
        tracks = [verdicts.get(name, Track.empty()) for name in names]
        for name, own in zip(names, tracks, strict=True):
            if name in verdicts:
                speed, u, v = (np.nan_to_num(t.at(own.time, own.available_at)) for t in tracks)
                frozen = (u == Verdict.FROZEN) | (v == Verdict.FROZEN)
                whole = np.select([speed > 0, frozen], [speed, Verdict.FROZEN], u * (v > 0))
                verdicts[name] = replace(own, value=whole)
    return verdicts


def _with_all_light(verdicts: dict[str, Track]) -> dict[str, Track]:
    """A source's radiation shares a fault too. Direct light alone may well be 0 all day."""
    verdicts = dict(verdicts)
    for name, own in verdicts.items():
        whole = re.sub("(direct|diffuse)_radiation$", "shortwave_radiation", name)
        if whole != name and whole in verdicts:
            theirs = np.nan_to_num(verdicts[whole].at(own.time, own.available_at))
            verdicts[name] = replace(own, value=np.where(own.value > 0, own.value, theirs))
    return verdicts
