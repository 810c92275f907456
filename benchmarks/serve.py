"""How long `winnow serve` takes to answer, with 10,000 copies of one simulated farm.

Each has 90 days of scores and its newest forecast. Those whose pages are timed also have their
readings, their weather, their valuation and all their forecasts. It needs 2 GB of temporary disk.

python benchmarks/serve.py
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
from service import fleet, pages
from sqlalchemy import text

from winnow.config.kinds import SettingsByKind
from winnow.replay import run_steps
from winnow.schemas.durations import DAY
from winnow.steps.processes import process_pool
from winnow.store.store import Store

FARMS, TIMED = 10_000, range(250, 10_000, 500)
FARM = fleet.FOREST_FARM
COPY = fleet.COPY_MESSAGES + (
    " AND (:whole OR topic = 'scores' OR topic = 'forecasts' AND issued_at > :yesterday)"
)


def fill(folder: Path) -> Path:
    now, config = int(time.time()), folder / "winnow.toml"
    with Store(f"sqlite:///{folder}/winnow.db", durable=False) as store, process_pool() as pool:
        store.ingest(facts := fleet.history("farm0", 150))
        run_steps(store, SettingsByKind(series={"farm0": FARM}), now - 90 * DAY, now, pool)
        for name in (f"farm{number}" for number in TIMED):
            store.ingest([fact._replace(stream=fact.stream._replace(name=name)) for fact in facts])
        with store.engine.begin() as connection:
            for number in range(1, FARMS):
                copied = {"name": f"farm{number}", "whole": number in TIMED}
                connection.execute(text(COPY), copied | {"yesterday": now - DAY})
    table = "".join(f"{key} = {value!r}\n" for key, value in FARM.items())
    config.write_text("".join(f"[series.farm{number}]\n{table}" for number in range(FARMS)))
    return config


def time_each(client: httpx.Client) -> None:
    for name, path in {
        "The overview": "/?page={n}",
        "A search": "/?q=farm{n}",
        "A series' page": "/series/farm{n}",
        "An unknown series": "/series/frm{n}",
        "The latest forecast": "/api/series/farm{n}/forecasts/latest",
        "The list of series": "/api/series",
    }.items():
        seconds = [client.get(path.format(n=n)).elapsed.total_seconds() for n in TIMED]
        print(f"  {name:20} median {np.median(seconds):.3f} s, slowest {max(seconds):.3f} s")


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        config, began = fill(Path(name)), time.monotonic()
        with pages.served(config) as (client, process):
            print(f"It answers after {time.monotonic() - began:.0f} s. While it reads the fleet:")
            time_each(client)
            while "still being read" in client.get("/").text:
                time.sleep(1)
            print(f"The overview is whole after {time.monotonic() - began:.0f} s. Then:")
            time_each(client)
            idle = sum(process.cpu_times()[:2])
            time.sleep(10)
            print(f"With no reader, {(sum(process.cpu_times()[:2]) - idle) / 10:.1%} of a core.")
            print(f"Memory: {process.memory_info().rss / 1e6:.0f} MB")
