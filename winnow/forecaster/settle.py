"""Update: hold forecasts against what happened, and learn from how each model did."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from winnow.forecaster.history import read_truth
from winnow.forecaster.outcome import OpenForecast, SentFigures
from winnow.forecaster.record import Record
from winnow.forecaster.state import Key, State, Value
from winnow.forecaster.state.records import SettledRecord
from winnow.kinds.candidates import candidates, names_of
from winnow.kinds.registry import KINDS
from winnow.models.samples import Targets
from winnow.schemas.series import Series
from winnow.timeline.grid import Grid
from winnow.timeline.history import History
from winnow.timeline.source import FactSource


def truth_of(
    facts: FactSource, series: Series, forecasts: Collection[OpenForecast], at: int
) -> History:
    """What was known `at` that time of the intervals of one or more forecasts."""
    first, last = min(f.first_start for f in forecasts), max(f.last_start for f in forecasts)
    return read_truth(facts, series, first, int(Grid.of(series).shift(last, 1)), at)


def records_after(
    state: State, truth: History, forecasts: Mapping[OpenForecast, SentFigures]
) -> dict[Key, Value]:
    """The series' record of each product, with these forecasts' errors in it."""
    series, new = truth.series, defaultdict(list)
    for forecast, figures in forecasts.items():
        # A revision knew more than a gate does, so it would make the bands too narrow.
        if (
            figures.models == names_of(candidates(series, forecast.product))
            and not figures.revision
        ):
            new[forecast.product].append(_errors(truth, figures))
    return {
        Key(SettledRecord, series.name, product): SettledRecord.of(
            series, product, Record.joined([SettledRecord.read(state, series, product), *records])
        )
        for product, records in new.items()
    }


def _errors(truth: History, sent: SentFigures) -> Record:
    kind, actual = KINDS[truth.series.kind], truth.readings.at(sent.start, truth.as_of)
    rows, bounds = np.isfinite(actual) & ~sent.fallback, kind.measure.bounds
    # An outage that was announced only after the gate is no error of the models.
    if len(truth.notices):
        scale_now = kind.scale(truth, Targets(sent.issued, sent.start, sent.end, sent.lead))
        rows &= np.isclose(scale_now, sent.scale)
    return Record.observed(
        sent.day[rows],
        sent.lead[rows],
        sent.quantiles[:, rows],
        sent.blend[rows],
        (actual / sent.scale)[rows].clip(*bounds),
        bounds,
        sent.correction,
        sent.scale[rows],
    )
