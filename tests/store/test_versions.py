"""When what Kafka brings counts as known: corrections, repeats, odd stamps and withdrawals."""

import json
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import text

from tests import sites
from tests.sites import at
from winnow.feeds.known_times import origin_of
from winnow.feeds.records import Records
from winnow.schemas.outputs import DeadLetter, stamp
from winnow.schemas.settings import Settings
from winnow.store.store import Store
from winnow.timeline.facts import Fact, Stream

ROUNDS = {"kind": "auction", "timezone": "UTC", "published": "+2h"}
SERIES = {"farm": sites.FARM | {"parts": 2}, "region": sites.REGION, "rounds": ROUNDS}
SETTINGS = Settings(series=SERIES)
FARM, WEATHER = Stream("generation", "farm"), Stream("weather", "farm")
REGION = Stream("consumption", "region")
NOON = at("2021-06-01 12:00")


def reading(mw, start="2021-06-01T12:00Z", **more):
    return {"series": "farm", "start": start, "power_mw": mw} | more


def run(speed, issued="2021-06-01T00:00Z", time="2021-06-02T12:00Z"):
    return {"source": "farm", "issued_at": issued, "time": time, "values": {"wind": speed}}


def month(start, mwh=1):
    return {"series": "region", "start": start, "energy_mwh": mwh}


class Topics:
    def __init__(self, store):
        self.store, self.records, self.offset = store, Records(SETTINGS), 0

    def decode(self, stream, message, sent, stamp_ms=None, read=None):
        self.offset += 1
        stamp_ms = 1000 * at(sent) + 1 if stamp_ms is None else stamp_ms
        origin = origin_of(
            "here", self.offset, stamp_ms, at(read or sent) + 0.5, 0 if read else at(sent) - 1
        )
        return self.records.decode(f"winnow.{stream.topic}", json.dumps(message).encode(), origin)

    def send(self, *arguments, **options):
        """Gives the reasons of its dead letters."""
        results = self.decode(*arguments, **options)
        self.store.ingest([result for result in results if isinstance(result, Fact)])
        return [result.reason for result in results if isinstance(result, DeadLetter)]

    def versions(self, stream, as_of="2030"):
        """Each value, and from when it is known."""
        facts = self.store.facts.read(stream, 0, at("2030")).known_at(at(as_of))
        track = facts.track(
            {"generation": "power_mw", "weather": "wind"}.get(stream.topic, "energy_mwh")
        )
        return [
            (value, stamp(known)[5:16])
            for value, known in zip(track.value, track.available_at, strict=True)
        ]


@pytest.fixture
def topics(any_store):
    return Topics(any_store)


@pytest.mark.parametrize("stated", [{}, {"available_at": "2021-06-01T13:00Z"}], ids=["sent", "fed"])
@pytest.mark.parametrize("came", ["06-01T13:07", "06-02T14:05", "09-01T00:00"])
def test_a_correction_wins_from_when_it_came(topics, stated, came):
    topics.send(FARM, reading(10), "2021-06-01 13:05")
    topics.send(FARM, reading(12, **stated), f"2021-{came}")
    assert topics.versions(FARM) == [(10, "06-01T13:05"), (12, came)]


def test_only_a_first_version_is_backdated(topics):
    topics.send(REGION, [month("2021-01-01"), month("2021-02-01")], "2021-04-10")
    topics.send(REGION, month("2021-02-01", 2), "2021-05-10")
    assert topics.versions(REGION) == [(1, "02-01T00:00"), (1, "03-01T00:00"), (2, "05-10T00:00")]


def test_versions_that_are_sent_together_keep_their_dates_and_can_be_sent_again(topics):
    history = [month("2021-01-01", n) | {"available_at": f"2021-0{n}-15T00:00Z"} for n in (4, 2, 3)]
    for sent in ("2021-09-01", "2021-10-01"):
        topics.send(REGION, history, sent)
        assert topics.versions(REGION) == [(n, f"0{n}-15T00:00") for n in (2, 3, 4)]


def test_whichever_partition_is_read_first_the_last_word_wins(tmp_path):
    times = ["2021-06-01 13:05", "2021-06-01 15:00", "2021-06-03 09:00", "2021-06-04 09:00"]
    for number, order in enumerate(permutations(zip([10, 12, 11, 10], times, strict=True))):
        with Store(f"sqlite:///{tmp_path}/{number}.db", False) as store:
            topics = Topics(store)
            for mw, sent in order:
                topics.send(FARM, reading(mw), sent, read="2021-06-05")
            assert topics.versions(FARM)[-1][0] == 10, order


@pytest.mark.parametrize("again", ["2021-06-01 13:06", "2021-08-01"])
def test_a_repeat_changes_nothing_and_wakes_nothing(topics, again):
    topics.send(FARM, reading(10), "2021-06-01 13:05")
    before = topics.store.facts.revisions()
    topics.send(FARM, reading(10), again)
    assert topics.store.facts.revisions() == before
    assert topics.versions(FARM) == [(10, "06-01T13:05")]


