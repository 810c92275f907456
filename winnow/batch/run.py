"""One run: read what is new, learn from it, forecast, and keep what was learnt."""

import logging
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import BaseModel

from winnow.api import saving
from winnow.api.memory import Memory, RunCalls
from winnow.batch.file_facts import FileFacts, FileVersion
from winnow.batch.weather import FetchedWeather
from winnow.forecaster.outside.quota import pretrained_users, within_quota
from winnow.forecaster.pool import Pool, pools_of
from winnow.forecaster.state import State
from winnow.forecaster.state.outside import Age, Gain
from winnow.forecaster.streams import driver_streams, own_stream
from winnow.progress import Show, show_nothing
from winnow.schedule.default_times import in_hand, issue_time
from winnow.schemas.durations import DAY, EVER
from winnow.schemas.outputs import Output, stamp
from winnow.schemas.settings import Settings
from winnow.timeline.archive import Archive
from winnow.timeline.facts import Stream
from winnow.timeline.grid import Grid

log = logging.getLogger(__name__)

_MOST_DAYS_MADE_UP = 60
"""After a longer pause, training anew is quicker than going through each gate since."""


class _Header(BaseModel):
    """What the folder's `state` holds beside each pool's memory."""

    files: list[FileVersion] = []
    backfills: list[tuple[Stream, int]] = []
    now: int = 0
    """When the files were first seen as they are, on the day of the last run."""
    weather_at: int = 0
    """When the newest fetched run came out."""


@dataclass
class Results:
    """What a run has for its user."""

    messages: list[Output] = field(default_factory=list)
    """Forecasts and bids."""
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Why a series has no forecast."""


def next_forecasts(
    settings: Settings,
    folder: Path,
    at: int | None,
    now: int,
    run_calls: RunCalls,
    show: Show = show_nothing,
) -> Results:
    """Forecast each series `at` that time, or by `issue_time`. The caller has locked the folder.

    The folder's `state` is replaced whole at the end, so a run that is killed has changed nothing.
    """
    results, files = Results(), FileFacts(folder)
    last, memories = _last_run(folder / "state", results)
    # A plant with no history has only its fetched weather.
    read = list(files.read(settings, last.files)) if settings.files or not settings.weather else []
    versions, pieces = [version for version, _ in read], [piece for _, piece in read]
    results.notes += [
        f"Lines were left out, such as {v.refusal.text}" for v in versions if v.refusal
    ]
    of_files = Archive.of(pieces)
    weather = FetchedWeather.of(settings, of_files, at, now, show)
    if weather.history:
        versions.append(files.keep("weather", weather.history))
    facts = Archive({**of_files.streams, **weather.history}, dict(last.backfills))
    if memories and versions != last.files:
        old = Archive.of([files.kept(version) or {} for version in last.files])
        learnt_until = max(memory.reached for memory in memories.values())
        facts = facts.after(replace(old, backfills=facts.backfills), learnt_until)
    is_a_repeat = versions == last.files and _on_one_day(settings, last.now, now)
    is_a_repeat &= weather.newest_at <= last.weather_at
    is_a_repeat &= all(memory.reached <= last.now for memory in memories.values())
    header = _Header(
        files=versions,
        backfills=list(facts.backfills.items()),
        now=last.now if is_a_repeat else now,
        weather_at=weather.newest_at,
    )
    run = _Run(weather.with_newest(facts), at, now if at else header.now, run_calls, results)
    kept = {}
    pools = _with_their_quotas(settings, facts, memories, at or now)
    for number, pool in enumerate(pools):
        show(f"Learning {_name_of(pool)}", number / len(pools) or None)
        if memory := run.forecast(pool, memories.get(pool.key)):
            kept[pool.key] = saving.packed_memory(memory)
    results.messages = weather.warned(results.messages)
    saving.write_file(folder / "state", header.model_dump(), kept)
    files.keep_only(versions)
    return results


@dataclass(frozen=True)
class _Run:
    facts: Archive
    at: int | None
    now: int
    run_calls: RunCalls
    results: Results

    def forecast(self, pool: Pool, last: Memory | None) -> Memory | None:
        """Add a pool's forecasts to the results. Returns the memory for the next run."""
        is_present = self.at is None or self.at >= self.now
        facts = in_hand(self.facts, pool, self.now) if is_present else self.facts
        when = self.at or issue_time(facts, pool, self.now) or self.now
        newest = {one.name: facts.last_arrival([own_stream(one)], when) for one in pool.members}
        for series in (one for one in pool.members if newest[one.name] is None):
            lacks = f"{series.name} has no reading up to {stamp(when)}"
            if series.capacity_mw and (run := facts.last_arrival(driver_streams(series), when)):
                newest[series.name] = run
                self.results.notes.append(f"{lacks}, so it is forecast from its weather alone.")
            else:
                self.results.problems.append(f"{lacks}. Run `winnow check`.")
        if not any(newest.values()):
            return last
        try:
            start = last if last and _can_go_on(last, pool, when) else Memory.before(when)
            memory = start.advanced(facts, pool, when, self.run_calls, every_update=False)
            for product in pool.kind.schedule.products(pool.members[0]):
                self.results.messages += memory.predict(facts, pool, product, self.run_calls)
        except Exception as error:  # One series stops no other.
            log.exception("%s failed", pool.key)
            self.results.problems.append(f"{_name_of(pool)} failed: {error!r}")
            return last
        if self.at is None and when < self.now and _has_gates(pool):
            self.results.notes.append(
                f"The files of {_name_of(pool)} end in the past, so this is as of the last gate "
                "that they allow. For tomorrow, add the newest rows or give --at now."
            )
        # A look back, or far beyond the readings, leaves what was learnt as it was.
        reach = max(filter(None, newest.values())) + 2 * max(DAY, Grid.of(pool.members[0]).step)
        is_beyond = self.at is not None and when > min(reach, self.now)
        return last if is_beyond or (last and when < last.reached) else memory


