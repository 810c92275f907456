"""Simulated wind farms with default settings, and stores as a running service would have them."""

import json
import time
from collections.abc import Collection
from pathlib import Path

import numpy as np
from scipy.signal import lfilter

from service.servers import Site, create_topics, free_port
from winnow.config import load_settings
from winnow.forecaster.outcome import Outcome
from winnow.forecaster.state import State
from winnow.forecaster.state.fits import Fit, Training
from winnow.forecaster.state.outside import Age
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

QUARTER, TOTAL = 900, "total"
RECENT_DAYS = 16
"""A little more than a wind forecast reads."""
FOREST_FARM = {"kind": "wind", "timezone": "UTC", "resolution": "15min", "capacity_mw": 100}
FOREST_FARM |= {"intraday_hours": 0, "models": ["forest"]}
"""For trials that time no model."""
COPY_MESSAGES = (
    "INSERT INTO messages (id, topic, series, product, issued_at, sent, body) "
    "SELECT id || :name, topic, :name, product, issued_at, sent, "
    "replace(body, '\"farm0\"', '\"' || :name || '\"') FROM messages "
    "WHERE topic IN ('forecasts', 'scores', 'valuations') AND series = 'farm0'"
)
"""SQL that gives the farm `name` the messages of the first."""
_FARM = 'kind = "wind"\ntimezone = "UTC"\nresolution = "15min"\ncapacity_mw = 100\n'


def configure(
    site: Site, name: str, count: int, gate: float, pool_size: int = 0, total: bool = False
) -> tuple[Path, Settings]:
    """Settings, topics and a store of this name. `gate` is a moment of its time of day.

    With `total`, all the farms are also one portfolio.
    """
    (folder := site.folder / name).mkdir(exist_ok=True)
    farm = f'{_FARM}gate = "{time.strftime("%H:%M:%S", time.gmtime(gate))}"\n'
    config, members = folder / "winnow.toml", [f"farm{number}" for number in range(count)]
    config.write_text(
        f'kafka.bootstrap = "{site.bootstrap}"\nstore.url = "{site.store_url(name)}"\n'
        f'kafka.prefix = "{folder.name}"\nkafka.group = "{folder.name}"\n'
        f'metrics.listen = "127.0.0.1:{free_port()}"\n'
        + "".join(
            f"[series.farm{number}]\n{farm}"
            + (f'pool = "pool{number // pool_size}"\n' if pool_size else "")
            for number in range(count)
        )
        + f'[series.{TOTAL}]\nkind = "portfolio"\ntimezone = "UTC"\nmembers = {members}\n' * total
    )
    create_topics(settings := load_settings(config))
    return config, settings


def _number(name: str) -> int:
    return int(name.removeprefix("farm"))


def _wind(name: str, now: int, days: int) -> tuple[np.ndarray, np.ndarray]:
    """A farm's hourly wind, from so many days ago until some days ahead, and those hours."""
    random = np.random.default_rng(_number(name))
    hours = (now // DAY + 4) * DAY - HOUR * np.arange(24 * (days + 4), 0, -1)
    # Drawn from the newest hour back, so that a longer history ends in the same weather.
    gusts = lfilter([0.1], [1, -0.9], random.normal(size=len(hours) + 48))[:47:-1]
    return np.abs(7.5 + 14 * gusts), hours


def history(name: str, days: int) -> list[Fact]:
    """Readings up to now, and before each midnight a weather run for the 72 hours after."""
    now, random = int(time.time()), np.random.default_rng([_number(name), 1])
    first = (now // DAY - days) * DAY
    speed, hours = _wind(name, now, days)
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
            Fact(weather, hour, issued - _number(name) % HOUR, _weather(ms), issued - HOUR)
            for hour, ms in zip(hours[rows].tolist(), speeds, strict=True)
        ]
    return facts


def weather_run(name: str, now: int) -> bytes:
    """A record with the next 48 hours."""
    about = {"source": name, "issued_at": stamp(now)}
    speed, hours = _wind(name, now, 1)
    ahead = (hours > now - HOUR) & (hours < now + 2 * DAY)
    rows = zip(hours[ahead].tolist(), speed[ahead].round(2).tolist(), strict=True)
    return json.dumps(
        [about | {"time": stamp(t), "values": _weather(ms)} for t, ms in rows]
    ).encode()


def _weather(speed: float) -> dict[str, float]:
    return {"wind_speed_100m": speed, "wind_direction_100m": 240 + speed, "temperature_2m": 11.0}


def train_one(site: Site) -> State:
    """The default models of both products, and their backtests, from a year of farm0."""
    now = int(time.time())
    _, settings = configure(site, "one", 1, now)
    with Store(settings.store.url) as store, process_pool() as pool:
        store.ingest(history("farm0", 365))
        run_steps(store, settings, now, now + 1, pool)
        learnt = store.state.load(["farm0", "series:farm0"])
    return State({key: value for key, value in learnt.items() if key.type is not Training})


def copy_models(store: Store, settings: Settings, trained: State, product: str) -> None:
    """Give every pool and farm its own copy in the store, as a training for one product would."""
    tasks = [t for t in tasks_of(settings) if t.phase is Phase.TRAIN and t.product.name == product]
    tasks = [task for task in tasks if not task.series.members]
    store.cursors.begin([task.key for task in tasks], 1)
    for task in tasks:
        copies = {
            key._replace(owner=owner): (
                value.model_copy(update={"shape": task.pool.shape}) if key.type is Fit else value
            )
            for key, value in trained.items()
            if key.product == product or key.type is Age
            for owner in ([task.pool.key] if key.type is Fit else task.pool.numbers)
        }
        store.commit(Cursor(task.key, 0, 1), Outcome(state=copies))


def mark_up_to_date(store: Store, settings: Settings, to_revalue: Collection[str] = ()) -> None:
    """As if each task had just run, except the revaluations of those farms."""
    now = int(time.time())
    agenda = Agenda(store, tasks_of(settings), now)
    agenda.refresh()
    store.commit_all(
        [
            (Step(task, now, agenda.cursors[key], agenda.seen(task)).moved, Outcome())
            for key, task in agenda.tasks.items()
            if task.phase is not Phase.REVALUE or task.series.name not in to_revalue
        ]
    )
