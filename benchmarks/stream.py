"""The service's speed on simulated wind farms, with its servers on this machine.

The last line is JSON. It needs Java 17, Maven and about 12 GB of temporary disk.
"""

import json
import subprocess
import sys
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, nullcontext
from datetime import datetime
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread

import numpy as np
from kafka import TopicPartition
from service import fleet, pages, servers
from service.servers import Site
from sqlalchemy import select

from tests.servers import Postgres
from winnow.forecaster.state import State
from winnow.schemas.durations import EVER, HOUR
from winnow.schemas.outputs import stamp
from winnow.schemas.settings import Settings
from winnow.store.store import Store
from winnow.store.tables import cursors
from winnow.streams.connection import reader, writer

SINGLES, BATCHED, ARRAY = 100_000, 500_000, 500
RUNS, REVALUED = 150, 150
FARMS, POOLED, POOL_SIZE = 1000, 10_000, 100


def ingest(site: Site) -> dict[str, float]:
    """Readings of 200 farms wait in a topic. Each rate is timed after the first tenth."""
    single, topic = _stored_per_second(site, "single", SINGLES, 1)
    peer = [
        sys.executable,
        Path(servers.__file__).with_name("idle_agent.py"),
        site.bootstrap,
        topic,
    ]
    idle = float(subprocess.check_output(map(str, [*peer, SINGLES // 10, SINGLES, site.folder])))
    batched, _ = _stored_per_second(site, "batched", BATCHED, ARRAY)
    return {
        "ingest_ratio": round(single / idle, 2),
        "single_per_s": round(single),
        "idle_agent_per_s": round(idle),
        "batched_per_s": round(batched),
    }


def _stored_per_second(site: Site, trial: str, count: int, size: int) -> tuple[float, str]:
    config, settings = fleet.configure(site, trial, 200, time.time() - HOUR)
    topic, each = settings.kafka.topic("generation"), count // 200
    first = (int(time.time()) // fleet.QUARTER - each) * fleet.QUARTER
    starts = [stamp(first + number * fleet.QUARTER) for number in range(each)]
    with closing(writer(settings.kafka)) as producer:
        for at in range(0, each, size):
            for name in settings.series:
                items = [
                    {"series": name, "start": start, "power_mw": number % 97 + 0.5}
                    for number, start in enumerate(starts[at : at + size], at)
                ]
                value = json.dumps(items if size > 1 else items[0]).encode()
                producer.send(topic, value, name.encode())
        producer.flush()
    records, progress = count // size, []
    with Store(settings.store.url) as store:
        fleet.mark_up_to_date(store, settings)

        def all_stored() -> bool:
            progress.append((time.monotonic(), sum(store.offsets.read().values())))
            return progress[-1][1] == records

        # The first worker stores readings while a second is still starting.
        with ThreadPoolExecutor(1) as watcher:
            watching = watcher.submit(servers.wait_for, all_stored, every=0.02)
            with servers.workers(config, settings, site.workers):
                watching.result()
        assert sum(len(store.facts.read(s, 0, EVER)) for s in store.facts.revisions()) == count
    began, skipped = next(sample for sample in progress if sample[1] >= records // 10)
    return size * (records - skipped) / (progress[-1][0] - began), topic


def latency(site: Site, trained: State) -> dict[str, float]:
    """Three runs a second, each for another farm, while years of days are revalued."""
    config, settings = fleet.configure(site, "latency", 200, time.time() - HOUR)
    names, topic = list(settings.series), settings.kafka.topic("weather")
    with Store(settings.store.url) as store:
        for number, name in enumerate(names):
            store.ingest(fleet.history(name, 365 if number < REVALUED else fleet.RECENT_DAYS))
        fleet.copy_models(store, settings, trained, "intraday")
        _keep_clear_of_a_quarter_hour(100)
        fleet.mark_up_to_date(store, settings, names[:REVALUED])
        with (
            servers.workers(config, settings, site.workers),
            closing(writer(settings.kafka)) as producer,
            _arrivals(settings, "intraday") as arrived,
        ):

            def send(name: str) -> float:
                now = time.time()
                producer.send(topic, fleet.weather_run(name, int(now)), name.encode())
                return now

            servers.wait_for(lambda: _revaluing(store))
            sent = {}
            for name in names[-RUNS:]:
                if _revaluing(store):
                    sent[name] = send(name)
                time.sleep(1 / 3)
            assert len(sent) > RUNS / 2, "the revaluations ended too soon"
            waits = _waits(arrived, sent)
            time.sleep(1)
            burst = _waits(arrived, {name: send(name) for name in names})
    return {
        "p95_s": round(float(np.quantile(waits, 0.95)), 3),
        "p50_s": round(float(np.median(waits)), 3),
        "runs": len(waits),
        "all_200_at_once_s": round(max(burst), 1),
    }


def gate(site: Site, trained: State, key: str, farms: int, pool_size: int) -> dict[str, float]:
    """Workers that have just started, and so have no fact or model in memory."""
    total = key == "portfolio"
    _, settings = fleet.configure(site, key, farms, 0, pool_size, total)
    with Store(settings.store.url, durable=False) as store:
        for name in sorted(settings.series.keys() - {fleet.TOTAL}):
            store.ingest(fleet.history(name, fleet.RECENT_DAYS))
        fleet.copy_models(store, settings, trained, "day_ahead")
        to_start = site.workers * (15 + farms // 300) + 15 * site.serves
        _keep_clear_of_a_quarter_hour(to_start + 30 + farms // 150)
        due = int(time.time()) + to_start
        config, settings = fleet.configure(site, key, farms, due, pool_size, total)
        fleet.mark_up_to_date(store, settings)
    memory = []
    with (
        pages.being_read(config, farms) if site.serves else nullcontext(),
        servers.workers(config, settings, site.workers) as workers,
        _arrivals(settings, "day_ahead") as arrived,
    ):
        print(f"Ready {due - time.time():.0f} s before the gate", flush=True)

        def all_published() -> bool:
            memory.append(sum(map(servers.memory_bytes, workers)))
            return len(arrived) == len(settings.series)

        servers.wait_for(all_published, every=0.5)
        waits = _waits(arrived, dict.fromkeys(settings.series, due))
    if total:
        *members, (at, forecast) = (arrived[name][0] for name in settings.series)
        assert "Members that are late" not in str(forecast), "it did not wait for them all"
        return {"portfolio_after_its_last_member_s": round(at - max(own for own, _ in members), 2)}
    return {f"{key}_s": round(max(waits), 1), f"{key}_gb": round(max(memory) / 1e9, 2)}


def _keep_clear_of_a_quarter_hour(seconds: int) -> None:
    """Then all farms are forecast at once, which would weigh far too much in so short a trial."""
    if (left := -time.time() % fleet.QUARTER) < seconds:
        time.sleep(left + 1)


def _revaluing(store: Store) -> bool:
    leased = cursors.c.task.startswith("revalue/") & (cursors.c.leased_until > int(time.time()))
    with store.engine.connect() as connection:
        return connection.scalar(select(cursors.c.task).where(leased).limit(1)) is not None


@contextmanager
def _arrivals(settings: Settings, product: str) -> Iterator[dict[str, list[tuple[float, dict]]]]:
    """Each series' forecasts, with when a consumer got them."""
    arrived, done = {}, Event()
    topic, partitions = settings.kafka.topic("forecasts"), range(settings.kafka.partitions)

    def consume() -> None:
        with closing(reader(settings.kafka)) as consumer:
            consumer.assign([TopicPartition(topic, number) for number in partitions])
            consumer.seek_to_beginning()
            while not done.is_set():
                for records in consumer.poll(timeout_ms=200).values():
                    for forecast in (_heading(record.value) for record in records):
                        if forecast["product"] == product:
                            arrived.setdefault(forecast["series"], []).append(
                                (time.time(), forecast)
                            )

    (thread := Thread(target=consume, daemon=True)).start()
    yield arrived
    done.set()
    thread.join()


def _heading(forecast: bytes) -> dict:
    """The fields before the points. To read those too would take from the workers' cores."""
    return json.loads(forecast.partition(b',"points":')[0] + b"}")


def _waits(arrived: dict[str, list[tuple[float, dict]]], since: dict[str, float]) -> list[float]:
    """Until each series' first forecast that was issued from its moment on."""

    def answer(name: str) -> tuple[float, dict] | None:
        for at, forecast in arrived.get(name, ()):
            if datetime.fromisoformat(forecast["issued_at"]).timestamp() >= int(since[name]):
                return at, forecast
        return None

    servers.wait_for(lambda: all(map(answer, since)), 120, 0.5)
    fallbacks = sum(bool(answer(name)[1]["fallback"]) for name in since)
    print(f"{fallbacks} of {len(since)} forecasts fell back", flush=True)
    assert fallbacks <= len(since) / 20, "that would not time the models"
    return [answer(name)[0] - moment for name, moment in since.items()]


def main(parts: list[str], postgresql: bool, workers: int, shrink: int, serve: bool) -> None:
    figures = {}
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        site = Site(folder, stack.enter_context(servers.broker(folder)), workers=workers)
        site.serves = serve
        if postgresql:
            site.postgres = stack.enter_context(Postgres())
            site.postgres.start()
        trained = cache(lambda: fleet.train_one(site))
        trials = {
            "ingest": lambda: ingest(site),
            "latency": lambda: latency(site, trained()),
            "fleet": lambda: gate(site, trained(), "fleet", FARMS // shrink, 0),
            "portfolio": lambda: gate(site, trained(), "portfolio", FARMS // shrink, 0),
            "pooled": lambda: gate(site, trained(), "pooled_fleet", POOLED // shrink, POOL_SIZE),
        }
        for part in parts or trials:
            figures |= (found := trials[part]())
            print(found, flush=True)
    print(json.dumps(figures))


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", help="ingest, latency, fleet, portfolio or pooled; or all"
    )
    parser.add_argument("--postgresql", action="store_true", help="in place of SQLite")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--shrink", type=int, default=1, help="divide both fleets by this")
    parser.add_argument("--serve", action="store_true", help="while its pages are being read")
    main(**vars(parser.parse_args()))
