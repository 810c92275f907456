"""Learn and forecast for one group of pools: those whose series read each other."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from winnow.api.memory import Memory, RunCalls
from winnow.batch.scenarios import named, under_scenario
from winnow.forecaster.plans import late_plans
from winnow.forecaster.pool import Pool, pool_key
from winnow.forecaster.streams import driver_streams, own_stream
from winnow.schedule.default_times import in_hand, issue_time
from winnow.schemas.durations import DAY, EVER
from winnow.schemas.outputs import Forecast, Output, stamp
from winnow.timeline.archive import Archive, Piece
from winnow.timeline.grid import Grid

log = logging.getLogger(__name__)

_MOST_DAYS_MADE_UP = 60
"""After a longer pause, training anew is quicker than going through each gate since."""


@dataclass
class Results:
    """What a run has for its user."""

    messages: list[Output] = field(default_factory=list)
    """Forecasts, bids and offers."""
    scenarios: list[Forecast] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Why a series has no forecast."""


def linked_groups(pools: Sequence[Pool]) -> list[list[Pool]]:
    """The smallest groups in which no series reads one of another group."""
    number = {pool.key: place for place, pool in enumerate(pools)}
    ties = [
        (number[pool.key], number[pool_key(other)])
        for pool in pools
        for series in pool.members
        for other in (series, *series.links.named.values())
    ]
    graph = coo_array((np.ones(len(ties)), tuple(np.transpose(ties))))
    groups = defaultdict(list)
    for pool, group in zip(pools, connected_components(graph, directed=False)[1], strict=True):
        groups[group].append(pool)
    return list(groups.values())


@dataclass(frozen=True)
class Run:
    """What all the groups of one run share."""

    facts: Archive
    at: int | None
    now: int
    scenarios: Mapping[str, Piece]
    run_calls: RunCalls
    results: Results

    def forecast(self, pools: list[Pool], last: Memory | None) -> Memory | None:
        """Add a group's forecasts to the results. Returns the memory for the next run."""
        facts = self.facts
        for pool in pools if self.at is None or self.at >= self.now else ():
            facts = in_hand(facts, pool, self.now)
        when = self.at or _issue_time(facts, pools, self.now) or self.now
        if (newest := self._newest_fact(facts, pools, when)) is None:
            return last
        try:
            start = last if last and _can_go_on(last, pools, when) else Memory.before(when)
            memory = start.advanced(facts, pools, when, self.run_calls, every_update=False)
            self._predict(facts, pools, memory)
        except Exception as error:  # One series stops no other.
            log.exception("%s failed", pools[0].key)
            self.results.problems.append(f"{name_of(pools)} failed: {error!r}")
            return last
        if self.at is None and when < self.now and _has_gates(pools):
            self.results.notes.append(
                f"The files of {name_of(pools)} end in the past, so this is as of the last gate "
                "that they allow. For tomorrow, add the newest rows or give --at now."
            )
        self.results.notes += late_plans(facts, [s for pool in pools for s in pool.members], when)
        # A look back, or far beyond the readings, leaves what was learnt as it was.
        reach = newest + 2 * max(DAY, Grid.of(pools[0].members[0]).step)
        is_beyond = self.at is not None and when > min(reach, self.now)
        return last if is_beyond or (last and when < last.reached) else memory

    def _newest_fact(self, facts: Archive, pools: list[Pool], when: int) -> int | None:
        """The last reading up to `when`, or a new plant's last weather. It notes who has none."""
        times = []
        for series in (one for pool in pools for one in pool.members if not one.members):
            lacks = f"{series.name} has no reading up to {stamp(when)}"
            if reading := facts.last_arrival([own_stream(series)], when):
                times.append(reading)
            elif series.capacity_mw and (run := facts.last_arrival(driver_streams(series), when)):
                times.append(run)
                self.results.notes.append(f"{lacks}, so it is forecast from its weather alone.")
            else:
                self.results.problems.append(f"{lacks}. Run `winnow check`.")
        return max(times, default=None)

    def _predict(self, facts: Archive, pools: list[Pool], memory: Memory) -> None:
        products = [p.name for pool in pools for p in pool.kind.schedule.products(pool.members[0])]
        for product in dict.fromkeys(products):
            self.results.messages += memory.predict(facts, pools, product, self.run_calls)
        read = {s for pool in pools for series in pool.members for s in driver_streams(series)}
        for name, scenario in self.scenarios.items():
            if read & scenario.keys():
                other = under_scenario(facts, scenario, memory.reached)
                made = memory.predict(other, pools, products[0], self.run_calls)
                self.results.scenarios += [named(m, name) for m in made if isinstance(m, Forecast)]


def name_of(pools: list[Pool]) -> str:
    """For a person."""
    others = " and the series tied to it" if len(pools) > 1 else " and its pool"
    return pools[0].members[0].name + others * (len(pools) + len(pools[0].members) > 2)


def _issue_time(facts: Archive, pools: list[Pool], now: int) -> int | None:
    """Prices that only settle an offer may well reach further than its series' weather."""
    leading = [
        pool
        for pool in pools
        if any(one.links.uses != {"advice"} or one.is_advised_later for one in pool.members)
    ]
    return max(filter(None, (issue_time(facts, pool, now) for pool in leading)), default=None)


def _can_go_on(memory: Memory, pools: list[Pool], at: int) -> bool:
    """Not where it knows too much, or is too long ago."""
    return 0 <= at - memory.reached <= (_MOST_DAYS_MADE_UP * DAY if _has_gates(pools) else EVER)


def _has_gates(pools: list[Pool]) -> bool:
    return pools[0].kind.schedule.main_product.has_gates(pools[0].members[0])
