"""The demo's data, moved in time to lie around the present, and when each message comes out."""

import pandas as pd

from winnow.demo import auction, scenario
from winnow.demo.scenario import ZONE

Timetable = dict[str, pd.DataFrame]
"""Each input topic's messages, one a row. The column `available_at` says when one comes out."""

AHEAD = pd.Timedelta(days=365)
"""How long the feed can go on."""

_HISTORY = pd.Timedelta(days=100)
_HISTORY_YEARS = {"auction": 5, "consumption": 8, "investment": 30}
_HOURS_A_YEAR = 365 * 24
_HOUR = pd.Timedelta(hours=1)


def timetable(began: pd.Timestamp) -> Timetable:
    """The history before `began`, and what comes after. The same `began` gives the same figures."""
    today = began.tz_convert("UTC").normalize()
    first, last = today - _HISTORY, today + AHEAD + pd.Timedelta(days=3)

    def periods(name: str, every: str) -> pd.DatetimeIndex:
        since = str(today.year - _HISTORY_YEARS[name])
        return pd.date_range(since, str(last.date()), freq=every, tz=ZONE)

    farm, since = _farm_during(pd.date_range(first, last, freq="h")), str(first.date())
    months, years = periods("consumption", "MS"), periods("investment", "YS")
    topics = {
        topic: rows.assign(available_at=_comes_out(topic, rows))
        for topic, rows in scenario.feeds(farm, since, since, months, years).items()
    }
    rounds = _auction(periods("auction", "MS") + pd.DateOffset(days=19))
    return topics | {"market": pd.concat([topics["market"], rounds])}


def between(messages: Timetable, after: pd.Timestamp | None, until: pd.Timestamp) -> Timetable:
    """Those that come out later than `after`, if that is given, and by `until`."""
    found = {topic: rows[rows.available_at <= until] for topic, rows in messages.items()}
    if after is None:
        return found
    return {topic: rows[rows.available_at > after] for topic, rows in found.items()}


def _farm_during(hours: pd.DatetimeIndex) -> pd.DataFrame:
    """For each hour, the sample's row of the same date and hour. 29 February repeats the 28th."""
    year = looping_year()
    year.index = [year.index.month, year.index.day, year.index.hour]
    day = hours.day - ((hours.month == 2) & (hours.day == 29))
    return year.loc[list(zip(hours.month, day, hours.hour, strict=True))].set_axis(hours)


def looping_year() -> pd.DataFrame:
    """A year of the sample whose end leads smoothly into its start.

    The sample has its autumn twice, so it is cut at the hour when the two were most alike. A jump
    in the weather would be taken for a faulty feed, and so would a gap in the output.
    """
    farm = scenario.sample().interpolate().round(3)
    a_year_on = (farm.shift(-_HOURS_A_YEAR) - farm).abs() / farm.std()
    cut = a_year_on.dropna().sum(axis="columns").rolling(6, center=True).mean().idxmin()
    return farm.loc[cut:].iloc[:_HOURS_A_YEAR]


def _comes_out(topic: str, rows: pd.DataFrame) -> pd.Series:
    """A driver when it is issued, a price at noon on the day before, and a reading at its end."""
    if "issued_at" in rows:
        return rows.issued_at
    if topic == "market":
        day = rows.start.dt.tz_convert(ZONE).dt.tz_localize(None).dt.normalize()
        noon_before = (day - 12 * _HOUR).dt.tz_localize(ZONE).dt.tz_convert("UTC")
        # The imbalance price has `published = "+1h"` in the settings.
        return noon_before.where(rows.series == "simulated_market", rows.start + 2 * _HOUR)
    lengths = {"consumption": pd.DateOffset(months=1), "investment": pd.DateOffset(years=1)}
    return rows.start + lengths.get(topic, _HOUR)


def _auction(closes: pd.DatetimeIndex) -> pd.DataFrame:
    """A round is announced as the one before it clears, so there is always one to bid in."""
    results = auction.simulate(closes).reset_index().assign(series="simulated_auction")
    announced = results[["series", "start", "offered"]].assign(available_at=results.start.shift())
    rows = pd.concat([results.assign(available_at=results.start), announced[1:]])
    return rows.astype(dict.fromkeys(["start", "available_at"], "datetime64[us, UTC]"))