def test_a_new_column_for_old_runs_is_backdated(topics):
    topics.send(WEATHER, run(5), "2021-06-01 06:00")
    topics.send(WEATHER, run(5) | {"values": {"wind": 5, "heat": 20}}, "2021-08-01")
    assert topics.store.facts.read(WEATHER, 0, at("2022")).track("heat").available_at == at(
        "2021-06-01"
    )


@pytest.mark.parametrize(
    ("months", "sent", "known"),
    [
        (["02"], "03-20", ["03-20"]),
        (["02"], "04-25", ["04-25"]),
        (["01", "02"], "03-20", ["03-20"]),
        (["02", "03"], "04-25", ["03-01", "04-01"]),
    ],
)
def test_the_next_figure_is_news_and_a_run_of_them_is_backfill(topics, months, sent, known):
    topics.send(REGION, [month("2020-12-01"), month("2021-01-01")], "2021-02-20")
    topics.send(REGION, [month(f"2021-{number}-01") for number in months], f"2021-{sent}")
    assert [when[:5] for _, when in topics.versions(REGION)[2:]] == known
    assert topics.store.facts.revisions()[REGION].backfills == len(known)


def test_a_history_that_comes_a_month_to_a_record_is_backfill(topics):
    for number in range(1, 5):
        topics.send(REGION, month(f"2020-0{number}-01"), f"2021-06-01 00:00:0{number}")
    assert [when[:5] for _, when in topics.versions(REGION)] == ["02-01", "03-01", "04-01", "05-01"]


@pytest.mark.parametrize(
    ("stream", "message", "event"),
    [(FARM, reading(10), NOON), (WEATHER, run(10), NOON + 86400)],
    ids=["reading", "weather"],
)
@pytest.mark.parametrize("unit", ["event", 1, 10**6, 0, -1])
def test_a_stamp_that_cannot_be_the_time_of_sending_is_passed_over(
    topics, stream, message, event, unit
):
    sent = "2021-06-01 13:05"
    stamp_ms = 1000 * event if unit == "event" else unit * at(sent)
    assert topics.send(stream, message, sent, stamp_ms) == []
    assert topics.versions(stream) == [(10, "06-01T13:05")]


@pytest.mark.parametrize("stamped", ["13:03", "13:00", "12:00:00.25"])
def test_a_correction_with_a_slow_stamp_or_its_events_wins_from_when_it_came(topics, stamped):
    topics.send(FARM, reading(10), "2021-06-01 13:05")
    stamp_ms = int(1000 * pd.Timestamp(f"2021-06-01 {stamped}Z").timestamp())
    topics.send(FARM, reading(12), "2021-06-01 13:08", stamp_ms)
    assert topics.versions(FARM) == [(10, "06-01T13:05"), (12, "06-01T13:08")]


@pytest.mark.parametrize(
    ("second", "expected"),
    [(reading(12), [(10, "06-01T13:00"), (12, "06-01T13:30")]), (reading(0, withdraw=True), [])],
)
def test_in_a_backlog_a_reading_with_its_events_stamp_overrides_nothing(topics, second, expected):
    facts = topics.decode(FARM, reading(10), "2021-06-01 13:05", 1000 * NOON, "2021-06-01 14:00")
    topics.store.ingest(
        facts + topics.decode(FARM, second, "2021-06-01 13:30", read="2021-06-01 14:00")
    )
    assert topics.versions(FARM) == expected


def test_a_history_with_a_mended_line_can_be_sent_again_and_a_first_value_brought_back(topics):
    mended = [reading(10), reading(12), reading(13, available_at="2021-06-01T15:00Z")]
    for day in (10, 11):
        topics.send(FARM, mended, f"2021-06-{day}")
    assert topics.store.facts.revisions()[FARM].batches == 1
    topics.send(FARM, reading(12), "2021-06-20")
    assert topics.versions(FARM) == [(12, "06-01T13:00"), (13, "06-01T15:00"), (12, "06-20T00:00")]


def test_what_is_sent_again_after_its_withdrawal_stays_even_if_it_is_read_first(topics):
    topics.send(FARM, reading(10), "2021-06-01 13:05")
    topics.send(FARM, reading(10), "2021-06-03 10:01", read="2021-06-04")
    topics.send(FARM, reading(0, withdraw=True), "2021-06-03 10:00", read="2021-06-04")
    assert [value for value, _ in topics.versions(FARM)] == [10]


def test_a_round_may_be_announced_whenever_its_result_is_published(topics):
    announced = {"series": "rounds", "start": "2021-07-01T15:00Z", "offered": 5}
    (fact,) = topics.decode(Stream("market", "rounds"), announced, "2021-06-20")
    assert fact.available_at == at("2021-06-20")


