"""What the guard makes of a whole history, for `check`."""

from collections.abc import Iterator

import numpy as np

from winnow.forecaster.guard.inputs import Screened, learn_inputs
from winnow.forecaster.guard.levels import learn_level
from winnow.forecaster.guard.verdicts import Verdict
from winnow.forecaster.guard.warnings import (
    WHY_IMPLAUSIBLE,
    make_up_days_unknown,
    without_components,
)
from winnow.kinds.registry import kind_of
from winnow.timeline.history import History
from winnow.views.wording import backtest_flatters, counted, local_time


def doubts(history: History) -> Iterator[str]:
    """A sentence or two for each."""
    screened, _ = learn_inputs(history)
    yield from _implausible_inputs(screened)
    yield from _changes_of_level(screened.sound)
    yield from _placeholders(history)
    yield from make_up_days_unknown(history, np.r_[history.readings.time, history.as_of])
    if measured := kind_of(history.series).quality.looks_measured(screened.sound):
        yield backtest_flatters(measured)


def _implausible_inputs(screened: Screened) -> Iterator[str]:
    for name in without_components(screened.verdicts):
        condemned = screened.verdicts[name].where(screened.verdicts[name].value > 0)
        usual_verdict = Verdict(int(np.bincount(condemned.value.astype(int)).argmax()))
        first, last = (local_time(screened.raw.series, time) for time in condemned.time[[0, -1]])
        yield (
            f"{name} {WHY_IMPLAUSIBLE[usual_verdict]}. Set aside: "
            f"{counted(len(condemned.time), 'value')}, the first at {first} and the last at {last}."
        )


def _changes_of_level(history: History) -> Iterator[str]:
    known = learn_level(history)
    if known is not None and (levels := known.levels.lasting()).since:
        before, after = levels.factors[-2:]
        how = f"to {after / before:.0%} of the one before" if before else "out of a standstill"
        yield (
            f"{counted(len(levels.since), 'change')} of level, the last at "
            f"{local_time(history.series, levels.since[-1])}, {how}. "
            "The models learn each stretch at one level. If a meter is at fault, mend the file."
        )


def _placeholders(history: History) -> Iterator[str]:
    if zeros := history.faults.get("placeholder"):
        days = np.unique(history.grid.day(zeros.time)).astype("datetime64[D]")
        earlier = f", and of {counted(len(days) - 1, 'earlier day')}," * (len(days) > 1)
        yield f"All prices of {days[-1]}{earlier} are 0. They are taken as not yet published."
