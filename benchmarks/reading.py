"""Time `winnow feed --print` on a turbine export: python benchmarks/reading.py [ROWS...]"""

import os
import subprocess
import sys
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

SETTINGS = """
[series.farm]
kind = "wind"
timezone = "Asia/Shanghai"
resolution = "5min"
capacity_mw = 200

[[files]]
path = "scada.csv"
topic = "generation"
series = "farm"
columns = { start = "Time", power_mw = "Power", wind_speed = "Wind" }
units = { power_mw = "kW" }
"""


def write_export(path: Path, rows: int) -> None:
    """Five-minute readings in local time, so that no stamp comes twice."""
    random, first = Random(0), datetime(2005, 1, 1, tzinfo=UTC)
    with path.open("w") as file:
        file.write("Time,Power,Wind\n")
        for row in range(rows):
            stamp = f"{first + timedelta(minutes=5 * row):%Y-%m-%d %H:%M:%S}"
            file.write(f"{stamp},{random.uniform(0, 2e5):.1f},{random.uniform(0, 25):.2f}\n")


def measure(folder: Path, rows: int) -> str:
    """The command's whole run, start-up included."""
    write_export(folder / "scada.csv", rows)
    config, printed = folder / "winnow.toml", folder / "printed.jsonl"
    config.write_text(SETTINGS)
    command = [Path(sys.executable).with_name("winnow"), "feed", config, "--print"]
    with printed.open("w+b") as output:
        began = time.perf_counter()
        _, status, usage = os.wait4(subprocess.Popen(command, stdout=output).pid, 0)
        seconds = time.perf_counter() - began
        output.seek(0)
        if status or sum(1 for _ in output) != rows:
            sys.exit("winnow did not print one message a row")
    processor, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    return f"{rows:>10,} rows: {seconds:.1f} s ({processor:.1f} s of CPU), {megabytes:.0f} MiB"


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        for size in map(int, sys.argv[1:] or (100_000, 1_000_000)):
            print(measure(Path(scratch), size), flush=True)
