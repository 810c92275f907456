"""How quickly a record past each stated limit is refused, under a cap of 1 GB on memory.

python benchmarks/limits.py
"""

import json
import resource
import time

from winnow.feeds.known_times import origin_of
from winnow.feeds.limits import ARRAY_ITEMS, MESSAGE_BYTES
from winnow.feeds.records import Records
from winnow.schemas.settings import Settings

FARM = {"kind": "wind", "timezone": "UTC", "resolution": "1h", "capacity_mw": 100, "parts": 20}
RUN = {"source": "farm", "issued_at": "2021-06-01T00:00Z", "time": "2021-06-02T00:00Z"}
READING = {"series": "farm", "start": "2021-06-01T00:00Z", "power_mw": 1}


def too_many_names(count):
    return json.dumps(RUN | {"values": {f"n{n}": 1 for n in range(count)}}).encode()


def too_many_parts(count):
    return json.dumps([READING | {"part": f"t{n}"} for n in range(count)]).encode()


CASES = {
    "10,000 names": ("weather", lambda: too_many_names(10_000)),
    "1,000,000 names": ("weather", lambda: too_many_names(1_000_000)),
    "20,000 parts": ("generation", lambda: too_many_parts(20_000)),
    "180,000 parts": ("generation", lambda: too_many_parts(180_000)),
    "64 MiB": ("generation", lambda: b" " * (64 << 20)),
    "One item too many": ("generation", lambda: b"[" + b"1," * ARRAY_ITEMS + b"1]"),
    "15 MiB of objects": ("generation", lambda: b"[" + b"{}," * (MESSAGE_BYTES // 3 - 2) + b"1]"),
    "15 MiB of nesting": ("generation", lambda: b"[" * MESSAGE_BYTES),
}


def main():
    streams = [{"from": f"their-{topic}", "topic": topic} for topic in ("weather", "generation")]
    records = Records(Settings(series={"farm": FARM}, streams=streams))
    resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
    for name, (topic, make) in CASES.items():
        raw, seconds = make(), []
        for prefix in ("winnow.", "their-"):
            began = time.perf_counter()
            (letter,) = records.decode(prefix + topic, raw, origin_of("here", 0, 0, time.time()))
            seconds.append(time.perf_counter() - began)
        print(f"{name:20}{max(seconds):6.2f} s  {letter.reason[:70]}")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MiB")


if __name__ == "__main__":
    main()
