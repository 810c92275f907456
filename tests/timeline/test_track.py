import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_equal

from winnow.schemas.durations import EVER
from winnow.timeline.facts import Facts
from winnow.timeline.track import Track, share_stamps
from winnow.timeline.weather import with_wind_vectors

VERSIONS = st.lists(st.tuples(st.integers(0, 8), st.integers(0, 8)), unique=True).map(sorted)


def facts(time, available_at, issued_at, **values):
    zero = np.zeros(len(time), int)
    columns = {name: np.array(column, float) for name, column in values.items()}
    times = np.array(time), np.array(available_at)
    return Facts.merged(
        [Facts(*times, zero, zero, np.array(issued_at), zero, zero + EVER, columns)]
    )


@given(VERSIONS, st.integers(-1, 9), st.integers(-1, 9))
def test_look_ups_agree_with_a_plain_search(versions, time, as_of):
    times, known_at = np.array(versions, int).reshape(-1, 2).T
    track = Track(times, known_at, np.arange(len(versions), dtype=float))
    known = [(t, n) for n, (t, seen) in enumerate(versions) if seen <= as_of]
    assert_equal(track.at(time, as_of), max((n for t, n in known if t == time), default=np.nan))
    newest = max((n for t, n in known if time - 3 <= t <= time), default=np.nan)
    assert_equal(track.latest(time, as_of, 3)[1], newest)


def test_three_hourly_weather_is_interpolated_and_ends_with_its_run():
    track = Track(np.array([0, 10800]), np.zeros(2, int), np.array([3.0, 9.0]))
    assert_equal(track.around(np.array([3600, 14400, 25200]), 0), [5, 9, np.nan])


def test_a_direction_between_350_and_10_degrees_is_north():
    weather = facts([0, 7200], [0, 0], [0, 0], wind_speed_10m=[5, 5], wind_direction_10m=[350, 10])
    u, v = (with_wind_vectors(weather).track(f"wind_{c}_10m").around(3600, 0) for c in "uv")
    assert_allclose([u, v], [0, -5 * np.cos(np.radians(10))], atol=1e-9)


def test_an_older_run_that_arrives_late_does_not_replace_a_newer_one():
    assert facts([50, 50], [20, 30], [12, 6], speed=[7, 3]).track("speed").at(50, 40) == 7


def test_a_message_without_a_price_erases_nothing():
    market = facts([50, 50], [20, 30], [0, 0], price=[41, np.nan], offered=[np.nan, 9])
    assert market.track("price").at(50, 40) == 41


def test_tracks_that_share_their_look_ups_keep_their_own_values_and_their_own_past():
    time, known_at = np.array([0, 0, 10, 10]), np.array([1, 5, 1, 5])
    values = {"a": [0, 2, 10, 4], "b": [1, 3, 1, 9], "gap": [1, np.nan, 1, 9]}
    tracks = {name: Track(time, known_at, np.array(own, float)) for name, own in values.items()}
    share_stamps(tracks)
    for as_of, expected in ((1, [5, 1, 1]), (5, [3, 6, 9]), (1, [5, 1, 1])):
        assert [t.around(np.array([5]), as_of)[0] for t in tracks.values()] == expected
