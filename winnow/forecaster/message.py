"""From a forecast's distribution to its message, and to what settling it will need."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from winnow.forecaster.distribution import Distribution
from winnow.forecaster.failures import ModelFailures
from winnow.forecaster.guard.forecasting import Guarded
from winnow.forecaster.outcome import SentFigures
from winnow.forecaster.state.shared import SHARED_LEVELS
from winnow.kinds.candidates import PRETRAINED_MODEL, candidates, names_of
from winnow.kinds.parts.capacity import curtailed_to_mw
from winnow.kinds.parts.products import Product
from winnow.kinds.registry import kind_of
from winnow.models.model import Model
from winnow.models.samples import Samples, Targets
from winnow.models.trained import Trained
from winnow.schemas.outputs import (
    Forecast,
    ForecastWarning,
    Peak,
    Point,
    message_id,
    moment,
)
from winnow.schemas.series import Series
from winnow.timeline.arrays import Floats, Ints, or_zero
from winnow.timeline.grid import Grid

_POINTS = TypeAdapter(list[Point])
_LATE_AFTER_SECONDS = 60
_BEHIND = "It was made before all that it reads had come in. A revision will follow."


@dataclass(frozen=True)
class Request:
    """One forecast that is wanted."""

    series: Series
    at: int
    """Its issue time. Nothing that became known later is read."""
    made_at: int | None = None
    """When it is really made, where that may be later. Intervals that are all over get none."""
    ingest_behind: bool = False
    """Whether facts from before its issue time may still be on their way."""
    revises: Forecast | None = None
    targets: Targets | None = None
    """Its intervals, where they are not its product's."""

    def is_worth_making(self, targets: Targets) -> bool:
        """Whether there are any of these intervals, and they are not all over by `made_at`."""
        return bool(len(targets.end) and (self.made_at is None or targets.end[-1] > self.made_at))


@dataclass(frozen=True)
class Prediction:
    """One forecast."""

    message: Forecast
    distribution: Distribution
    """For advice that needs more than the message's quantiles."""
    figures: SentFigures
    ceiling: Floats | None = None
    """Under an announced curtailment, the most that the grid takes in each interval, or NaN."""

    @property
    def held_back(self) -> Floats | None:
        """What that takes off its quantiles at SHARED_LEVELS."""
        if self.ceiling is None:
            return None
        return or_zero(self.distribution.at(SHARED_LEVELS) - self.ceiling[:, None]).clip(0)


def prediction_of(
    request: Request,
    product: Product,
    guarded: Guarded,
    distribution: Distribution,
    models: Sequence[Trained | None],
    failures: ModelFailures,
    silent_feeds: str | None,
) -> Prediction:
    """`models` are the series' candidates, with None for one that has not been trained."""
    series, samples = request.series, distribution.samples
    kind, competing = kind_of(series), candidates(series, product.name)
    values = rounded(distribution.value())
    supplied = guarded.profile.supplied
    outside = [PRETRAINED_MODEL, supplied.name if supplied else ""]
    weights = _weights([*names_of(competing), *outside], distribution)
    extras = kind.measure.extras(guarded.history, samples, np.array(values))
    message = forecast_of(
        request,
        product,
        weights=weights,
        correction=distribution.correction,
        fallback=_fallback(distribution, competing, models, failures),
        points=points_of(series, samples, values, distribution.at(series.quantiles), extras),
    )
    if kind.measure.peaks:
        message.peaks = _peaks(guarded.history.grid, samples, np.array(values))
    for trained in filter(None, models):
        if explained := failures.guarded(trained.model.name, partial(trained.explain, samples)):
            message.screened_inputs += explained[0]
            message.explanation |= explained[1]
    plans, failed = distribution.planned, failures.in_words()
    message.explanation |= plans.explanation if plans else {}
    on_the_way = [
        ForecastWarning(code="feed_silent", message=silent_feeds) if silent_feeds else None,
        ingest_behind(request),
        ForecastWarning(code="model_failed", message=failed) if failed else None,
        plans.warning if plans else None,
    ]
    message.warnings = [*guarded.warnings, *filter(None, on_the_way)]
    message = message.sealed()
    ceiling = None
    if any(point.capped is not None for point in message.points):
        ceiling = curtailed_to_mw(guarded.history, samples.start)
    figures = _figures(message, distribution, names_of(competing))
    return Prediction(message, distribution, figures, ceiling)


