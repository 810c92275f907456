"""Update: hold forecasts against what happened, and learn from how each model did."""

from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from winnow.forecaster.history import read_truth
from winnow.forecaster.outcome import OpenForecast, SentFigures
from winnow.forecaster.outside.mixing import pretrained_gain
from winnow.forecaster.record import Record
from winnow.forecaster.state import Key, State, Value
from winnow.forecaster.state.outside import Gain, SettledMixRecord, supplier_of
from winnow.forecaster.state.records import SettledRecord
from winnow.kinds.candidates import candidates, names_of
from winnow.kinds.registry import kind_of
from winnow.models.samples import Targets
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats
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
    series, new, mixes = truth.series, defaultdict(list), []
    for forecast, sent in forecasts.items():
        # A revision knew more than a gate does, so it would make the bands too narrow.
        if sent.revision:
            continue
        if sent.models == names_of(candidates(series, forecast.product)):
            errors = _errors(truth, sent, sent.quantiles, sent.blend)
            new[forecast.product].append(errors)
        if sent.mixed is not None and sent.mix is not None:
            mixes.append(_errors(truth, sent, sent.mixed, sent.mix))
    learnt: dict[Key, Value] = {
        Key(SettledRecord, series.name, product): SettledRecord.of(
            series, product, Record.joined([SettledRecord.read(state, series, product), *records])
        )
        for product, records in new.items()
    }
    return learnt | (_mix_after(state, series, mixes, truth.as_of) if mixes else {})


def _mix_after(state: State, series: Series, new: list[Record], at: int) -> dict[Key, Value]:
    product = kind_of(series).schedule.main_product.name
    record = Record.joined([SettledMixRecord.read(state, series, product), *new])
    last = state.find(SettledMixRecord, series.name, product)
    supplier = supplier_of(state, series, product) or (last.supplier if last else None)
    stored = SettledMixRecord(arrays=vars(record), supplier=supplier)
    learnt: dict[Key, Value] = {Key(SettledMixRecord, series.name, product): stored}
    if any(pretrained_gain(one)[1] for one in new):
        share, days = pretrained_gain(record)
        learnt[Key(Gain, series.name)] = Gain(at=at, share=share, days=days)
    return learnt


def _errors(truth: History, sent: SentFigures, quantiles: Floats, blend: Floats) -> Record:
    kind, actual = kind_of(truth.series), truth.readings.at(sent.start, truth.as_of)
    rows, bounds = np.isfinite(actual) & ~sent.fallback, kind.measure.bounds
    # An outage that was announced only after the gate is no error of the models.
    if len(truth.notices):
        scale_now = kind.scale(truth, Targets(sent.issued, sent.start, sent.end, sent.lead))
        rows &= np.isclose(scale_now, sent.scale)
    return Record.observed(
        sent.day[rows],
        sent.lead[rows],
        quantiles[:, rows],
        blend[rows],
        (actual / sent.scale)[rows].clip(*bounds),
        bounds,
        sent.correction,
        sent.scale[rows],
    )
