"""How the files beside this one were made. It runs only on commit 12e21d8: see README.md."""

import json
import lzma
import sys
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from winnow.steps.retained import set_undone_days

from winnow.config import load_settings
from winnow.demo.scenario import write_demo
from winnow.feeds.files import read_files
from winnow.replay import run_steps
from winnow.store.backup import back_up
from winnow.store.store import Store

FIRST_HOUR, END, LAST_FACT = "2015-09-10", "2015-12-01T12:00", "2015-12-05"
STARTS = {"auction": "2015-08", "consumption": "2015-10", "investment": "2013-06"}
START = "2015-11-27"


def at(text):
    return int(pd.Timestamp(text, tz="UTC").timestamp())


def contents(store):
    """What the released code read from the store."""
    with store.engine.connect() as connection:
        messages = connection.exec_driver_sql("SELECT id, topic, body FROM messages").all()
        names = connection.exec_driver_sql("SELECT name FROM documents").scalars().all()
    streams = {}
    for stream in store.facts.revisions():
        facts = store.facts.read(stream, at("1980"), at("2020"))
        sums = {name: float(np.nansum(values)) for name, values in facts.values.items()}
        streams["/".join(stream)] = {"facts": len(facts), "sums": sums}
    return {
        "streams": streams,
        "messages": {m.id: [m.topic, sha256(m.body.encode()).hexdigest()[:16]] for m in messages},
        "models": sorted(name for name in names if name.startswith("model/")),
    }


def main(out):
    with TemporaryDirectory() as scratch, ThreadPoolExecutor(1) as pool:
        config = write_demo(folder := Path(scratch))
        settings = load_settings(config)
        slow = {name for name, series in settings.series.items() if series.kind in STARTS}
        with Store(f"sqlite:///{folder}/store.db") as store:
            store.ingest(
                [
                    fact
                    for fact in read_files(settings)
                    if fact.stream.name in slow or at(FIRST_HOUR) <= fact.time < at(LAST_FACT)
                ]
            )
            set_undone_days(store, settings.series["simulated_town"], {at("2015-10-10") // 86400})
            for name in sorted(slow):
                alone = settings.model_copy(update={"series": {name: settings.series[name]}})
                run_steps(store, alone, at(STARTS[settings.series[name].kind]), at(START), pool)
            run_steps(store, settings, at(START), at(END), pool)
            back_up(store.engine, folder / "backup.db")
            (out / "contents.json").write_text(json.dumps(contents(store), sort_keys=True) + "\n")
        for name in ("store.db", "backup.db"):
            (out / f"{name}.xz").write_bytes(lzma.compress((folder / name).read_bytes()))
        (out / "winnow.toml").write_text(config.read_text().partition("\n[[files]]")[0])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
