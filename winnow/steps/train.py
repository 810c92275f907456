"""The train step: refit the models that are due, and backtest them when they are new."""

from functools import cache, partial
from typing import Any

import numpy as np
from pydantic import BaseModel

from winnow.forecaster import backtest
from winnow.forecaster.guard.profile import Profile
from winnow.forecaster.record import Record
from winnow.models.model import LEVELS, Model
from winnow.models.samples import Samples
from winnow.models.trained import fit, fit_and_predict
from winnow.schemas.durations import DAY, HOUR
from winnow.steps import learnt
from winnow.steps.failures import attempt
from winnow.steps.retained import pruned_days, undone_days
from winnow.steps.samples import pool_samples
from winnow.steps.tasks import Job, Step, Task, own_stream
from winnow.store.documents import Document
from winnow.store.store import Outcome, Store
from winnow.timeline.grid import Grid

_YOUNG_GROWTH = 0.2
"""A young series is refitted whenever its days have grown by this share."""
_PRUNE_WORTH_A_REFIT = 0.12
_PROFILE_DAYS = 7
"""The guard's profile is learnt again this often, even where no model is due."""
_LOSERS_WAIT = 4
"""A model without weight is refitted this many times more rarely."""


class Fitted(BaseModel):
    """When a model was last trained, and on how much."""

    at: int
    days: int
    pruned: set[tuple[str, int]]


class Training(BaseModel):
    """What the earlier trainings of one pool and product did."""

    recipe: int
    candidates: list[str] = []
    backfills: int = 0
    undone: int = 0
    backtest_days: int = 0
    models: dict[str, Fitted] = {}


def train(store: Store, step: Step) -> Outcome | Job:
    """Train on the retained days, where there are new labelled ones."""
    task, name = step.task, f"training/{step.task.product.name}/{step.task.pool.key}"
    state = Training.model_validate(store.documents.header(name) or {"recipe": task.recipe})
    if state.recipe != task.recipe:
        state = Training(recipe=task.recipe)
    if state.candidates != (names := [model.name for model in task.candidates]):
        state.candidates, state.backtest_days = names, 0
    pruned = {
        (series.name, day)
        for series in task.pool.members
        for day in pruned_days(store, series).tolist()
    }
    undone = sum(len(undone_days(store, series)) for series in task.pool.members)
    revised = (step.backfills, undone) != (state.backfills, state.undone)
    newest = store.facts.last_arrival([own_stream(one) for one in task.pool.members], step.due)
    due = [] if newest is None else _models_due(store, step, state, pruned, revised, newest)
    before = [learnt.read_profile(store, one, task.product.name) for one in task.pool.members]
    if not due and state.backtest_days and not _is_stale(before, step.due, newest):
        return Outcome()

    samples, needs, profiles = pool_samples(store, task.pool, task.product, step.due)
    if any(new.outdates(old) for old, new in zip(before, profiles, strict=True)):
        due = [model for model in task.candidates if model.min_days]
    days = len(np.unique(samples.day))
    due = [model for model in due if days >= model.min_days]
    newcomer = any(model.name not in state.models for model in due)
    # Settled forecasts take over from a backtest, so it is repeated only while history is short.
    grown = days >= 2 * state.backtest_days and state.backtest_days < 300
    folds = (
        backtest.folds(samples) if newcomer or grown or (due and task.kind.shares_record) else []
    )
    candidates = task.candidates
    calls = [partial(attempt, model.name, partial(fit, model, samples, step.seed)) for model in due]
    splits = [(samples.take(past), samples.take(future)) for past, future in folds]
    trials = [
        partial(attempt, model.name, partial(fit_and_predict, model, past, future, step.seed))
        for past, future in splits
        for model in candidates
    ]

    def finish(results: list[Any]) -> Outcome:
        outcome, fits = Outcome(), dict(zip(due, results, strict=False))
        for series, profile in zip(task.pool.members, profiles, strict=True):
            profile.failed_models = {
                model.name: error for model, (_, error) in fits.items() if error
            }
            stored_as = learnt.profile_name(series, task.product.name)
            outcome.documents[stored_as] = learnt.profile_document(series, profile)
        for model, (fitted, _) in fits.items():
            if fitted is None:  # Its last fit, if any, goes on serving. It is due at the next step.
                continue
            features, arrays = fitted
            header = {"features": features, "needs": needs, "shape": task.pool.shape}
            stored_as = learnt.model_name(task.pool, task.product.name, model)
            outcome.documents[stored_as] = Document(header, arrays)
            state.models[model.name] = Fitted(at=step.due, days=days, pruned=pruned)
        if splits:
            tested = Samples.pooled([future for _, future in splits])
            rows = [len(future) for _, future in splits for _ in candidates]
            made = [
                np.full((count, len(LEVELS)), np.nan) if quantiles is None else quantiles
                for count, (quantiles, _) in zip(rows, results[len(due) :], strict=True)
            ]
            outcome.documents |= _backtest_records(task, tested, made)
            state.backtest_days = days
        state.backfills, state.undone = step.backfills, undone
        outcome.documents[name] = Document(state.model_dump(mode="json"), {})
        return outcome

    return Job([*calls, *trials], finish)


def _is_stale(profiles: list[Profile | None], now: int, newest: int | None) -> bool:
    return any(
        one is None or (one.at < (newest or 0) and now - one.at >= _PROFILE_DAYS * DAY)
        for one in profiles
    )


def _models_due(
    store: Store,
    step: Step,
    state: Training,
    pruned: set[tuple[str, int]],
    revised: bool,
    newest: int,
) -> list[type[Model]]:
    task, series = step.task, step.task.series
    candidates = task.candidates
    record = learnt.record_in_use(store, series, task.product.name)
    weights = record.take(record.lead == 0).weights(np.ones(len(candidates), bool))

    period = max(1, Grid.of(series).months * 30)

    def is_due(model: type[Model], weight: float) -> bool:
        last = state.models.get(model.name)
        if last is None or revised:
            return True
        if len(pruned ^ last.pruned) > _PRUNE_WORTH_A_REFIT * last.days * len(task.pool.members):
            return True
        days = min(
            model.refit_days * (1 if weight else _LOSERS_WAIT), _YOUNG_GROWTH * last.days * period
        )
        # Half a day short, so that a clock change or an early first training skips no refit.
        return newest > last.at and step.due - last.at >= days * DAY - 12 * HOUR

    return [m for m, w in zip(candidates, weights, strict=True) if m.min_days and is_due(m, w)]


def _backtest_records(task: Task, tested: Samples, trials: list[Any]) -> dict[str, Document]:
    models = len(task.candidates)
    quantiles = np.array([np.concatenate(trials[model::models]) for model in range(models)])

    @cache
    def record_of(member: int | None) -> Record:
        rows = np.ones(len(tested), bool) if member is None else tested.member == member
        return backtest.seed_record(task.kind, tested.take(rows), quantiles[:, rows])

    product, shared = task.product.name, task.kind.shares_record
    return {
        learnt.record_name("backtest", series, product): learnt.record_document(
            series, product, record_of(None if shared else number)
        )
        for number, series in enumerate(task.pool.members)
    }
