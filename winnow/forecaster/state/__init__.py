"""All that is learnt about a series or a pool, as typed values. Each has one writer."""

from winnow.forecaster.state import outside, portfolio, shared
from winnow.forecaster.state.fits import Fit, StoredProfile, Training
from winnow.forecaster.state.records import BacktestRecord, Feedback, SettledRecord
from winnow.forecaster.state.retained import Retained, Unpruned
from winnow.forecaster.state.values import Key, State, Value

LEARNT: dict[str, type[Value]] = {
    value.stored_as: value
    for value in (
        *(Fit, Training, StoredProfile),
        *(BacktestRecord, SettledRecord, Feedback),
        *(Retained, Unpruned),
        *(outside.Age, outside.Gain, outside.PretrainedForecast, outside.PretrainedHealth),
        *(outside.BacktestMixRecord, outside.SettledMixRecord),
        *(shared.Latest, shared.Issued, shared.Hindcast, shared.Advised),
        *(portfolio.BacktestComovement, portfolio.SettledComovement, portfolio.TotalRecord),
    )
}
"""The types that make up a `State`, by the name under which each is stored."""

__all__ = ["LEARNT", "Key", "State", "Value"]
