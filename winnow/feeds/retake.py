"""Decode dead letters again, under today's settings."""

import json
import time
from base64 import b64decode
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path

from pydantic import ValidationError

from winnow.feeds.formats.text import lines_of
from winnow.feeds.letters import Origin, as_raw
from winnow.feeds.records import Record, Records
from winnow.schemas.errors import UserError, complaint
from winnow.schemas.inputs import INPUT_TOPICS
from winnow.schemas.outputs import DeadLetter
from winnow.schemas.settings import Settings
from winnow.timeline.facts import Fact

_OPTIONAL = {"id": "", "series": None, "issued_at": None, "reason": ""}
_AT_ONCE = 500
_CURE = "Each line should be a dead letter, as `winnow tail CONFIG dead-letters` prints it."


def retake(settings: Settings, letters: Iterable[DeadLetter]) -> Iterator[Fact | DeadLetter]:
    """What each letter says now. Its facts were known when its record was first sent."""
    records = Records(settings)
    for topic, run in groupby(letters, lambda letter: _broker_topic(settings, letter)):
        if topic not in records.topics:
            reason = f"{topic!r} is neither an input topic nor the `from` of a [[streams]] table"
            yield from (letter.model_copy(update={"reason": reason}) for letter in run)
            continue
        while batch := list(islice(run, _AT_ONCE)):
            yield from _retaken(records, topic, batch)


def _retaken(
    records: Records, topic: str, letters: list[DeadLetter]
) -> Iterator[Fact | DeadLetter]:
    own = list(map(_record, letters))
    said = records.decode_all(topic, own, are_letters=True)
    for letter, record, results in zip(letters, own, said, strict=True):
        if letter.value_base64 and not any(isinstance(result, Fact) for result in results):
            key = None if letter.key_base64 is None else _bytes(letter, letter.key_base64)
            results = records.decode(topic, _bytes(letter, letter.value_base64), record.origin, key)
        yield from results


def _record(letter: DeadLetter) -> Record:
    sent_ms = int(letter.issued_at.timestamp()) * 1000 if letter.issued_at else 0
    raw = None if letter.raw is None else letter.raw.encode()
    return Record(raw, Origin(letter.where, 0, sent_ms, int(time.time())))


def _bytes(letter: DeadLetter, text: str) -> bytes:
    try:
        return b64decode(text)
    except ValueError:
        raise UserError(f"{letter.where}: its bytes are not in base64. {_CURE}") from None


def letters_in(path: Path) -> Iterator[DeadLetter]:
    """The letters in a JSON Lines file. One that was edited may have an object as its `raw`."""
    try:
        with path.open("rb") as file:
            encoding = json.detect_encoding(file.read(4))
        for number, line in lines_of(path, encoding, "strict"):
            if line.strip():
                yield _letter(line, f"{path.name}, line {number}")
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None


def _letter(line: str, where: str) -> DeadLetter:
    try:
        fields = _OPTIONAL | {"where": where} | json.loads(line)
        if isinstance(fields.get("raw"), dict | list):
            fields["raw"] = as_raw(fields["raw"])
        letter = DeadLetter.model_validate(fields)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        raise UserError(f"{where}: {error['loc'][0]} {complaint(error)}. {_CURE}") from None
    except (ValueError, TypeError, RecursionError):
        raise UserError(f"{where} is not a JSON object. {_CURE}") from None
    if letter.issued_at and letter.issued_at.tzinfo is None:
        raise UserError(f"{where}: issued_at needs an offset, such as Z or +08:00.")
    return letter


def _broker_topic(settings: Settings, letter: DeadLetter) -> str:
    # A user's own topic may be called "weather" too, but then `where` begins with that name.
    own = letter.topic in INPUT_TOPICS and not letter.where.startswith(f"{letter.topic}, partition")
    return settings.kafka.topic(letter.topic) if own else letter.topic
