"""The plug for load."""

import numpy as np

from winnow.kinds.kind import WITHIN_A_DAY
from winnow.kinds.load import stand_in
from winnow.kinds.load.features import LOOKBACK, features, level
from winnow.kinds.load.naive import SameTimeLastWeek
from winnow.kinds.load.network import LoadNetwork
from winnow.kinds.load.regression import SlotRegression
from winnow.kinds.load.screened import BackpropNetwork, BayesianNetwork
from winnow.kinds.pruned_kind import Input, PrunedKind
from winnow.models.boosting import Boosting
from winnow.models.samples import Samples, Targets
from winnow.schemas.durations import YEAR
from winnow.timeline.arrays import Floats, Mask
from winnow.timeline.history import History
from winnow.timeline.quality import in_another_unit, runs, stuck, unless_habitual


class Load(PrunedKind):
    """The demand of a grid or a customer base, as a multiple of its last week's mean."""

    name = "load"
    topic = "load"
    field = "power_mw"
    resolutions = WITHIN_A_DAY
    optional = ("gate", "days_ahead", "intraday_hours", "retention", "money")

    naive = SameTimeLastWeek
    models = (SlotRegression, LoadNetwork, BayesianNetwork)
    rivals = (BackpropNetwork, Boosting)
    judge = SlotRegression
    lookback = LOOKBACK
    memory = 3 * YEAR
    peaks = True
    repeats_itself = True

    def scale(self, history: History, targets: Targets) -> Floats:
        return level(history, targets)

    def features(self, history: History, targets: Targets) -> dict[str, Floats]:
        return features(history, targets)

    def needs(self, samples: Samples) -> tuple[str, tuple[str, ...]]:
        # Temperatures for only part of the history are a help, and not a need.
        usual = np.isfinite(samples["temperature"]).sum() > len(samples) / 2
        return "temperature", ("temperature",) if usual else ()

    def faults(self, history: History) -> dict[str, Mask]:
        readings, grid = history.readings.final(), history.grid
        flat = stuck(readings.value, grid.step)
        return {
            "stuck_meter": unless_habitual(flat, readings.time, grid, runs(readings.value)),
            "wrong_unit": in_another_unit(readings, grid),
        }

    def inputs(self, samples: Samples, source: str) -> list[Input]:
        return stand_in.inputs(samples, source)

    def extreme(self, samples: Samples) -> Mask:
        return stand_in.extreme(samples)
