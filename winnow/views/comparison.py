"""The results of `winnow compare`, as a table and a chart."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import friedmanchisquare

from winnow.views.charts import Chart, short
from winnow.views.page import write_page
from winnow.views.spreadsheets import write_csv

METRICS = {
    "mse": "MSE",
    "mae": "MAE",
    "correlation": "Correlation",
    "r2": "R²",
    "pinball": "Pinball",
}


def table_of(trials: pd.DataFrame) -> pd.DataFrame:
    """For one kind: each model's mean scores as text, best first, and the Friedman test."""
    scores = trials.astype(dict.fromkeys(METRICS, float))
    whole = scores[scores.block == 0]
    means = whole.groupby("model")[list(METRICS)].mean().sort_values("pinball")
    table = means.map("{:.4g}".format)
    if "mape" in whole and whole.mape.notna().any():
        totals = whole.groupby("model")[["close", "points"]].sum() / whole.seed.nunique()
        table["MAPE"] = whole.groupby("model").mape.mean().map("{:.2f}".format)
        table["Within 20%"] = totals.apply(lambda n: f"{n.close:.0f} of {n.points:.0f}", axis=1)
    by_seed = whole.groupby(["model", "seed"]).pinball.mean()
    table["± seeds"] = by_seed.groupby("model").std().fillna(0).map("{:.1g}".format)
    for metric in METRICS:
        blocks = scores[scores.block > 0].pivot_table(metric, ["series", "block"], "model").dropna()
        if min(blocks.shape) >= 3 and np.ptp(blocks.to_numpy(), axis=1).any():
            test = friedmanchisquare(*blocks.to_numpy().T)
            table.loc["Friedman χ²", metric] = f"{test.statistic:.1f}"
            table.loc["p", metric] = f"{test.pvalue:.2g}"
    return table.rename(columns=METRICS).rename_axis(None).fillna("")


def write_comparison(trials: pd.DataFrame, folder: Path) -> None:
    """Write compare.html, and compare.csv with each trial."""
    whole = trials[trials.block == 0]
    sections = [
        {
            "kind": kind,
            "table": table_of(rows),
            "chart": Chart(
                "MAE",
                "One point for each series and seed.",
                [
                    {"type": "box", "boxpoints": "all", "name": model, "y": short(errors)}
                    for model, errors in whole[whole.kind == kind].groupby("model").mae
                ],
                axes=("", "MAE"),
            ),
        }
        for kind, rows in trials.groupby("kind")
    ]
    write_page(
        "comparison.html", folder / "compare.html", title="winnow compare", sections=sections
    )
    listed = whole.drop(columns="block")
    write_csv(
        folder / "compare.csv",
        [list(listed), *listed.astype(object).where(listed.notna(), None).to_numpy().tolist()],
    )
