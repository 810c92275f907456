from dataclasses import replace

from tests import sites
from winnow.config import load_settings
from winnow.forecaster.guard import studied
from winnow.forecaster.guard.profile import study
from winnow.forecaster.history import read_history
from winnow.kinds.parts.products import DayAhead
from winnow.replay import store_of_files
from winnow.schemas.durations import DAY


def test_a_history_is_studied_again_only_if_anything_in_it_differs(tmp_path, monkeypatch):
    feeds = sites.wind_farm(sites.hours("2021-01-01", 20))
    settings = load_settings(sites.write_site(tmp_path, {"farm": sites.FARM}, feeds))
    with store_of_files(settings) as store:
        first, same, other = (
            read_history(
                store.facts, settings.series["farm"], sites.at("2021-01-19 03:17"), 30 * DAY, DAY
            )
            for _ in range(3)
        )
    other = replace(other, readings=replace(other.readings, value=other.readings.value / 2))
    calls = []
    monkeypatch.setattr(studied, "study", lambda *given: calls.append(1) or study(*given))

    studied.study_once(first, DayAhead())[1].unused.append("changed by its caller")
    profile = studied.study_once(same, DayAhead())[1]
    assert len(calls) == 1
    assert profile.model_dump_json() == study(same, DayAhead())[1].model_dump_json()
    history = studied.study_once(other, DayAhead())[0]
    assert len(calls) == 2
    assert history.readings.value.max() == other.readings.value.max()
