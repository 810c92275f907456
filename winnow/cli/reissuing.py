"""`winnow reissue` as the terminal shows it."""

import sys
import time
from contextlib import closing

from winnow.config.routes import topics_of
from winnow.schedule.live import GRACE_SECONDS
from winnow.schedule.tasks import Phase, tasks_of
from winnow.schemas.errors import UserError
from winnow.schemas.outputs import stamp
from winnow.schemas.series import Series
from winnow.schemas.settings import Settings
from winnow.steps.processes import use_one_thread
from winnow.steps.reissue import reissue
from winnow.store.clock import current_time
from winnow.store.store import Store
from winnow.streams.admin import Admin
from winnow.streams.outbox import deliver
from winnow.streams.progress import IngestProgress


def reissue_forecast(settings: Settings, series: Series, product: str | None) -> None:
    """Wait for what was just sent to be stored, then make the revision and see it delivered."""
    tasks = {
        task.product.name: task
        for task in tasks_of(settings)
        if task.phase is Phase.FORECAST and task.series.name == series.name
    }
    if (task := tasks.get(product or next(iter(tasks)))) is None:
        raise UserError(f"{series.name} has no product {product!r}, only {', '.join(tasks)}.")
    use_one_thread()
    with Store.existing(settings.store.url) as store, closing(Admin(settings.kafka)) as admin:
        caught_up = _wait_for_ingest(IngestProgress(admin, store, topics_of(settings, series)))
        sent = reissue(store, task, current_time(store.engine), behind=not caught_up)
        try:
            deliver(settings.kafka, store, sent.id)
        except UserError as error:
            raise UserError(f"{error} The revision is stored, and a worker will send it.") from None
    issued = stamp(int(sent.issued_at.timestamp()))
    print(f"Sent revision {sent.revision} of {series.name}'s {sent.product} forecast at {issued}.")
    if sent.fallback:
        print(f"It is a fallback: {sent.fallback}.")


def _wait_for_ingest(progress: IngestProgress) -> bool:
    deadline, goal = time.monotonic() + GRACE_SECONDS, progress.positions()[1]
    while not progress.reached(goal):
        if time.monotonic() > deadline:
            unread = sum(progress.lag.values())
            print(f"{unread:,} records are left out: no worker has stored them.", file=sys.stderr)
            return False
        time.sleep(0.2)
    return True
