"""Replay public data with the default models, and score the forecasts against the raw readings.

python benchmarks/accuracy.py DATA [NAME...]    # all of them take about two hours

With WINNOW_PRETRAINED=false, they are replayed without the pretrained model.
"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
from public import europe, gefcom2014, settings_of, singapore, solar

from winnow.forecaster.outside.mixing import with_outside
from winnow.forecaster.state.outside import PRETRAINED
from winnow.forecaster.streams import own_stream
from winnow.kinds.registry import KINDS
from winnow.models.model import LEVELS
from winnow.replay import run_steps, store_of_files
from winnow.schemas.durations import EVER
from winnow.schemas.outputs import Bids, Forecast
from winnow.schemas.settings import Settings
from winnow.steps.processes import process_pool
from winnow.store.housekeeping import delete_facts
from winnow.store.store import Store

DECILES = [level / 10 for level in range(1, 10)]
PERCENTILES = [level / 100 for level in range(1, 100)]
QUANTILES, DAY_AHEAD = f"quantiles = {DECILES}", f"quantiles = {DECILES}\nintraday_hours = 0"
POOLED = f'{QUANTILES}\npool = "all"'
WEEK, YEAR = pd.Timedelta(days=7), pd.DateOffset(years=1)


class Trial(NamedTuple):
    """Its span is in UTC. `naive` is how old the naive forecast's figure is, or what it is."""

    settings: Callable[[Path, Path], Settings]
    span: tuple[str, str]
    metric: str
    naive: pd.Timedelta | pd.DateOffset | str = WEEK
    scored: str = "product != 'intraday'"
    born: str | None = None
    """For a young series: all facts about earlier times are deleted."""


def template(name: str, more: str, **others: object) -> Callable[[Path, Path], Settings]:
    return lambda data, scratch: settings_of(name, data, more, **others)


def lago(name: str, first: str, last: str, columns: tuple[int, int, int] = (4, 2, 3)) -> Trial:
    places = dict(zip(("price", "first", "second"), columns, strict=True))
    files = template("lago", QUANTILES, market=name, file=name.upper(), **places)
    return Trial(files, (f"{first} 10:00", f"{last} 12:00"), "mae")


def farms(count: int, monthly: bool, levels: list[float]) -> Callable[[Path, Path], Settings]:
    zones, more = range(1, count + 1), {"objective": "mae", "quantiles": levels}
    return lambda data, scratch: gefcom2014.both_years(data, scratch, zones, monthly, **more)


TRIALS = {
    "gefcom2014": Trial(
        farms(10, True, PERCENTILES),
        ("2012-12-31 22:30", "2013-12-31 00:30"),
        "pinball",
    ),
    "one-farm": Trial(
        farms(1, False, DECILES), ("2013-06-30 22:30", "2013-12-31 00:30"), "pinball"
    ),
    "gefcom2012": Trial(
        template("gefcom2012", f'{DAY_AHEAD}\nobjective = "mae"'),
        ("2010-06-30 12:00", "2010-12-30 14:00"),
        "pinball",
    ),
    "longyuan": Trial(
        template("longyuan", DAY_AHEAD),
        ("2022-05-16 00:00", "2022-06-29 02:00"),
        "rmse",
        "operator_forecast_mw",
    ),
    "intraday": Trial(
        template("longyuan", QUANTILES),
        ("2022-06-16 13:00", "2022-06-30 14:45"),
        "rmse",
        pd.Timedelta(hours=2.25),
        "product == 'intraday' and hours == 2 and '20220616T1600Z' <= start < '20220630T1600Z'",
    ),
    "pvod": Trial(
        lambda data, scratch: solar.pvod(data, scratch, quantiles=DECILES),
        ("2019-03-14 00:00", "2019-06-12 02:00"),
        "pinball",
    ),
    "gefcom2014-solar": Trial(
        lambda data, scratch: solar.gefcom2014(data, scratch, quantiles=PERCENTILES),
        ("2013-03-31 22:30", "2013-04-30 00:30"),
        "pinball",
    ),
    "victoria": Trial(
        template("victoria", DAY_AHEAD), ("2013-12-31 00:00", "2014-12-30 02:00"), "mape"
    ),
    "np": lago("np", "2016-12-26", "2018-12-23"),
    "pjm": lago("pjm", "2016-12-26", "2018-12-23"),
    "de": lago("de", "2016-01-03", "2017-12-30", (2, 3, 4)),
    "jepx": Trial(template("jepx", QUANTILES), ("2024-06-29 23:00", "2024-12-30 01:00"), "mae"),
    "singapore": Trial(
        lambda data, scratch: singapore.announced(data, scratch, quantiles=DECILES),
        ("2018-01-02 23:30", "2026-04-03 01:30"),
        "relative_mae",
        "previous",
    ),
    "us": Trial(
        template("us", POOLED),
        ("2018-12-31 23:30", "2024-01-01 01:30"),
        "mape",
        YEAR,
        "issued.dt.day_of_year == 1 and issued.dt.year in (2019, 2023, 2024)",
    ),
    "nz": Trial(template("nz", POOLED), ("2019-12-31 23:30", "2023-01-01 01:30"), "mape", YEAR),
}
TRIALS["de-2023"] = Trial(
    lambda data, scratch: europe.zone(data, scratch, "DE_LU", quantiles=DECILES),
    ("2022-12-31 09:00", "2023-12-30 11:00"),
    "mae",
)
for name, born in (
    ("one-farm", "2013-06-24"),
    ("victoria", "2013-12-24 13:00"),
    ("pjm", "2016-12-20"),
):
    first = TRIALS[name].span[0]
    span = first, str(pd.Timestamp(first) + pd.Timedelta(days=27, hours=2))
    TRIALS[f"{name}-young"] = TRIALS[name]._replace(span=span, born=born)


