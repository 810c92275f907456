"""Replay 45 days of a real farm, with intraday forecasts, by today's code and by release 0.1.0.

    python benchmarks/against_release.py DATA

A time is the processor time of the whole command and its processes, with reading and training.
The release comes from this repository's history.
"""

import os
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from public import settings_text

RELEASE, ROOT = "12e21d8", Path(__file__).resolve().parent.parent
SPAN = "--from", "2022-05-16T00:00Z", "--to", "2022-06-29T02:00Z"
SERIES = f'gate = "09:00"\nintraday_hours = 4\nquantiles = {[n / 10 for n in range(1, 10)]}'
COMMAND = "from winnow.cli import main; main()"


def replay_seconds(package_in: Path, folder: Path) -> float:
    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, path = used(), os.environ | {"PYTHONPATH": str(package_in)}
    command = [sys.executable, "-c", COMMAND, "replay", "winnow.toml", *SPAN, "--out", "out"]
    subprocess.run(command, cwd=folder, env=path, check=True)
    return used() - before


def main(data: Path) -> None:
    with TemporaryDirectory() as name:
        (release := (folder := Path(name)) / "release").mkdir()
        archive = subprocess.check_output(["git", "archive", RELEASE, "winnow"], cwd=ROOT)
        subprocess.run(["tar", "-x"], cwd=release, input=archive, check=True)
        (folder / "winnow.toml").write_text(settings_text("longyuan", data, SERIES), "utf-8")
        then, now = replay_seconds(release, folder), replay_seconds(ROOT, folder)
    print(f"The release: {then:.0f} s. Today: {now:.0f} s, which is {now / then:.2f} of that.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
