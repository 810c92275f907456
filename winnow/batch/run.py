"""One run: read what is new, learn from it, forecast, and keep what was learnt."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from pydantic import BaseModel

from winnow.api import saving
from winnow.api.memory import Memory, RunCalls
from winnow.batch.file_facts import FileFacts, FileVersion
from winnow.batch.groups import Results, Run, linked_groups, name_of
from winnow.batch.weather import FetchedWeather
from winnow.forecaster.outside.quota import pretrained_users, within_quota
from winnow.forecaster.pool import Pool, pools_of
from winnow.forecaster.state import State
from winnow.forecaster.state.outside import Age, Gain
from winnow.forecaster.streams import own_stream
from winnow.progress import Show, show_nothing
from winnow.schemas.settings import Settings
from winnow.timeline.archive import Archive, Piece
from winnow.timeline.facts import Stream
from winnow.timeline.grid import Grid


class _Header(BaseModel):
    """What the folder's `state` holds beside each group's memory."""

    files: list[FileVersion] = []
    backfills: list[tuple[Stream, int]] = []
    now: int = 0
    """When the files were first seen as they are, on the day of the last run."""
    weather_at: int = 0
    """When the newest fetched run came out."""


def next_forecasts(
    settings: Settings,
    folder: Path,
    at: int | None,
    now: int,
    run_calls: RunCalls,
    show: Show = show_nothing,
    scenarios: Mapping[str, Piece] | None = None,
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
    as_of = now if at else header.now
    run = Run(facts.with_piece(weather.newest), at, as_of, scenarios or {}, run_calls, results)
    kept = {}
    groups = linked_groups(_with_their_quotas(settings, facts, memories, at or now))
    for number, pools in enumerate(groups):
        show(f"Learning {name_of(pools)}", number / len(groups) or None)
        if memory := run.forecast(pools, memories.get(pools[0].key)):
            kept[pools[0].key] = saving.packed_memory(memory)
    results.messages = weather.warned(results.messages)
    saving.write_file(folder / "state", header.model_dump(), kept)
    files.keep_only(versions)
    return results


def _with_their_quotas(
    settings: Settings, facts: Archive, memories: dict[str, Memory], at: int
) -> list[Pool]:
    """Pools run apart, so the pretrained model's quota is shared out beforehand."""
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
