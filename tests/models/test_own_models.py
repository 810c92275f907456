"""A user's own model competes like winnow's, without a fork."""

import json
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer
from sqlalchemy import update

from tests import sites
from tests.api.frames import frames
from tests.live import Service
from tests.models import own_models
from tests.models.own_models import Climatology, Flat, NewestReading
from tests.processes import winnow
from winnow import Forecaster
from winnow.config import load_settings
from winnow.models import registry
from winnow.models.regressor import Regressor
from winnow.schemas.errors import UserError
from winnow.steps import refitting
from winnow.store.tables import state

FEEDS = sites.wind_farm(sites.hours("2021-01-01", 45))
READINGS, DRIVERS = frames(FEEDS)
GATE = "2021-02-10T09:00Z"
TREES = "sklearn.ensemble:ExtraTreesRegressor(n_estimators=10, min_samples_leaf=5)"


def fitted(*models):
    return Forecaster(**sites.FARM | {"models": models}).fit(READINGS, DRIVERS, at=GATE)


def test_a_model_beside_the_settings_and_a_regressor_compete_in_a_replay(tmp_path):
    shutil.copy(Path(__file__).with_name("own_models.py"), tmp_path / "mine.py")
    series = {"farm": sites.FARM | {"models": ["mine:Climatology", TREES]}}
    config = sites.write_site(tmp_path, series, FEEDS)
    winnow("replay", config, "--from", "2021-02-10", "--to", "2021-02-11", "--out", tmp_path)
    forecast = json.loads((tmp_path / "forecasts.jsonl").read_text())
    assert (forecast["weights"], forecast["fallback"]) == ({"ExtraTreesRegressor": 1}, None)
    assert "warnings" not in forecast


def test_the_subclass_of_the_manual_forecasts_the_spread_of_its_training_targets():
    table, seen = fitted(Climatology).predict(GATE), READINGS.power_mw[: 40 * 24]
    assert set(table.model) == {"climatology"}
    np.testing.assert_allclose(table["q0.5"], seen.median(), atol=12)


def test_a_good_regressor_wins_weight_beside_a_kinds_own_model():
    smooth = make_pipeline(SplineTransformer(n_knots=4), Ridge())
    assert "Pipeline" in fitted("power_curve", smooth).predict(GATE).model[0]


@pytest.mark.parametrize("model", [ExtraTreesRegressor(np.int64(10)), Climatology])
def test_it_forecasts_the_same_after_a_load_though_nothing_is_pickled(model, tmp_path):
    (forecaster := fitted(model)).save(path := tmp_path / "saved")
    assert b"sklearn.tree" not in path.read_bytes()
    assert_frame_equal(Forecaster.load(path).predict(GATE), forecaster.predict(GATE))


def test_an_object_without_an_import_path_is_given_again_to_load(tmp_path, monkeypatch):
    forecaster, path = fitted(make_pipeline(Ridge())), tmp_path / "saved"
    table = forecaster.predict(GATE)
    with pytest.warns(UserWarning, match="No import path leads to Pipeline"):
        forecaster.save(path)
    monkeypatch.setattr(registry, "_OBJECTS", {})  # As in another process.
    with pytest.raises(ValueError, match="Give it again"):
        Forecaster.load(path)
    assert_frame_equal(Forecaster.load(path, [make_pipeline(Ridge())]).predict(GATE), table)


def test_a_class_that_is_defined_again_runs_its_new_code(monkeypatch):
    fitted(Climatology)
    again = type("Climatology", (Flat,), {"name": "climatology", "__module__": own_models.__name__})
    monkeypatch.setattr(own_models, "Climatology", again)
    assert fitted(again).predict(GATE).fallback[0] == "its models failed"


def test_a_model_can_read_the_history_but_only_as_its_issue_time_knew_it():
    forecaster = fitted(NewestReading)
    at_the_gate = READINGS.set_index("start").power_mw[pd.Timestamp("2021-02-10T08:00Z")]
    np.testing.assert_allclose(forecaster.predict(GATE).value, at_the_gate, atol=1e-3)
    # Had its backtest seen each interval's own reading, it would have all the weight.
    assert "newest" not in fitted(NewestReading, "forest").predict(GATE).model[0]


