"""Why a forecast deserves less trust than usual, in words."""

import re
from collections import defaultdict
from collections.abc import Collection

import numpy as np

from winnow.forecaster.guard.levels import Levels
from winnow.forecaster.guard.reference import is_within_a_day
from winnow.forecaster.guard.verdicts import Verdict
from winnow.models.samples import Targets
from winnow.schemas.durations import DAY, EVER
from winnow.schemas.outputs import ForecastWarning, stamp
from winnow.timeline.arrays import Ints, Mask
from winnow.timeline.history import History
from winnow.timeline.quality import FAULTS, OUTAGES

WHY_IMPLAUSIBLE = {
    Verdict.OUT_OF_PLACE: "left the usual range or movement at a stroke, as in another unit",
    Verdict.FROZEN: "stopped changing",
    Verdict.MISSHAPEN: "lost the usual course through the day, as on another clock",
    Verdict.DISAGREES: "stopped agreeing with related inputs",
    Verdict.IMPOSSIBLE: "cannot be so at that time and place, as in another unit or time zone",
}
_NAMES_SHOWN = 4
_NEAR_A_HOLIDAY = np.arange(-12, 13)


def implausible_input(verdicts: dict[str, Verdict]) -> ForecastWarning | None:
    """From the inputs that were set aside."""
    names = defaultdict(list)
    for name in without_components(verdicts):
        names[verdicts[name]].append(name)
    faults = [f"{listed(alike)} {WHY_IMPLAUSIBLE[verdict]}" for verdict, alike in names.items()]
    said = f"Set aside as implausible: {'; '.join(faults)}. Check that feed."
    return ForecastWarning(code="implausible_input", message=said) if faults else None


def missing_input(lacking: dict[str, Mask]) -> ForecastWarning | None:
    """From the rows that lack each input."""
    if not lacking:
        return None
    rows = np.any(list(lacking.values()), axis=0)
    said = (
        f"No {listed(without_components(lacking))} for {rows.sum()} of {len(rows)} intervals, "
        "so the forecast was made from what is left."
    )
    return ForecastWarning(code="missing_input", message=said)


def level_change(history: History, levels: Levels) -> ForecastWarning | None:
    """For as long as a farm is off its usual level, and while another series' level is new."""
    if not levels.is_unsettled(history):
        return None
    now, before = levels.factors[-1], levels.before()
    what = f"been {now / before:.0%} of its earlier level" if now and before else "stood still"
    what = "run again" if now and not before else what
    said = f"Since {stamp(levels.since[-1])} the series has {what}. The forecast allows for it."
    return ForecastWarning(code="level_change", message=said)


def large_errors(leap: float) -> ForecastWarning | None:
    """Where output has left the forecast in a way that no input and no level accounts for."""
    said = (
        f"The last two days' errors were {leap:.1f} times their usual size, so the band is wider."
    )
    return ForecastWarning(code="large_errors", message=said) if leap > 1 else None


def suspect_readings(history: History, levels: Levels) -> ForecastWarning | None:
    """Where the newest readings are flagged, unless a new level already accounts for them."""
    newest = history.readings.time.max(initial=-EVER)
    for code, flagged in sorted(history.faults.items()):
        explained = code in OUTAGES and levels.is_unsettled(history)
        if code != "impossible_weather" and flagged.time[-1] > newest and not explained:
            said = f"The forecast could not use the newest figures, which are {FAULTS[code]}."
            return ForecastWarning(code="suspect_readings", message=said)
    return None


def spoiled_day(history: History, spoiled: Ints) -> ForecastWarning | None:
    """Where the last day is among those that were set aside without having been valued."""
    if not len(spoiled) or spoiled[-1] < history.grid.day(history.as_of - DAY // 2):
        return None
    said = (
        f"The forecast did not use the readings of {spoiled[-1].astype('datetime64[D]')}, "
        "which look like the days that were pruned."
    )
    return ForecastWarning(code="suspect_readings", message=said)


def calendar_incomplete(history: History, targets: Targets) -> ForecastWarning | None:
    """Near a holiday, in a year whose make-up workdays are not known."""
    unknown = make_up_days_unknown(history, targets.start)
    days = np.unique(history.grid.day(targets.start))
    if unknown and history.calendar.is_holiday(days[:, None] + _NEAR_A_HOLIDAY).any():
        return ForecastWarning(code="calendar_incomplete", message=unknown[0])
    return None


def make_up_days_unknown(history: History, times: Ints) -> list[str]:
    """The fault and its cure, for each year among these times that has it."""
    if not is_within_a_day(history):
        return []
    return [
        f"The calendar has no make-up workdays for {year}, so days near a holiday may be mistaken. "
        "List them in `workdays`, and the days off in `holidays`."
        for year in np.unique(history.grid.month(times) // 12 + 1970).tolist()
        if history.calendar.lacks_make_up_days(year)
    ]


def listed(names: list[str]) -> str:
    """The first few."""
    more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
    return ", ".join(names[:_NAMES_SHOWN]) + more


def without_components(names: Collection[str]) -> list[str]:
    """A wind's u and v go without saying, where its speed is named."""
    speeds = {name: re.sub(r"wind_[uv]_", "wind_speed_", name) for name in names}
    return sorted(name for name, speed in speeds.items() if speed == name or speed not in names)
