"""Estimate a missing input from the others and from its own past, with the errors to expect."""

from dataclasses import dataclass

import numpy as np

from winnow.models.ridge import solve_ridge
from winnow.models.scaling import z_scored
from winnow.schemas.durations import DAY, HOUR
from winnow.timeline.arrays import Floats, Ints, Mask, or_zero
from winnow.timeline.history import History
from winnow.timeline.track import Track

ERRORS = 8
"""How many past days' errors stand for all."""
_MOST_OTHERS, _MOST_ROWS, _ROWS_FOR_A_COLUMN = 5, 3000, 4
_LONGEST_LAG_DAYS = 14
_PENALTY = 1e-3


@dataclass(frozen=True)
class Estimate:
    """An input's values at the times that lack them. Arrays are (n,)."""

    time: Ints
    value: Floats
    explained: Floats
    """The share of the input's variance that the same estimate explained where it was known."""
    errors: Floats
    """What it missed by on some of those days, (ERRORS, n)."""

    def where(self, keep: Mask) -> "Estimate":
        """Only these times."""
        return Estimate(
            self.time[keep], self.value[keep], self.explained[keep], self.errors[:, keep]
        )


def has_gap(track: Track, since: int) -> bool:
    """Whether an input of a day's cadence or quicker misses a long stretch after `since`."""
    longest = max(6 * HOUR, 1.5 * track.spacing)
    return track.spacing <= DAY and bool(
        (np.diff(track.time)[track.time[1:] > since] > longest).any()
    )


def estimate(history: History, name: str, first: int, end: int, hindsight: bool) -> Estimate:
    """Regress the input on what is left, at its own cadence, for its gaps from `first` to `end`.

    With `hindsight`, what is left includes the readings. No model may be trained on that.
    """
    track = history.drivers[name]
    slots = int(np.clip(DAY // track.spacing, 1, 288))
    step, last = DAY // slots, track.time[-1]
    origin = last - (last - track.time[0]) // DAY * DAY - DAY
    times = origin + DAY * np.arange((end - origin) // DAY + 1)[:, None] + step * np.arange(slots)
    y = history.driver_at(name, times, history.as_of)  # (days, slots), like all the tables here.
    known = np.isfinite(y)
    # A time of day that never has a value, such as the night for sunshine, is no gap.
    usual = known.sum(axis=0) >= known.sum(axis=0).max() / 2
    gaps = ~known & usual & (times >= max(first, track.time[0])) & (times < end)
    value, explained = np.full((2, *y.shape), np.nan)
    errors = np.zeros((ERRORS, *y.shape))

    day = np.arange(len(y))[:, None]
    age = day - np.maximum.accumulate(np.where(known, day, 0))
    weekend = history.calendar.is_day_off(history.grid.day(times)).astype(float)
    now = [*_best_others(history, name, times, y, gaps), weekend]
    if hindsight:
        now.append(history.readings.holding(times, history.as_of))
    lately = _weeks_mean(y)
    # As they stood when the input was last known: how far the others have moved since is news.
    before = np.stack([*now, y, lately], axis=-1)
    present = np.stack(now, axis=-1)
    rows, columns = np.nonzero(gaps)
    x = np.c_[present[rows, columns], before[rows - age[rows, columns], columns]]
    cases = np.c_[np.minimum(age[rows, columns], _LONGEST_LAG_DAYS), np.isfinite(x)]
    case = cases @ (1 << np.arange(cases.shape[1]))[::-1]
    for first_of_case in np.unique(case, return_index=True)[1]:
        lag = max(min(int(cases[first_of_case, 0]), len(y) // 3), 1)
        used, own = cases[first_of_case, 1:] > 0, case == case[first_of_case]
        table = np.concatenate([present[lag:], before[:-lag]], axis=-1)[..., used]
        if (fit := _fit(table, y[lag:], x[own][:, used])) is not None:
            at = rows[own], columns[own]
            value[at], explained[at] = fit[:2]
            errors[:, rows[own], columns[own]] = fit[2][:, columns[own]]
    if track.value.min() >= 0:
        value = value.clip(0)
    made = np.isfinite(value)
    return Estimate(times[made], value[made], explained[made], errors[:, made])


def last_sound_value(track: Track, times: Ints) -> Estimate:
    """For a monthly or yearly input: its last value, off by as much as it usually moves."""
    sound = track.final()
    last = (sound.time.searchsorted(times) - 1).clip(0)
    moves = np.quantile(np.r_[0, abs(np.diff(sound.value))], (np.arange(ERRORS) + 0.5) / ERRORS)
    periods = np.maximum((times - sound.time[last]) / track.spacing, 1)
    return Estimate(times, sound.value[last], np.zeros(len(times)), np.outer(moves, periods**0.5))


def _weeks_mean(table: Floats) -> Floats:
    """The mean of what is known in each row of (days, slots) and the six before it."""
    totals = np.cumsum([or_zero(table), np.isfinite(table)], axis=1)
    totals[:, 7:] = totals[:, 7:] - totals[:, :-7]
    return totals[0] / np.where(totals[1] > 0, totals[1], np.nan)


def _best_others(history: History, name: str, times: Ints, y: Floats, gaps: Mask) -> list[Floats]:
    """The tables of the inputs that are there in some gap, and follow this one most closely."""
    ranked, every = [], slice(None, None, max(1, y.size // _MOST_ROWS))
    in_gaps = {
        other: history.driver_at(other, times[gaps], history.as_of) for other in history.drivers
    }
    for other in (other for other, values in in_gaps.items() if np.isfinite(values).any()):
        x = history.driver_at(other, times[every], history.as_of)
        both = np.isfinite(x + y[every])
        if both.sum() >= np.isfinite(y[every]).sum() / 4 and both.any():
            a, b = (table[both] - table[both].mean() for table in (x, y[every]))
            ranked.append((abs(a @ b) / (np.sqrt((a @ a) * (b @ b)) + 1e-300), other))
    best = sorted(ranked, reverse=True)[:_MOST_OTHERS]
    return [history.driver_at(other, times, history.as_of) for _, other in best]


def _fit(x: Floats, y: Floats, wanted: Floats) -> tuple[Floats, float, Floats] | None:
    """The values at `wanted`, the share explained, and some days' errors, (ERRORS, slots)."""
    whole = np.isfinite(x).all(axis=-1) & np.isfinite(y)
    if (count := int(whole.sum())) < _ROWS_FOR_A_COLUMN * (x.shape[-1] + 1):
        return None
    columns, truth = np.ascontiguousarray(x[whole].T), y[whole]
    scaling = {"mean": columns.mean(axis=1), "deviation": columns.std(axis=1) + 1e-9}
    z, centre = z_scored(columns.T, scaling), truth.mean()
    slopes = solve_ridge(z.T @ z, z.T @ (truth - centre), _PENALTY * count + 1)
    misses = np.zeros(y.shape)
    misses[whole] = truth - centre - z @ slopes
    size = float(np.sqrt((misses**2).sum() / count))
    days = np.flatnonzero(whole.sum(axis=1) >= 0.8 * whole.sum(axis=1).max())
    chosen = misses[days[np.linspace(0, len(days) - 1, ERRORS).astype(np.int64)]]
    chosen *= size / (np.sqrt(np.mean(chosen**2)) + 1e-300)  # So few days vary in size by chance.
    explained = 1 - size**2 / truth.var() if np.ptp(truth) else 1.0
    return centre + z_scored(wanted, scaling) @ slopes, explained, chosen
