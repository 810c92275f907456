from winnow.forecaster.outcome import OpenForecast, Outcome
from winnow.forecaster.state import Key
from winnow.forecaster.state.retained import Retained
from winnow.schedule.cursor import Cursor
from winnow.schemas.outputs import Correction, moment
from winnow.store.housekeeping import tidy

EMPTY = Retained(kept=1)


def write(store, series, times):
    """One step of the series' own task, which leaves a value, messages and an open forecast."""
    fields = {"series": series, "forecast_id": "", "residual": 0, "correction": 0, "weights": {}}
    messages = [Correction(id=f"{series}{t}", issued_at=moment(t), **fields) for t in times]
    opened = {OpenForecast(series, series, "day_ahead", times[-1], 0, 0): EMPTY}
    store.cursors.begin([series], 0)
    store.commit(
        Cursor(series, times[-1], 1), Outcome(messages, {Key(Retained, series): EMPTY}, opened)
    )


def kept(store, series):
    return sorted(int(m.issued_at.timestamp()) for m in store.messages.newest(Correction, series))


def test_old_messages_go_once_they_are_sent_except_the_newest_forty(any_store):
    write(any_store, "busy", range(200))
    write(any_store, "quiet", range(50))
    names = ["busy", "quiet"]
    assert tidy(any_store.engine, 100, names, names) == 0
    any_store.messages.mark_sent(any_store.messages.unsent())
    assert tidy(any_store.engine, 100, names, names) == 110
    assert kept(any_store, "busy") == list(range(100, 200))
    assert kept(any_store, "quiet") == list(range(10, 50))
    assert any_store.state.load(["quiet"])


def test_a_removed_series_keeps_its_state_for_as_long_and_then_loses_it(any_store):
    write(any_store, "gone", range(5))
    write(any_store, "just gone", range(150, 155))
    any_store.messages.mark_sent(any_store.messages.unsent())
    tidy(any_store.engine, 100, [], [])
    for name, stays in (("gone", False), ("just gone", True)):
        left = kept(any_store, name), any_store.state.load([name]), any_store.unsettled(name)
        assert [bool(part) for part in left] == [stays] * 3
    assert list(any_store.cursors.read()) == ["just gone"]
