"""The whole fleet in a few figures."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from winnow.views.summary import Summary


@dataclass(frozen=True)
class Overview:
    """What a report opens with."""

    money_saved: dict[str, float]
    """Against the naive forecast, by currency, in the series that have `money`.

    A portfolio would count its members twice.
    """
    typical_saving: float | None
    """The median share of the naive forecast's loss that a series saved."""
    scored: int
    troubled: list[Summary]
    """The most urgent first."""

    @classmethod
    def of(cls, summaries: Sequence[Summary]) -> "Overview":
        """From every series."""
        money: dict[str, float] = defaultdict(float)
        for summary in (one for one in summaries if not one.series.members):
            if summary.money_saved is not None and summary.series.money:
                money[summary.series.money.currency] += summary.money_saved
        shares = [s.share_saved for s in summaries if s.share_saved is not None]
        troubled = [summary for summary in summaries if summary.concerns]
        return cls(
            dict(money),
            median(shares) if shares else None,
            sum(len(summary.scores) for summary in summaries),
            sorted(troubled, key=lambda summary: not summary.concerns[0].critical),
        )
