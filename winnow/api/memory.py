"""What the store would hold of some pools, in memory, and the schedule's steps run on it."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from copy import copy
from dataclasses import dataclass, field, fields
from functools import partial
from itertools import groupby
from typing import Any

from winnow.forecaster.message import Prediction, Request
from winnow.forecaster.outcome import Job, OpenForecast, Outcome, SentFigures
from winnow.forecaster.outside.answer import unanswered
from winnow.forecaster.outside.mixing import has_pretrained
from winnow.forecaster.outside.pretrained import ask_pretrained, coming_gates
from winnow.forecaster.outside.quota import pretrained_users, within_quota
from winnow.forecaster.pool import Pool
from winnow.forecaster.state import State
from winnow.forecaster.state.outside import Age, Gain
from winnow.forecaster.state.shared import Advised
from winnow.forecaster.train import train
from winnow.progress import Show, show_nothing
from winnow.schedule.agenda import Agenda
from winnow.schedule.cursor import Cursor, Firing
from winnow.schedule.settlement import ripe_forecasts
from winnow.schedule.tasks import Phase, Step, Task, tasks_of_pools
from winnow.schemas.outputs import Forecast, Output, Score
from winnow.schemas.series import Series
from winnow.timeline.archive import Archive
from winnow.trading.corrections import FORECASTS_SEARCHED, correct
from winnow.trading.issuing import advice, forecasts, issued
from winnow.trading.settlement import settle
from winnow.valuation.revalue import revalue

log = logging.getLogger(__name__)

RunCalls = Callable[[list[Callable[[], Any]]], list[Any]]
"""Makes a job's calls, here or in other processes, and gives their results in order."""

NOTHING_AHEAD = "there are no recent readings or, for an auction, no row for the next round"
"""Why `predict` can give a series nothing."""
_SCORES_KEPT = 400


class Cursors(dict[str, Cursor]):
    """Each task's cursor, by its key."""

    def begin(self, tasks: Iterable[str], start: int) -> None:
        for task in tasks:
            self.setdefault(task, Cursor(task, start - 1))

    def changed(self, known: Mapping[str, Cursor]) -> dict[str, Cursor]:
        return {task: cursor for task, cursor in self.items() if known.get(task) is not cursor}


@dataclass
class Memory:
    """Some pools' state after every step that fell due up to `reached`."""

    reached: int
    state: State = field(default_factory=State)
    cursors: Cursors = field(default_factory=Cursors)
    open: dict[OpenForecast, SentFigures] = field(default_factory=dict)
    forecasts: dict[str, tuple[Forecast, ...]] = field(default_factory=dict)
    """Each market's newest, for corrections. Oldest first, like the scores."""
    scores: dict[str, tuple[Score, ...]] = field(default_factory=dict)
    """Each series' newest."""

    @classmethod
    def before(cls, start: int) -> "Memory":
        """One that has learnt nothing, and whose first steps fall due at `start`."""
        return cls(start - 1)

    def advanced(
        self,
        facts: Archive,
        pools: Sequence[Pool],
        until: int,
        run_calls: RunCalls,
        sent: list[Output] | None = None,
        every_update: bool = True,
        show: Show = show_nothing,
    ) -> "Memory":
        """A copy that has also run the steps up to and including `until`.

        Their messages are added to `sent`. Without `every_update`, a product other than the main
        one skips to its last gate.
        """
        assert until >= self.reached, "what has been learnt cannot be unlearnt"
        new = Memory(**{one.name: copy(getattr(self, one.name)) for one in fields(self)})
        tasks = [task for task in tasks_of_pools(pools) if task.phase is not Phase.INSPECT]
        # Where only the past or the settings have changed, that is dealt with at `until` itself.
        start = min(self.reached + 1, until)
        agenda = Agenda(run := _Run(new, facts, pools, run_calls), tasks, start)
        for task in () if every_update else tasks:
            if (
                task.phase is Phase.FORECAST
                and task.product is not task.pool.kind.schedule.main_product
            ):
                last, cursor = (
                    task.product.oldest_open_gate(task.series, until),
                    new.cursors[task.key],
                )
                new.cursors[task.key] = cursor._replace(done=max(cursor.done, last - 1))
        agenda.run_alone(until + 1, partial(run.do, sent), show)
        new.reached = until
        return new

    def predict(
        self, facts: Archive, pools: Sequence[Pool], product: str, run_calls: RunCalls
    ) -> list[Output]:
        """Each series' forecast of a product as of `reached`, with its advice. Nothing is kept."""
        state, sent, opened = State(self.state), list[Output](), dict[str, SentFigures]()
        tasks = [
            task
            for task in tasks_of_pools(pools)
            if task.phase is Phase.FORECAST and task.product.name == product
        ]
        for _, group in groupby(sorted(tasks, key=_batch_of), _batch_of):
            own = list(group)
            for outcome in self._forecasts(facts, state, own, run_calls):
                state |= outcome.state
                opened |= {one.id: figures for one, figures in outcome.opened.items()}
                sent += outcome.messages
        later = [task.series for task in tasks if task.series.is_advised_later]
        state = State({key: value for key, value in state.items() if key.type is not Advised})
        return sent + [
            m for one in advice(facts, state, later, lambda _: opened) for m in one.messages
        ]

    def _forecasts(
        self, facts: Archive, state: State, tasks: list[Task], run_calls: RunCalls
    ) -> list[Outcome]:
        at, pool, product = self.reached, tasks[0].pool, tasks[0].product
        requests = [Request(task.series, at) for task in tasks]
        made = forecasts(facts, state, pool, product, requests)
        if pool.pretrained and product is pool.kind.schedule.main_product:
            # No gate waits here, so the pretrained model is asked wherever it has no answer yet.
            unasked = {task.series.name for task in tasks} - {
                one.message.series
                for one in made
                if isinstance(one, Prediction) and has_pretrained(one.distribution)
            }
            if lacking := [(one, at) for one in self.chosen([pool], at) if one.name in unasked]:
                job = ask_pretrained(facts, state, lacking, pool.pretrained, at)
                state = State(state | job.finish(run_calls(job.calls)).state)
                made = forecasts(facts, state, pool, product, requests)
        return [issued(state, pool, one) for one in made]

    def chosen(self, pools: Sequence[Pool], at: int) -> list[Series]:
        """The series that the pretrained model is to forecast at that time."""
        ages, gains = self.state.every(Age), self.state.every(Gain)
        return [
            series
            for pool in pools
            for series in within_quota(
                pretrained_users(pool), ages, gains, pool.pretrained_quota, at
            )
        ]


