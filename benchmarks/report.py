"""The report on 1,000 copies of one simulated farm, with 90 days of history and 30 of forecasts.

python benchmarks/report.py
"""

import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright
from service import fleet
from sqlalchemy import text

from winnow.config.kinds import SettingsByKind
from winnow.replay import run_steps
from winnow.schemas.durations import DAY
from winnow.steps.processes import process_pool
from winnow.store.store import Store
from winnow.views.report import write_report
from winnow.views.summary import summarise

FARM = fleet.FOREST_FARM


def write(folder: Path) -> Path:
    now, names, path = int(time.time()), [f"farm{n}" for n in range(1000)], folder / "report.html"
    with Store(f"sqlite:///{folder}/a.db", durable=False) as store, process_pool() as pool:
        store.ingest(facts := fleet.history("farm0", 90))
        run_steps(store, SettingsByKind(series={"farm0": FARM}), now - 30 * DAY, now, pool)
        recent = [fact for fact in facts if fact.time > now - fleet.RECENT_DAYS * DAY]
        for name in names[1:]:
            store.ingest([f._replace(stream=f.stream._replace(name=name)) for f in recent])
            with store.engine.begin() as connection:
                connection.execute(text(fleet.COPY_MESSAGES), {"name": name})
        began, settings = time.monotonic(), SettingsByKind(series=dict.fromkeys(names, FARM))
        write_report(summarise(store, settings, now), path)
    print(f"Written in {time.monotonic() - began:.0f} s: {path.stat().st_size / 1e6:.0f} MB")
    return path


def read(path: Path) -> None:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        began = time.monotonic()
        page.goto(path.as_uri())
        print(f"Opened in {time.monotonic() - began:.1f} s")
        began = time.monotonic()
        page.locator("#fleet a[href='#s900']").click()
        page.locator("#s900 .trace").first.wait_for()
        print(f"A series drawn in {time.monotonic() - began:.1f} s")


if __name__ == "__main__":
    with TemporaryDirectory() as name:
        read(write(Path(name)))
