"""A model whose state is not data is refitted by the worker that forecasts, off the gate's path."""

import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, NamedTuple

from winnow.forecaster.pool import Pool
from winnow.forecaster.state import Key, State
from winnow.forecaster.state.fits import Fit
from winnow.kinds.candidates import candidates, has_foreign_models
from winnow.schedule.tasks import Task
from winnow.store.store import Store

_PATIENCE_SECONDS = 10
"""A forecast waits for a refit until this long after it was begun."""


class _Refit(NamedTuple):
    fit: Fit
    work: Future[Any]
    begun: float


_BACKGROUND = ThreadPoolExecutor(1)
_REFITS: dict[Key, _Refit] = {}


def begin_refits(store: Store, task: Task) -> None:
    """Begin those that the next forecasts of a task's series will need."""
    if has_foreign_models(task.series):
        for product in task.pool.kind.schedule.products(task.series):
            _refits(store.state.load([task.pool.key], product.name), task.pool, product.name)


def without_unready(state: State, task: Task) -> State:
    """The state for a forecast that cannot wait, in which a slow refit counts as failed."""
    refits = _refits(state, task.pool, task.product.name)
    ready = State(state) if refits else state
    for key, refit in refits.items():
        if wait([refit.work], max(0, refit.begun + _PATIENCE_SECONDS - time.monotonic())).not_done:
            ready[key] = Fit(error="this worker is still refitting it")
        elif error := refit.work.exception():
            ready[key] = Fit(error=f"its refit failed with {error!r}")
    return ready


def _refits(state: State, pool: Pool, product: str) -> dict[Key, _Refit]:
    found = {}
    for model in candidates(pool.members[0], product):
        fit = state.get(key := Key(Fit, pool.key, product, model.name))
        if isinstance(fit, Fit) and fit.refit_seed is not None and fit.shape == pool.shape:
            if key not in _REFITS or _REFITS[key].fit is not fit:
                work = _BACKGROUND.submit(fit.trained, model, pool)
                _REFITS[key] = _Refit(fit, work, time.monotonic())
            found[key] = _REFITS[key]
    return found
