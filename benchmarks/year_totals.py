"""How often the band of a year's total holds, for the US states' sales, forecast on each 1 January.

python benchmarks/year_totals.py DATA
"""

import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from public import settings_of

from winnow.forecaster.streams import own_stream
from winnow.replay import run_steps, store_of_files
from winnow.schemas.durations import EVER, HOUR
from winnow.schemas.outputs import Forecast
from winnow.steps.processes import process_pool
from winnow.views import year_totals

CHOSEN_ON, SCORED = range(2015, 2019), range(2019, 2025)


def years_of(data: Path, year: int) -> list[tuple[np.ndarray, float]]:
    """For each state, its months' band edges and the true total, after a fresh training."""
    settings, found = settings_of("us", data, 'pool = "all"'), []
    first = int(pd.Timestamp(year, 1, 1, tz="UTC").timestamp())
    with store_of_files(settings) as store, process_pool() as pool:
        run_steps(store, settings, first - HOUR, first + HOUR, pool)
        for forecast in store.messages.every(Forecast):
            readings = store.facts.read(own_stream(settings.series[forecast.series]), first, EVER)
            starts = [int(point.start.timestamp()) for point in forecast.points]
            edges = [[point.quantiles["0.1"], point.quantiles["0.9"]] for point in forecast.points]
            found.append((np.array(edges), readings.track("energy_mwh").at(starts, EVER).sum()))
    return [(edges, total) for edges, total in found if np.isfinite(total)]


def held(cases: list[tuple[np.ndarray, float]], correlation: float) -> float:
    with patch.object(year_totals, "MONTHS_CORRELATE", correlation):
        bands = [(*year_totals.total_band(edges), total) for edges, total in cases]
    return np.mean([low <= total <= high for low, high, total in bands])


if __name__ == "__main__":
    for years in (CHOSEN_ON, SCORED):
        cases = [case for year in years for case in years_of(Path(sys.argv[1]), year)]
        shares = (f"{tenths / 10}: {held(cases, tenths / 10):.0%}" for tenths in range(11))
        print(f"{years[0]} to {years[-1]}, {len(cases)} totals.", *shares, sep="  ", flush=True)
