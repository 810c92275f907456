"""How one series has done, in a few figures and sentences."""

from dataclasses import dataclass
from zoneinfo import ZoneInfo

import numpy as np

from winnow.models.kinds import KINDS
from winnow.schemas.outputs import Alert, Forecast, Score, Valuation
from winnow.schemas.series import Series
from winnow.store.store import Store

_SCORES_READ = 20_000


def figure(value: float) -> str:
    """A number as a person would quote it."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


@dataclass(frozen=True)
class Summary:
    """A series' newest messages. The scores are those of its main product, oldest first."""

    series: Series
    forecast: Forecast | None
    scores: list[Score]
    valuation: Valuation | None
    firing: list[Alert]

    def mean(self, name: str) -> float | None:
        """One figure of the scores, over all their points."""
        scores = [score for score in self.scores if getattr(score, name) is not None]
        values, points = [getattr(s, name) for s in scores], [s.points for s in scores]
        return float(np.average(values, weights=points)) if scores else None

    def story(self) -> list[str]:
        """What a user wants to know first."""
        lines = self._accuracy() if self.scores else ["No forecast has been scored yet."]
        if (filled := self.mean("filled")) is not None and self.series.bid:
            asked = self.series.bid.fill_probability
            lines.append(f"Bids filled {filled:.0%} of the time; {asked:.0%} was asked for.")
        if self.forecast and self.forecast.peaks:
            peak = self.forecast.peaks[0]
            when = peak.start.astimezone(ZoneInfo(self.series.timezone))
            lines.append(f"Next peak: {figure(peak.value)} MW at {when:%H:%M on %Y-%m-%d}.")
        if self.forecast and self.forecast.screened_inputs:
            lines.append(f"Screening kept {', '.join(self.forecast.screened_inputs)}.")
        if self.forecast and (months := self.forecast.explanation.get("outlier_months")):
            lines.append(f"Months treated as outliers: {', '.join(months)}.")
        if self.valuation:
            days, pruned = self.valuation.samples, sum(not d.kept for d in self.valuation.samples)
            saving = self.valuation.saving
            proof = f", which cut the loss on held-out days by {saving:.1%}" if saving else ""
            lines.append(f"Valued {len(days)} training days and pruned {pruned}{proof}.")
        return lines + [f"Needs attention: {alert.message}" for alert in self.firing]

    def _accuracy(self) -> list[str]:
        unit, levels = KINDS[self.series.kind].unit(self.series), self.series.quantiles
        cost, naive = (sum(getattr(s, n) for s in self.scores) for n in ("cost", "naive_cost"))
        mae = figure(self.mean("mae") or 0)
        error = f"{len(self.scores)} forecasts scored: mean error {mae} {unit}"
        if len(levels) > 1:
            error += f"; the {levels[-1] - levels[0]:.0%} band held {self.mean('coverage'):.0%}"
        lines = [f"{error}."]
        if naive and abs(1 - cost / naive) >= 0.005:
            against = f"{abs(1 - cost / naive):.0%} {'less' if cost < naive else 'more'}"
            if self.series.money:
                amount = f"{figure(cost)} {self.series.money.currency}"
                lines.append(f"Errors cost {amount}, {against} than the naive forecast's.")
            else:
                lines.append(f"That is {against} error than the naive forecast's.")
        return lines


def summarise(store: Store, series: Series, now: int, scores: int = _SCORES_READ) -> Summary:
    """From a series' messages up to `now`, with at most so many of the newest scores."""
    product = KINDS[series.kind].main_product(series).name
    newest = store.messages.newest
    latest: dict[str, Alert] = {}
    for alert in newest(Alert, series.name, "", 200, now):
        latest.setdefault(alert.code, alert)
    return Summary(
        series,
        next(newest(Forecast, series.name, product, 1, now), None),
        [s for s in newest(Score, series.name, product, scores, now) if not s.revision][::-1],
        next(newest(Valuation, series.name, "", 1, now), None),
        [alert for alert in latest.values() if alert.state == "firing"],
    )
