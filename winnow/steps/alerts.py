"""An alert is sent when its condition begins and when it ends, and not in between."""

from collections.abc import Container, Mapping

from winnow.forecaster.outcome import Outcome
from winnow.schedule.cursor import Cursor, Firing
from winnow.schemas.outputs import Alert, message_id, moment
from winnow.store.store import Store

CRITICAL = {"step_failed", "feed_silent", "topic_missing", "topic_denied"}
TOPICS_TASK = "topics"
"""Its cursor holds the alerts about topics, which no step looks after."""


def firing_alerts(store: Store, task_keys: Container[str]) -> Firing:
    """What is firing now. A task that has left the settings no longer counts."""
    firing = Firing()
    for key, alerts in sorted(store.cursors.alerts().items()):
        for series, codes in alerts.items() if key in task_keys or key == TOPICS_TASK else ():
            firing[series] = codes | firing.get(series, {})
    return firing


def transitions(
    cursor: Cursor, due: int, conditions: Mapping[tuple[str, str], str | None]
) -> tuple[Firing, list[Alert]]:
    """What is firing after a step, and the alerts for what changed."""
    firing = {series: dict(codes) for series, codes in cursor.alerts.items()}
    alerts = []
    for (series, code), problem in sorted(conditions.items()):
        codes = firing.setdefault(series, {})
        before = codes.pop(code, None)
        if problem is not None:
            codes[code] = problem
        if (before is None) != (problem is None):
            alerts.append(
                Alert(
                    id=message_id("alert", cursor.task, cursor.version, due, series, code),
                    series=series,
                    issued_at=moment(due),
                    code=code,
                    severity="critical" if code in CRITICAL else "warning",
                    state="resolved" if problem is None else "firing",
                    message=problem or f"Over: {before}",
                )
            )
    return {series: codes for series, codes in firing.items() if codes}, alerts


def alert_on_topics(store: Store, now: int, problems: Mapping[tuple[str, str], str]) -> None:
    """Fire these, by series and code, and end any other alert about a topic."""
    cursor = store.cursors.read([TOPICS_TASK])[TOPICS_TASK]
    ended = {(series, code): None for series, codes in cursor.alerts.items() for code in codes}
    firing, alerts = transitions(cursor, now, {**ended, **problems})
    if alerts:
        moved = cursor._replace(done=now, version=cursor.version + 1, alerts=firing)
        store.commit(moved, Outcome([alert.sealed() for alert in alerts]))
