"""`winnow forecast` as the terminal shows it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import call
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from winnow.api.memory import NOTHING_AHEAD
from winnow.api.saving import replacing
from winnow.batch.run import next_forecasts
from winnow.batch.scenarios import read_scenarios
from winnow.cli.options import spare_the_files, writing
from winnow.progress import progress_bar
from winnow.schemas.errors import UserError
from winnow.schemas.outputs import Bids, Forecast, Offers
from winnow.schemas.settings import Settings
from winnow.steps.processes import process_pool, use_one_thread
from winnow.views.export import write_export
from winnow.views.next_forecasts import table_lines
from winnow.views.selection import Entry, Selection, entries_of
from winnow.views.units import OtherUnit

_FORMATS = (".csv", ".xlsx", ".jsonl")


def forecast_to(
    settings: Settings,
    config: Path,
    at: int | None,
    now: int,
    out: Path | None,
    table: str | None,
    unit: str | None,
    scenario_files: list[Path],
) -> bool:
    """Print the next forecasts, and write them. False where some series has none."""
    if out and out.suffix.lower() not in _FORMATS:
        raise UserError(f"--out should end in {', '.join(_FORMATS)}, and {out.name} does not.")
    if out and not out.parent.is_dir():
        raise UserError(f"Cannot write {out}: there is no folder {out.parent}.")
    if out and table and out.suffix.lower() == ".jsonl":
        raise UserError("A .jsonl holds forecast messages, so --table needs a .csv or an .xlsx.")
    if out:
        spare_the_files(out, settings)
    if out and any(out.resolve() == path.resolve() for path in scenario_files):
        raise UserError(f"--out would replace the scenario {out}. Name another file.")
    other_unit, scenarios = (
        OtherUnit(unit, settings.series),
        read_scenarios(settings, scenario_files),
    )
    use_one_thread()
    folder, bar = config.with_name(f"{config.stem}.state"), progress_bar("Reading files")
    with writing(folder), _alone_in(folder), process_pool() as processes, bar as show:

        def run_calls(calls: list[Callable[[], Any]]) -> list[Any]:
            return list(processes.map(call, calls))

        results = next_forecasts(settings, folder, at, now, run_calls, show, scenarios)
    forecasts = list(other_unit.of(m for m in results.messages if isinstance(m, Forecast)))
    advice = [message for message in results.messages if isinstance(message, Bids | Offers)]
    entries = entries_of(forecasts, advice, wanted := Selection(settings.series))
    others = list(other_unit.of(results.scenarios))
    beside = [entry for one in others for entry in entries_of([one], [], wanted)]
    for name in sorted(settings.series.keys() - {entry.series.name for entry in entries}):
        if not any(problem.startswith(f"{name} ") for problem in results.problems):
            why = next((one.fallback for one in forecasts if one.series == name), None)
            results.problems.append(f"{name} has no forecast: {why or NOTHING_AHEAD}.")
    if not entries:
        raise UserError("\n".join([*results.notes, *results.problems]))
    if out:
        _write(out, forecasts + others, entries + beside, table)
    print(*table_lines(entries, beside), *[f"Wrote {out}"] * bool(out), sep="\n")
    for line in (*results.notes, *results.problems):
        print(line, file=sys.stderr)
    return not results.problems


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """The system takes the lock away from a run that is killed."""
    folder.mkdir(exist_ok=True)
    lock = FileLock(folder / "lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        print("Waiting for another run with these settings.", file=sys.stderr, flush=True)
        held = lock.acquire()
    with held:
        yield


def _write(out: Path, forecasts: list[Forecast], entries: list[Entry], table: str | None) -> None:
    with writing(out), replacing(out) as draft:
        if out.suffix.lower() == ".jsonl":
            lines = (forecast.model_dump_json() + "\n" for forecast in forecasts)
            draft.write_text("".join(lines), encoding="utf-8")
        else:
            write_export(entries, draft, table)
