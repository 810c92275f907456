"""What is learnt about a portfolio: how its members' errors move together, and its own errors."""

from winnow.forecaster.record import Record
from winnow.forecaster.state.values import Array, State, Value


class Comovement(Value):
    """The sums of the products of the members' errors, each in its forecast's standard deviations.

    `factors.T @ factors` is that table of (members, members), or its strongest part.
    """

    members: list[str]
    forecasts: float
    """How many forecasts' worth of errors the sums hold."""
    factors: Array
    """(factors, members)."""
    squares: Array
    """The table's exact diagonal, (members,)."""


class BacktestComovement(Comovement):
    """In the members' backtests."""

    stored_as = "backtest_comovement"


class SettledComovement(Comovement):
    """In the forecasts that were really made."""

    stored_as = "settled_comovement"


class TotalRecord(Value):
    """The errors of the total, by which its bands are calibrated."""

    stored_as = "total_record"

    arrays: dict[str, Array]

    @classmethod
    def read(cls, state: State, series: str, product: str) -> Record:
        """The stored record, or an empty one."""
        found = state.find(cls, series, product)
        return Record(**found.arrays) if found else Record.empty(1)
