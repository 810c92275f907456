"""One worker's share of the steps that are ready."""

from winnow.schedule.tasks import Step

_WAKE_AGAIN_SECONDS = 3.0


class StepQueue:
    """Steps keep the agenda's order, and a series has one light step running at a time."""

    def __init__(self) -> None:
        self._ready: dict[str, Step] = {}
        self._woken: dict[tuple[str, int], float] = {}
        self._done: dict[str, int] = {}
        self._running: dict[str, Step] = {}
        self.claimed: set[str] = set()
        """The tasks whose next step this worker has been woken for."""

    def refill(self, ready: list[Step]) -> list[Step]:
        """Take the agenda's newest word. Returns the steps that this worker has not done since."""
        self._ready = {step.task.key: step for step in ready}
        self.claimed &= self._ready.keys()
        return [step for key in self._ready if (step := self._pending(key))]

    def to_wake(self, steps: list[Step], now: float) -> list[Step]:
        """The light ones among these that nobody has been woken for lately."""
        self._woken = {s: at for s, at in self._woken.items() if now < at + _WAKE_AGAIN_SECONDS}
        steps = [
            step
            for step in steps
            if not step.task.phase.heavy
            and step.task.key not in self.claimed
            and (step.task.key, step.cursor.version) not in self._woken
        ]
        self._woken |= {(step.task.key, step.cursor.version): now for step in steps}
        return steps

    def claim(self, key: str) -> bool:
        """Note a wake-up. False where the task has no light step ready, as last seen here."""
        if is_ready := bool((step := self._pending(key)) and not step.task.phase.heavy):
            self.claimed.add(key)
        return is_ready

    def take(self) -> Step | None:
        """The first claimed step whose series is free."""
        for key in self._ready:
            step = self._pending(key) if key in self.claimed else None
            if step and step.task.series.name not in self._running:
                self._running[step.task.series.name] = step
                return step
        return None

    def finish(self, step: Step) -> None:
        """Note that a step has been run, so that it is not run again before the next refill."""
        self._done[step.task.key] = step.cursor.version
        self.claimed.discard(step.task.key)
        if self._running.get(step.task.series.name) is step:
            del self._running[step.task.series.name]

    def _pending(self, key: str) -> Step | None:
        step = self._ready.get(key)
        return None if step is None or self._done.get(key) == step.cursor.version else step
