"""The forecast step."""

from collections.abc import Sequence
from functools import partial
from typing import get_args

import numpy as np

from winnow.forecaster.ensemble import Ensemble
from winnow.forecaster.guard.forecasting import guard
from winnow.forecaster.guard.profile import study
from winnow.models.losses import EVEN_LEVELS, Tariff, cheapest_point
from winnow.models.samples import Samples, Targets
from winnow.models.trained import Trained
from winnow.schemas.outputs import (
    Forecast,
    ForecastWarning,
    Peak,
    Point,
    WarningCode,
    message_id,
    moment,
)
from winnow.steps import learnt
from winnow.steps.bids import advise
from winnow.steps.failures import ModelFailures
from winnow.steps.history import read_history, read_span
from winnow.steps.outlook import Outlook, outlook_of, rounded
from winnow.steps.silence import silence
from winnow.steps.tasks import Step, Task
from winnow.store.documents import Document
from winnow.store.store import OpenForecast, Outcome, Store
from winnow.timeline.arrays import Floats
from winnow.timeline.grid import Grid
from winnow.timeline.history import History

_LATE_AFTER_SECONDS = 60


def forecast(store: Store, step: Step) -> Outcome:
    """Forecast one product from what was known when it fell due, and advise on bids."""
    history = history_for(store, step)
    targets = step.task.product.targets(history)
    if not len(targets.end) or (step.now is not None and targets.end[-1] <= step.now):
        return Outcome()
    return forecast_of(store, step, history, targets)


def history_for(store: Store, step: Step) -> History:
    """What a forecast may read."""
    task, series = step.task, step.task.series
    return read_history(store, series, step.due, task.kind.lookback, task.product.horizon(series))


def forecast_of(
    store: Store, step: Step, history: History, targets: Targets, revises: Forecast | None = None
) -> Outcome:
    """The forecast of these intervals, with its bids, and what settling it will need."""
    task, series, kind = step.task, step.task.series, step.task.kind
    profile = learnt.read_profile(store, series, task.product.name)
    read_since = partial(
        read_span, store, series, end=step.due + task.product.horizon(series), as_of=step.due
    )
    record = learnt.record_in_use(store, series, task.product.name)
    profile = profile or study(history, task.product)[1]
    guarded = guard(history, targets, profile, record, read_since)
    failures = ModelFailures(dict(profile.failed_models))
    models = [
        failures.guarded(
            model.name, partial(learnt.read_model, store, task.pool, task.product.name, model)
        )
        for model in task.candidates
    ]
    outlook = outlook_of(
        guarded,
        models,
        task.pool.members.index(series),
        store.documents.header(learnt.feedback_name(series)).get("correction", 0.0),
        failures,
    )
    samples, history = outlook.samples, guarded.history

    fallback = _fallback(task, samples, outlook.ensemble, models)
    if fallback and len(samples) and outlook.ensemble.fallback.all() and failures.by_model:
        fallback = "its models failed"
    message = _message(step, outlook, fallback)
    if revises is not None:
        message.id, message.revision = message_id("revision", revises.id), revises.revision + 1
    values = np.array([point.value for point in message.points])
    for name, extra in kind.extras(history, samples, values).items():
        for point, figure in zip(message.points, rounded(extra), strict=True):
            setattr(point, name, None if np.isnan(figure) else figure)
    if kind.peaks:
        message.peaks = _peaks(history.grid, samples, values)
    for trained in filter(None, models):
        if account := failures.guarded(trained.model.name, partial(trained.account, samples)):
            message.screened_inputs += account[0]
            message.explanation |= account[1]
    message.warnings = [*guarded.warnings, *_service_warnings(store, step, failures)]
    message = message.sealed()
    trouble = message.fallback and f"The {message.product} forecast fell back: {message.fallback}."
    outcome = Outcome([message], conditions={(series.name, "fallback"): trouble})
    said = {warning.code: warning.message for warning in message.warnings}
    # The inspect step has the alert for silence, since it need not wait for a gate.
    codes = [code for code in get_args(WarningCode) if code != "feed_silent"]
    outcome.conditions |= {(series.name, code): said.get(code) for code in codes}
    if not message.points:
        return outcome
    basis = _basis(task, outlook, message)
    if series.bid is not None:
        bids = advise(series.bid, outlook, message)
        outcome.messages.append(bids)
        basis.arrays["bid"] = np.array([point.price for point in bids.points])
        basis.arrays["best"] = np.array([(point.best or point).price for point in bids.points])
    span = int(samples.start[0]), int(samples.start[-1])
    outcome.opened[OpenForecast(message.id, series.name, message.product, step.due, *span)] = basis
    return outcome


