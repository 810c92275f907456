import pandas as pd

from tests import sites
from tests.processes import winnow
from winnow.views.comparison import METRICS, table_of


def test_each_kind_gets_a_table_with_the_best_model_first(tmp_path):
    times = sites.hours("2021-01-01", 80)
    feeds = sites.wind_farm(times, "=farm") | sites.spot_market(times)
    config = sites.write_site(tmp_path, {"=farm": sites.FARM, "spot": sites.MARKET}, feeds)
    models = ["--models", "naive,power_curve,xgboost,ridge", "--seeds", 2]
    printed = winnow("compare", config, *models, "--out", tmp_path).stdout
    wind = printed[printed.index("wind") :]
    assert wind.index("xgboost") < wind.index("naive") < wind.index("Friedman")
    trials = pd.read_csv(tmp_path / "compare.csv")
    assert trials.groupby("series").size().to_dict() == {"'=farm": 6, "spot": 4}
    assert "<td>xgboost</td>" in (tmp_path / "compare.html").read_text()
    assert (
        "Did you mean 'xgboost'?"
        in winnow("compare", config, "--models", "xgb00st", status=2).stderr
    )


def test_the_friedman_statistic_by_hand():
    # Five series rank three models alike: χ² = n(k - 1) = 10, and p = exp(-5).
    rows = [
        {"series": series, "model": model, "seed": seed, "block": block}
        | dict.fromkeys(METRICS, rank)
        for series in range(5)
        for rank, model in enumerate("abc")
        for seed in range(4)
        for block in (0, 1)
    ]
    assert table_of(pd.DataFrame(rows)).MAE.tolist()[-2:] == ["10.0", "0.0067"]
