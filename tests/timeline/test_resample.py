import numpy as np

from winnow.timeline.facts import Fact, Facts, Stream
from winnow.timeline.grid import Grid
from winnow.timeline.resample import on_grid


def quarters(minutes, values):
    time = np.array(minutes) * 60
    facts = Facts(time, time + 900, *np.zeros((5, len(time)), int), {"mw": np.array(values, float)})
    return on_grid(facts, "mw", Grid("UTC", "15min"))


def test_ten_minute_readings_are_weighted_by_their_time_in_each_quarter():
    assert quarters([0, 10, 20], [3, 6, 9]).value.tolist() == [4, 8]


def test_a_stretch_with_every_other_reading_missing_stays_a_stretch_of_gaps():
    minutes = [*range(0, 300, 15), *range(300, 660, 30), *range(660, 900, 15)]
    assert (quarters(minutes, minutes).time // 60).tolist() == minutes


def test_an_hourly_measurement_is_not_known_before_its_hour_is_over():
    track = quarters(range(0, 1440, 60), range(24))
    assert track.value[4:8].tolist() == [1] * 4
    assert track.available_at[4:8].tolist() == [7200] * 4


def test_each_turbine_counts_once_with_its_last_value_and_the_whole_farm_overrides():
    said = [(0, "a", 1), (0, "b", 2), (0, "a", 4), (900, "b", 3), (1800, "a", 1), (1800, "", 9)]
    facts = [
        Fact(Stream("generation", "farm"), time, time + 900 + n, {"mw": mw}, part=part)
        for n, (time, part, mw) in enumerate(said)
    ]
    summed = on_grid(Facts.merged([Facts.of(facts)]), "mw", Grid("UTC", "15min"), parts=2)
    assert summed.value.tolist() == [6, 6, 9]
    assert summed.available_at.tolist() == [902, 1803, 2705]
