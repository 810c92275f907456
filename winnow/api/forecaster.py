"""`winnow.Forecaster`."""

import time
import warnings
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd
from threadpoolctl import threadpool_limits

from winnow.api import saving
from winnow.api.errors import ArgumentError
from winnow.api.frames import instant
from winnow.api.inputs import Inputs
from winnow.api.keywords import plain_keywords, settings_for
from winnow.api.memory import NOTHING_AHEAD, Memory
from winnow.api.pool_data import PoolData
from winnow.api.tables import day_value_table, forecast_table, input_value_table, score_table
from winnow.api.threads import run_on_one_thread
from winnow.forecaster.pool import pools_of
from winnow.models.registry import adopt, object_names
from winnow.schedule.default_times import backtest_span, in_hand, issue_time
from winnow.schemas.errors import UserError
from winnow.schemas.outputs import Output, stamp
from winnow.timeline.archive import Archive
from winnow.timeline.facts import Stream

Time = str | datetime
_LONE_SERIES = "series"


class Forecaster:
    """Forecasts one series, or a pool that shares its models, just as the service does.

    The keywords are those of a `[series.NAME]` table in docs/settings.md. `intraday_hours` is 0
    unless it is given, and `models` may also hold `Model` subclasses and scikit-learn regressors.
    `name` names a series whose readings do not, and `series={"north": {"capacity_mw": 50}}` gives
    members of a pool settings of their own. `pretrained=False` does without the pretrained model.

    `readings` has the fields of the kind's message, such as `start` and `power_mw`. Several names
    in `series` make a pool. `drivers` has `time`, `issued_at`, a column for each value and, unless
    it is for every series, `source`. Times need a zone. A wrong argument raises ValueError.

    >>> import numpy as np, pandas as pd, winnow
    >>> time = pd.date_range("2024-01-01", "2024-02-02 23:00", freq="h", tz="UTC")
    >>> wind = 8 + 5 * np.sin(np.arange(len(time)) / 9)
    >>> readings = pd.DataFrame({"start": time, "power_mw": 100 / (1 + np.exp(8 - wind))})
    >>> issued = time.normalize() - pd.Timedelta("18h")
    >>> drivers = pd.DataFrame({"time": time, "issued_at": issued, "wind_speed_100m": wind})
    >>> farm = winnow.Forecaster(
    ...     kind="wind", timezone="UTC", resolution="1h", capacity_mw=100, models=["forest"]
    ... )
    >>> table = farm.fit(readings, drivers, at="2024-02-01T09:00Z").predict()
    >>> list(table)[:8]
    ['series', 'issued_at', 'start', 'end', 'value', 'q0.1', 'q0.5', 'q0.9']
    >>> len(table), table.start[0].isoformat()
    (24, '2024-02-02T00:00:00+00:00')
    """

    def __init__(self, **settings: Any) -> None:
        self._keywords = plain_keywords(settings)
        own = self._keywords.get("series")
        names = list(own) if isinstance(own, dict) and own else [self._name]
        self._kind = pools_of(settings_for(self._keywords, names))[0].kind
        self._data: PoolData | None = None
        self._foreseen: Memory | None = None
        """Where the last `predict` got to, so that the next need not begin as far back."""

    def __repr__(self) -> str:
        return f"Forecaster({', '.join(f'{k}={v!r}' for k, v in self._keywords.items())})"

    def fit(
        self,
        readings: pd.DataFrame,
        drivers: pd.DataFrame | None = None,
        at: Time | None = None,
        **frames: pd.DataFrame,
    ) -> Self:
        """Forget everything, and train on what was known `at` that time: by default, on all.

        Later rows are kept, and are seen once their time has come. `frames` may be `availability`,
        or `weather` and `indicators` for drivers whose topic is not the kind's usual one.
        """
        data = self._data_of(readings, drivers, frames)
        start = data.end if at is None else _seconds(at, "at")
        self._data, self._foreseen = replace(data, memories=(data.memory_at(start),)), None
        return self

    def update(
        self,
        readings: pd.DataFrame | None = None,
        drivers: pd.DataFrame | None = None,
        **frames: pd.DataFrame,
    ) -> Self:
        """Take new or mended rows, and do what the service would have done meanwhile.

        It scores the forecasts of each gate since, corrects itself, and refits when that is due.
        Rows that it has already change nothing.
        """
        data = self._fitted()
        inputs = Inputs.of(self._kind, readings=readings, drivers=drivers, **frames)
        self._data, self._foreseen = data.updated(inputs.pieces(data.settings)), None
        return self

    def predict(self, at: Time | None = None, product: str | None = None) -> pd.DataFrame:
        """The main product, or another such as "intraday", as if the gate were `at` that time.

        By default that is now or, for data that ends in the past, the last gate that it allows.
        Nothing later is used: for a time before `fit`'s, or before the last update began, it trains
        anew for that call alone. The table has a row for each series and interval, in local time.
        """
        data = self._fitted()
        products = {p.name: p for p in self._kind.schedule.products(data.pool.members[0])}
        if (chosen := products.get(product or next(iter(products)))) is None:
            raise ArgumentError(f"product should be one of {', '.join(products)}, not {product!r}.")
        now = int(time.time())
        when = now if at is None else _seconds(at, "at")
        if when >= now:
            data = replace(data, facts=in_hand(data.facts, data.pool, now))
        if at is None:
            when = issue_time(data.facts, data.pool, now) or data.end
        self._foreseen = memory = data.memory_at(when, self._foreseen)
        with threadpool_limits(1):
            sent = memory.predict(data.facts, [data.pool], chosen.name, run_on_one_thread)
        table = forecast_table(sent, data.pool)
        if table.empty:
            raise ArgumentError(f"There is no forecast as of {stamp(when)}: {NOTHING_AHEAD}.")
        return table

    def backtest(
        self,
        readings: pd.DataFrame,
        drivers: pd.DataFrame | None = None,
        start: Time | None = None,
        end: Time | None = None,
        **frames: pd.DataFrame,
    ) -> pd.DataFrame:
        """Each forecast issued from `start` up to `end`, as `winnow replay` gives them.

        By default that is the last quarter of the readings. This forecaster is left as it is.

        >>> import pandas as pd, winnow
        >>> months = pd.date_range("2021-01-01", periods=36, freq="MS", tz="UTC")
        >>> readings = pd.DataFrame({"start": months, "energy_mwh": 900.0 + 10 * months.month})
        >>> town = winnow.Forecaster(
        ...     kind="consumption", timezone="UTC", resolution="1mo", models=["naive"]
        ... )
        >>> table = town.backtest(readings, None, "2023-07-01T00:00Z", "2023-09-01T00:00Z")
        >>> table.groupby("issued_at").value.first().round().tolist()
        [970.0, 980.0]
        """
        data, sent = self._data_of(readings, drivers, frames), list[Output]()
        times = [None if t is None else _seconds(t, n) for n, t in (("start", start), ("end", end))]
        first, last = backtest_span(data.facts, data.readings, *times)
        if first >= last:
            raise ArgumentError("start must be before end, which by default is the last reading.")
        data.advance(Memory.before(first), last - 1, sent)
        return forecast_table(sent, data.pool)

    @property
    def scores(self) -> pd.DataFrame:
        """The scores that `update` has found, up to 400 for each series, oldest first."""
        data = self._fitted()
        every = (score for own in data.memories[-1].scores.values() for score in own)
        return score_table(every, data.pool.members[0].timezone)

    def value_days(self) -> pd.DataFrame:
        """The loss that each day saves in a year, why a low value is low, and whether it is kept.

        It takes a second or two for each series, which must be wind, solar or load. One with under
        60 days is left out. Values are made afresh, but `kept` and `reason` are from the last
        scheduled review, by which the models were trained.
        """
        data = self._fitted()
        return day_value_table(data.valuations, data.pool.members[0].timezone)

    def value_inputs(self) -> pd.DataFrame:
        """The loss that each input, and each source of inputs, saves in a year."""
        return input_value_table(self._fitted().valuations)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the settings, the data and all that was learnt to one file, with no pickle."""
        header, parts = {"keywords": self._keywords}, {}
        if objects := object_names(self._keywords.get("models", ())):
            lacking = f"No import path leads to {', '.join(objects)}"
            warnings.warn(
                f"{lacking}, so another process needs load(path, models=[...]).", stacklevel=2
            )
        if data := self._data:
            header["fitted"] = {
                "series": list(data.settings.series),
                "sources": data.sources,
                "backfills": list(data.facts.backfills.items()),
            }
            parts["facts"] = saving.packed_facts(data.facts.streams)
            parts |= {str(n): saving.packed_memory(one) for n, one in enumerate(data.memories)}
        saving.write_file(Path(path), header, parts)

    @classmethod
    def load(cls, path: str | PathLike[str], models: Iterable[Any] = ()) -> Self:
        """Undo `save`. It imports the modules of your own models, and no code is in the file.

        `models` are those that no import path leads to, such as a pipeline, as they were given.
        """
        try:
            header, parts = saving.read_file(Path(path))
        except UserError as error:
            raise ArgumentError(str(error)) from None
        if "keywords" not in header:
            raise ArgumentError(f"{path} is winnow's, but `Forecaster.save` did not write it.")
        adopt(header["keywords"].get("models", ()), models)
        loaded = cls(**header["keywords"])
        if fitted := header.get("fitted"):
            settings = settings_for(loaded._keywords, fitted["series"], fitted["sources"])
            backfills = {Stream(*stream): count for stream, count in fitted["backfills"]}
            facts = Archive(saving.unpacked_facts(parts.pop("facts")), backfills)
            memories = tuple(saving.unpacked_memory(parts[name]) for name in sorted(parts))
            loaded._data = PoolData(settings, fitted["sources"], facts, memories)
        return loaded

    @property
    def _name(self) -> str:
        return str(self._keywords.get("name", _LONE_SERIES))

    def _data_of(self, readings: Any, drivers: Any, frames: dict[str, Any]) -> PoolData:
        inputs = Inputs.of(self._kind, readings=readings, drivers=drivers, **frames)
        names = inputs.series() or [self._name]
        if unread := self._keywords.get("series", {}).keys() - set(names):
            raise ArgumentError(
                f"series has settings for {min(unread)!r}, which the readings lack."
            )
        settings = settings_for(self._keywords, names, sources := inputs.sources(names))
        data = PoolData(settings, sources, Archive.of(inputs.pieces(settings)))
        if not data.end:
            raise ArgumentError(f"readings has no row with a figure in {self._kind.field}.")
        return data

    def _fitted(self) -> PoolData:
        if self._data is None:
            raise ArgumentError("This forecaster has not been trained. Call `fit` first.")
        return self._data


def _seconds(given: Time, name: str) -> int:
    return int(instant(given, name).timestamp())
