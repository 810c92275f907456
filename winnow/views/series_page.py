"""One series' page: what is next and why, then its accuracy, its data's value and its feeds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

from winnow.forecaster.history import read_truth
from winnow.forecaster.inputs import read_with_inputs
from winnow.forecaster.state.shared import Hindcast
from winnow.forecaster.state.shared import Issued as IssuedInputs
from winnow.kinds.registry import kind_of
from winnow.schemas.durations import DAY
from winnow.schemas.outputs import Bids, DeadLetter, Forecast, Offers
from winnow.schemas.series import Series
from winnow.timeline.grid import Grid
from winnow.timeline.history import History
from winnow.views import accuracy, quality
from winnow.views.advice import bids_chart, offers_chart
from winnow.views.charts import Chart
from winnow.views.concerns import Concern
from winnow.views.day_values import calendar, dated_pruning
from winnow.views.headlines import awaited
from winnow.views.input_effects import DAYS_FITTED
from winnow.views.issued import Issued, recent, starts_of
from winnow.views.reasons import Explainer, Reasons
from winnow.views.summary import Summary
from winnow.views.upcoming import Upcoming
from winnow.views.usual import Usual
from winnow.views.wording import adds_up, local_time
from winnow.views.year_totals import total_lines

_POINTS_FOR_A_BID = 3
"""A bid has a whole curve, and so counts as several points."""
_POINTS_FOR_A_LETTER = 10
"""A series' dead letters are read up to a tenth of its points, so a large fleet's stay few."""

A = TypeVar("A", Bids, Offers)


@dataclass(frozen=True)
class SeriesPage:
    """All that series.html shows."""

    summary: Summary
    now: str
    """On the series' own clock."""
    last_reading: int | None
    """When its newest reading became known."""
    concerns: list[Concern]
    """Without the mild ones that stand with the forecast, as its warnings."""
    awaited: list[str]
    upcoming: Upcoming | None
    reasons: Reasons | None
    other_products: list[Upcoming]
    accuracy: list[str]
    charts: list[Chart]
    valuation: str | None
    calendar: Chart | None
    quality: list[str]
    quality_chart: Chart | None


def series_page(summary: Summary, points: int) -> SeriesPage:
    """Each of its charts of the past has about so many points."""
    store, series, now = summary.store, summary.series, summary.now
    schedule = kind_of(series).schedule
    lists = (
        recent(store.messages.newest(Forecast, series.name, product.name, until=now), points)
        for product in schedule.products(series)
    )
    products = [Issued.of(forecasts) for forecasts in lists if forecasts]
    bids = _advice(summary, Bids, points // _POINTS_FOR_A_BID) if series.bid else []
    offers = _advice(summary, Offers, points) if series.offer else []
    history = _truth(summary, products, points)

    upcoming = reasons = None
    waits = [awaited(history, forecast := summary.forecast)]
    if forecast and forecast.points:
        every: list[Bids | Offers] = [*bids, *offers]
        advice = [one for one in every if one.forecast_id == forecast.id]
        upcoming, reasons = _next(summary, forecast, advice[-1] if advice else None, history)
        if (series.bid or series.offer) and not advice:
            waits.append(f"This forecast's {'bids are' if series.bid else 'offer is'} awaited.")
    others = (issued.forecasts[-1] for issued in products if issued.product != summary.product)

    faults = quality.unusable(history, quality.is_silent(store.facts, series, now))
    most = points // _POINTS_FOR_A_LETTER
    letters = list(store.messages.newest(DeadLetter, series.name, most=most + 1))
    lines = list(quality.quality_lines(history, faults, letters[:most][::-1]))
    if len(letters) > most:
        lines.append(f"More were refused: these counts are of the newest {most:,} messages.")
    valuation = summary.valuation
    return SeriesPage(
        summary,
        local_time(series, now),
        quality.last_reading(store.facts, series, now),
        [concern for concern in summary.concerns if not _is_said(concern, forecast, upcoming)],
        list(filter(None, waits)),
        upcoming,
        reasons,
        [Upcoming.of(one, None, history, None) for one in others if _is_ahead(one, now)],
        [*summary.accuracy(), *_other_bands(series, products[:1])],
        list(filter(None, _charts(products, bids, offers, history))),
        dated_pruning(valuation, series) if valuation else None,
        calendar(valuation, series) if valuation else None,
        [*lines, *quality.warning_lines(series, products)],
        quality.quality_chart(history, faults),
    )


def _advice(summary: Summary, kind: type[A], points: int) -> list[A]:
    return recent(
        summary.store.messages.newest(kind, summary.series.name, until=summary.now), points
    )


def _is_said(concern: Concern, forecast: Forecast | None, upcoming: Upcoming | None) -> bool:
    if concern.critical or forecast is None or upcoming is None:
        return False
    return any(
        words in concern.text for words in filter(None, [forecast.fallback, *upcoming.warnings])
    )


def _other_bands(series: Series, products: list[Issued]) -> Iterator[str]:
    """A score does not say which band it is of."""
    bands = {tuple(map(float, f.points[0].quantiles)) for one in products for f in one.forecasts}
    if {(levels[0], levels[-1]) for levels in bands} - {
        (series.quantiles[0], series.quantiles[-1])
    }:
        yield "Some forecasts had other quantiles than today's, so the band's share mixes bands."


def _is_ahead(forecast: Forecast, now: int) -> bool:
    return forecast.points[-1].end.timestamp() > now


def _truth(summary: Summary, products: list[Issued], points: int) -> History:
    """The readings that the charts reach back to, and those that say what is usual."""
    series, now = summary.series, summary.now
    schedule = kind_of(series).schedule
    back = min(max(4 * points * Grid.of(series).step, schedule.lookback), schedule.memory)
    issued = [int(one.issued.min()) - DAYS_FITTED * DAY for one in products]
    end = now + schedule.main_product.horizon(series)
    return read_truth(summary.store.facts, series, min([now - back, *issued]), end, now)


def _next(
    summary: Summary, forecast: Forecast, advice: Bids | Offers | None, truth: History
) -> tuple[Upcoming, Reasons]:
    store, series, issued = summary.store, summary.series, int(forecast.issued_at.timestamp())
    starts, known = starts_of(forecast.points), truth
    if not series.members:
        first = issued - max(DAYS_FITTED * DAY, kind_of(series).schedule.lookback)
        inputs = store.state.some(map(Hindcast.owner, series.inputs), Hindcast, IssuedInputs)
        known = read_with_inputs(store.facts, inputs, series, first, starts[-1] + DAY, issued)
    usual = Usual.of(known, starts, issued)
    upcoming = Upcoming.of(forecast, advice, truth, usual)
    if adds_up(series) and len(starts) > 1:
        upcoming = replace(upcoming, lines=list(total_lines(forecast, known)) or upcoming.lines)
    sent = store.sent_figures([forecast.id]).get(forecast.id)
    return upcoming, Explainer(forecast, known, usual, sent).reasons()


def _charts(
    products: list[Issued], bids: list[Bids], offers: list[Offers], history: History
) -> Iterator[Chart | None]:
    series = history.series
    if not products:
        return
    yield accuracy.forecast_chart(products[0], history)
    yield bids_chart(bids, series.bid, history) if bids and series.bid else None
    yield offers_chart(offers, history) if offers else None
    yield accuracy.horizon_chart(products, history)
    yield accuracy.calibration_chart(products[0], history)
    yield None if series.members else accuracy.weights_chart(products[0], history)
