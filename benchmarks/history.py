"""A worker's steps and memory, for one simulated farm with one year of history and with more.

python benchmarks/history.py
"""

import json
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from service import fleet, servers

from winnow.schemas.durations import HOUR
from winnow.schemas.outputs import stamp
from winnow.store.store import Store
from winnow.streams.connection import writer

ROUNDS = 20


def measure(site: servers.Site, years: int) -> dict[str, float]:
    config, settings = fleet.configure(site, f"years{years}", 1, time.time() - HOUR)
    with Store(settings.store.url) as store:
        store.ingest(fleet.history("farm0", 365 * years))

    def steps(part: str, phase: str) -> float:
        return servers.metrics(settings)[f"winnow_step_duration_seconds_{part}", phase]

    with (
        servers.workers(config, settings) as (worker,),
        closing(writer(settings.kafka)) as producer,
    ):
        peak = 0

        def first_jobs_done() -> bool:
            nonlocal peak
            peak = max(peak, servers.memory_bytes(worker))
            return steps("count", "train") >= 2 and steps("count", "revalue") >= 1

        servers.wait_for(first_jobs_done, every=0.5)
        seconds, count = steps("sum", "forecast"), steps("count", "forecast")
        for _ in range(ROUNDS):
            now = int(time.time())
            start = stamp((now // fleet.QUARTER - 1) * fleet.QUARTER)
            reading = json.dumps({"series": "farm0", "start": start, "power_mw": 40}).encode()
            producer.send(settings.kafka.topic("generation"), reading)
            producer.send(settings.kafka.topic("weather"), fleet.weather_run("farm0", now))
            time.sleep(1.1)
        seconds, count = steps("sum", "forecast") - seconds, steps("count", "forecast") - count
        return {
            "forecast, ms": 1000 * seconds / count,
            "worker, MB": worker.memory_info().rss / 1e6,
            "peak with its pool, MB": peak / 1e6,
            "first training, s": steps("sum", "train") / steps("count", "train"),
            "first revaluation, s": steps("sum", "revalue") / steps("count", "revalue"),
        }


if __name__ == "__main__":
    with TemporaryDirectory() as name, servers.broker(Path(name)) as address:
        table = {
            f"{years} years": measure(servers.Site(Path(name), address), years)
            for years in (1, 3, 10)
        }
    print(pd.DataFrame(table).round().astype(int))
