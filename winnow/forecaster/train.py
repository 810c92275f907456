"""Fit: train a pool's models where that is due, and backtest them while they are new."""

from functools import partial
from typing import Any

import numpy as np

from winnow.forecaster import backtest
from winnow.forecaster.backtest_state import backtest_records, hindcasts, joined_folds
from winnow.forecaster.failures import attempt
from winnow.forecaster.guard.profile import Profile
from winnow.forecaster.outcome import Job, Outcome
from winnow.forecaster.pool import Pool, history_shape
from winnow.forecaster.portfolio.learning import from_backtests
from winnow.forecaster.refits import models_due
from winnow.forecaster.state import Key, State, Value
from winnow.forecaster.state.fits import Fit, LastFit, StoredProfile, Training, profile_of
from winnow.forecaster.state.outside import Age
from winnow.forecaster.state.retained import pruned_days, undone_days
from winnow.forecaster.streams import own_stream
from winnow.forecaster.training_rows import pool_samples
from winnow.kinds.candidates import candidates, names_of
from winnow.kinds.parts.products import Product
from winnow.models.trained import fit_and_predict
from winnow.schemas.durations import DAY
from winnow.timeline.source import FactSource

_PROFILE_DAYS = 7
"""The guard's profile is learnt again this often, even where no model is due."""
_LONG_HISTORY_DAYS = 300


def train(
    facts: FactSource,
    state: State,
    pool: Pool,
    product: Product,
    at: int,
    seed: int,
    backfills: int,
) -> Outcome | Job:
    """Train on the retained days that were known `at` that time, if anything is due.

    `backfills` counts how often the pool's inputs have had old facts. A change refits and
    backtests everything.
    """
    if pool.members[0].members:
        return from_backtests(state, pool.members[0], product.name)
    competing = candidates(pool.members[0], product.name)
    learners = [model for model in competing if model.min_days]
    training = _earlier_training(state, pool, product, names_of(competing))
    pruned = {(one.name, day) for one in pool.members for day in pruned_days(state, one).tolist()}
    undone = sum(len(undone_days(state, series)) for series in pool.members)
    newest = facts.last_arrival([own_stream(series) for series in pool.members], at)
    if newest is None:
        due = []
    elif (backfills, undone) != (training.backfills, training.undone):
        due = learners
    else:
        due = models_due(state, pool, product.name, training, pruned, at, newest)
    old_profiles = [profile_of(state, series, product.name) for series in pool.members]
    if not due and training.backtest_days and not _is_stale(old_profiles, at, newest):
        return Outcome()

    samples, needs, profiles, supplied = pool_samples(facts, state, pool, product, at, competing)
    if any(new.outdates(old) for old, new in zip(old_profiles, profiles, strict=True)):
        due = learners
    days = len(np.unique(samples.day))
    due = [model for model in due if days >= model.min_days]
    has_newcomer = any(model.name not in training.models for model in due) or any(
        old and new.supplier not in (None, old.supplier)
        for old, new in zip(old_profiles, profiles, strict=True)
    )
    # Settled forecasts take over from a backtest, so it is repeated only while history is short.
    has_grown = days >= 2 * training.backtest_days and training.backtest_days < _LONG_HISTORY_DAYS
    is_outdated = has_newcomer or has_grown or backfills != training.backfills
    backtests = is_outdated or (due and pool.kind.calibration.whole_pool)
    masks = backtest.folds(samples) if backtests else []
    is_an_input = any("input" in series.links.uses for series in pool.members)
    is_main = product is pool.kind.schedule.main_product
    earlier = backtest.earlier_folds(samples, masks) if is_an_input and is_main else []
    folds = [tuple(map(samples.take, fold)) for fold in masks + earlier]
    fits = [
        partial(attempt, model.name, partial(Fit.of, model, samples, needs, pool.shape, seed))
        for model in due
    ]
    trials = [
        partial(attempt, model.name, partial(fit_and_predict, model, past, future, seed))
        for past, future in folds
        for model in competing
    ]

    def finish(results: list[Any]) -> Outcome:
        learnt: dict[Key, Value] = {}
        errors = {}
        for name, (fit, error) in zip(names_of(due), results, strict=False):
            if error:  # Its last fit, if any, goes on serving. It is due again at the next step.
                errors[name] = error
            else:
                learnt[Key(Fit, pool.key, product.name, name)] = fit
                training.models[name] = LastFit(at=at, days=days, pruned=pruned)
        for series, profile in zip(pool.members, profiles, strict=True):
            profile.failed_models = errors
            stored = StoredProfile(shape=history_shape(series), profile=profile)
            learnt[Key(StoredProfile, series.name, product.name)] = stored
            if pool.kind.pretraining and is_main:
                own_days = len(np.unique(samples.day[samples.member == pool.numbers[series.name]]))
                since = age.first_trained_at if (age := state.find(Age, series.name)) else at
                learnt[Key(Age, series.name)] = Age(at=at, days=own_days, first_trained_at=since)
        if folds:
            tested, made = joined_folds(
                [rows for _, rows in folds], [q for q, _ in results[len(due) :]]
            )
            recent = slice(sum(int(future.sum()) for _, future in masks))
            theirs = None if supplied is None else np.concatenate([supplied[f] for _, f in masks])
            records = backtest_records(
                pool, product.name, profiles, tested.take(recent), made[:, recent], theirs
            )
            learnt |= records | hindcasts(State(records), pool, product.name, tested, made)
            training.backtest_days = days
        training.backfills, training.undone = backfills, undone
        return Outcome(state=learnt | {Key(Training, pool.key, product.name): training})

    return Job([*fits, *trials], finish)


def _earlier_training(state: State, pool: Pool, product: Product, names: list[str]) -> Training:
    """A copy to change. New settings void it, and new candidates or readers void its backtest."""
    recipe, found = pool.recipe(product), state.find(Training, pool.key, product.name)
    is_valid = found is not None and found.recipe == recipe
    training = found.model_copy(deep=True) if found and is_valid else Training(recipe=recipe)
    if (training.candidates, training.hindcasts) != (names, pool.hindcasts):
        training.candidates, training.hindcasts, training.backtest_days = names, pool.hindcasts, 0
    return training


def _is_stale(profiles: list[Profile | None], at: int, newest_reading: int | None) -> bool:
    return any(
        one is None or (one.at < (newest_reading or 0) and at - one.at >= _PROFILE_DAYS * DAY)
        for one in profiles
    )
