"""Revise a forecast at a user's wish."""

from winnow.schedule.tasks import Step, Task
from winnow.schemas.errors import UserError
from winnow.schemas.outputs import Forecast
from winnow.steps.revise import revision
from winnow.steps.runner import commit
from winnow.store.store import Store


def reissue(store: Store, task: Task, now: int, behind: bool = False) -> Forecast:
    """Put the next revision of a task's newest forecast in the outbox.

    With `behind`, records still wait to be stored, and a worker will revise it again.
    """
    name, product = task.series.name, task.product.name
    while True:
        cursor = store.cursors.read([task.key]).get(task.key)
        last = next(store.messages.newest(Forecast, name, product, 1), None)
        # The schedule stays where it was. Should a worker commit first, its forecast is revised.
        step = cursor and Step(task, cursor.done, cursor, cursor.seen, behind=behind)
        if not (step and last and (outcome := revision(store, step, last, now))):
            why = "none has been sent" if last is None else "the last is over, scored or empty"
            raise UserError(f"{name} has no open {product} forecast: {why}. See `winnow status`.")
        revised = outcome.messages[0]
        assert isinstance(revised, Forecast)
        if commit(store, [step], [outcome])[0]:
            return revised
