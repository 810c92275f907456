"""Ask the pretrained model, shortly before a gate."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from winnow.forecaster.guard.forecasting import guard
from winnow.forecaster.guard.profile import study
from winnow.forecaster.history import read_span
from winnow.forecaster.inputs import input_names
from winnow.forecaster.outcome import Job, Outcome
from winnow.forecaster.outside.answer import made_from, unit_of
from winnow.forecaster.outside.quota import age_days
from winnow.forecaster.state import Key, State, Value
from winnow.forecaster.state.fits import profile_of
from winnow.forecaster.state.outside import FLEET, Age, PretrainedForecast, PretrainedHealth
from winnow.forecaster.state.records import record_in_use
from winnow.forecaster.streams import driver_streams
from winnow.kinds.registry import kind_of
from winnow.models.chronos import Question, answers
from winnow.schemas.durations import DAY, MINUTE
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Ints
from winnow.timeline.grid import Grid
from winnow.timeline.source import FactSource
from winnow.timeline.track import Track

log = logging.getLogger(__name__)

BEFORE_THE_GATE = 5 * MINUTE
_LEAST_HISTORY, _OLDEST_READING, _MOST_STEPS_AHEAD = DAY, 4 * DAY, 1024


class _Asked(NamedTuple):
    question: Question
    starts: Ints
    """Of the intervals that the gate forecasts, which are the last of the question's steps."""
    made_from: dict[str, Any]


def coming_gates(fleet: Iterable[Series], at: int, soonest: int) -> list[tuple[Series, int]]:
    """Those series for whose next gate the model is asked `at` this time, each with that gate."""
    gates = ((one, kind_of(one).schedule.main_product.next_gate(one, at - 1)) for one in fleet)
    return [(one, gate) for one, gate in gates if gate and soonest <= gate <= at + BEFORE_THE_GATE]


def ask_pretrained(
    facts: FactSource, state: State, gates: Sequence[tuple[Series, int]], source: str, at: int
) -> Job:
    """One call for all these series, each about what its gate will forecast, as known `at`."""
    asked = [(one, found) for one, gate in gates if (found := _tried(facts, state, one, gate, at))]

    def finish(results: list[Any]) -> Outcome:
        problem, made = (results[0], []) if isinstance(results[0], str) else (None, results[0])
        last = state.find(PretrainedHealth, FLEET)
        if problem and problem != (last and last.problem):
            log.warning("Forecasts do without the pretrained model %s: %s.", source, problem)
        health = PretrainedHealth(
            at=at, forecasts=sum(q is not None for q in made), problem=problem
        )
        learnt: dict[Key, Value] = {Key(PretrainedHealth, FLEET): health}
        for (series, one), quantiles in zip(asked, made, strict=False):
            if quantiles is None:
                continue
            learnt[Key(PretrainedForecast, series.name)] = PretrainedForecast(
                at=at,
                start=one.starts,
                quantiles=quantiles[len(quantiles) - len(one.starts) :],
                prior_share=_prior_share(state, series, at),
                **one.made_from,
            )
        return Outcome(state=learnt)

    return Job([partial(answers, source, [one.question for _, one in asked])], finish)


def _tried(facts: FactSource, state: State, series: Series, gate: int, at: int) -> _Asked | None:
    try:
        return _asked(facts, state, series, gate, at)
    except (ArithmeticError, LookupError, ValueError):  # Its own forecast will show any fault.
        log.exception("%s does without the pretrained model", series.name)
        return None


def _asked(facts: FactSource, state: State, series: Series, gate: int, at: int) -> _Asked | None:
    """Its history goes through the guard, as any model's does. None where there is too little."""
    kind = kind_of(series)
    part, product = kind.pretraining, kind.schedule.main_product
    assert part is not None
    if at < gate and _drivers_come_later(facts, series, gate, at):
        return None
    end = gate + product.horizon(series)
    history = read_span(facts, series, at - kind.schedule.lookback, end, at)
    grid, targets = history.grid, product.targets(replace(history, as_of=gate))
    profile = profile_of(state, series, product.name) or study(history, product)[1]
    judge = partial(
        guard, targets=targets, profile=profile, record=record_in_use(state, series, product.name)
    )
    read_since = partial(read_span, facts, series, end=end, as_of=at)
    recent = judge(history, read_since=read_since)
    whole, back = recent, part.steps * grid.step
    if back > kind.schedule.lookback:
        whole = judge(read_since(at - back), read_since=read_since)
    history = whole.history.with_drivers(dict.fromkeys(recent.doubted, Track.empty()))
    inputs = input_names(series).values()
    history = replace(history, site={n: v for n, v in history.site.items() if n not in inputs})
    known = history.readings.time[history.readings.time < targets.start[0]]
    if (
        not len(known)
        or np.ptp(known) < _LEAST_HISTORY
        or known[-1] < at - _OLDEST_READING
        or not len(recent.history.readings.time)
    ):
        return None
    starts = grid.between(max(known[0], known[-1] - (part.steps - 1) * grid.step), targets.end[-1])
    past, ahead = starts[starts <= known[-1]], starts[starts > known[-1]][:_MOST_STEPS_AHEAD]
    tables = [np.asarray(one, float) for one in part.covariates(history, np.r_[past, ahead])]
    is_wanted = np.r_[past, ahead] >= targets.start[0]
    # One that has never varied, or is not there for the forecast, would only cost time.
    tables = [t for t in tables if np.isfinite(t[is_wanted]).any() and _varies(t[: len(past)])]
    question = Question(
        history.readings.at(past, at) / unit_of(history, past),
        np.reshape(tables, (len(tables), len(is_wanted))),
        len(ahead),
    )
    wanted = ahead[ahead >= targets.start[0]]
    return _Asked(question, wanted, made_from(recent, wanted)) if len(wanted) else None


def _drivers_come_later(facts: FactSource, series: Series, gate: int, at: int) -> bool:
    """Whether some came in these last minutes on both days before. They would outdate an answer."""
    since, until = Grid.of(series).days_earlier([[at], [gate]], [1, 2]).tolist()
    lasts = (facts.last_arrival(driver_streams(series), end) or 0 for end in until)
    return all(last > first for first, last in zip(since, lasts, strict=True))


def _varies(values: Floats) -> bool:
    return len(np.unique(values[np.isfinite(values)])) > 1


def _prior_share(state: State, series: Series, at: int) -> float:
    kind, age = kind_of(series), state.find(Age, series.name)
    assert kind.pretraining is not None
    # A release that kept no age has trained it, so it is not new.
    is_old = age is None and len(record_in_use(state, series, kind.schedule.main_product.name).day)
    return kind.pretraining.share(np.inf if is_old else age_days(age, at))