def _with_their_quotas(
    settings: Settings, facts: Archive, memories: dict[str, Memory], at: int
) -> list[Pool]:
    """Each pool runs by itself, so the pretrained model's quota is shared out beforehand."""
    pools, state = pools_of(settings), State()
    users = [series for pool in pools for series in pretrained_users(pool)]
    if len(users) <= settings.pretrained_quota:
        return pools
    for memory in memories.values():
        state |= memory.state
    ages, gains = state.every(Age), state.every(Gain)
    for series in (one for one in users if one.name not in ages):
        days = set(Grid.of(series).day(facts.outline(own_stream(series), at, at)).tolist())
        ages[series.name] = Age(at=at, days=len(days), first_trained_at=at)
    chosen = {one.name for one in within_quota(users, ages, gains, settings.pretrained_quota, at)}
    return [replace(pool, pretrained_quota=len(chosen & pool.numbers.keys())) for pool in pools]


def _last_run(path: Path, results: Results) -> tuple[_Header, dict[str, Memory]]:
    try:
        header, parts = saving.read_file(path)
        return _Header(**header), {key: saving.unpacked_memory(p) for key, p in parts.items()}
    except saving.DamagedFile as damaged:
        results.notes.append(f"{damaged} Everything was learnt again from the files.")
    except FileNotFoundError:
        pass
    return _Header(), {}


def _on_one_day(settings: Settings, earlier: int, later: int) -> bool:
    grids = {series.timezone: Grid.of(series) for series in settings.series.values()}
    return earlier <= later and all(g.day(earlier) == g.day(later) for g in grids.values())


def _can_go_on(memory: Memory, pool: Pool, at: int) -> bool:
    """Not where it knows too much, or is too long ago."""
    return 0 <= at - memory.reached <= (_MOST_DAYS_MADE_UP * DAY if _has_gates(pool) else EVER)


def _has_gates(pool: Pool) -> bool:
    return pool.kind.schedule.main_product.has_gates(pool.members[0])


def _name_of(pool: Pool) -> str:
    return pool.members[0].name + " and its pool" * (len(pool.members) > 1)
