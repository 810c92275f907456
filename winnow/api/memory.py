"""What the store would hold of one pool, in memory, and the schedule's steps run on it."""

import logging
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import BrokenExecutor
from copy import copy
from dataclasses import dataclass, field, fields
from functools import partial
from itertools import groupby
from typing import Any

from winnow.forecaster.message import Request
from winnow.forecaster.outcome import Job, OpenForecast, Outcome, SentFigures
from winnow.forecaster.outside.answer import unanswered
from winnow.forecaster.outside.mixing import has_pretrained
from winnow.forecaster.outside.pretrained import ask_pretrained, coming_gates
from winnow.forecaster.outside.quota import pretrained_users, within_quota
from winnow.forecaster.pool import Pool
from winnow.forecaster.predict import predict
from winnow.forecaster.state import State
from winnow.forecaster.state.outside import Age, Gain
from winnow.forecaster.train import train
from winnow.kinds.parts.products import Product
from winnow.progress import Show, show_nothing
from winnow.schedule.agenda import Agenda
from winnow.schedule.cursor import Cursor, Firing
from winnow.schedule.settlement import ripe_forecasts
from winnow.schedule.tasks import Phase, Step, tasks_of_pools
from winnow.schemas.outputs import Forecast, Output, Score
from winnow.schemas.series import Series
from winnow.timeline.archive import Archive
from winnow.trading.bids import with_bids
from winnow.trading.corrections import FORECASTS_SEARCHED, correct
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
    """One pool's state after every step that fell due up to `reached`."""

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
        pool: Pool,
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
        tasks = [task for task in tasks_of_pools([pool]) if task.phase is not Phase.INSPECT]
        # Where only the past or the settings have changed, that is dealt with at `until` itself.
        start = min(self.reached + 1, until)
        agenda = Agenda(run := _Run(new, facts, pool, run_calls), tasks, start)
        for task in () if every_update else tasks:
            if task.phase is Phase.FORECAST and task.product is not pool.kind.schedule.main_product:
                last, cursor = (
                    task.product.oldest_open_gate(task.series, until),
                    new.cursors[task.key],
                )
                new.cursors[task.key] = cursor._replace(done=max(cursor.done, last - 1))
        agenda.run_alone(until + 1, partial(run.do, sent), show)
        new.reached = until
        return new

    def predict(
        self, facts: Archive, pool: Pool, product: Product, run_calls: RunCalls
    ) -> list[Output]:
        """Each member's forecast and bids as of `reached`. Nothing is kept of them."""
        at = self.reached
        requests = [Request(series, at) for series in pool.members]
        predictions = predict(facts, self.state, pool, product, requests)
        if pool.pretrained and product is pool.kind.schedule.main_product:
            # No gate waits here, so the pretrained model is asked wherever it has no answer yet.
            answered = {
                one.message.series for one in predictions if has_pretrained(one.distribution)
            }
            if lacking := [(one, at) for one in self.chosen(pool, at) if one.name not in answered]:
                job = ask_pretrained(facts, self.state, lacking, pool.pretrained, at)
                state = State(self.state | job.finish(run_calls(job.calls)).state)
                predictions = predict(facts, state, pool, product, requests)
        return [message for one in predictions for message in with_bids(one).messages]

    def chosen(self, pool: Pool, at: int) -> list[Series]:
        """The members that the pretrained model is to forecast at that time."""
        ages, gains = self.state.every(Age), self.state.every(Gain)
        return within_quota(pretrained_users(pool), ages, gains, pool.pretrained_quota, at)


class _Run:
    """A memory at work. It is the schedule's `Ledger`."""

    def __init__(self, memory: Memory, facts: Archive, pool: Pool, run_calls: RunCalls) -> None:
        self.facts, self.cursors = facts, memory.cursors
        self._memory, self._pool, self._run_calls = memory, pool, run_calls

    def changes(self) -> tuple[int, int]:
        return 0, 0

    def unsettled(self, series: str) -> list[OpenForecast]:
        own = (forecast for forecast in self._memory.open if forecast.series == series)
        return sorted(own, key=lambda forecast: (forecast.issued_at, forecast.id))

    def do(self, sent: list[Output] | None, steps: list[Step]) -> list[Cursor]:
        """Run steps of one time and phase, add their messages to `sent`, and give their cursors."""
        together = steps[0].task.phase is Phase.FORECAST
        for batch in [steps] if together else [[step] for step in steps]:
            name, alerts = batch[0].task.series.name, Firing()
            try:
                outcomes = self._forecast(batch) if together else [self._learn(batch[0])]
            except BrokenExecutor:
                raise
            except Exception as error:  # As in the service, the next steps go on without it.
                log.exception("%s failed", batch[0].task.key)
                outcomes, alerts = [], {name: {"step_failed": repr(error)}}
            for outcome in outcomes:
                self._keep(outcome)
                if sent is not None:
                    sent += outcome.messages
            self.cursors |= {step.task.key: step.moved._replace(alerts=alerts) for step in batch}
        return [self.cursors[step.task.key] for step in steps]

    def _forecast(self, steps: list[Step]) -> list[Outcome]:
        """All of a product's in one call."""
        outcomes: list[Outcome] = []
        by_product = sorted(steps, key=lambda step: step.task.product.name)
        for product, own in groupby(by_product, lambda step: step.task.product):
            requests = [Request(step.task.series, step.due) for step in own]
            predictions = predict(self.facts, self._memory.state, self._pool, product, requests)
            outcomes += map(with_bids, predictions)
        return outcomes

    def _learn(self, step: Step) -> Outcome:
        facts, state, series, at = self.facts, self._memory.state, step.task.series, step.due
        work: Outcome | Job
        match step.task.phase:
            case Phase.SETTLE:
                ripe = ripe_forecasts(facts, series, self.unsettled(series.name), at)
                work = settle(facts, state, series, {f: self._memory.open[f] for f in ripe}, at)
            case Phase.CORRECT:
                work = correct(
                    facts, state, series, at, partial(self._forecasts_until, series.name)
                )
            case Phase.REVALUE:
                work = revalue(facts, state, series, at, step.seed, step.afresh)
            case Phase.TRAIN:
                product, backfills = step.task.product, step.seen.backfills
                work = train(facts, state, self._pool, product, at, step.seed, backfills)
            case Phase.PRETRAINED:
                gates = unanswered(state, coming_gates(self._memory.chosen(self._pool, at), at, at))
                source = str(self._pool.pretrained)
                work = ask_pretrained(facts, state, gates, source, at) if gates else Outcome()
        return work.finish(self._run_calls(work.calls)) if isinstance(work, Job) else work

    def _forecasts_until(self, series: str, until: int) -> list[Forecast]:
        newest_first = reversed(self._memory.forecasts.get(series, ()))
        return [one for one in newest_first if one.issued_at.timestamp() <= until]

    def _keep(self, outcome: Outcome) -> None:
        memory, closed = self._memory, set(outcome.closed)
        memory.state |= outcome.state
        if closed:
            memory.open = {one: sent for one, sent in memory.open.items() if one.id not in closed}
        memory.open |= outcome.opened
        for message in outcome.messages:
            if isinstance(message, Forecast) and self._pool.kind.schedule.corrects:
                earlier = memory.forecasts.get(message.series, ())
                memory.forecasts[message.series] = (*earlier, message)[-FORECASTS_SEARCHED:]
            elif isinstance(message, Score):
                scores = memory.scores.get(message.series, ())
                memory.scores[message.series] = (*scores, message.sealed())[-_SCORES_KEPT:]
