"""Tasks: the lines of work that the settings call for. A step is a task at one due time."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from zlib import crc32

from pydantic_core import to_json

from winnow.forecaster.outside.quota import pretrained_users
from winnow.forecaster.pool import Pool, history_shape, pool_key, pools_of, valuation_recipe
from winnow.forecaster.streams import driver_streams, own_stream
from winnow.kinds.candidates import candidates, names_of
from winnow.kinds.parts.products import Product
from winnow.kinds.registry import kind_of
from winnow.schedule.cursor import Cursor, Seen
from winnow.schemas.series import Series
from winnow.schemas.settings import Settings
from winnow.timeline.facts import Stream


class Phase(IntEnum):
    """Steps that fall due at the same moment run in this order."""

    SETTLE = 0
    CORRECT = 1
    INSPECT = 2
    REVALUE = 3
    TRAIN = 4
    PRETRAINED = 5
    FORECAST = 6
    ADVISE = 7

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
        return self in (Phase.REVALUE, Phase.TRAIN, Phase.PRETRAINED)


@dataclass(frozen=True, eq=False)
class Task:
    """One phase of one series. A training belongs to a pool, and `series` is its first member."""

    phase: Phase
    series: Series
    pool: Pool
    product: Product
    fleet: tuple[Series, ...] = ()
    """For the pretrained model, all the series that share its quota."""

    @cached_property
    def key(self) -> str:
        """Its name in the store and the log."""
        if self.fleet:
            return self.phase.label
        owner = self.pool.key if self.phase is Phase.TRAIN else self.series.name
        return _key(self.phase, self.product, owner)

    @cached_property
    def fingerprint(self) -> int:
        """A checksum of the settings whose change makes a routine task due at once."""
        if self.phase is Phase.TRAIN:
            names = names_of(candidates(self.series, self.product.name))
            return crc32(to_json(names + self.pool.hindcasts), self.pool.recipe(self.product))
        if self.phase is Phase.REVALUE:
            return valuation_recipe(self.series, self.product)
        return 0 if self.fleet else history_shape(self.series)

    @cached_property
    def depth(self) -> int:
        """Of one phase's steps that fall due together, the shallower run first."""
        if self.phase is Phase.TRAIN:
            return max(series.links.depth for series in self.pool.members)
        return self.series.links.depth if self.phase is Phase.FORECAST else 0

    @cached_property
    def needs(self) -> list[str]:
        """The tasks whose results it reads. Their steps that are due by its own go first."""
        if self.phase is Phase.ADVISE:
            series, bid = self.series, self.series.bid
            read = series.offer.price if series.offer else str(bid and bid.quantity)
            named = series, series.links.named[read]
            return [_key(Phase.FORECAST, _main(one), one.name) for one in named]
        members = {Phase.TRAIN: self.pool.members, Phase.FORECAST: (self.series,)}
        keys = set()
        for series in members.get(self.phase, ()):
            for name in (*series.shares, *series.inputs):
                other = series.links.named[name]
                owner = pool_key(other) if self.phase is Phase.TRAIN else name
                keys.add(_key(self.phase, self.product if series.members else _main(other), owner))
        return sorted(keys - {self.key})

    @cached_property
    def follows(self) -> list[str]:
        """Those of them whose every step makes one of its own due."""
        if self.phase is Phase.ADVISE:
            return self.needs[:1] if self.series.offer else self.needs
        return self.needs if self.series.members and not self.product.has_gates(self.series) else []

    @cached_property
    def triggers(self) -> list[Stream]:
        """The streams whose every arrival makes a step due."""
        if self.series.members:
            return []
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
        if self.series.members:
            return []
        if self.phase is Phase.SETTLE:
            return [own_stream(self.series)]
        if self.fleet or not self.phase.routine:
            return self.triggers
        members = self.pool.members if self.phase is Phase.TRAIN else (self.series,)
        return sorted({s for one in members for s in (own_stream(one), *driver_streams(one))})


@dataclass(frozen=True)
class Step:
    """The work of a task that falls due at one moment."""

    task: Task
    due: int
    cursor: Cursor
    """Where its task stood before it."""
    seen: Seen = Seen()  # noqa: RUF009
    """The settings and news that it deals with."""
    now: int | None = None
    """On the wall clock, when the step was taken up."""
    behind: bool = False
    """Whether records from before its gate still wait to be stored."""
    revises: bool = False
    """Whether it revises what such a step sent, and leaves the schedule where it is."""

    @property
    def afresh(self) -> bool:
        """Whether a routine step is its task's first, or first since backfill or new settings."""
        return self.seen != self.cursor.seen

    @property
    def moved(self) -> Cursor:
        """Where its task stands after it, with the alerts as they were."""
        return self.cursor._replace(done=self.due, version=self.cursor.version + 1, seen=self.seen)

    @property
    def seed(self) -> int:
        """The same whenever this step runs."""
        return crc32(f"{self.task.key}/{self.due}".encode()) >> 1


def tasks_of(settings: Settings) -> list[Task]:
    """Every task that the settings call for."""
    return tasks_of_pools(pools_of(settings))


def tasks_of_pools(pools: Sequence[Pool]) -> list[Task]:
    """Those of each pool and its members, and one for the pretrained model, if any may use it."""
    tasks = [task for pool in pools for task in _tasks_of_pool(pool)]
    users = [(one, pool) for pool in pools for one in pretrained_users(pool)]
    if users:
        (first, pool), fleet = users[0], tuple(series for series, _ in users)
        tasks.append(Task(Phase.PRETRAINED, first, pool, pool.kind.schedule.main_product, fleet))
    return tasks


def _tasks_of_pool(pool: Pool) -> list[Task]:
    first, kind = pool.members[0], pool.kind
    products = kind.schedule.products(first)
    tasks = [Task(Phase.TRAIN, first, pool, product) for product in products]
    for series in pool.members:
        tasks += [Task(Phase.FORECAST, series, pool, product) for product in products]
        phases = [Phase.SETTLE, *[Phase.INSPECT] * (not series.members)]
        phases += [Phase.ADVISE] * series.is_advised_later
        phases += [Phase.CORRECT] * kind.schedule.corrects
        phases += [Phase.REVALUE] * (kind.retention is not None and series.retention.enabled)
        tasks += [Task(phase, series, pool, products[0]) for phase in phases]
    return tasks


def _key(phase: Phase, product: Product, owner: str) -> str:
    return f"{phase.label}/{product.name}/{owner}"


def _main(series: Series) -> Product:
    return kind_of(series).schedule.main_product
