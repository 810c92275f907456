"""How one series has done, in a few figures and sentences."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple
from zoneinfo import ZoneInfo

from winnow.forecaster.outcome import OFFER
from winnow.forecaster.state.fits import profile_of
from winnow.forecaster.totals import RECENT, Totals, counted_scores
from winnow.kinds.registry import kind_of
from winnow.schedule.tasks import tasks_of
from winnow.schemas.durations import MINUTE
from winnow.schemas.outputs import Forecast, OfferScore, Score, Valuation, stamp
from winnow.schemas.series import Series
from winnow.schemas.settings import Settings
from winnow.steps.alerts import CRITICAL, firing_alerts
from winnow.store.store import Store
from winnow.views.day_values import pruning
from winnow.views.wording import backtest_flatters, counted, figure, less_or_more

_ENOUGH = 20
_OVERDUE = 10 * MINUTE


class Concern(NamedTuple):
    """Something that needs attention. It is critical where forecasts are at stake."""

    critical: bool
    text: str


@dataclass(frozen=True)
class Summary:
    """A series' newest messages. The scores are of its main product at the gate, oldest first."""

    series: Series
    now: int
    forecast: Forecast | None
    scores: list[Score]
    valuation: Valuation | None
    firing: dict[str, str]
    """The message of each alert, by its code."""
    measured: list[str]
    """The inputs that looked measured in the last training."""
    offers: list[OfferScore] = field(default_factory=list)

    @property
    def unit(self) -> str:
        """That of its forecasts."""
        return kind_of(self.series).measure.unit(self.series)

    @cached_property
    def totals(self) -> Totals | None:
        """Of all its scores."""
        return Totals.of(self.scores) if self.scores else None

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

    @cached_property
    def concerns(self) -> list[Concern]:
        """The most urgent first."""
        alerts = [Concern(code in CRITICAL, text) for code, text in self.firing.items()]
        return sorted(
            [*self._timing(), *alerts, *self._recent_scores()], key=lambda c: not c.critical
        )

    def story(self) -> list[str]:
        """What a user wants to know first."""
        lines = (
            list(self._accuracy(self.totals))
            if self.totals
            else ["No forecast has been scored yet."]
        )
        if self.offers:
            lines.append(self._offers())
        if self.measured:
            lines.append(backtest_flatters(self.measured))
        if self.forecast and self.forecast.peaks:
            peak = self.forecast.peaks[0]
            when = peak.start.astimezone(ZoneInfo(self.series.timezone))
            lines.append(f"Next peak: {figure(peak.value)} MW at {when:%H:%M on %Y-%m-%d}.")
        if self.forecast and (months := self.forecast.explanation.get("outlier_months")):
            lines.append(f"Months treated as outliers: {', '.join(months)}.")
        return lines + ([pruning(self.valuation)] if self.valuation else [])

    def lines(self) -> list[str]:
        """The story, the screened inputs and the concerns, for a terminal."""
        lines = self.story()
        if self.forecast and self.forecast.screened_inputs:
            lines.append(f"Screening kept {', '.join(self.forecast.screened_inputs)}.")
        return lines + [f"Needs attention: {concern.text}" for concern in self.concerns]

    def _accuracy(self, totals: Totals) -> Iterator[str]:
        promised, mae, held = self.series.promised, totals.mean("mae"), totals.mean("coverage")
        error = f"{counted(len(self.scores), 'forecast')} scored: mean error {figure(mae)}"
        band = f"; the {promised:.0%} band held {held:.0%}" * bool(promised)
        yield f"{error} {self.unit}{band}."
        if (saved := self.share_saved) is not None and abs(saved) >= 0.005:
            if money := self.series.money:
                cost = f"{figure(totals.sum('cost'))} {money.currency}"
                yield f"Errors cost {cost}, {less_or_more(saved)} than the naive forecast's."
            else:
                yield f"That is {less_or_more(saved)} error than the naive forecast's."
        if totals.has_bids and (bid := self.series.bid):
            filled, asked = totals.mean("filled"), bid.fill_probability
            yield f"Bids filled {filled:.0%} of the time; {asked:.0%} was asked for."

    @property
    def offers_gained(self) -> float:
        """What its offers earned beyond trading the forecast."""
        return sum(score.revenue - score.forecast_revenue for score in self.offers)

    def _offers(self) -> str:
        gained = self.offers_gained
        plain = sum(score.forecast_revenue for score in self.offers)
        missed = sum(score.best_revenue - score.revenue for score in self.offers)
        share = f" ({gained / abs(plain):+.1%})" if plain else ""
        market = self.series.offer and self.series.links.named[self.series.offer.price].unit
        money = f" {market.partition('/')[0]}" if market else ""
        return (
            f"{counted(len(self.offers), 'offer')} settled: {figure(abs(gained))}{money} "
            f"{'better' if gained >= 0 else 'worse'}{share} than trading the forecast, "
            f"and {figure(missed)}{money} short of perfect foresight."
        )

    def _timing(self) -> Iterator[Concern]:
        if self.forecast is None:
            yield Concern(False, "No forecast has been sent yet.")
            return
        issued, product = (
            int(self.forecast.issued_at.timestamp()),
            kind_of(self.series).schedule.main_product,
        )
        if (
            gate := product.next_gate(self.series, issued)
        ) is not None and gate + _OVERDUE < self.now:
            yield Concern(True, f"The forecast that was due at {stamp(gate)} has not been made.")
        elif self.forecast.late:
            yield Concern(False, f"The forecast that was due at {stamp(issued)} was late.")

    def _recent_scores(self) -> Iterator[Concern]:
        """By the same limits as the rules for Prometheus."""
        if len(scores := self.scores[-RECENT:]) < _ENOUGH:
            return
        totals, last = Totals.of(scores), f"In the last {len(scores)} forecasts"
        if totals.sum("cost") > 1.1 * totals.sum("naive_cost"):
            yield Concern(False, f"{last}, the naive forecast would have cost less.")
        if (held := totals.mean("coverage")) < (promised := self.series.promised) - 0.15:
            yield Concern(False, f"{last}, the {promised:.0%} band held only {held:.0%}.")


def summarise(store: Store, settings: Settings, now: int, scores: int = 20_000) -> list[Summary]:
    """Each series, from its messages up to `now`, with at most so many of the newest scores."""
    firing, newest = firing_alerts(store, tasks_of(settings)), store.messages.newest
    summaries = []
    for name, series in settings.series.items():
        product = kind_of(series).schedule.main_product.name
        profile = profile_of(store.state.load([name], product), series, product)
        settled = newest(Score, name, OFFER, scores, now) if series.offer else ()
        summaries.append(
            Summary(
                series,
                now,
                next(newest(Forecast, name, product, 1, now), None),
                counted_scores(series, newest(Score, name, product, scores, now), scores),
                next(newest(Valuation, name, "", 1, now), None)
                if series.retention.enabled
                else None,
                firing.get(name, {}),
                profile.measured if profile else [],
                [score.offer for score in settled if score.offer and not score.revision],
            )
        )
    return summaries
