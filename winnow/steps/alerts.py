"""An alert is sent when its condition begins and when it ends, and not in between."""

from collections.abc import Iterable, Mapping

from winnow.schemas.outputs import Alert, message_id, moment
from winnow.steps.tasks import Step, Task
from winnow.store.cursors import Firing
from winnow.store.store import Store

CRITICAL = {"step_failed", "feed_silent"}


def firing_alerts(store: Store, tasks: Iterable[Task]) -> Firing:
    """What is firing now. A task that has left the settings no longer counts."""
    keys, firing = {task.key for task in tasks}, Firing()
    for key, alerts in sorted(store.cursors.alerts().items()):
        for series, codes in alerts.items() if key in keys else ():
            firing[series] = codes | firing.get(series, {})
    return firing


def transitions(
    step: Step, conditions: Mapping[tuple[str, str], str | None]
) -> tuple[Firing, list[Alert]]:
    """What is firing after a step, and the alerts for what changed."""
    firing = {series: dict(codes) for series, codes in step.cursor.alerts.items()}
    alerts = []
    for (series, code), problem in sorted(conditions.items()):
        codes = firing.setdefault(series, {})
        before = codes.pop(code, None)
        if problem is not None:
            codes[code] = problem
        if (before is None) != (problem is None):
            alerts.append(
                Alert(
                    id=message_id(
                        "alert", step.task.key, step.cursor.version, step.due, series, code
                    ),
                    series=series,
                    issued_at=moment(step.due),
                    code=code,
                    severity="critical" if code in CRITICAL else "warning",
                    state="resolved" if problem is None else "firing",
                    message=problem or f"Over: {before}",
                )
            )
    return {series: codes for series, codes in firing.items() if codes}, alerts
