"""A store that one replay has to itself, so that many steps can share a transaction."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sqlalchemy import Engine

from winnow.forecaster.outcome import OpenForecast, Outcome, SentFigures
from winnow.forecaster.state import LEARNT, Key, State
from winnow.schedule.cursor import Cursor
from winnow.store.messages import Messages
from winnow.store.state import StoredState, V
from winnow.store.store import Store
from winnow.store.unchanging import UnchangingFacts

_MOST_STEPS, _MOST_TASKS = 400, 50
"""What has been read is held for as long as what is unwritten, so these bound the memory."""


class ExclusiveStore(Store):
    """It answers steps as the store would, from what it last read and the commits since.

    State that is soon replaced, and a forecast that is soon settled, never reach the database.
    It has only what steps use. Nothing else may write to the store until its last `write`.
    """

    state: "_HeldState"

    def __init__(self, store: Store) -> None:
        self.engine, self.cursors, self._store = store.engine, store.cursors, store
        self.facts, self.state = UnchangingFacts(store.engine), _HeldState(store.engine)
        self._unwritten: list[tuple[Cursor, Outcome]] = []
        self._tasks: set[str] = set()
        self._opened: dict[str, tuple[OpenForecast, SentFigures]] = {}
        self._closed: set[str] = set()
        self._were_open: dict[str, list[OpenForecast]] = {}

    @property
    def messages(self) -> Messages:  # type: ignore[override]
        self.write()
        return self._store.messages

    def commit_all(self, steps: Sequence[tuple[Cursor, Outcome]]) -> list[bool]:
        for cursor, outcome in steps:
            self._unwritten.append((cursor, outcome))
            self._tasks.add(cursor.task)
            self.state.newer |= outcome.state
            self._closed.update(one for one in outcome.closed if not self._opened.pop(one, None))
            self._opened |= {one.id: (one, sent) for one, sent in outcome.opened.items()}
        if len(self._unwritten) > _MOST_STEPS or len(self._tasks) > _MOST_TASKS:
            self.write()
        return [True] * len(steps)

    def unsettled(self, series: str) -> list[OpenForecast]:
        if series not in self._were_open:
            self._were_open[series] = self._store.unsettled(series)
        found = [one for one in self._were_open[series] if one.id not in self._closed]
        found += [one for one, _ in self._opened.values() if one.series == series]
        return sorted(found, key=lambda one: (one.issued_at, one.id))

    def sent_figures(self, ids: Sequence[str]) -> dict[str, SentFigures]:
        held = {one: self._opened[one][1] for one in ids if one in self._opened}
        stored = [one for one in ids if one not in held and one not in self._closed]
        return held | (self._store.sent_figures(stored) if stored else {})

    def write(self) -> None:
        """Bring the database up to date."""
        lasting = [(cursor, self._lasting(outcome)) for cursor, outcome in self._unwritten]
        stored = self._store.commit_all(lasting)
        assert all(stored), "nothing else writes to this store"
        self.state.forget()
        for held in (self._unwritten, self._tasks, self._opened, self._closed, self._were_open):
            held.clear()

    def _lasting(self, outcome: Outcome) -> Outcome:
        """Without what a later step has undone."""
        return replace(
            outcome,
            state={k: value for k, value in outcome.state.items() if self.state.newer[k] is value},
            opened={
                one: sent
                for one, sent in outcome.opened.items()
                if one.id in self._opened and self._opened[one.id][1] is sent
            },
            closed=[one for one in outcome.closed if one in self._closed],
        )


class _HeldState(StoredState):
    """What was stored, and over it the values that are `newer`."""

    def __init__(self, engine: Engine) -> None:
        super().__init__(engine)
        self.newer = State()
        self._loaded: dict[tuple[frozenset[str], str | None], State] = {}

    def load(self, owners: Iterable[str], product: str | None = None) -> State:
        if (asked := (names := frozenset(owners), product)) not in self._loaded:
            self._loaded[asked] = super().load(names, product)

        def is_asked_for(key: Key) -> bool:
            is_learnt = key.type.stored_as in LEARNT
            return is_learnt and key.owner in names and key.serves(product)

        return State(self._loaded[asked] | {k: v for k, v in self.newer.items() if is_asked_for(k)})

    def every(self, type_: type[V]) -> dict[str, V]:
        return super().every(type_) | self.newer.every(type_)

    def forget(self) -> None:
        """Once the newer values have been stored."""
        self.newer.clear()
        self._loaded.clear()
