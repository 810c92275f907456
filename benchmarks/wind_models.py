"""Four wind models on the ten farms of GEFCom2014, with 40 seeds.

python benchmarks/wind_models.py DATA [MODEL...]    # DATA holds gefcom2014-wind/
"""

import sys
from pathlib import Path

from public import gefcom2014

from winnow.forecaster.compare import compare
from winnow.replay import store_of_files
from winnow.steps.processes import process_pool
from winnow.views.comparison import table_of

FOUR = ["lstm_weather", "lstm", "random_forest", "xgboost"]

if __name__ == "__main__":
    settings = gefcom2014.training_files(Path(sys.argv[1]), range(1, 11))
    with store_of_files(settings) as store, process_pool() as processes:
        print(
            table_of(
                compare(store.facts, settings, sys.argv[2:] or FOUR, 40, processes)
            ).to_string()
        )
