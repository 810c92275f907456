"""Simulated wind farms with default settings, and stores as a running service would have them."""

import json
import time
from collections.abc import Collection
from pathlib import Path

import numpy as np
from scipy.signal import lfilter
from sqlalchemy import select

from service.servers import create_topics, free_port
from winnow.config import load_settings
from winnow.replay import run_steps
from winnow.schemas.durations import DAY, HOUR
from winnow.schemas.outputs import stamp
from winnow.schemas.settings import Settings
from winnow.steps.processes import process_pool
from winnow.steps.tasks import Phase, tasks_of
from winnow.store.cursors import Cursor
from winnow.store.documents import Document
from winnow.store.store import Outcome, Store
from winnow.store.tables import documents
from winnow.timeline.facts import Fact, Stream

QUARTER = 900
RECENT_DAYS = 16
"""A little more than a wind forecast reads."""
_FARM = 'kind = "wind"\ntimezone = "UTC"\nresolution = "15min"\ncapacity_mw = 100\n'


def farm_names(count: int) -> list[str]:
    return [f"farm{number}" for number in range(count)]


def configure(folder: Path, bootstrap: str, count: int, gate: float) -> tuple[Path, Settings]:
    """Settings and topics, named after the folder. `gate` is a moment of its time of day."""
    folder.mkdir(exist_ok=True)
    farm = f'{_FARM}gate = "{time.strftime("%H:%M:%S", time.gmtime(gate))}"\n'
    config = folder / "winnow.toml"
    config.write_text(
        f'kafka.bootstrap = "{bootstrap}"\n'
        f'kafka.prefix = "{folder.name}"\nkafka.group = "{folder.name}"\n'
        f'metrics.listen = "127.0.0.1:{free_port()}"\n'
        + "".join(f"[series.{name}]\n{farm}" for name in farm_names(count))
    )
    create_topics(settings := load_settings(config))
    return config, settings


def _wind(name: str, now: int) -> tuple[np.ndarray, np.ndarray]:
    """A farm's hourly wind, from eleven years ago until some days ahead, and those hours."""
    random = np.random.default_rng(int(name.removeprefix("farm")))
    hours = (now // DAY + 4) * DAY - HOUR * np.arange(24 * 4000, 0, -1)
    gusts = lfilter([0.1], [1, -0.9], random.normal(size=len(hours)))
    return np.abs(7.5 + 14 * gusts), hours


def history(name: str, days: int) -> list[Fact]:
    """Readings up to now, and a weather run each midnight for the 72 hours after."""
    now, random = int(time.time()), np.random.default_rng(0)
    first = (now // DAY - days) * DAY
    speed, hours = (every[-24 * (days + 4) :] for every in _wind(name, now))
    starts = np.arange(first, now - QUARTER, QUARTER)
    felt = np.interp(starts, hours, speed + random.normal(0, 1, len(hours)))
    power = 100 / (1 + np.exp(-0.7 * (felt - 8.5)))
    own, weather = Stream("generation", name), Stream("weather", name)
    facts = [
        Fact(own, start, start + QUARTER, {"power_mw": mw})
        for start, mw in zip(starts.tolist(), power.round(3).tolist(), strict=True)
    ]
    for day in range(days + 1):
        issued, rows = first + day * DAY, slice(24 * day, 24 * day + 72)
        speeds = np.abs(speed[rows] + random.normal(0, 0.5, 72)).round(2).tolist()
        facts += [
            Fact(weather, hour, issued, _weather(ms), issued)
            for hour, ms in zip(hours[rows].tolist(), speeds, strict=True)
        ]
    return facts


def weather_run(name: str, now: int) -> bytes:
    """A record with the next 48 hours."""
    about = {"source": name, "issued_at": stamp(now)}
    speed, hours = _wind(name, now)
    ahead = (hours > now - HOUR) & (hours < now + 2 * DAY)
    rows = zip(hours[ahead].tolist(), speed[ahead].round(2).tolist(), strict=True)
    return json.dumps(
        [about | {"time": stamp(t), "values": _weather(ms)} for t, ms in rows]
    ).encode()


def _weather(speed: float) -> dict[str, float]:
    return {"wind_speed_100m": speed, "wind_direction_100m": 240 + speed, "temperature_2m": 11.0}


def train_one(folder: Path, bootstrap: str) -> dict[str, Document]:
    """The default models of both products, and their backtests, from a year of farm0."""
    now = int(time.time())
    _, settings = configure(folder, bootstrap, 1, now)
    with Store(settings.store.url) as store, process_pool() as pool:
        store.ingest(history("farm0", 365))
        run_steps(store, settings, now, now + 1, pool)
        with store.engine.connect() as connection:
            rows = connection.execute(select(documents)).all()
    learnt = ("model", "backtest", "profile")
    return {r.name: Document.unpacked(r.body) for r in rows if r.name.startswith(learnt)}


def copy_models(
    store: Store, settings: Settings, trained: dict[str, Document], product: str
) -> None:
    """Give every farm its own copy in the store, as its training for one product would."""
    tasks = [t for t in tasks_of(settings) if t.phase is Phase.TRAIN and t.product.name == product]
    store.cursors.begin([task.key for task in tasks], 1)
    for task in tasks:
        copies = {
            key.replace("farm0", task.series.name): Document(
                header | {"shape": task.pool.shape} if key.startswith("model") else header, arrays
            )
            for key, (header, arrays) in trained.items()
            if product in key
        }
        store.commit(Cursor(task.key, 0, 1, None, {}), Outcome(documents=copies))


def mark_up_to_date(store: Store, settings: Settings, to_revalue: Collection[str] = ()) -> None:
    """As if each task had just run, except the revaluations of those farms."""
    now, revisions, tasks = int(time.time()), store.facts.revisions(), tasks_of(settings)
    store.cursors.begin([task.key for task in tasks], now)
    cursors = store.cursors.read()
    for task in tasks:
        news = sum(revisions[stream].batches for stream in task.triggers if stream in revisions)
        seen = task.fingerprint if task.phase.routine else news or None
        if task.phase is not Phase.REVALUE or task.series.name not in to_revalue:
            store.commit(Cursor(task.key, now, cursors[task.key].version + 1, seen, {}), Outcome())
