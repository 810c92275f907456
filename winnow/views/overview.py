"""The whole fleet in a few figures, and a row for each series."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple

from winnow.forecaster.totals import Totals
from winnow.schemas.series import Series
from winnow.views.concerns import WEEK, Concern, overdue_at
from winnow.views.headlines import covered, gist
from winnow.views.summary import Summary
from winnow.views.wording import dates, local_day


@dataclass(frozen=True)
class Row:
    """What the overview needs of one series. It is small, so that a large fleet's can be kept."""

    series: Series
    concerns: list[Concern]
    unit: str = ""
    upcoming: tuple[str, str] | None = None
    """What the newest forecast covers, and its gist."""
    scored: int = 0
    span: str = ""
    """What the scores cover."""
    days: tuple[str, ...] = ()
    """The first and the last local day of that span, if there is one."""
    mae: float | None = None
    held: float | None = None
    """How often the band held, in all scores and then in the last seven."""
    held_lately: float | None = None
    share_saved: float | None = None
    money_saved: float | None = None
    overdue_at: int | None = None
    """When it gains a concern, unless a new forecast comes."""

    @classmethod
    def of(cls, summary: Summary) -> "Row":
        """Reads the series' newest forecast and its scores."""
        series, forecast, totals = summary.series, summary.forecast, summary.totals
        has_band, overdue = totals is not None and series.promised, overdue_at(series, forecast)
        return cls(
            series,
            summary.concerns,
            summary.unit,
            (covered(series, forecast), gist(series, forecast))
            if forecast and forecast.points
            else None,
            len(summary.scores),
            dates(series, *summary.span) if summary.span else "",
            tuple(local_day(series, time) for time in summary.span or ()),
            totals.mean("mae") if totals else None,
            totals.mean("coverage") if totals and has_band else None,
            Totals.of(summary.scores[-WEEK:]).mean("coverage") if has_band else None,
            summary.share_saved,
            summary.money_saved,
            overdue if overdue is not None and overdue >= summary.now else None,
        )


class Saving(NamedTuple):
    """Against the naive forecast, in one currency."""

    amount: float
    first_day: str
    last_day: str


@dataclass(frozen=True)
class Overview:
    """What the pages open with."""

    rows: Sequence[Row]
    money_saved: dict[str, Saving]
    """By currency, in the series that have `money`. A portfolio would count its members twice."""
    typical_saving: float | None
    """The median share of the naive forecast's loss that a series saved."""
    scored: int
    troubled: list[Row]
    """The most urgent first."""

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Overview":
        """From every series."""
        money: dict[str, Saving] = {}
        for row in rows:
            if row.money_saved is not None and row.series.money and not row.series.members:
                currency, (first, last) = row.series.money.currency, row.days
                amount, earliest, latest = money.get(currency, (0.0, first, last))
                money[currency] = Saving(
                    amount + row.money_saved, min(earliest, first), max(latest, last)
                )
        shares = [row.share_saved for row in rows if row.share_saved is not None]
        return cls(
            rows,
            money,
            median(shares) if shares else None,
            sum(row.scored for row in rows),
            sorted((row for row in rows if row.concerns), key=lambda r: not r.concerns[0].critical),
        )
