"""What is kept about forecasts that winnow's own models did not make."""

from winnow.forecaster.record import Record
from winnow.forecaster.state.fits import profile_of
from winnow.forecaster.state.values import Array, State, Value
from winnow.schemas.series import Series

MIXED = OWN, PRETRAINED, SUPPLIED = range(3)
"""The forecasts that are mixed, in the order in which a record holds them."""
FLEET = "(fleet)"
"""The owner of what belongs to no one series."""


class PretrainedForecast(Value):
    """What the pretrained model said of the intervals of a series' coming gate."""

    stored_as = "pretrained"

    at: int
    start: Array
    quantiles: Array
    """(n, len(LEVELS)), in the series' unit or, for a plant, in shares of its running capacity."""
    prior_share: float
    read_starts: Array
    readings: Array
    """The last two weeks' readings as it saw them, and their starts."""
    driver_names: list[str]
    drivers: Array
    """Its sound drivers for `start`, (drivers, n). If the gate sees others, this is out of date."""


class PretrainedHealth(Value):
    """How it went when the pretrained model was last wanted."""

    stored_as = "pretrained_health"

    at: int
    forecasts: int
    problem: str | None


class Age(Value):
    """How much history a series had at its last training."""

    stored_as = "age"

    at: int
    days: int
    first_trained_at: int


class Gain(Value):
    """The share of a series' loss that the pretrained model has saved."""

    stored_as = "gain"

    at: int
    share: float
    days: float
    """How many days of evidence that rests on, with the older ones counting less."""


class _StoredMixRecord(Value):
    arrays: dict[str, Array]
    supplier: str | None = None
    """The driver whose supplied forecast is in it."""

    @classmethod
    def read(cls, state: State, series: Series, product: str) -> Record:
        """The stored record. One that was kept for another supplier says nothing of this one."""
        found, supplier = state.find(cls, series.name, product), supplier_of(state, series, product)
        if found is None or (supplier and found.supplier not in (None, supplier)):
            return Record.empty(len(MIXED))
        return Record(**found.arrays)


class BacktestMixRecord(_StoredMixRecord):
    """The errors of mixing a supplied forecast into a training's backtest."""

    stored_as = "backtest_mix"


class SettledMixRecord(_StoredMixRecord):
    """The errors of the mixed forecasts that were really made."""

    stored_as = "settled_mix"


def supplier_of(state: State, series: Series, product: str) -> str | None:
    """The driver that the last training took for a forecast of the series."""
    profile = profile_of(state, series, product)
    return profile.supplier if profile else None


def mix_record(state: State, series: Series, product: str) -> Record:
    """The settled errors, and before them the backtest's."""
    backtest = BacktestMixRecord.read(state, series, product)
    settled = SettledMixRecord.read(state, series, product)
    if not (len(backtest.day) and len(settled.day)):
        return settled if len(settled.day) else backtest
    return Record.joined([backtest.take(backtest.day < settled.day[0]), settled])
