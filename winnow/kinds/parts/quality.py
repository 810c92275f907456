"""Which of a kind's readings are sound, and what the guard needs to know of the kind."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from winnow.schemas.durations import DAY
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Ints, Mask
from winnow.timeline.history import History
from winnow.timeline.quality import in_another_unit, is_sentinel

CLOCK_CURE = "Check `timezone` and `stamp` of the series and its files."
MARKET_LEVEL_LASTS = 7
"""Most spikes in a price are over sooner, and the models follow those by themselves."""
_DAYS_TO_SUSPECT_A_CLOCK = 7


@dataclass(frozen=True)
class Quality:
    """Every reading is sound, except placeholders such as -9999."""

    level_lasts: int = 1
    """How many days, or for slower kinds figures, a new level must last before it is followed."""
    evidence_a_day: float = 0.1
    """For a plant, how much better each day must fit a new level, as a log likelihood ratio."""
    repeats_itself: bool = False
    """Whether a value that has never varied at some time of the day or year is taken as certain."""

    def ceiling(self, series: Series, of_a_part: bool) -> float:
        """A reading above this cannot be the series' at all, or that of one of its parts."""
        return np.inf

    def refusal(self, series: Series, value: float) -> str:
        """Why a reading above the `ceiling` is refused, with the likely cause."""
        return f"{value:g} is more than {series.name} can have."

    def impossible(self, series: Series, values: Floats) -> Mask:
        """Which raw readings are no measurement."""
        return is_sentinel(values)

    def faults(self, history: History) -> dict[str, Mask]:
        """Which of `history.readings.final()` are sick, by a code of `timeline.quality.FAULTS`."""
        return {}

    def held_back(self, history: History, starts: Ints) -> Mask:
        """Which intervals had their output limited, and so say nothing of what was possible."""
        return np.zeros(len(starts), bool)

    def parts_may_sleep(self, history: History, starts: Ints) -> Mask:
        """The intervals in which it is no fault for a part to send nothing."""
        return np.zeros(len(starts), bool)

    def cannot_do_without(self, driver: str) -> bool:
        """Whether, with no driver like this one, the models are no better than the naive one."""
        return False

    def envelope(self, history: History, driver: str, times: Ints) -> tuple[Floats, Floats] | None:
        """The least and the most that a driver can be at each time, if its habits do not tell."""
        return None

    def expected(self, history: History, starts: Ints) -> Floats | None:
        """What physics says that the weather would yield, (n,), where a driver alone says less.

        The guard finds a new level by it, so it must read no recent output.
        """
        return None

    def looks_measured(self, history: History) -> list[str]:
        """The drivers that know too much of the readings to be forecasts."""
        return []

    def suspicions(self, history: History) -> Iterator[str]:
        """Signs of a wrong unit or clock in a whole history, as sentences for `winnow check`."""
        yield from ()


@dataclass(frozen=True)
class AmountQuality(Quality):
    """For monthly or yearly amounts, which are never negative and are often typed by hand."""

    level_lasts: int = 2

    def impossible(self, series: Series, values: Floats) -> Mask:
        return values < 0

    def faults(self, history: History) -> dict[str, Mask]:
        return {"wrong_unit": in_another_unit(history.readings.final(), history.grid)}


def shows_its_clock(history: History) -> bool:
    """Whether there are enough readings to suspect their clock."""
    return len(history.readings.final().time) * history.grid.step >= _DAYS_TO_SUSPECT_A_CLOCK * DAY
