"""Each monthly and yearly model on its own, beside the blend, by whole replays.

python benchmarks/planning_models.py DATA [us|china|nz]...

DATA holds us-monthly/, china-monthly/ and nz-networks/. A year is forecast from the figures up
to the December before it, and scored by MAPE.
"""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from public import settings_of

from winnow.forecaster.compare import compare
from winnow.forecaster.history import read_readings
from winnow.kinds.registry import KINDS
from winnow.replay import run_steps, store_of_files
from winnow.schemas.outputs import Forecast
from winnow.steps.processes import process_pool
from winnow.views.comparison import table_of

MONTHLY = ["naive", "holt_winters", "grey", "smoothing_forests", "pooled"]


def errors_of(settings, years: list[int], pool) -> np.ndarray:
    """Each year starts from a store of its own, and so from a first training."""
    errors = []
    for year in years:
        issued = int(pd.Timestamp(str(year), tz="UTC").timestamp())
        with store_of_files(settings) as store:
            run_steps(store, settings, issued, issued + 1, pool)
            for name, series in settings.series.items():
                truth = read_readings(store.facts, series, issued, issued + 366 * 86400, 1 << 33)
                product = KINDS[series.kind].schedule.main_product.name
                for forecast in store.messages.newest(Forecast, name, product, 1):
                    starts = [int(point.start.timestamp()) for point in forecast.points]
                    errors += list(
                        [p.value for p in forecast.points] / truth.at(starts, 1 << 33) - 1
                    )
    return abs(np.array(errors)[np.isfinite(errors)])


def show(title: str, template: str, years: list[int], lines: dict[str, str], pool) -> None:
    print(title)
    for name, line in lines.items():
        errors = errors_of(settings_of(template, Path(sys.argv[1]), more=line), years, pool)
        within = f"{(errors <= 0.2).sum()} of {len(errors)} within 20%"
        print(f"  {name:44} MAPE {100 * errors.mean():.2f}, {within}", flush=True)


def pinned(*names: str) -> dict[str, str]:
    return {name: f"models = {json.dumps([name])}" for name in names}


if __name__ == "__main__":
    wanted, monthly = sys.argv[2:] or ["china", "nz", "us"], pinned(*MONTHLY) | {"blend": ""}
    with process_pool() as processes:
        if "china" in wanted:
            show("China, 2019 to 2024", "china", list(range(2019, 2025)), monthly, processes)
        if "nz" in wanted:
            yearly = pinned("naive", "adaboost_trees", "adaboost_svr", "pooled") | {"blend": ""}
            for option in (
                'filling = "clusters"',
                'features = "shares"',
                'features = "standardised"',
            ):
                yearly[f"adaboost_trees, {option}"] = (
                    f"{yearly['adaboost_trees']}\nboosting = {{ {option} }}"
                )
            show("New Zealand, 2020 to 2023", "nz", list(range(2020, 2024)), yearly, processes)
            networks = settings_of("nz", Path(sys.argv[1]))
            with store_of_files(networks) as files:
                for test, rows in compare(files.facts, networks, [], 1, processes).groupby("kind"):
                    print(test, table_of(rows).to_string(), sep="\n")
        if "us" in wanted:
            show("US states, 2019, 2023 and 2024", "us", [2019, 2023, 2024], monthly, processes)
