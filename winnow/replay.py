"""The service in one process, on files and a simulated clock."""

import shutil
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from winnow.feeds.files import read_files
from winnow.forecaster.streams import own_stream
from winnow.progress import Show, show_nothing
from winnow.schedule.agenda import Agenda
from winnow.schedule.cursor import Cursor
from winnow.schedule.default_times import backtest_span
from winnow.schedule.tasks import Step, tasks_of
from winnow.schemas.durations import EVER
from winnow.schemas.errors import UserError
from winnow.schemas.outputs import OUTPUTS, DeadLetter
from winnow.schemas.settings import Settings, sqlite_url
from winnow.steps import runner
from winnow.steps.processes import cores, use_one_thread
from winnow.store.clock import Simulation, use_simulated_clock
from winnow.store.exclusive import ExclusiveStore
from winnow.store.store import Store
from winnow.timeline.facts import Fact

_BATCH = 20_000
_KEPT_STORE = "replay.db"


@contextmanager
def store_of_files(
    settings: Settings,
    on_batch: Callable[[list[Fact | DeadLetter]], object] = lambda batch: None,
    show: Show = show_nothing,
    span: tuple[int | None, int | None] = (None, None),
) -> Iterator[Store]:
    """A temporary store that holds the `[[files]]`, and the `[weather]` for them and for `span`."""

    def load(results: Iterator[Fact | DeadLetter]) -> None:
        while batch := list(islice(results, _BATCH)):
            on_batch(batch)
            facts = [result for result in batch if isinstance(result, Fact)]
            letters = [result for result in batch if isinstance(result, DeadLetter)]
            store.ingest(facts, letters, loading=True)
        store.pack()

    with TemporaryDirectory() as folder, Store(f"sqlite:///{folder}/files.db", False) as store:
        load(read_files(settings))
        if settings.weather:
            from winnow.weather.client import Patience
            from winnow.weather.for_files import WeatherForFiles

            now, patience = int(time.time()), Patience(tries=3, seconds=130)
            with WeatherForFiles(settings, store.facts, now, patience, show) as weather:
                load(chain.from_iterable(weather.for_a_backtest(*span)))
        yield store


def replay_span(
    store: Store, settings: Settings, start: int | None, end: int | None
) -> tuple[int, int]:
    """The span that was asked for. By default it is the last quarter of the readings."""
    readings = [own_stream(series) for series in settings.series.values()]
    if None in (start, end) and store.facts.last_arrival(readings, EVER) is None:
        raise UserError("The [[files]] hold no readings, so give both --from and --to.")
    start, end = backtest_span(store.facts, readings, start, end)
    if start >= end:
        raise UserError("--from must be before --to, which by default is the last reading.")
    return start, end


def run_steps(
    store: Store,
    settings: Settings,
    start: int,
    end: int,
    processes: Executor,
    show: Show = show_nothing,
) -> None:
    """Run each step that falls due from `start` up to `end`, in order."""
    use_one_thread()
    store = ExclusiveStore(store)

    def run(steps: list[Step]) -> list[Cursor]:
        heavy = steps[0].task.phase.heavy
        done = _run_jobs(store, steps, processes) if heavy else _run_batches(store, steps)
        return [cursor for cursor, _ in filter(None, done)]

    Agenda(store, tasks_of(settings), start).run_alone(end, run, show)
    store.write()


def _run_batches(store: Store, steps: list[Step]) -> Iterator[runner.Committed]:
    for first in range(0, len(steps), runner.STEPS_AT_ONCE):
        yield from runner.run_light(store, steps[first : first + runner.STEPS_AT_ONCE])


def _run_jobs(store: Store, steps: list[Step], processes: Executor) -> Iterator[runner.Committed]:
    """A few at a time: enough to keep the processes busy, without every job's rows in memory."""
    running: deque[runner.Running] = deque()
    for step in steps:
        running.append(runner.start(store, step, processes))
        if len(running) > cores():
            yield running.popleft().commit()
    for rest in running:
        yield rest.commit()


def write_topics(store: Store, folder: Path) -> None:
    """Empty the outbox into one JSON Lines file for each output topic."""
    with ExitStack() as stack:
        files = {
            topic: stack.enter_context((folder / f"{topic}.jsonl").open("w", encoding="utf-8"))
            for topic in OUTPUTS
        }
        while batch := store.messages.unsent():
            for message in batch:
                files[message.topic].write(message.body + "\n")
            store.messages.mark_sent(batch)


def keep_store(store: Store, folder: Path, start: int, end: int) -> None:
    """Put a copy of a finished replay's store in its folder, with its clock standing at `end`."""
    use_simulated_clock(store.engine, Simulation(start, end, {}))
    with TemporaryDirectory(dir=folder) as draft, store.engine.connect() as connection:
        connection.exec_driver_sql("VACUUM INTO ?", (str(copy := Path(draft) / _KEPT_STORE),))
        copy.replace(folder / _KEPT_STORE)


@contextmanager
def kept_store(folder: Path) -> Iterator[Store]:
    """A copy of that store, since the folder may be read-only or be replayed into again."""
    with TemporaryDirectory() as own:
        try:
            copy = shutil.copyfile(folder / _KEPT_STORE, Path(own) / _KEPT_STORE)
        except OSError as error:
            raise UserError(
                f"{folder / _KEPT_STORE}: {error.strerror}. --replay takes the folder that "
                "`winnow replay --out` wrote. Replay again if an earlier release wrote it."
            ) from None
        with Store(sqlite_url(copy)) as store:
            yield store
