"""Simulated wind farms with default settings, and stores as a running service would have them."""

import json
import time
from collections.abc import Collection
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from service.servers import create_topics, free_port
from winnow.config import load_settings
from winnow.forecaster.outcome import Outcome
from winnow.forecaster.state import State
from winnow.forecaster.state.fits import Fit, Training
from winnow.replay import run_steps
from winnow.schedule.agenda import Agenda
from winnow.schedule.cursor import Cursor
from winnow.schedule.tasks import Phase, Step, tasks_of
from winnow.schemas.durations import DAY, HOUR
from winnow.schemas.outputs import stamp
from winnow.schemas.settings import Settings
from winnow.steps.processes import process_pool
from winnow.store.store import Store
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


def train_one(folder: Path, bootstrap: str) -> State:
    """The default models of both products, and their backtests, from a year of farm0."""
    now = int(time.time())
    _, settings = configure(folder, bootstrap, 1, now)
    with Store(settings.store.url) as store, process_pool() as pool:
        store.ingest(history("farm0", 365))
        run_steps(store, settings, now, now + 1, pool)
        learnt = store.state.load(["farm0", "series:farm0"])
    return State({key: value for key, value in learnt.items() if key.type is not Training})


def copy_models(store: Store, settings: Settings, trained: State, product: str) -> None:
    """Give every farm its own copy in the store, as its training for one product would."""
    tasks = [t for t in tasks_of(settings) if t.phase is Phase.TRAIN and t.product.name == product]
    store.cursors.begin([task.key for task in tasks], 1)
    for task in tasks:
        copies = {
            key._replace(owner=key.owner.replace("farm0", task.series.name)): (
                value.model_copy(update={"shape": task.pool.shape}) if key.type is Fit else value
            )
            for key, value in trained.items()
            if key.product == product
        }
        store.commit(Cursor(task.key, 0, 1), Outcome(state=copies))


def mark_up_to_date(store: Store, settings: Settings, to_revalue: Collection[str] = ()) -> None:
    """As if each task had just run, except the revaluations of those farms."""
    now = int(time.time())
    agenda = Agenda(store, tasks_of(settings), now)
    agenda.refresh()
    for key, task in agenda.tasks.items():
        if task.phase is not Phase.REVALUE or task.series.name not in to_revalue:
            store.commit(Step(task, now, agenda.cursors[key], agenda.seen(task)).moved, Outcome())