@contextmanager
def pretrained_alone() -> Iterator[list[pd.DataFrame]]:
    """Notes what the pretrained model alone says of each interval that it forecasts."""
    tables = []

    def noting(*arguments):
        made = with_outside(*arguments)
        if made.mix is not None:
            rows, alone = made.samples, made.mix.quantiles[PRETRAINED] * made.samples.scale[:, None]
            table = pd.DataFrame(alone, columns=LEVELS.astype(str))[list(map(str, DECILES))]
            starts = pd.to_datetime(rows.start, unit="s", utc=True)
            tables.append(
                table.assign(
                    series=arguments[2].history.series.name, start=starts, value=table["0.5"]
                ).dropna()
            )
        return made

    with patch("winnow.forecaster.predict.with_outside", noting):
        yield tables


def scored_points(store: Store, settings: Settings, trial: Trial) -> pd.DataFrame:
    """The newest chosen forecast of each interval that has a reading. Each level is a column."""
    bids = {(m.forecast_id, p.start): p.price for m in store.messages.every(Bids) for p in m.points}
    rows = pd.DataFrame(
        {"series": m.series, "product": m.product, "issued": m.issued_at, "start": p.start}
        | {"value": p.value, "bid": bids.get((m.id, p.start), np.nan), **p.quantiles}
        for m in store.messages.every(Forecast)
        for p in m.points
    )
    rows["hours"] = (rows.start - rows.issued) / pd.Timedelta(hours=1)
    rows = rows.query(trial.scored).drop_duplicates(["series", "start"], keep="last")
    found = []
    for name, own in rows.groupby("series"):
        series = settings.series[name]
        actual = _figures(store, own_stream(series), KINDS[series.kind].field)
        if trial.naive == "previous":
            naive = actual.shift()
        elif isinstance(trial.naive, str):
            naive = _figures(store, own_stream(series)._replace(topic="weather"), trial.naive)
        else:
            naive = actual.set_axis(actual.index + trial.naive)
        if series.kind == "wind":
            actual = actual.clip(lower=0)
            # Two days of one value at 15 minutes are an outage, which no weather explains.
            actual = actual[actual.groupby(actual.diff().ne(0).cumsum()).transform("size") < 192]
        found.append(own.assign(actual=own.start.map(actual), naive=own.start.map(naive)))
    return pd.concat(found).dropna(subset="actual")


def _figures(store: Store, stream, field: str) -> pd.Series:
    track = store.facts.read(stream, -EVER, EVER).track(field).first()
    return pd.Series(track.value, pd.to_datetime(track.time, unit="s", utc=True))


def loss(metric: str, rows: pd.DataFrame, naive: bool) -> float:
    rows, levels = rows.dropna(subset="naive") if naive else rows, rows.filter(like="0.").columns
    error = rows["naive" if naive else "value"] - rows.actual
    if metric == "pinball":
        over = rows[["naive"] if naive else levels].to_numpy() - rows[["actual"]].to_numpy()
        return (over * ((over > 0) - levels.to_numpy(float))).mean()
    if metric == "relative_mae":
        by_series = error.abs().groupby(rows.series).sum()
        return (by_series / (rows.naive - rows.actual).abs().groupby(rows.series).sum()).mean()
    return {
        "mae": error.abs().mean(),
        "rmse": (error**2).mean() ** 0.5,
        "mape": 100 * (error / rows.actual).abs().mean(),
    }[metric]


def run(trial: Trial, data: Path) -> str:
    began, (start, end) = (
        time.monotonic(),
        (pd.Timestamp(t, tz="UTC").timestamp() for t in trial.span),
    )
    with TemporaryDirectory() as scratch, process_pool() as pool:
        settings = trial.settings(data, Path(scratch))
        with store_of_files(settings) as store, pretrained_alone() as alone:
            for stream in list(store.facts.revisions()) if trial.born else ():
                born = int(pd.Timestamp(trial.born, tz="UTC").timestamp())
                delete_facts(store.engine, stream, [(born, EVER)])
            run_steps(store, settings, int(start), int(end), pool)
            seconds, rows = time.monotonic() - began, scored_points(store, settings, trial)
    ours, naive = (loss(trial.metric, rows, naive) for naive in (False, True))
    # A reading on the band's edge, as 0 MW often is, counts a half. Nights do not count.
    rows = rows[(rows["0.9"] != 0) | (rows.actual != 0)]
    held = (np.sign(rows["0.9"] - rows.actual) + np.sign(rows.actual - rows["0.1"])).mean() / 2
    filled = (
        f", bids filled {(rows.bid >= rows.actual).mean():.0%}" if rows.bid.notna().any() else ""
    )
    line = f"{trial.metric} {ours:.4g}, naive {naive:.4g}, band {held:.0%}{filled}, {seconds:.0f} s"
    return line + beside_the_pretrained(trial, rows, alone)


def beside_the_pretrained(trial: Trial, rows: pd.DataFrame, alone: list[pd.DataFrame]) -> str:
    if not sum(map(len, alone)):
        return ""
    keys = ["series", "start"]
    theirs = pd.concat(alone).merge(rows[[*keys, "actual", "naive"]])
    ours = rows.merge(theirs[keys])
    both = (f"{loss(trial.metric, one, naive=False):.4g}" for one in (ours, theirs))
    share = len(ours) / len(rows)
    return f". On the {share:.0%} that Chronos-2 forecast: {' against its '.join(both)}"


if __name__ == "__main__":
    for name in sys.argv[2:] or TRIALS:
        print(f"{name}: {run(TRIALS[name], Path(sys.argv[1]))}", flush=True)
