import json

import pytest

from tests import sites
from winnow.feeds.letters import Origin
from winnow.feeds.limits import ARRAY_ITEMS, FILE_BYTES, LINE_CHARACTERS, MESSAGE_BYTES, VALUE_NAMES
from winnow.feeds.records import Record, Records
from winnow.schemas.errors import UserError
from winnow.schemas.settings import Settings
from winnow.streams.admin import LARGEST_RECORD_BYTES
from winnow.timeline.facts import Fact

STREAMS = [{"from": "theirs", "topic": "generation"}, {"from": "runs", "topic": "weather"}]
RUN = {"source": "farm", "issued_at": "2021-06-01T00:00Z", "time": "2021-06-02T00:00Z"}
READING = {"series": "farm", "start": "2021-06-01T00:00Z", "power_mw": 1}


@pytest.fixture
def decode():
    records = Records(Settings(series={"farm": sites.FARM | {"parts": 2}}, streams=STREAMS))

    def decode(topic, value):
        raw = value if isinstance(value, bytes) else json.dumps(value).encode()
        return records.decode(topic, raw, Origin("here", 0))

    return decode


@pytest.mark.parametrize("topic", ["winnow.weather", "runs"])
def test_a_message_with_too_many_names_is_refused_and_so_is_one_name_too_many(decode, topic):
    def run(names):
        return RUN | {"values": dict.fromkeys(map(str, names), 1)}

    (letter,) = decode(topic, run(range(10_000)))
    assert "10,000 values, over the limit of 500" in letter.reason
    assert isinstance(decode(topic, run(range(VALUE_NAMES)))[0], Fact)
    assert "over the limit of 500 different names" in decode(topic, run(["new"]))[0].reason
    assert isinstance(decode(topic, run([7]))[0], Fact)


@pytest.mark.parametrize("topic", ["winnow.generation", "theirs"])
def test_a_record_with_too_many_parts_is_refused_whole_and_uses_up_no_names(decode, topic):
    (letter,) = decode(topic, [READING | {"part": f"t{n}"} for n in range(20_000)])
    assert "farm is over the limit of 104 different parts" in letter.reason
    assert isinstance(decode(topic, READING | {"part": "real"})[0], Fact)


def test_a_table_with_too_many_columns_of_values_is_refused(read):
    names = range(VALUE_NAMES + 1)
    text = (
        f"time,{','.join(f'x{n}' for n in names)}\n2021-06-02T00:00Z,{','.join(map(str, names))}\n"
    )
    with pytest.raises(UserError, match="501 values, over the limit"):
        read(text, "weather", source="farm", issued="D-1 05:00")


@pytest.mark.parametrize("topic", ["winnow.generation", "theirs"])
@pytest.mark.parametrize(
    ("piece", "times", "reason"),
    [
        (b"\x01", MESSAGE_BYTES, "over the limit"),
        (b"1,", ARRAY_ITEMS, "items"),
        (b"[", 10**5, "not JSON"),
    ],
)
def test_a_huge_message_is_one_dead_letter_that_fits_a_record(decode, topic, piece, times, reason):
    (letter,) = decode(topic, b"[" + piece * times + b"1]")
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


def test_only_the_record_with_too_many_names_is_lost_from_its_batch():
    records = Records(Settings(series={"farm": sites.FARM | {"parts": 2}}))
    values = [READING | {"part": f"t{n}"} for n in range(100)]
    values[40] = [READING | {"part": f"other{n}"} for n in range(70)]
    batch = [Record(json.dumps(v).encode(), Origin("here", n)) for n, v in enumerate(values)]
    said = list(records.decode_all("winnow.generation", batch))
    assert [n for n, (one,) in enumerate(said) if not isinstance(one, Fact)] == [40]
