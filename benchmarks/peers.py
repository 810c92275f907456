"""Winnow beside OpenSTEF, on 1 to 28 July 2013 of GEFCom2014's first farm.

    python benchmarks/peers.py DATA [ENVIRONMENT]

Both get the same file, and forecast each day's deciles at 23:30 on the day before. A time is the
processor time of the whole process, with its start and its training. OpenSTEF needs Python 3.12,
and is installed into ENVIRONMENT, by default .venv-peers, unless that exists.
"""

import os
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from public import gefcom2014

from winnow.models.losses import pinball

FIRST_GATE, DAYS, LEVELS = "2013-06-30T23:30Z", 28, [n / 10 for n in range(1, 10)]
RUNS = Path(__file__).with_name("peer_runs")


def peer_python(environment: Path) -> Path:
    if not environment.exists():
        subprocess.run(["python3.12", "-m", "venv", environment], check=True)
        pip = environment / "bin/pip"
        subprocess.run(
            [pip, "install", "--quiet", "openstef-models[lgbm,xgb-cpu]==4.7.0"], check=True
        )
    return environment / "bin/python"


def processor_seconds(*command: object) -> float:
    """On one thread, since threads that wait for each other would count against the peer."""

    def used() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, one_thread = used(), os.environ | {"OMP_NUM_THREADS": "1", "LOKY_MAX_CPU_COUNT": "1"}
    subprocess.run(list(map(str, command)), check=True, env=one_thread)
    return used() - before


def main(data: Path, environment: Path) -> None:
    with TemporaryDirectory() as name:
        source = gefcom2014.both_years(data, folder := Path(name), range(1, 2), False).files[0].path
        rows = pd.read_csv(source).rename(columns={c: n for n, c in gefcom2014.WEATHER.items()})
        rows.to_csv(source, index=False)
        actual = rows.power_mw.set_axis(pd.to_datetime(rows.start, utc=True))
        for who, python in (("winnow", sys.executable), ("openstef", peer_python(environment))):
            script, out = RUNS / f"with_{who}.py", folder / f"{who}.csv"
            seconds = processor_seconds(python, script, source, out, FIRST_GATE, DAYS)
            made = pd.read_csv(out, index_col="start", parse_dates=True)
            assert len(made) == 24 * DAYS
            truth, quantiles = actual[made.index].to_numpy(), made.filter(regex=r"^q0").to_numpy()
            loss = np.nanmean(pinball(truth, quantiles, LEVELS))
            held = np.mean((quantiles[:, 0] <= truth) & (truth <= quantiles[:, -1]))
            print(f"{who}: {seconds:.1f} s, pinball {loss:.2f}, the 80% band held {held:.0%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2] if sys.argv[2:] else ".venv-peers"))
