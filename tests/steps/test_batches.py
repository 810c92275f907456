"""No result depends on which steps share a batch or a transaction."""

from collections import defaultdict

import pytest

from tests import sites
from winnow.forecaster import predict
from winnow.kinds.wind.power_curve import PowerCurve
from winnow.steps import runner
from winnow.store import exclusive

NAMES = ("a", "b", "c", "alone")
FARM = sites.FARM | {"models": ["forest", "power_curve"], "intraday_hours": 2}


def replayed(folder, end="2021-02-12", **options):
    feeds = defaultdict(list)
    for seed, name in enumerate(NAMES):
        for topic, messages in sites.wind_farm(sites.hours("2021-01-01", 43), name, seed).items():
            feeds[topic] += messages
    series = {name: FARM | ({} if name == "alone" else {"pool": "abc"}) for name in NAMES}
    return sites.replayed(folder, series, feeds, "2021-02-10", end, **options)


@pytest.fixture(scope="module")
def batched(tmp_path_factory):
    return replayed(tmp_path_factory.mktemp("batched"))


def test_steps_that_are_run_and_stored_one_by_one_send_the_same(tmp_path, monkeypatch, batched):
    monkeypatch.setattr(runner, "STEPS_AT_ONCE", 1)
    monkeypatch.setattr(exclusive, "_MOST_STEPS", 0)
    assert len(batched["scores"]) > 100
    assert replayed(tmp_path) == batched


def test_a_model_that_fails_on_one_member_still_serves_the_others(tmp_path, monkeypatch, batched):
    sound = PowerCurve.predict

    def fails_on_b(model, samples):
        if samples.histories is not None and 1 in samples.member and len(samples) < 100:
            raise ValueError("not these rows")
        return sound(model, samples)

    monkeypatch.setattr(PowerCurve, "predict", fails_on_b)
    sent = replayed(tmp_path, "2021-02-10 01:00")["forecasts"]
    assert [one["series"] for one in sent if "warnings" in one] == ["b"]
    assert all(one in batched["forecasts"] for one in sent if one["series"] != "b")


def test_a_series_whose_step_fails_takes_no_other_with_it(tmp_path, monkeypatch, batched):
    sound = predict.silence

    def fails_on_b(facts, series, at):
        return sound(facts, series, at) if series.name != "b" else 1 / 0

    monkeypatch.setattr(predict, "silence", fails_on_b)
    sent = replayed(tmp_path, "2021-02-10 01:00", failing=["b"])["forecasts"]
    assert sent == [one for one in batched["forecasts"][:4] if one["series"] != "b"]
