"""The load models on Victoria and on a Chinese 96-point workbook.

python benchmarks/load_models.py DATA    # DATA holds victoria-load/ and china-load-96/

Each is trained once on the first 80% of the days. Measured weather stands in for its forecast.
The blend takes its weights from a backtest within those days, as a first training does.
"""

import sys
import time
from pathlib import Path

import numpy as np
from public import settings_of

from winnow.forecaster import backtest
from winnow.forecaster.distribution import Ensemble
from winnow.forecaster.state import State
from winnow.forecaster.streams import own_stream
from winnow.forecaster.training_rows import series_samples
from winnow.kinds.load.kind import Load
from winnow.kinds.load.screened import BackpropNetwork
from winnow.models.model import MEDIAN
from winnow.models.samples import Samples
from winnow.models.trained import fit_and_predict
from winnow.replay import store_of_files
from winnow.schemas.durations import EVER
from winnow.steps.processes import use_one_thread

LOAD = Load()


def report(samples: Samples) -> None:
    cut = np.quantile(np.unique(samples.day), 0.8)
    past, future = samples.take(samples.day < cut), samples.take(samples.day > cut + 1)
    competing, forecasts = (LOAD.naive, *LOAD.models), {}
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


if __name__ == "__main__":
    use_one_thread()
    for template in ("victoria", "china-load"):
        settings = settings_of(template, Path(sys.argv[1]))
        ((name, series),) = settings.series.items()
        print(name)
        with store_of_files(settings) as store:
            last = store.facts.last_arrival([own_stream(series)], EVER)
            report(
                series_samples(store.facts, State(), series, LOAD.schedule.main_product, last)[0]
            )
