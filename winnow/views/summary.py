"""How one series has done, in a few figures and sentences."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from winnow.forecaster.outcome import OFFER
from winnow.forecaster.state.fits import StoredProfile, profile_of
from winnow.forecaster.totals import Totals, counted_scores
from winnow.kinds.registry import kind_of
from winnow.schedule.tasks import tasks_of
from winnow.schemas.durations import HOUR
from winnow.schemas.outputs import Forecast, OfferScore, Score, Valuation
from winnow.schemas.series import Series
from winnow.schemas.settings import Settings
from winnow.steps.alerts import CRITICAL, firing_alerts
from winnow.store.store import Store
from winnow.views.advice import offer_currency
from winnow.views.concerns import Concern, bad_weeks, of_forecast, of_month
from winnow.views.day_values import pruning
from winnow.views.wording import (
    backtest_flatters,
    counted,
    dates,
    figure,
    less_or_more,
    local_time,
    on_own_clock,
)

_MOST_SCORES = 20_000


@dataclass(frozen=True)
class Summary:
    """A series' newest messages up to `now`. Each is read from the store when first asked for."""

    store: Store
    series: Series
    now: int
    firing: dict[str, str]
    """The message of each alert, by its code."""
    most_scores: int = _MOST_SCORES

    @property
    def unit(self) -> str:
        """That of its forecasts."""
        return kind_of(self.series).measure.unit(self.series)

    @property
    def product(self) -> str:
        """The name of its main product."""
        return kind_of(self.series).schedule.main_product.name

    @cached_property
    def forecast(self) -> Forecast | None:
        """The newest of its main product."""
        newest = self.store.messages.newest
        return next(newest(Forecast, self.series.name, self.product, 1, self.now), None)

    @cached_property
    def scores(self) -> list[Score]:
        """Of its main product at the gate, oldest first."""
        return counted_scores(self.series, self._scores_of(self.product), self.most_scores)

    @cached_property
    def offers(self) -> list[OfferScore]:
        """Of the offers that have been settled."""
        settled = self._scores_of(OFFER) if self.series.offer else ()
        return [score.offer for score in settled if score.offer and not score.revision]

    @cached_property
    def valuation(self) -> Valuation | None:
        """The newest, unless valuing has been turned off since."""
        found = self.store.messages.newest(Valuation, self.series.name, "", 1, self.now)
        return next(found, None) if self.series.retention.enabled else None

    @cached_property
    def totals(self) -> Totals | None:
        """Of all its scores."""
        return Totals.of(self.scores) if self.scores else None

    @cached_property
    def span(self) -> tuple[int, int] | None:
        """The first and the last time that its scores are about."""
        return self._span(self.scores[0], self.scores[-1]) if self.scores else None

    @property
    def share_saved(self) -> float | None:
        """Of the naive forecast's loss."""
        totals, naive = self.totals, self.totals and self.totals.sum("naive_cost")
        return 1 - totals.sum("cost") / naive if totals and naive else None

    @property
    def money_saved(self) -> float | None:
        """The same in its currency, if it has one."""
        totals = self.totals
        if not (totals and self.series.money):
            return None
        return totals.sum("naive_cost") - totals.sum("cost")

    @property
    def offers_gained(self) -> float:
        """What its offers earned beyond trading the forecast."""
        return sum(score.revenue - score.forecast_revenue for score in self.offers)

    @cached_property
    def concerns(self) -> list[Concern]:
        """The most urgent first."""
        series = self.series
        weeks = (
            f"In the week of {dates(series, *self._span(week.first, week.last))}, {week.fault}."
            for week in bad_weeks(series, self.scores)
        )
        found = [
            *of_forecast(series, self.forecast, self.now, self.firing.values()),
            *(
                Concern(code in CRITICAL, on_own_clock(series, text))
                for code, text in self.firing.items()
            ),
            *of_month(series, self.scores),
            *(Concern(False, text) for text in weeks),
        ]
        return sorted(found, key=lambda concern: not concern.critical)

    def accuracy(self) -> Iterator[str]:
        """How its forecasts, bids and offers have done."""
        if self.totals and self.span:
            yield from self._accuracy(self.totals, dates(self.series, *self.span))
        else:
            yield "No forecast has been scored yet. That follows once all its readings are in."
        if self.offers:
            yield self._offers()
        profiles = self.store.state.some([self.series.name], StoredProfile)
        if (profile := profile_of(profiles, self.series, self.product)) and profile.measured:
            yield backtest_flatters(profile.measured)

    def lines(self) -> Iterator[str]:
        """All that a terminal shows of it."""
        yield from self.accuracy()
        forecast = self.forecast
        for peak in forecast.peaks[:1] if forecast else ():
            day, clock = local_time(self.series, int(peak.start.timestamp())).split()
            yield f"Next peak: {figure(peak.value)} MW at {clock} on {day}."
        if forecast and (months := forecast.explanation.get("outlier_months")):
            yield f"Months treated as outliers: {', '.join(months)}."
        if self.valuation:
            yield pruning(self.valuation)
        if forecast and forecast.screened_inputs:
            yield f"Screening kept {', '.join(forecast.screened_inputs)}."
        yield from (f"Needs attention: {concern.text}" for concern in self.concerns)

    def _scores_of(self, product: str) -> Iterator[Score]:
        newest = self.store.messages.newest
        return newest(Score, self.series.name, product, self.most_scores, self.now)

    def _span(self, first: Score, last: Score) -> tuple[int, int]:
        """A score's times are counted from its forecast's. Without that, its own has to do."""
        issued = self.store.messages.issue_times([first.forecast_id, last.forecast_id])

        def time(score: Score, hours: float) -> int:
            if score.forecast_id in issued:
                return issued[score.forecast_id] + round(hours * HOUR)
            return int(score.issued_at.timestamp())

        start = time(first, min((band.from_hours for band in first.horizons), default=0))
        end = time(last, max((band.to_hours for band in last.horizons), default=0))
        return start, max(start, end - 1)

    def _accuracy(self, totals: Totals, span: str) -> Iterator[str]:
        promised, mae, held = self.series.promised, totals.mean("mae"), totals.mean("coverage")
        error = f"{counted(len(self.scores), 'forecast')} scored: mean error {figure(mae)}"
        band = f"; the {promised:.0%} band held {held:.0%}" * bool(promised)
        yield f"{error} {self.unit}{band}. They cover {span}."
        if (saved := self.share_saved) is not None and abs(saved) >= 0.005:
            if money := self.series.money:
                cost = f"{figure(totals.sum('cost'))} {money.currency}"
                yield f"Errors cost {cost}, {less_or_more(saved)} than the naive forecast's."
            else:
                yield f"That is {less_or_more(saved)} error than the naive forecast's."
        if totals.has_bids and (bid := self.series.bid):
            filled, asked = totals.mean("filled"), bid.fill_probability
            is_limited = any(limit is not None for limit in (bid.worth, bid.floor, bid.cap))
            limits = ", as far as your limits on the price allow" if is_limited else ""
            yield f"Bids filled {filled:.0%} of the time; {asked:.0%} was asked for{limits}."

    def _offers(self) -> str:
        gained = self.offers_gained
        plain = sum(score.forecast_revenue for score in self.offers)
        missed = sum(score.best_revenue - score.revenue for score in self.offers)
        share = f" ({gained / abs(plain):+.1%})" if plain else ""
        money = f" {offer_currency(self.series)}".rstrip()
        return (
            f"{counted(len(self.offers), 'offer')} settled: {figure(abs(gained))}{money} "
            f"{'better' if gained >= 0 else 'worse'}{share} than trading the forecast, "
            f"and {figure(missed)}{money} short of perfect foresight."
        )


def summarise(
    store: Store, settings: Settings, now: int, scores: int = _MOST_SCORES
) -> list[Summary]:
    """Each series, with at most so many of the newest scores. The store must stay open."""
    firing = firing_alerts(store, {task.key for task in tasks_of(settings)})
    return [
        Summary(store, series, now, firing.get(name, {}), scores)
        for name, series in settings.series.items()
    ]
