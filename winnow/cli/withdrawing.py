"""`winnow withdraw` as the terminal shows it."""

import time

from winnow.feeds.letters import Origin
from winnow.feeds.results import Results
from winnow.feeds.roster import Roster
from winnow.feeds.withdrawals import withdrawal
from winnow.schemas.durations import EVER
from winnow.schemas.errors import UserError
from winnow.schemas.inputs import DRIVER_TOPICS, INPUT_TOPICS, Withdrawal
from winnow.schemas.outputs import moment
from winnow.schemas.settings import Settings
from winnow.store.store import Store
from winnow.streams.feed import publish
from winnow.timeline import withdrawals


def withdraw_facts(
    settings: Settings,
    topic: str,
    name: str,
    times: dict[str, int | None],
    part: str | None,
    dry_run: bool,
) -> None:
    """Count the stored facts that it covers, and publish it, so that a restore keeps it too."""
    if topic not in INPUT_TOPICS:
        raise UserError(f"TOPIC should be one of {', '.join(INPUT_TOPICS)}, not {topic!r}.")
    fields = {field: moment(at) for field, at in times.items() if at is not None}
    whose = {"source" if topic in DRIVER_TOPICS else "series": name, "part": part}
    now = time.time()
    try:
        message = Withdrawal.model_validate({"withdraw": True} | whose | fields)
        fact = withdrawal(Roster(settings), topic, message, Origin("", 0, int(now * 1000)))
    except ValueError as error:
        raise UserError(f"Nothing was withdrawn: {error}. --from gives the start.") from None
    taken = withdrawals.Withdrawal.of(fact)
    with Store.existing(settings.store.url) as store:
        span = max(taken.first, -EVER // 2), min(taken.end, EVER // 2)
        stored = store.facts.read(fact.stream, *span).known_at(int(now))
    if not (count := int(taken.covers(stored, stored.part).sum())):
        raise UserError(
            f"The store has no such {topic} of {name}. Check the times, and their zone."
        )
    if not dry_run:
        publish(settings.kafka, [Results.of([fact._replace(sent_ms=0)])])
    print(f"{'Would withdraw' if dry_run else 'Withdrawn'}: {count:,}")
    if not dry_run:
        print("Forecasts that have gone out stay as they are. `winnow reissue` revises one.")