def _batch_of(task: Task) -> tuple[int, str, str]:
    """The forecasts that are alike in this are made in one call. Its order is a gate's."""
    return task.depth, task.pool.key, task.product.name


class _Run:
    """A memory at work. It is the schedule's `Ledger`."""

    def __init__(
        self, memory: Memory, facts: Archive, pools: Sequence[Pool], run_calls: RunCalls
    ) -> None:
        self.facts, self.cursors = facts, memory.cursors
        self._memory, self._pools, self._run_calls = memory, pools, run_calls

    def changes(self) -> tuple[int, int]:
        return 0, 0

    def unsettled(self, series: str) -> list[OpenForecast]:
        own = (forecast for forecast in self._memory.open if forecast.series == series)
        return sorted(own, key=lambda forecast: (forecast.issued_at, forecast.id))

    def do(self, sent: list[Output] | None, steps: list[Step]) -> list[Cursor]:
        """Run steps of one time and phase, add their messages to `sent`, and give their cursors."""
        together = steps[0].task.phase is Phase.FORECAST
        batches: dict[object, list[Step]] = defaultdict(list)
        for step in steps:
            batches[_batch_of(step.task) if together else step.task].append(step)
        for batch in batches.values():
            name, alerts = batch[0].task.series.name, Firing()
            try:
                outcomes = self._forecast(batch) if together else [self._learn(batch[0])]
            except BrokenExecutor:
                raise
            except Exception as error:  # As in the service, the next steps go on without it.
                log.exception("%s failed", batch[0].task.key)
                outcomes, alerts = [], {name: {"step_failed": repr(error)}}
            for outcome in outcomes:
                self._keep(outcome, batch[0].task.pool)
                if sent is not None:
                    sent += outcome.messages
            self.cursors |= {step.task.key: step.moved._replace(alerts=alerts) for step in batch}
        return [self.cursors[step.task.key] for step in steps]

    def _forecast(self, steps: list[Step]) -> list[Outcome]:
        state, task = self._memory.state, steps[0].task
        requests = [Request(step.task.series, step.due) for step in steps]
        made = forecasts(self.facts, state, task.pool, task.product, requests)
        return [issued(state, task.pool, one) for one in made]

    def _learn(self, step: Step) -> Outcome:
        facts, state, series, at = self.facts, self._memory.state, step.task.series, step.due
        work: Outcome | Job
        match step.task.phase:
            case Phase.SETTLE:
                ripe = ripe_forecasts(
                    facts, series, self.unsettled(series.name), step.cursor.done, at
                )
                work = settle(facts, state, series, {f: self._memory.open[f] for f in ripe}, at)
            case Phase.CORRECT:
                work = correct(
                    facts, state, series, at, partial(self._forecasts_until, series.name)
                )
            case Phase.REVALUE:
                work = revalue(facts, state, series, at, step.seed, step.afresh)
            case Phase.TRAIN:
                product, backfills = step.task.product, step.seen.backfills
                work = train(facts, state, step.task.pool, product, at, step.seed, backfills)
            case Phase.PRETRAINED:
                gates = unanswered(
                    state, coming_gates(self._memory.chosen(self._pools, at), at, at)
                )
                source = str(step.task.pool.pretrained)
                work = ask_pretrained(facts, state, gates, source, at) if gates else Outcome()
            case Phase.ADVISE:
                opened = {one.id: sent for one, sent in self._memory.open.items()}
                (work,) = advice(facts, state, [series], lambda _: opened)
        return work.finish(self._run_calls(work.calls)) if isinstance(work, Job) else work

    def _forecasts_until(self, series: str, until: int) -> list[Forecast]:
        newest_first = reversed(self._memory.forecasts.get(series, ()))
        return [one for one in newest_first if one.issued_at.timestamp() <= until]

    def _keep(self, outcome: Outcome, pool: Pool) -> None:
        memory, closed = self._memory, set(outcome.closed)
        memory.state |= outcome.state
        if closed:
            memory.open = {one: sent for one, sent in memory.open.items() if one.id not in closed}
        memory.open |= outcome.opened
        for message in outcome.messages:
            if isinstance(message, Forecast) and pool.kind.schedule.corrects:
                earlier = memory.forecasts.get(message.series, ())
                memory.forecasts[message.series] = (*earlier, message)[-FORECASTS_SEARCHED:]
            elif isinstance(message, Score):
                scores = memory.scores.get(message.series, ())
                memory.scores[message.series] = (*scores, message.sealed())[-_SCORES_KEPT:]
