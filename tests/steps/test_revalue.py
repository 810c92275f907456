import numpy as np

from tests import sites
from tests.sites import replayed

SPOILED = set(range(3, 120, 5))


def run(folder, retention):
    feeds = sites.wind_farm(sites.hours("2021-01-01", 135))
    for hour, reading in enumerate(feeds["generation"]):
        reading["power_mw"] *= 0.4 if hour // 24 in SPOILED else 1
    series = {"farm": sites.FARM | {"retention": retention}}
    return replayed(folder, series, feeds, "2021-05-01", "2021-05-14")


def test_unflagged_curtailment_is_found_and_pruned_and_the_forecasts_gain(tmp_path):
    pruning, keeping = run(tmp_path, {"every": "7d"}), run(tmp_path, {"enabled": False})
    assert [m["issued_at"][:10] for m in pruning["valuations"]] == ["2021-05-01", "2021-05-07"]
    assert keeping["valuations"] == []
    days = pruning["valuations"][0]["samples"]
    kept, spoiled = np.array([d["kept"] for d in days]), np.isin(range(len(days)), list(SPOILED))
    assert kept[spoiled].mean() < 0.1
    assert kept[~spoiled].mean() > 0.7
    ours, theirs = (sum(s["pinball"] for s in topics["scores"]) for topics in (pruning, keeping))
    assert ours < 0.9 * theirs
