"""The correct step: a clearing result feeds the next bid."""

import numpy as np

from winnow.schemas.outputs import Correction, Forecast, message_id, moment
from winnow.steps import learnt
from winnow.steps.history import read_readings
from winnow.steps.tasks import Step
from winnow.store.documents import Document
from winnow.store.housekeeping import ALWAYS_KEPT
from winnow.store.store import Outcome, Store
from winnow.timeline.grid import Grid
from winnow.trading import feedback


def correct(store: Store, step: Step) -> Outcome:
    """Compare the newest results with the last forecast of them, before its own correction."""
    series, product = step.task.series, step.task.product
    span = step.due - step.task.kind.lookback, step.due + product.horizon(series)
    results = read_readings(store, series, *span, step.due)
    if not len(results.time):
        return Outcome()
    until = min(step.due - 1, int(Grid.of(series).shift(results.time[-1], 1)))
    for forecast in store.messages.newest(Forecast, series.name, product.name, ALWAYS_KEPT, until):
        starts = [int(point.start.timestamp()) for point in forecast.points]
        errors = results.at(starts, step.due) - [point.value for point in forecast.points]
        if np.isfinite(errors).any():
            return _correction(store, step, forecast, float(np.nanmean(errors)))
    return Outcome()


def _correction(store: Store, step: Step, forecast: Forecast, error: float) -> Outcome:
    series = step.task.series
    name, residual = learnt.feedback_name(series), round(error + forecast.correction, 6)
    last = store.documents.header(name)
    if (last.get("forecast_id"), last.get("residual")) == (forecast.id, residual):
        return Outcome()
    record = learnt.record_in_use(store, series, forecast.product)
    # The error of a fallback, or of a forecast that lacked an input, says nothing of the next one.
    lacked = forecast.fallback or any(w.code.endswith("_input") for w in forecast.warnings)
    carried = residual if series.learner.feedback and not lacked else 0.0
    message = Correction(
        id=message_id("correction", series.name, step.due),
        series=series.name,
        issued_at=moment(step.due),
        forecast_id=forecast.id,
        residual=residual,
        correction=round(feedback.correction(carried, record.residual[record.lead == 0]), 6),
        weights=forecast.weights,
    )
    return Outcome([message], {name: Document(message.model_dump(mode="json"), {})})
