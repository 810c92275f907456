"""Tasks: the lines of work that the settings call for. A step is a task at one due time."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import Any
from zlib import crc32

from pydantic_core import to_json

from winnow.kinds.kind import Kind
from winnow.kinds.products import Product
from winnow.kinds.pruned_kind import PrunedKind
from winnow.kinds.registry import KINDS
from winnow.models.model import Model
from winnow.schemas.inputs import DRIVER_TOPICS
from winnow.schemas.series import Series
from winnow.schemas.settings import Settings
from winnow.store.cursors import Cursor
from winnow.store.store import Outcome
from winnow.timeline.facts import Stream

_SHAPES_A_MODEL = {"name", "kind", "learner", "boosting", "resolution", "timezone"}
_SHAPES_A_HISTORY = {
    "kind", "resolution", "timezone", "capacity_mw", "drivers", "parts", "cut_out_ms",
}  # fmt: skip
_CALENDAR = {"calendar", "holidays", "workdays"}
_FEEDS_A_MODEL = _SHAPES_A_MODEL | _SHAPES_A_HISTORY | _CALENDAR | {"sisters", "retention"}
_VALUES_A_DAY = _FEEDS_A_MODEL | {"money", "objective"}


class Phase(IntEnum):
    """Steps that fall due at the same moment run in this order."""

    SETTLE = 0
    CORRECT = 1
    INSPECT = 2
    REVALUE = 3
    TRAIN = 4
    FORECAST = 5

    @property
    def label(self) -> str:
        """Its name in keys, metrics and messages."""
        return self.name.lower()

    @property
    def routine(self) -> bool:
        """Whether it runs at the start, before each gate, and again after backfill."""
        return self.heavy or self is Phase.INSPECT

    @property
    def heavy(self) -> bool:
        """Whether its work goes to the process pool."""
        return self in (Phase.REVALUE, Phase.TRAIN)


@dataclass(frozen=True, eq=False)
class Pool:
    """Series that share their models. By default, one."""

    key: str
    members: tuple[Series, ...]

    @cached_property
    def shape(self) -> int:
        """A checksum of the settings under which a stored model still makes sense."""
        return _checksum(self.members, _SHAPES_A_MODEL)


def _checksum(members: tuple[Series, ...], names: set[str]) -> int:
    """Defaults are left out, so that a release with a new setting changes no sum."""
    schedule = {"retention": {"every"}}
    tables = [
        one.model_dump(include=names, exclude=schedule, exclude_defaults=True) for one in members
    ]
    chosen = [sorted((k, v) for k, v in table.items() if v != {}) for table in tables]
    return crc32(to_json(chosen))


def history_shape(series: Series) -> int:
    """A checksum of the settings that decide how a series' facts are read."""
    return _checksum((series,), _SHAPES_A_HISTORY)


def own_stream(series: Series) -> Stream:
    """Where a series' readings are."""
    return Stream(KINDS[series.kind].topic, series.name)


def is_valued(series: Series) -> bool:
    """Whether its kind's training days can be valued."""
    return isinstance(KINDS[series.kind], PrunedKind)


def driver_streams(series: Series) -> list[Stream]:
    """Where its weather and indicators may be."""
    return [Stream(topic, source) for source in series.sources for topic in DRIVER_TOPICS]


@dataclass(frozen=True, eq=False)
class Task:
    """One phase of one series. A training belongs to a pool, and `series` is its first member."""

    phase: Phase
    series: Series
    pool: Pool
    product: Product

    @property
    def kind(self) -> Kind:
        """The plug of its series."""
        return KINDS[self.series.kind]

    @cached_property
    def candidates(self) -> tuple[type[Model], ...]:
        """The models that compete for its product, the naive one first."""
        return self.kind.candidates(self.series, self.product.name)

    @cached_property
    def key(self) -> str:
        """Its name in the store and on the steps topic."""
        owner = self.pool.key if self.phase is Phase.TRAIN else self.series.name
        return f"{self.phase.label}/{self.product.name}/{owner}"

    @cached_property
    def recipe(self) -> int:
        """A checksum of the settings whose change makes a routine task begin afresh."""
        if self.phase is Phase.TRAIN:
            return _checksum(self.pool.members, _FEEDS_A_MODEL | self.product.settings)
        if self.phase is Phase.REVALUE:
            return _checksum((self.series,), _VALUES_A_DAY | self.product.settings)
        return history_shape(self.series)

    @cached_property
    def fingerprint(self) -> int:
        """The same, and for a training its candidates too: a new one is trained alone."""
        names = [model.name for model in self.candidates] if self.phase is Phase.TRAIN else []
        return crc32(to_json(names), self.recipe)

    @cached_property
    def triggers(self) -> list[Stream]:
        """The streams whose every arrival makes a step due."""
        if self.phase is Phase.CORRECT or (
            self.phase is Phase.INSPECT and self.product.on_readings
        ):
            return [own_stream(self.series)]
        if self.phase is Phase.TRAIN and self.product.on_readings:
            return [own_stream(series) for series in self.pool.members]
        if self.phase is Phase.FORECAST:
            readings = [own_stream(self.series)] if self.product.on_readings else []
            return readings + (driver_streams(self.series) if self.product.on_drivers else [])
        return []

    @cached_property
    def inputs(self) -> list[Stream]:
        """The streams whose news can change when it is due."""
        if self.phase is Phase.SETTLE:
            return [own_stream(self.series)]
        if not self.phase.routine:
            return self.triggers
        members = self.pool.members if self.phase is Phase.TRAIN else (self.series,)
        return sorted({s for one in members for s in (own_stream(one), *driver_streams(one))})


@dataclass(frozen=True)
class Step:
    """The work of a task that falls due at one moment."""

    task: Task
    due: int
    cursor: Cursor
    seen: int | None = None
    """On the wall clock, a mark of the news that this step deals with."""
    now: int | None = None
    """On the wall clock, when the step was taken up."""
    backfills: int = 0
    """On the wall clock, how often its inputs have had old facts."""
    behind: bool = False
    """Whether records from before its gate still wait to be stored."""
    revises: bool = False
    """Whether it revises what such a step sent, and leaves the schedule where it is."""

    @property
    def seed(self) -> int:
        """The same whenever this step runs."""
        return crc32(f"{self.task.key}/{self.due}".encode()) >> 1


@dataclass(frozen=True)
class Job:
    """A heavy step: calls that need no store, and what to make of their results."""

    calls: list[Callable[[], Any]]
    finish: Callable[[list[Any]], Outcome]


def pools_of(settings: Settings) -> list[Pool]:
    """The pools, each with its members in the order of their names."""
    members = defaultdict(list)
    for name, series in sorted(settings.series.items()):
        members[f"pool:{series.pool}" if series.pool else f"series:{name}"].append(series)
    return [Pool(key, tuple(series)) for key, series in members.items()]


def tasks_of(settings: Settings) -> list[Task]:
    """Every task that the settings call for."""
    tasks = []
    for pool in pools_of(settings):
        first = pool.members[0]
        kind = KINDS[first.kind]
        products = kind.products(first)
        tasks += [Task(Phase.TRAIN, first, pool, product) for product in products]
        for series in pool.members:
            tasks += [Task(Phase.FORECAST, series, pool, product) for product in products]
            tasks += [Task(p, series, pool, products[0]) for p in (Phase.SETTLE, Phase.INSPECT)]
            if kind.feedback:
                tasks.append(Task(Phase.CORRECT, series, pool, products[0]))
            if is_valued(series) and series.retention.enabled:
                tasks.append(Task(Phase.REVALUE, series, pool, products[0]))
    return tasks