def forecast_of(
    request: Request, product: Product, weights: dict[str, float], **fields: Any
) -> Forecast:
    """A message with these fields, and those that follow from the request. It is not yet sealed."""
    series, last = request.series, request.revises
    first_id = message_id("forecast", series.name, product.name, request.at)
    return Forecast(
        id=first_id if last is None else message_id("revision", last.id),
        series=series.name,
        issued_at=moment(request.at),
        kind=series.kind,
        product=product.name,
        revision=0 if last is None else last.revision + 1,
        late=(request.made_at or request.at) > request.at + _LATE_AFTER_SECONDS,
        unit=kind_of(series).measure.unit(series),
        model="+".join(sorted(weights, key=lambda name: -weights[name])) or "none",
        weights=weights,
        **fields,
    )


def ingest_behind(request: Request) -> ForecastWarning | None:
    """The warning of a forecast that could not wait any longer."""
    return ForecastWarning(code="ingest_behind", message=_BEHIND) if request.ingest_behind else None


def rounded(values: Floats) -> Any:
    """As plain lists, without digits that only make a message long."""
    return (values.round(6) + 0.0).tolist()


def _weights(names: list[str], distribution: Distribution) -> dict[str, float]:
    """Each model's mean weight over the points that are in any doubt, where it has any."""
    weights, open_ = distribution.ensemble.weights, np.isnan(distribution.certain)
    outside = (
        np.zeros((len(weights), 2)) if distribution.mix is None else distribution.mix.weights[:, 1:]
    )
    weights = np.c_[weights * distribution.own_share[:, None], outside]
    weights = weights[open_] if open_.any() else weights
    shares = weights.sum(axis=0) / max(len(weights), 1)
    return {n: round(share, 3) for n, share in zip(names, shares.tolist(), strict=True) if share}


def _fallback(
    distribution: Distribution,
    competing: Sequence[type[Model]],
    models: Sequence[Trained | None],
    failures: ModelFailures,
) -> str | None:
    """Why the trained models did not give the whole forecast."""
    samples, fell_back = distribution.samples, distribution.ensemble.fallback
    if not len(samples):
        return "no recent readings to forecast from"
    if fell_back.any() and fell_back[np.isnan(distribution.certain)].all() and failures.by_model:
        return "its models failed"
    wanted = [trained for trained, model in zip(models, competing, strict=True) if model.min_days]
    untrained = bool(wanted) and not any(wanted)
    if fell_back.any():
        lacking, needs = kind_of(samples.series).needs(samples)
        if not untrained or samples.lacking(needs).any():
            return f"no {lacking} for {fell_back.sum()} of {len(samples)} intervals"
    return "no trained model yet" if untrained else None


def points_of(
    series: Series, samples: Targets, values: list[float], table: Floats, extras: dict[str, Floats]
) -> list[Point]:
    """`table` has the series' quantiles, (n, levels). Of `extras`, NaN leaves a field out."""
    levels = [str(level) for level in series.quantiles]
    quantiles = [dict(zip(levels, row, strict=True)) for row in rounded(table)]
    points = [
        {"start": start, "end": end, "value": value, "quantiles": own}
        for start, end, value, own in zip(
            _moments(samples.start), _moments(samples.end), values, quantiles, strict=True
        )
    ]
    for name, extra in extras.items():
        known = np.flatnonzero(~np.isnan(extra))
        for row, figure in zip(known, rounded(extra[known]), strict=True):
            points[row][name] = figure
    return _POINTS.validate_python(points)


def _moments(times: Ints) -> Iterator[datetime]:
    return map(moment, times.tolist())


def _peaks(grid: Grid, samples: Samples, values: Floats) -> list[Peak]:
    """The highest point of each day that the forecast covers whole."""
    peaks = []
    for day in np.unique(samples.day):
        rows = np.flatnonzero(samples.day == day)
        if len(rows) == len(grid.between(*grid.at([day, day + 1]))):
            top, local = rows[values[rows].argmax()], day.astype("datetime64[D]").item()
            peaks.append(Peak(day=local, start=moment(samples.start[top]), value=values[top]))
    return peaks


def _figures(message: Forecast, distribution: Distribution, models: list[str]) -> SentFigures:
    samples, ensemble, mix = distribution.samples, distribution.ensemble, distribution.mix
    value = np.array([point.value for point in message.points])
    return SentFigures(
        models=models,
        levels=samples.series.quantiles,
        correction=distribution.correction,
        revision=message.revision,
        **{n: getattr(samples, n) for n in ("issued", "start", "end", "day", "lead", "scale")},
        value=value,
        sent=np.array([list(point.quantiles.values()) for point in message.points]),
        # Where the forecast is the naive one, it has saved nothing against it.
        naive=np.where(
            ensemble.weights[:, 0] * distribution.own_share == 1,
            value,
            distribution.naive().value(),
        ),
        quantiles=ensemble.quantiles.astype(np.float32),
        blend=ensemble.blend,
        fallback=ensemble.fallback | distribution.unusual,
        mixed=None if mix is None else mix.quantiles.astype(np.float32),
        mix=None if mix is None else mix.blend,
    )
