import json

import pytest
from typer.testing import CliRunner

from tests import sites
from tests.processes import wait_for
from tests.service import Worker
from winnow.cli import app
from winnow.config import load_settings
from winnow.feeds.letters import Origin
from winnow.feeds.records import Records
from winnow.forecaster.history import read_readings
from winnow.schemas.errors import UserError
from winnow.schemas.outputs import DeadLetter
from winnow.schemas.settings import Kafka
from winnow.store.store import Store
from winnow.streams.tail import tail
from winnow.timeline.facts import Fact

NOON, LATER = sites.at("2024-03-01T12:00"), sites.at("2025-01-01")
READING = {"series": "barn", "start": "2024-03-01T12:00Z", "power_mw": 10}
BEFORE, AFTER = {"farm": sites.FARM}, {"farm": sites.FARM, "barn": sites.FARM}


def ingest(config, topic, value, sent):
    """What a worker does with one record, but at a chosen time."""
    settings = load_settings(config)
    topic = topic if topic == "scada" else settings.kafka.topic(topic)
    raw = value if isinstance(value, bytes) else json.dumps(value).encode()
    origin = Origin(f"{topic}, partition 0, offset {sent}", sent, sent * 1000)
    results = Records(settings).decode(topic, raw, origin)
    with Store(settings.store.url) as store:
        letters = [result for result in results if isinstance(result, DeadLetter)]
        store.ingest([result for result in results if isinstance(result, Fact)], letters)


def retake(config, *options):
    arguments = ["retake", str(config), *map(str, options)]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def published(kafka):
    records = tail(Kafka(**kafka), "generation", None, follow=False)
    return [message for record in records for message in json.loads(record)]


def reading_at_noon(config, as_of):
    settings = load_settings(config)
    with Store(settings.store.url) as store:
        readings = read_readings(store.facts, settings.series["barn"], NOON, NOON + 3600, as_of)
    return readings.at(NOON, as_of)


def test_a_series_that_is_now_configured_is_taken_once_as_of_its_first_sending(tmp_path, kafka):
    config = sites.write_site(tmp_path, BEFORE, kafka=kafka)
    ingest(config, "generation", READING, NOON + 3700)
    ingest(config, "generation", b"{oops", NOON + 3701)
    sites.write_site(tmp_path, AFTER, kafka=kafka)
    ingest(config, "generation", READING | {"power_mw": 12}, NOON + 7200)

    assert "Would take: 1" in retake(config, "--dry-run")
    assert published(kafka) == []
    said = retake(config)
    assert "Taken: 1" in said
    assert "Still refused: 1" in said
    assert "not JSON" in said
    (message,) = published(kafka)
    assert message["available_at"] == "2024-03-01T13:01:40Z"

    with Worker(tmp_path, kafka, AFTER) as worker:
        worker.start()
        wait_for(lambda: reading_at_noon(config, NOON + 3700) == 10)
    assert reading_at_noon(config, LATER) == 12
    assert "Taken: 0" in retake(config)
    assert len(published(kafka)) == 1


def test_backfill_that_was_corrected_since_is_not_sent(tmp_path, kafka):
    config = sites.write_site(tmp_path, BEFORE, kafka=kafka)
    ingest(config, "generation", READING, LATER)
    sites.write_site(tmp_path, AFTER, kafka=kafka)
    ingest(config, "generation", READING | {"power_mw": 12}, LATER + 60)
    assert "corrected since: 1" in retake(config)
    assert published(kafka) == []


def test_a_streams_item_is_mapped_anew_and_published_to_winnows_topic(tmp_path, kafka):
    stream = {"from": "scada", "topic": "generation", "series": "barn"}
    stream["columns"] = {"start": "ts", "power_mw": "p"}
    config = sites.write_site(tmp_path, AFTER, kafka=kafka, streams=[stream])
    ingest(config, "scada", {"ts": READING["start"], "p": 37_000}, NOON + 3700)
    assert "above barn's capacity" in retake(config)

    stream["units"] = {"power_mw": "kW"}
    sites.write_site(tmp_path, AFTER, kafka=kafka, streams=[stream])
    assert "Taken: 1" in retake(config)
    (message,) = published(kafka)
    ingest(config, "generation", message, LATER)
    assert reading_at_noon(config, LATER) == 37


def test_edited_letters_are_taken_from_a_file_without_a_store(tmp_path, kafka):
    config, file = sites.write_site(tmp_path, AFTER, kafka=kafka), tmp_path / "edited.jsonl"
    letters = [{"topic": "generation", "raw": READING}, {"topic": "old.scada", "raw": "{}"}]
    file.write_text("\n".join(map(json.dumps, letters)), encoding="utf-8-sig")
    assert "edited.jsonl, line 2: 'old.scada' is neither" in retake(config, "--file", file)
    assert [message["available_at"] for message in published(kafka)] == ["2024-03-01T13:00:00Z"]


@pytest.mark.parametrize(
    ("line", "message"),
    [("{", "line 1 is not a JSON object"), ('{"raw": "{}"}', "line 1: topic is required")],
)
def test_a_line_that_is_no_dead_letter_is_the_users_to_mend(tmp_path, line, message):
    (tmp_path / "edited.jsonl").write_text(line)
    with pytest.raises(UserError, match=message):
        retake(sites.write_site(tmp_path, AFTER), "--file", tmp_path / "edited.jsonl")
