"""Time cold reads of the store: python benchmarks/store_reading.py [--help]

Each store is filled first, and then read by a new process, whose peak memory is the figure.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from winnow.schemas.durations import DAY, HOUR, MINUTE
from winnow.store.store import Store
from winnow.timeline.facts import ITEMS_BITS, Fact, Stream

START = 1_600_041_600
FARM = Stream("generation", "farm")
TEN_MINUTES, QUARTER = 10 * MINUTE, 15 * MINUTE
FLEET_DAYS, FLEET_BATCH = 15, 100


def turbine_batches(turbines: int, days: int, live: bool) -> Iterator[list[Fact]]:
    """Ten-minute readings: a day at a time from a file, or each round as Kafka brings it."""
    random, names = np.random.default_rng(0), [f"T{number:03}" for number in range(turbines)]
    position, span = 0, TEN_MINUTES if live else DAY
    for first in range(START, START + days * DAY, span):
        batch = []
        for start in range(first, first + span, TEN_MINUTES):
            power = random.uniform(0, 2, turbines).round(4).tolist()
            delays_ms = random.integers(0, 30_000, turbines).tolist()
            for name, mw, delay_ms in zip(names, power, delays_ms, strict=True):
                came_ms, position = 1000 * (start + TEN_MINUTES) + delay_ms, position + 1
                origin = live * came_ms, position << ITEMS_BITS
                batch.append(Fact(FARM, start, came_ms // 1000, {"power_mw": mw}, 0, name, *origin))
        yield batch


def fleet_batches(farms: int) -> Iterator[list[Fact]]:
    """Each farm's readings, and a weather run of 72 hours each day. The last days trickle in."""
    random = np.random.default_rng(0)

    def day_of(farm: int, day: int) -> Iterator[Fact]:
        own, weather, _, _ = streams_of(farm)
        first = START + day * DAY
        for n, mw in enumerate(random.uniform(0, 100, 96).round(3).tolist()):
            yield Fact(own, first + n * QUARTER, first + (n + 1) * QUARTER, {"power_mw": mw})
        for n, (u, v, heat) in enumerate(random.normal(0, 6, (72, 3)).round(2).tolist()):
            values = {"wind_u_100m": u, "wind_v_100m": v, "temperature_2m": heat}
            yield Fact(weather, first + n * HOUR, first, values, first)

    for farm in range(farms):
        yield [fact for day in range(FLEET_DAYS - 1) for fact in day_of(farm, day)]
        # So that farms are met at every stage between one packing and the next.
        last = list(day_of(farm, FLEET_DAYS - 1))
        yield last[: farm % 96]
        yield last[farm % 96 :]


def streams_of(farm: int) -> list[Stream]:
    """What a wind forecast reads. The last two have no facts."""
    topics = "generation", "weather", "indicators", "availability"
    return [Stream(topic, f"farm{farm}") for topic in topics]


def fill(url: str, batches: Iterator[list[Fact]]) -> str:
    """Store the batches, and say what a fact cost."""
    count, seconds = 0, 0.0
    with Store(url, durable=False) as store:
        for batch in batches:
            began = time.process_time()
            store.ingest(batch)
            count, seconds = count + len(batch), seconds + time.process_time() - began
    return f"{count:,} facts stored at {1e6 * seconds / count:.1f} µs of CPU each"


def read_turbines(store: Store, days: int) -> None:
    store.facts.read(FARM, START, START + days * DAY)


def read_fleet(store: Store, farms: int) -> None:
    span = START, START + (FLEET_DAYS + 2) * DAY
    for first in range(0, farms, FLEET_BATCH):
        streams = [s for n in range(first, min(first + FLEET_BATCH, farms)) for s in streams_of(n)]
        snapshot = store.facts.snapshot(dict.fromkeys(streams, span))
        for stream in streams:
            snapshot.read(stream, *span)
            snapshot.last_arrival([stream], span[1])


def peak_megabytes() -> float:
    """Of this process alone. `getrusage` would count its parent's peak too."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def timed(url: str, read: Callable[[Store, int], None], size: int) -> str:
    with Store(url) as store:
        before, began, spent = peak_megabytes(), time.perf_counter(), time.process_time()
        read(store, size)
        seconds, spent = time.perf_counter() - began, time.process_time() - spent
    memory = f"peak {peak_megabytes():.0f} MB ({before:.0f} MB before the read)"
    return f"read in {seconds:.2f} s ({spent:.2f} s of CPU), {memory}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=["bulk", "live", "fleet"], nargs="?", default="bulk")
    parser.add_argument("--turbines", type=int, default=80)
    parser.add_argument("--days", type=int, default=365)
    parser.add_argument("--farms", type=int, default=1000)
    parser.add_argument("--url", help="an empty store; by default a temporary SQLite file")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        url = options.url or f"sqlite:///{folder}/store.db"
        if options.case == "fleet":
            batches, reading = fleet_batches(options.farms), (read_fleet, options.farms)
        else:
            batches = turbine_batches(options.turbines, options.days, options.case == "live")
            reading = read_turbines, options.days
        print(fill(url, batches), flush=True)
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            print(process.submit(timed, url, *reading).result())


if __name__ == "__main__":
    main()
