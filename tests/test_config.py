import pytest

from tests import sites
from tests.processes import ROOT
from winnow.config import load_settings
from winnow.schemas.errors import UserError


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"capacity": 1}, "series.farm has no setting 'capacity'. Did you mean 'capacity_mw'?"),
        ({"capacity_mw": -5}, "series.farm.capacity_mw should be greater than 0"),
        ({"timezone": "Asia/Shangai"}, "Did you mean 'Asia/Shanghai'?"),
        ({"kind": "tidal"}, "series.farm.kind should be one of wind"),
        ({"resolution": "1mo"}, "series.farm.resolution should be one of 5min"),
        ({"gate": "9am"}, 'Write it like "09:00"'),
        ({"bid": {"side": "buy"}}, "series.farm.bid does not apply to a wind series"),
        ({"objective": "money"}, "`money` must be set too"),
        ({"models": ["forrest"]}, "Did you mean 'forest'?"),
        ({"calendar": "XX"}, "'XX' is not a known calendar"),
        ({"pool": "all", "resolution": "15min"}, "both are in the pool 'all'"),
    ],
)
def test_a_mistake_names_the_file_the_setting_and_the_cure(tmp_path, change, message):
    series = {"farm": sites.FARM | change, "other": sites.FARM | {"pool": "all"}}
    with pytest.raises(UserError, match=r"winnow\.toml") as mistake:
        load_settings(sites.write_site(tmp_path, series))
    assert message in str(mistake.value)


def test_paths_are_relative_to_the_file_and_the_environment_wins(tmp_path, monkeypatch):
    monkeypatch.setenv("WINNOW_KAFKA__BOOTSTRAP", "broker:1")
    kafka = {"bootstrap": "other:2", "prefix": "ours"}
    settings = load_settings(
        sites.write_site(tmp_path, {"f": sites.FARM}, {"weather": []}, kafka=kafka)
    )
    assert (settings.kafka.bootstrap, settings.kafka.prefix) == ("broker:1", "ours")
    assert settings.store.url == f"sqlite:///{tmp_path}/winnow.db"
    assert settings.files[0].path == tmp_path / "weather.jsonl"


@pytest.mark.parametrize(
    "path", sorted((ROOT / "examples").glob("**/*.toml")), ids=lambda p: p.stem
)
def test_each_example_loads(path):
    assert load_settings(path).series