def test_one_that_breaks_the_contract_is_named_and_the_others_carry_on():
    table = fitted(Flat, "forest").predict(GATE)
    assert set(table.model) == {"forest"}
    assert "flat (ValueError: predict gave the shape (24,), and not (24, 15))" in table.warnings[0]


def test_an_entry_point_gives_a_name_and_can_ask_to_compete_by_default(tmp_path):
    (info := tmp_path / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[winnow.models]\nlinear = sklearn.linear_model:Ridge\neverywhere = mine:Everywhere\n"
        "broken = nowhere:Model\n"
    )
    shutil.copy(Path(__file__).with_name("own_models.py"), tmp_path / "mine.py")
    series = {"town": sites.TOWN, "farm": sites.FARM | {"models": ["default", "linear"]}}
    code = """
from pathlib import Path
from winnow.config import load_settings
from winnow.kinds.candidates import candidates
for series in load_settings(Path("winnow.toml")).series.values():
    print(*(model.name for model in candidates(series, "day_ahead")))
"""
    sites.write_site(tmp_path, series)
    said = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert said.splitlines() == [
        "naive regression network bayesian_network everywhere",
        "naive power_curve forest network smooth_network lstm_weather linear",
    ]


@pytest.mark.parametrize(
    ("name", "said"),
    [
        ("nowhere:Model", "cannot be imported: ModuleNotFoundError"),
        ("pathlib:Path", "neither a subclass of winnow.models.Model nor a scikit-learn"),
        ("sklearn.linear_model:Ridge(alfa=1)", "cannot be made.*alfa"),
        ("sklearn.linear_model:Ridge(alpha=print())", "cannot be imported"),
        ("winnow.models:Model", "must define `name`"),
        ("winnow.models.forest:QuantileForest", "name 'forest' is taken"),
    ],
)
def test_a_wrong_name_is_refused_with_its_cause(tmp_path, name, said):
    with pytest.raises(UserError, match=f"series.farm.models has .*{said}"):
        load_settings(sites.write_site(tmp_path, {"farm": sites.FARM | {"models": [name]}}))


def test_a_classifier_is_refused():
    with pytest.raises(ValueError, match="neither"):
        fitted(LogisticRegression())


def started(folder, models):
    service = Service(folder, {"farm": sites.FARM | {"models": models}}, "2021-02-10 08:00")
    for topic, messages in sites.wind_farm(sites.hours("2021-01-01", 43)).items():
        service.receive(
            topic, messages[: -63 if topic == "generation" else -24], "2021-02-10 08:59"
        )
    service.run("2021-02-10 08:59")
    return service


def test_after_a_restart_a_slow_refit_holds_up_no_gate(tmp_path, monkeypatch):
    started(tmp_path, ["forest", TREES])
    may_go_on, fit = threading.Event(), Regressor.fit.__func__
    monkeypatch.setattr(Regressor, "fit", classmethod(lambda *a: may_go_on.wait(60) and fit(*a)))
    monkeypatch.setattr(refitting, "_PATIENCE_SECONDS", 0)
    again = Service(tmp_path, {"farm": sites.FARM | {"models": ["forest", TREES]}}, "2021-02-10")
    (hasty,) = again.run("2021-02-10 09:00")
    may_go_on.set()
    assert (hasty["model"], "still refitting" in hasty["warnings"][-1]["message"]) == (
        "forest",
        True,
    )
    monkeypatch.setattr(refitting, "_PATIENCE_SECONDS", 60)
    (later,) = again.run("2021-02-11 09:00")
    assert "model_failed" not in [warning["code"] for warning in later.get("warnings", [])]


def test_a_damaged_model_stops_no_other_and_is_trained_again(tmp_path):
    service = started(tmp_path, ["forest", "xgboost"])
    with service.store.engine.begin() as connection:
        damage = update(state).filter_by(model="xgboost")
        connection.execute(damage.values(body=b"cut short", version=state.c.version + 1))
    (forecast,) = service.run("2021-02-10 09:00")
    assert (forecast["model"], "damaged" in forecast["warnings"][-1]["message"]) == ("forest", True)
    service.written.clear()
    service.run("2021-02-11 07:00")
    assert {key.model for key in service.written} - {""} == {"xgboost"}
