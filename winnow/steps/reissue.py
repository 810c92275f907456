"""Make a forecast that has gone out again, from what is known now."""

from winnow.models.samples import Targets
from winnow.schemas.errors import UserError
from winnow.schemas.outputs import Forecast
from winnow.steps.forecast import forecast_of, history_for
from winnow.steps.runner import Running
from winnow.steps.tasks import Step, Task
from winnow.store.store import Store


def reissue(store: Store, task: Task, now: int) -> Forecast:
    """Put the next revision of a task's newest forecast in the outbox, for the intervals left."""
    name, product = task.series.name, task.product.name
    while True:
        cursor = store.cursors.read([task.key]).get(task.key)
        last = next(store.messages.newest(Forecast, name, product, 1), None)
        basis = store.bases([last.id]).get(last.id) if last else None
        if cursor is None or last is None or basis is None or basis.arrays["end"][-1] <= now:
            why = "none has been sent" if last is None else "the last is over, scored or empty"
            raise UserError(f"{name} has no open {product} forecast: {why}. See `winnow status`.")
        due = max(now, int(last.issued_at.timestamp()) + 1)
        left = basis.arrays["end"] > now
        start, end, lead = (basis.arrays[column][left] for column in ("start", "end", "lead"))
        step, targets = Step(task, due, cursor), Targets(0 * start + due, start, end, lead)
        outcome = forecast_of(store, step, history_for(store, step), targets, last)
        revised = outcome.messages[0]
        assert isinstance(revised, Forecast)
        # The schedule stays where it was. Should a worker commit first, its forecast is revised.
        if Running(store, Step(task, cursor.done, cursor, cursor.seen), outcome).commit():
            return revised
