"""What users stored with a release opens, whole, with today's code."""

import json
import lzma
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest

from tests.sites import at
from winnow.config import load_settings
from winnow.replay import run_steps
from winnow.schemas.outputs import OUTPUTS, Alert, Forecast, Score
from winnow.steps import learnt
from winnow.steps.forecast import forecast
from winnow.steps.retained import read_retained, undone_days
from winnow.steps.tasks import Phase, Step, tasks_of
from winnow.store.backup import restore
from winnow.store.cursors import Cursor
from winnow.store.store import Store
from winnow.views.status import status_lines

FOLDER = Path(__file__).parent / "format1"
CONTENTS = json.loads((FOLDER / "contents.json").read_text())
SETTINGS = load_settings(FOLDER / "winnow.toml")
STOPPED = at("2015-12-01 12:00")


def unpacked(name, folder):
    (folder / name).write_bytes(lzma.decompress((FOLDER / f"{name}.xz").read_bytes()))
    return folder / name


@pytest.fixture(params=["the store itself", "restored to PostgreSQL"])
def store(request, tmp_path):
    if request.param == "the store itself":
        url = f"sqlite:///{unpacked('store.db', tmp_path)}"
    else:
        restore(unpacked("backup.db", tmp_path), url := request.getfixturevalue("postgres_url"))
    with Store(url) as opened:
        yield opened


def test_every_fact_and_message_is_there(store):
    assert {"/".join(stream) for stream in store.facts.revisions()} == set(CONTENTS["streams"])
    for stream in store.facts.revisions():
        facts = store.facts.read(stream, at("1980"), at("2020"))
        expected = CONTENTS["streams"]["/".join(stream)]
        assert len(facts) == expected["facts"]
        assert {k: np.nansum(v) for k, v in facts.values.items()} == pytest.approx(expected["sums"])
    stored = {
        json.loads(m.body)["id"]: [m.topic, sha256(m.body.encode()).hexdigest()[:16]]
        for m in store.messages.unsent(10**6)
    }
    assert stored == CONTENTS["messages"]
    assert {m.id for kind in OUTPUTS.values() for m in store.messages.every(kind)} == set(stored)


def test_its_models_and_learnt_state_forecast_every_kind_without_a_training(store):
    found = set()
    for task in (task for task in tasks_of(SETTINGS) if task.phase is Phase.FORECAST):
        product = task.product.name
        for model in task.candidates:
            if model.min_days and learnt.read_model(store, task.pool, product, model):
                found.add(learnt.model_name(task.pool, product, model))
        assert len(learnt.record_in_use(store, task.series, product).day)
        last = next(store.messages.newest(Forecast, task.series.name, product, 1))
        due = int(last.issued_at.timestamp()) + 1
        message = forecast(store, Step(task, due, Cursor(task.key, due, 1, None, {}))).messages[0]
        assert message.points
        assert message.fallback is None
        assert set(message.weights) - {"naive", "power_curve"}
    assert found == set(CONTENTS["models"])
    town = SETTINGS.series["simulated_town"]
    assert read_retained(store, town).kept == 56
    assert undone_days(store, town) == {at("2015-10-10") // 86400}


def test_the_service_goes_on_from_where_it_stopped(store):
    waiting = store.unsettled("la_haute_borne")
    with ThreadPoolExecutor(1) as pool:
        run_steps(store, SETTINGS, STOPPED, at("2015-12-03 01:00"), pool)
    new = [m for m in store.messages.every(Forecast) if m.issued_at.timestamp() > STOPPED]
    assert {m.kind for m in new} >= {"wind", "load", "price"}
    assert [m.fallback for m in new] == [None] * len(new)
    assert waiting
    assert {f.id for f in waiting} <= {score.forecast_id for score in store.messages.every(Score)}
    assert "step_failed" not in {alert.code for alert in store.messages.every(Alert)}
    assert "simulated_grid (investment)" in "\n".join(status_lines(store, SETTINGS, STOPPED))