def test_a_bare_announcement_can_be_sent_again(topics):
    rounds, announced = Stream("market", "rounds"), {"series": "rounds", "start": "2021-07-01"}
    for sent in ("2021-06-20", "2021-06-21"):
        topics.send(rounds, announced, sent)
    assert topics.store.facts.revisions()[rounds].batches == 1


def test_a_slow_clock_loses_no_reading_and_makes_none_known_before_it_ends(topics):
    slow = 1000 * at("2021-06-01 05:05")
    for read in ("2021-06-01 13:05", "2021-06-09"):
        (fact,) = topics.decode(FARM, reading(10), read, slow, read)
        assert fact.available_at == at("2021-06-01 13:00")


@pytest.mark.parametrize("read", ["2021-06-01 04:00", "2021-07-01"])
def test_a_run_from_the_future_is_a_dead_letter_whenever_it_is_read(topics, read):
    (reason,) = topics.send(
        WEATHER, run(9, issued="2021-06-01T12:00Z"), "2021-06-01 04:00", read=read
    )
    assert reason.startswith("issued_at is later than the message was sent")


def test_a_reading_from_the_future_is_one_too(topics):
    (reason,) = topics.send(FARM, reading(10), "2021-06-01 04:00")
    assert reason.startswith("start is later than the message was sent")


def test_a_stated_time_is_kept_within_what_can_be(topics):
    topics.send(FARM, reading(1, available_at="2021-05-01T00:00Z"), "2021-06-01 14:00")
    topics.send(
        FARM, reading(2, "2021-06-01T13:00Z", available_at="2029-01-01T00:00Z"), "2021-06-01 14:00"
    )
    assert topics.versions(FARM) == [(1, "06-01T12:00"), (2, "06-01T14:00")]


def test_a_withdrawn_run_is_gone_from_then_on_and_the_one_before_counts_again(topics):
    topics.send(WEATHER, run(5), "2021-06-01 05:00")
    topics.send(WEATHER, run(50, issued="2021-06-01T06:00Z"), "2021-06-01 07:00")
    taken_back = {"source": "farm", "issued_at": "2021-06-01T06:00Z", "withdraw": True}
    assert topics.send(WEATHER, taken_back, "2021-06-01 08:00") == []
    assert [value for value, _ in topics.versions(WEATHER, "2021-06-01 07:59")] == [5, 50]
    assert [value for value, _ in topics.versions(WEATHER, "2021-06-01 08:00")] == [5]


def test_readings_can_be_withdrawn_by_span_and_part_and_then_sent_anew(topics):
    starts = [f"2021-06-01T{hour}:00Z" for hour in (10, 11, 12)]
    readings = [reading(n, start, part=part) for n, start in enumerate(starts) for part in "ab"]
    span = {"series": "farm", "start": starts[1], "end": starts[2], "part": "a", "withdraw": True}
    late = topics.decode(FARM, readings, "2021-07-01")
    topics.send(FARM, span, "2021-07-02")
    topics.store.ingest(late)  # From a slower partition.
    assert [value for value, _ in topics.versions(FARM)] == [0, 0, 1, 2, 2]
    topics.send(FARM, readings[2], "2021-07-03")
    assert topics.versions(FARM)[2:4] == [(1, "06-01T12:00")] * 2


@pytest.mark.parametrize(
    ("stream", "fields", "reason"),
    [
        (FARM, {"series": "farm"}, "needs a start"),
        (FARM, {"start": "2021-06-01"}, "needs its series"),
        (FARM, {"series": "farm", "start": "2021-06-02", "end": "2021-06-01"}, "after start"),
        (WEATHER, {"source": "fram", "issued_at": "2021-06-01T00:00Z"}, "Did you mean 'farm'"),
        (WEATHER, {"source": "farm", "start": "2021-06-01"}, "needs an offset"),
    ],
)
def test_a_withdrawal_that_is_unclear_is_a_dead_letter(stream, fields, reason):
    (letter,) = Topics(None).decode(stream, fields | {"withdraw": True}, "2021-07-01")
    assert reason in letter.reason


def test_no_id_is_used_for_a_known_stream_and_ids_have_64_bits(postgres_url):
    with Store(postgres_url) as store:
        topics = Topics(store)
        with store.engine.begin() as connection:
            connection.execute(text(f"SELECT setval('streams_id_seq', {2**31})"))
        for mw in range(5):
            topics.send(FARM, reading(mw), f"2021-06-01 13:0{mw}")
        with store.engine.connect() as connection:
            assert connection.scalar(text("SELECT last_value FROM streams_id_seq")) == 2**31 + 1
        assert np.array(topics.versions(FARM))[:, 0].astype(float).tolist() == [0, 1, 2, 3, 4]