def _service_warnings(store: Store, step: Step, failures: ModelFailures) -> list[ForecastWarning]:
    """What is wrong with the way to the forecast, and not with the data that came."""
    behind = "It was made before every record had been stored. A revision will follow."
    said: dict[WarningCode, str | None] = {
        "feed_silent": None if step.behind else silence(store, step.task.series, step.due),
        "ingest_behind": behind if step.behind else None,
        "model_failed": failures.in_words(),
    }
    return [ForecastWarning(code=code, message=text) for code, text in said.items() if text]


def _fallback(
    task: Task, samples: Samples, ensemble: Ensemble, models: Sequence[Trained | None]
) -> str | None:
    """Why the trained models did not give the whole forecast."""
    if not len(samples):
        return "no recent readings to forecast from"
    wanted = [m for m, kind in zip(models, task.candidates, strict=True) if kind.min_days]
    untrained = bool(wanted) and not any(wanted)
    if ensemble.fallback.any():
        lacking, needs = task.kind.needs(samples)
        if not untrained or samples.lacking(needs).any():
            return f"no {lacking} for {ensemble.fallback.sum()} of {len(samples)} intervals"
    return "no trained model yet" if untrained else None


def _message(step: Step, outlook: Outlook, fallback: str | None) -> Forecast:
    series, kind, samples = step.task.series, step.task.kind, outlook.samples
    values = rounded(_value(step.task, outlook))
    levels = [str(level) for level in series.quantiles]
    rows = zip(
        samples.start, samples.end, values, rounded(outlook.at(series.quantiles)), strict=True
    )
    shares = outlook.ensemble.weights.sum(axis=0) / max(len(samples), 1)
    weights = {
        name: round(share, 3)
        for name, share in zip(
            learnt.model_names(series, step.task.product.name), shares.tolist(), strict=True
        )
        if share
    }
    return Forecast(
        id=message_id("forecast", series.name, step.task.product.name, step.due),
        series=series.name,
        issued_at=moment(step.due),
        kind=kind.name,
        product=step.task.product.name,
        late=step.now is not None and step.now > step.due + _LATE_AFTER_SECONDS,
        unit=kind.unit(series),
        model="+".join(sorted(weights, key=lambda name: -weights[name])) or "none",
        weights=weights,
        correction=outlook.correction,
        fallback=fallback,
        points=[
            Point(
                start=moment(start),
                end=moment(end),
                value=value,
                quantiles=dict(zip(levels, quantiles, strict=True)),
            )
            for start, end, value, quantiles in rows
        ],
    )


def _value(task: Task, outlook: Outlook) -> Floats:
    objective, tariff = task.kind.objective(task.series), Tariff.of(task.series.money, 1.0)
    return cheapest_point(outlook.at(EVEN_LEVELS), objective, tariff)


def _peaks(grid: Grid, samples: Samples, values: Floats) -> list[Peak]:
    peaks = []
    for day in np.unique(samples.day):
        rows = np.flatnonzero(samples.day == day)
        if len(rows) == len(grid.between(*grid.at([day, day + 1]))):
            top, local = rows[values[rows].argmax()], day.astype("datetime64[D]").item()
            peaks.append(Peak(day=local, start=moment(samples.start[top]), value=values[top]))
    return peaks


def _basis(task: Task, outlook: Outlook, message: Forecast) -> Document:
    """What settling needs: the figures that were sent, and each model's part in them."""
    samples, ensemble = outlook.samples, outlook.ensemble
    header = {
        "models": learnt.model_names(task.series, task.product.name),
        "levels": task.series.quantiles,
        "correction": outlook.correction,
        "revision": message.revision,
    }
    arrays = {
        name: getattr(samples, name) for name in ("issued", "start", "end", "day", "lead", "scale")
    }
    value = np.array([point.value for point in message.points])
    # Where the forecast is the naive one, it has saved nothing against it.
    naive = np.where(ensemble.weights[:, 0] == 1, value, _value(task, outlook.naive()))
    return Document(
        header,
        arrays
        | {
            "value": value,
            "sent": np.array([list(point.quantiles.values()) for point in message.points]),
            "naive": naive,
            "quantiles": ensemble.quantiles.astype(np.float32),
            "blend": ensemble.blend,
            # Rows that say nothing of how the models usually do.
            "fallback": ensemble.fallback | outlook.unusual,
        },
    )
