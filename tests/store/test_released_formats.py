"""What users stored with a release opens, whole, with today's code."""

import json
import lzma
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import numpy as np
import pytest

from tests.sites import at
from winnow.config import load_settings
from winnow.forecaster.inspection import FaultCounts
from winnow.forecaster.pool import pools_of
from winnow.forecaster.state.fits import Training, trained_model
from winnow.forecaster.state.records import record_in_use
from winnow.forecaster.state.retained import Unpruned, retained_of, undone_days
from winnow.forecaster.totals import Totals
from winnow.kinds.candidates import candidates
from winnow.replay import run_steps
from winnow.schedule.cursor import Cursor, Seen
from winnow.schedule.tasks import Phase, Step, tasks_of
from winnow.schemas.outputs import OUTPUTS, Alert, Forecast, Score
from winnow.steps.forecast import forecast
from winnow.store.backup import restore
from winnow.store.packing import pack
from winnow.store.store import Store
from winnow.streams.progress import Ingested
from winnow.views.status import status_lines

FOLDER = Path(__file__).parent / "format1"
CONTENTS = json.loads((FOLDER / "contents.json").read_text())
FORECASTS = json.loads((FOLDER / "forecasts.json").read_text())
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


def test_its_models_and_state_forecast_every_kind_as_the_release_did(store):
    found = set()
    for task in (task for task in tasks_of(SETTINGS) if task.phase is Phase.FORECAST):
        state, product = store.state.load([task.series.name, task.pool.key]), task.product.name
        for model in candidates(task.series, product):
            if model.min_days and trained_model(state, task.pool, product, model):
                found.add(f"model/{product}/{model.name}/{task.pool.key}")
        assert len(record_in_use(state, task.series, product).day)
        then = FORECASTS[task.series.name]
        message = forecast(store, [Step(task, then["at"], Cursor(task.key, 0))])[0].messages[0]
        assert (message.fallback, message.weights) == (None, then["weights"])
        points = [[point.value, *point.quantiles.values()] for point in message.points]
        np.testing.assert_allclose(points, then["points"], rtol=1e-5, atol=1e-5)
    assert found == set(CONTENTS["models"])


def test_every_document_becomes_a_typed_value(store, tmp_path):
    (folder := tmp_path / "old").mkdir()
    with closing(sqlite3.connect(unpacked("store.db", folder))) as old:
        (documents,) = old.execute("SELECT count(*) FROM documents").fetchone()
    state = store.state.load([*SETTINGS.series, *(pool.key for pool in pools_of(SETTINGS))])
    faults, totals = store.state.every(FaultCounts), store.state.every(Totals)
    assert len(state) + len(faults) + len(totals) == documents
    assert set(faults) == set(SETTINGS.series)
    town = SETTINGS.series["simulated_town"]
    assert retained_of(state, town).kept == 56
    assert undone_days(state, town) == {at("2015-10-10") // 86400}
    for pool in pools_of(SETTINGS):  # Or its models would all be trained again.
        product = pool.kind.schedule.main_product
        assert state.find(Training, pool.key, product.name).recipe == pool.recipe(product)


def test_names_with_slashes_and_a_live_workers_marks_are_migrated(tmp_path):
    with closing(sqlite3.connect(path := unpacked("store.db", tmp_path))) as old, old:
        for name, header in (("unpruned/a/b", {"days": [3]}), ("ingest/through", {"topic": 5.0})):
            old.execute("INSERT INTO documents VALUES (?, 1, NULL, ?)", (name, pack(header, {})))
        old.execute("UPDATE cursors SET seen = 7")
    with Store(f"sqlite:///{path}") as store:
        assert store.state.load(["a/b"]).find(Unpruned, "a/b").days == {3}
        assert store.state.every(Ingested)[""].through == {"topic": 5.0}
        seen = {task.partition("/")[0]: one.seen for task, one in store.cursors.read().items()}
    assert (seen["forecast"], seen["correct"], seen["train"]) == (Seen(batches=7),) * 2 + (Seen(),)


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
