"""Give the store a past, by replaying the days up to the start.

A worker on an empty store would send its first bid at the next gate, and its first score a day
later. On this one it goes on where the replay ended, with trained models and tomorrow's forecasts.
"""

import sys
from pathlib import Path

import pandas as pd

from winnow.config import load_settings
from winnow.demo.live.timetable import between, timetable
from winnow.feeds.files import read_files
from winnow.forecaster.outcome import Outcome
from winnow.replay import run_steps
from winnow.schedule.agenda import Agenda
from winnow.schedule.tasks import tasks_of
from winnow.schemas.durations import DAY, HOUR
from winnow.schemas.settings import Settings
from winnow.steps.processes import process_pool
from winnow.store.store import Store
from winnow.timeline.facts import Fact

_LONGER = {"auction": 31, "consumption": 62, "investment": 366}
"""These forecast months or years ahead, and so are replayed this many times as long."""


def replay_past(settings: Settings, began: int, days: int) -> None:
    """Store the `[[files]]`, and run each step of the last `days` up to `began`."""
    with Store(settings.store.url, durable=False) as store, process_pool() as processes:
        store.ingest([one for one in read_files(settings) if isinstance(one, Fact)], loading=True)
        store.pack()
        span = days * DAY + HOUR  # Where the clocks go back, two gates are 25 hours apart.
        for task in tasks_of(settings):
            store.cursors.begin([task.key], began - span * _LONGER.get(task.series.kind, 1))
        run_steps(store, settings, began - span, began + 1, processes)
        _mark_news_seen(store, settings, began)


def _mark_news_seen(store: Store, settings: Settings, began: int) -> None:
    """A replay counts no batches of facts, so a worker would take the history for news.

    It would then send the monthly and yearly forecasts again, as late ones.
    """
    tasks = tasks_of(settings)
    agenda = Agenda(store, tasks, began)
    # By phase, since an offer takes each step of its forecast for news.
    for task in sorted(tasks, key=lambda task: task.phase):
        agenda.refresh()
        cursor, seen = agenda.cursors[task.key], agenda.seen(task)
        if cursor.version and seen != cursor.seen:
            store.commit(cursor._replace(version=cursor.version + 1, seen=seen), Outcome())


def write_history(folder: Path, began: pd.Timestamp) -> None:
    """Write what has come out by `began`, as one file for each input topic."""
    folder.mkdir(exist_ok=True)
    for topic, rows in between(timetable(began), None, began).items():
        rows.to_json(folder / f"{topic}.jsonl", orient="records", lines=True, date_format="iso")


if __name__ == "__main__":
    config, began = Path(sys.argv[1]), pd.Timestamp(sys.argv[2])
    write_history(config.with_name("history"), began)
    replay_past(load_settings(config), int(began.timestamp()), int(sys.argv[3]))
