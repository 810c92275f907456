"""An experiment on a user's own data: models × series × seeds, on a split in time."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor

import numpy as np
import pandas as pd
from scipy.special import ndtri

from winnow.forecaster.calibration import at_scores
from winnow.forecaster.errors import point_scores
from winnow.forecaster.pool import Pool, pools_of
from winnow.forecaster.state import State
from winnow.forecaster.streams import own_stream
from winnow.forecaster.training_rows import pool_samples
from winnow.kinds.candidates import able_models
from winnow.kinds.kind import Kind
from winnow.kinds.registry import kind_of
from winnow.models.losses import EVEN_LEVELS, Tariff, cheapest_point, pinball
from winnow.models.model import LEVELS, Model
from winnow.models.samples import Samples
from winnow.models.trained import fit_and_predict
from winnow.progress import Show, show_nothing
from winnow.schemas.durations import EVER
from winnow.schemas.errors import UserError
from winnow.schemas.series import Series
from winnow.schemas.settings import Settings
from winnow.schemas.table import did_you_mean
from winnow.timeline.arrays import Floats
from winnow.timeline.grid import Grid
from winnow.timeline.source import FactSource

_TRAINING_SHARE = 0.8
_FEWEST_BLOCKS = 8
_YEARS_TESTED = 4


def compare(
    facts: FactSource,
    settings: Settings,
    names: Sequence[str],
    seeds: int,
    processes: Executor,
    show: Show = show_nothing,
) -> pd.DataFrame:
    """A row of scores for each series, model, seed and block of the tested days.

    Block 0 is all of them. Errors are in multiples of the kind's scale, such as capacity.
    """
    able = {
        pool: able_models(pool.members[0], pool.kind.schedule.main_product.name)
        for pool in pools_of(settings)
    }
    known = list(dict.fromkeys(model.name for models in able.values() for model in models))
    for name in set(names) - set(known):
        hint = did_you_mean(name, known) or f" The models are {', '.join(known)}."
        raise UserError(f"There is no model {name!r} for these series.{hint}")
    # The Friedman test needs independent blocks. Seeds are not, so few series are cut in time.
    blocks = -(-_FEWEST_BLOCKS // sum(not one.members for one in settings.series.values()))
    rows: list[dict[str, object]] = []
    for number, (pool, models) in enumerate(able.items()):
        show(f"Training on {pool.members[0].name}", number / len(able) or None)
        chosen = [model for model in models if not names or model.name in names]
        rows += _trials(facts, pool, chosen, seeds, blocks, processes)
    if not rows:
        raise UserError("No series has enough readings and drivers to compare. Run `winnow check`.")
    return pd.DataFrame(rows)


def _trials(
    facts: FactSource,
    pool: Pool,
    models: list[type[Model]],
    seeds: int,
    blocks: int,
    processes: Executor,
) -> Iterator[dict[str, object]]:
    kind = pool.kind
    last = facts.last_arrival([own_stream(series) for series in pool.members], EVER)
    if last is None or not models:
        return
    samples = pool_samples(facts, State(), pool, kind.schedule.main_product, last, models).samples
    if not len(samples):
        return
    for test, splits in _tests(kind, samples).items():
        future = Samples.pooled([tested for _, tested in splits])
        pending = {
            (model, seed): [
                processes.submit(fit_and_predict, model, *split, seed) for split in splits
            ]
            for model in models
            for seed in range(seeds)
        }
        forecasts = {
            trial: np.vstack([job.result() for job in jobs]) for trial, jobs in pending.items()
        }
        forecasts = {trial: found for trial, found in forecasts.items() if np.isfinite(found).any()}
        shared = np.isfinite(sum(found.sum(axis=1) for found in forecasts.values())) & bool(
            forecasts
        )
        for number, series in enumerate(pool.members):
            rows = np.flatnonzero(shared & (future.member == number))
            rows = rows[np.argsort(future.start[rows], kind="stable")]
            parts = [rows, *np.array_split(rows, min(blocks, len(rows)))] if len(rows) else []
            for block, part in enumerate(parts):
                for (model, seed), quantiles in forecasts.items():
                    about = {"kind": test, "series": series.name, "model": model.name}
                    scores = _scores(
                        series, future.take(part), quantiles[part].clip(*kind.measure.bounds)
                    )
                    yield {**about, "seed": seed, "block": block, **scores}


def _tests(kind: Kind, samples: Samples) -> dict[str, list[tuple[Samples, Samples]]]:
    """The rows to train on and to forecast, by the title of each test."""
    days = np.unique(samples.day)
    if Grid.of(samples.series).months < 12:
        past = samples.take(samples.day < days[int(_TRAINING_SHARE * len(days))])
        # Only forecasts that were issued after the last thing that the models learnt from.
        unseen = samples.issued >= (past.end.max() if len(past) else np.inf)
        return {kind.name: [(past, samples.take(unseen))]}
    years = [(year, samples.take(samples.day == year)) for year in days[-_YEARS_TESTED:]]
    return {
        kind.name: [(samples.take(samples.day < year), rows) for year, rows in years],
        f"{kind.name}, leaving one year out (which trains on the future)": [
            (samples.take(samples.day != year), rows) for year, rows in years
        ],
    }


def _scores(series: Series, samples: Samples, quantiles: Floats) -> dict[str, float | None]:
    kind = kind_of(series)
    outcomes = at_scores(quantiles, ndtri(EVEN_LEVELS)).clip(*kind.measure.bounds)
    value = cheapest_point(outcomes, kind.measure.objective(series), Tariff.of(series.money, 1.0))
    scores = point_scores(value, samples.target, Tariff())
    deciles = pinball(samples.target, quantiles[:, 3:-3], LEVELS[3:-3])
    found = {name: scores[name] for name in ("mse", "mae", "correlation", "r2")}
    found["pinball"] = float(deciles.mean())
    if kind.measure.objective(series) == "mape" and (size := abs(samples.target)).any():
        off = abs(value - samples.target)[size > 0] / size[size > 0]
        found |= {
            "mape": 100 * float(off.mean()),
            "close": int((off <= 0.2).sum()),
            "points": len(off),
        }
    return found
