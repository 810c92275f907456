"""One pool's settings and facts, and what a Forecaster has learnt from them."""

from dataclasses import dataclass, replace
from functools import cached_property

from threadpoolctl import threadpool_limits

from winnow.api.errors import ArgumentError
from winnow.api.memory import Memory
from winnow.api.threads import run_on_one_thread
from winnow.forecaster.pool import Pool, pools_of
from winnow.forecaster.streams import own_stream
from winnow.progress import progress_bar
from winnow.schemas.durations import DAY, EVER
from winnow.schemas.errors import UserError
from winnow.schemas.outputs import Output, Valuation, stamp
from winnow.schemas.settings import Settings
from winnow.timeline.archive import Archive, Piece
from winnow.timeline.facts import Stream
from winnow.valuation.revalue import as_in_force, review_now, valuation_message
from winnow.valuation.shapley import Budget


@dataclass(frozen=True)
class PoolData:
    """It never changes, so a call that fails leaves a Forecaster as it was."""

    settings: Settings
    sources: list[str]
    """Those that the first drivers had."""
    facts: Archive
    memories: tuple[Memory, ...] = ()
    """What had been learnt before the last update, if there was one, and what has been since."""

    @cached_property
    def pool(self) -> Pool:
        """All its series."""
        return pools_of(self.settings)[0]

    @property
    def readings(self) -> list[Stream]:
        """Each series' own stream."""
        return [own_stream(series) for series in self.pool.members]

    @property
    def end(self) -> int:
        """When the last reading became known."""
        return self.facts.last_arrival(self.readings, EVER) or 0

    def advance(self, memory: Memory, until: int, sent: list[Output] | None = None) -> Memory:
        """The memory after the steps up to `until`, whose messages are added to `sent`."""
        with threadpool_limits(1), progress_bar("Learning") as show:
            return memory.advanced(
                self.facts, [self.pool], until, run_on_one_thread, sent, show=show
            )

    def memory_at(self, at: int, shortcut: Memory | None = None) -> Memory:
        """Go on from the newest memory that knows nothing from after `at`, or else train anew.

        `shortcut` is what an earlier call gave, and may save repeating its steps.
        """
        start = next((one for one in reversed(self.memories) if one.reached <= at), None)
        if shortcut and (start.reached if start else at) <= shortcut.reached <= at:
            start = shortcut
        if start is None and self.facts.last_arrival(self.readings, at) is None:
            first = stamp(self.facts.next_arrival(self.readings, at) or 0)
            raise ArgumentError(f"No reading was known at {stamp(at)}. The first was at {first}.")
        return self.advance(start or Memory.before(at), at)

    @cached_property
    def valuations(self) -> list[Valuation]:
        """Each series' days and inputs as of the last memory, beside what that trains on."""
        memory, messages, reasons = self.memories[-1], [], []
        for series in self.pool.members:
            try:
                with threadpool_limits(1):
                    _, found, unvalued = review_now(
                        self.facts, memory.state, series, memory.reached, Budget(), seed=0
                    )
            except UserError as error:
                reasons.append(str(error))
                continue
            found = as_in_force(found, memory.state, series)
            messages.append(valuation_message(series, memory.reached, found, unvalued))
        if not messages:
            raise ArgumentError(reasons[0])
        return messages

    def updated(self, pieces: list[Piece]) -> "PoolData":
        """With more facts, and with the steps done up to just before their last gate.

        That gate's weather may come with the next call. Where facts come that the last update
        should have had, it is done again.
        """
        facts, start = Archive.of([self.facts.streams, *pieces]), self.memories[-1]
        if not facts.agrees_with(self.facts, start.reached):
            start = self.memories[0]
        new = replace(self, facts=facts.after(self.facts, start.reached))
        gate = self.pool.kind.schedule.main_product.next_gate(self.pool.members[0], new.end - DAY)
        until = max(self.memories[-1].reached, min(gate or EVER, new.end) - 1)
        earlier = (start,) if until > start.reached else self.memories[:-1]
        return replace(new, memories=(*earlier, new.advance(start, until)))
