"""OpenSTEF's `lgbm` preset on one farm, refitted weekly. `peers.py` runs it."""

import sys
from datetime import timedelta

import numpy as np
import pandas as pd
from openstef_core.datasets import TimeSeriesDataset
from openstef_core.types import LeadTime, Q
from openstef_models.presets import ForecastingWorkflowConfig, create_forecasting_workflow

HOUR, LEVELS = timedelta(hours=1), [n / 10 for n in range(1, 10)]
source, out, first_gate, days = sys.argv[1:]

rows = pd.read_csv(source, index_col="start", parse_dates=True).tz_localize("UTC")
table = rows.filter(like="wind_").assign(load=rows.power_mw)
# It derives no speed from u and v, as winnow does, so it is given both heights'.
table["windspeed"] = np.hypot(rows.wind_u_100m, rows.wind_v_100m)
table["windspeed_10m"] = np.hypot(rows.wind_u_10m, rows.wind_v_10m)
config = ForecastingWorkflowConfig(
    model_id="farm",
    model="lgbm",
    quantiles=[Q(level) for level in LEVELS],
    sample_interval=HOUR,
    horizons=[LeadTime(25 * HOUR)],
    mlflow_storage=None,
)
forecasts = []
for number, gate in enumerate(pd.date_range(first_gate, periods=int(days), freq="D")):
    day = gate.ceil("D")
    known = table[: day + 23 * HOUR].copy()
    known.loc[known.index + HOUR > gate, "load"] = np.nan
    if number % 7 == 0:
        workflow = create_forecasting_workflow(config)
        workflow.fit(TimeSeriesDataset(known[: gate - HOUR], HOUR))
    recent = TimeSeriesDataset(known[day - config.predict_history - 24 * HOUR :], HOUR)
    made = workflow.predict(recent, forecast_start=day).quantiles_data
    forecasts.append(made[day:].clip(0, 100).set_axis([f"q{level}" for level in LEVELS], axis=1))
pd.concat(forecasts).rename_axis("start").to_csv(out)
