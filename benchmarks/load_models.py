"""The load models on Victoria and on a Chinese 96-point workbook.

python benchmarks/load_models.py DATA    # DATA holds victoria-load/ and china-load-96/

A day ahead, each is trained once on the first 80% of the days. Measured weather stands in for its
forecast. The blend takes its weights from a backtest within those days, as a first training does.

Further ahead, each is trained anew on every sixth Monday of 2014, with another seed each time, and
forecasts 52 weeks with no weather. "as sent" is the forecaster's own message, with default models.
"""

import sys
import time
from collections import defaultdict
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
from public import settings_of

from winnow.forecaster import backtest
from winnow.forecaster.distribution import Distribution, Ensemble
from winnow.forecaster.history import read_readings
from winnow.forecaster.message import Request
from winnow.forecaster.pool import Pool, pools_of
from winnow.forecaster.predict import predict
from winnow.forecaster.state import State
from winnow.forecaster.streams import own_stream
from winnow.forecaster.train import train
from winnow.forecaster.training_rows import pool_samples, series_samples
from winnow.kinds.candidates import candidates
from winnow.kinds.load.climate import Climate
from winnow.kinds.load.kind import Load
from winnow.kinds.load.screened import BackpropNetwork, BayesianNetwork
from winnow.kinds.load.weeks import WeeksAhead
from winnow.models.model import LEVELS, MEDIAN
from winnow.models.samples import Samples
from winnow.models.trained import fit_and_predict
from winnow.replay import store_of_files
from winnow.schemas.durations import EVER
from winnow.steps.processes import use_one_thread
from winnow.timeline.calendars import day_number
from winnow.timeline.grid import Grid
from winnow.timeline.source import FactSource

LOAD, WEEKS = Load(), WeeksAhead()
BAND = [0.1, 0.5, 0.9]


def a_day_ahead(samples: Samples) -> None:
    cut = np.quantile(np.unique(samples.day), 0.8)
    past, future = samples.take(samples.day < cut), samples.take(samples.day > cut + 1)
    competing, forecasts = candidates(samples.series, "day_ahead"), {}
    folds = [(past.take(a), past.take(b)) for a, b in backtest.folds(past)]
    tried = np.array(
        [np.vstack([fit_and_predict(m, *fold, 0) for fold in folds]) for m in competing]
    )
    record = backtest.seed_record(LOAD, Samples.pooled([b for _, b in folds]), tried)

    def show(name: str, quantiles: np.ndarray, note: str = "") -> None:
        mape = 100 * abs(quantiles[:, MEDIAN] / future.target - 1).mean()
        print(f"  {name:18} MAPE {mape:.2f} {note}")

    for model in (*competing, BackpropNetwork):
        began = time.process_time()
        forecasts[model] = fit_and_predict(model, past, future, 0)
        show(model.name, forecasts[model], f"in {time.process_time() - began:.1f} s")
    show(
        "blend", Ensemble.of(np.array([forecasts[m] for m in competing]), future.lead, record).blend
    )


def as_sent(facts: FactSource, pool: Pool, at: int) -> Distribution:
    job = train(facts, State(), pool, WEEKS, at, seed=0, backfills=0)
    state = State(job.finish([call() for call in job.calls]).state)
    return predict(facts, state, pool, WEEKS, [Request(pool.members[0], at)])[0].distribution


def weeks_ahead(facts: FactSource, pool: Pool, last: int) -> None:
    (series,), tables, seconds = pool.members, [], defaultdict(list)
    grid, truth = Grid.of(series), read_readings(facts, series, 0, last, last)
    for seed, monday in enumerate(range(day_number(date(2014, 1, 6)), grid.day(last) - 28, 42)):
        at = int(grid.at(monday, series.gate))
        sent, past = as_sent(facts, pool, at), pool_samples(facts, State(), pool, WEEKS, at).samples
        future, bands = sent.samples, {"as sent": sent.at(BAND)}
        for model in (LOAD.naive, BayesianNetwork, BackpropNetwork, Climate):
            began = time.process_time()
            quantiles = fit_and_predict(model, past, future, seed)
            seconds[model.name].append(time.process_time() - began)
            bands[model.name] = quantiles[:, np.isin(LEVELS, BAND)] * future.scale[:, None]
        actual = truth.at(future.start, last)
        horizon = pd.cut(future.day - monday, [1, 28, 91, 364])
        for name, (low, middle, high) in ((name, band.T) for name, band in bands.items()):
            scores = {"MAPE": abs(middle / actual - 1), "held": (low <= actual) & (actual <= high)}
            tables.append(
                pd.DataFrame(scores).assign(model=name, days=horizon)[np.isfinite(actual)]
            )
    means = 100 * pd.concat(tables).groupby(["model", "days"], observed=True).mean().unstack()
    means["seconds", "to train"] = pd.DataFrame(seconds).mean()
    print(means.round(2).to_string())


if __name__ == "__main__":
    use_one_thread()
    for template in ("victoria", "china-load"):
        settings = settings_of(template, Path(sys.argv[1]), "weeks_ahead = 52")
        (pool,), ((name, series),) = pools_of(settings), settings.series.items()
        print(name)
        with store_of_files(settings) as store:
            last = store.facts.last_arrival([own_stream(series)], EVER)
            a_day_ahead(
                series_samples(store.facts, State(), series, LOAD.schedule.main_product, last)[0]
            )
            weeks_ahead(store.facts, pool, last)
