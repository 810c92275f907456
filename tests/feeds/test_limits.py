import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests import sites
from winnow.feeds.letters import Origin
from winnow.feeds.limits import ARRAY_ITEMS, FILE_BYTES, LINE_CHARACTERS, MESSAGE_BYTES
from winnow.feeds.records import Records
from winnow.schemas.errors import UserError
from winnow.schemas.outputs import DeadLetter
from winnow.schemas.settings import Settings
from winnow.streams.admin import LARGEST_RECORD_BYTES

STREAMS = [
    {"topic": "generation", "stamp": "end", "units": {"power_mw": "kWh"}},
    {"topic": "generation", "time_format": "epoch_ms", "columns": {"part": "values.x"}},
    {"topic": "generation", "series": "farm", "part_columns": {"a": "power_mw"}},
    {"topic": "market", "series": "spot", "columns": {"start": ["start", "slot"]}},
    {"topic": "consumption", "series": "region", "stamp": "end", "time_format": "excel"},
    {"topic": "availability", "where": {"series": "farm"}},
    {"topic": "weather", "issued": "D-1 05:00", "timezone": "Europe/Berlin", "delay": "6h"},
    {"topic": "indicators", "issued": "+20d", "values": {"x": "price"}},
    {"topic": "weather", "columns": {"horizon": "slot"}, "units": {"x": "K"}},
]
RECORDS = Records(
    Settings(
        series={
            "farm": sites.FARM | {"timezone": "Europe/Berlin", "parts": 2},
            "spot": sites.MARKET,
            "region": sites.REGION,
        },
        streams=[stream | {"from": "theirs"} for stream in STREAMS],
    )
)
ANY = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.just(10**400),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)
TIMES = st.sampled_from(
    ["0001-01-01", "9999-12-31T23:59-12:00", "2021-10-31 02:00", "2021-03-28T02:30", "2/1/2021"]
) | st.datetimes().map(str)
GOOD = {"series": "farm", "source": "farm", "reason": "outage", "slot": 3, "values": {"x": 1}}
GOOD |= dict.fromkeys(("start", "time", "issued_at"), "2021-06-01T00:00Z")
GOOD |= dict.fromkeys(("power_mw", "price", "energy_mwh", "available_mw"), 1)
FIELDS = st.sampled_from([*GOOD, "end", "part", "curtailed", "available_at"])
ITEMS = st.dictionaries(FIELDS, TIMES | ANY, max_size=3).map(GOOD.__or__)
JSON = (ITEMS | st.lists(ITEMS | ANY, max_size=3)).map(lambda item: json.dumps(item).encode())


@given(st.none() | st.binary() | JSON, st.integers(0, 4 * 10**12))
def test_no_bytes_crash_the_decoder_and_each_dead_letter_can_be_sent(raw, sent_ms):
    for topic in RECORDS.topics:
        for result in RECORDS.decode(topic, raw, Origin("here", 0, sent_ms)):
            if isinstance(result, DeadLetter):
                assert json.loads(result.model_dump_json())["reason"]
            else:
                json.dumps(result.values, allow_nan=False)
                assert abs(result.available_at) < 1 << 40


@pytest.mark.parametrize("topic", ["winnow.generation", "theirs"])
@pytest.mark.parametrize(
    ("piece", "times", "reason"),
    [
        (b"\x01", MESSAGE_BYTES, "over the limit"),
        (b"1,", ARRAY_ITEMS, "items"),
        (b"[", 10**5, "not JSON"),
    ],
)
def test_a_huge_message_is_one_dead_letter_that_fits_a_record(topic, piece, times, reason):
    (letter,) = RECORDS.decode(topic, b"[" + piece * times + b"1]", Origin("here", 0))
    assert reason in letter.reason
    assert len(letter.model_dump_json().encode()) < LARGEST_RECORD_BYTES


def test_a_line_past_the_limit_is_one_dead_letter(read):
    row = "2021-06-01T00:00Z,1\n"
    text = f"start,power_mw\n{row}{'x,' * LINE_CHARACTERS}\n{row}"
    messages, (letter,) = read(text, "load", series="town")
    assert (len(messages), letter.where) == (2, "data.csv, line 3")
    assert "over the limit" in letter.reason


def test_a_file_past_the_limit_is_refused_unread(read, tmp_path):
    with (tmp_path / "data.csv").open("wb") as file:
        file.truncate(FILE_BYTES + 1)
    with pytest.raises(UserError, match="over the limit of 1,024 MiB"):
        read(None, "load", series="town")


@pytest.mark.parametrize("name", ["a.xlsx", "a.xls", "a.parquet", "a.csv", "a.jsonl"])
def test_a_file_of_noise_is_a_users_mistake(read, name):
    with pytest.raises(UserError, match=name):
        read(bytes(range(256)) * 9, "load", name, series="town")
