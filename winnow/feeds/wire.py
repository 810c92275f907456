"""From the bytes of a user's records, as `format` says they are written, to JSON values."""

from base64 import b64decode
from collections.abc import Callable
from typing import Any

from winnow.feeds.arrays import parsed_json
from winnow.feeds.registry import Registry
from winnow.schemas.durations import DAY
from winnow.schemas.mapping import KEY_COLUMN
from winnow.schemas.outputs import stamp
from winnow.schemas.settings import Settings

_CONNECT = "org.apache.kafka.connect.data."


class Wire:
    """Reads the records of one topic. Raises ValueError for bad bytes, and RegistryAway."""

    def __init__(self, settings: Settings, topic: str) -> None:
        feeds = [feed for feed in settings.streams if feed.origin == topic]
        self._feed, self._reads_key = feeds[0], any(feed.reads_key for feed in feeds)
        self._parsers: dict[str, Callable[[bytes], Any]] = {
            "text": lambda raw: raw.decode(),
            "json": parsed_json,
            "connect": lambda raw: _payload(parsed_json(raw)),
        }
        if self._feed.registry:
            registry = Registry(self._feed, settings.registry_password)
            self._parsers |= {"avro": registry.avro, "json-schema": registry.json}

    def parse(self, value: bytes, key: bytes | None) -> Any:
        """The record's items, each with its key where a mapping reads that."""
        parsed = self._parsers[self._feed.format](value)
        if self._reads_key and key is not None:
            try:
                named = {KEY_COLUMN: self._parsers[self._feed.key_format](key)}
            except ValueError as error:
                raise ValueError(f"the key: {error}. Check `key_format`") from None
            for item in parsed if isinstance(parsed, list) else [parsed]:
                if isinstance(item, dict):
                    item.update(named)
        return parsed

    def parse_letter(self, raw: bytes) -> Any:
        """A dead letter's `raw`, which is JSON whatever the topic's format."""
        parsed = parsed_json(raw)
        return _payload(parsed) if self._feed.format == "connect" else parsed


def _payload(envelope: Any) -> Any:
    """What Kafka Connect's JsonConverter wrote, with `schemas.enable` on or off."""
    if not (isinstance(envelope, dict) and envelope.keys() >= {"schema", "payload"}):
        return envelope
    try:
        return _logical(envelope["schema"] or {}, envelope["payload"])
    except (LookupError, TypeError, AttributeError, ArithmeticError):
        raise ValueError("the payload does not fit its schema") from None


def _logical(schema: dict[str, Any], value: Any) -> Any:
    """Connect sends a decimal as its bytes, and a time as a count that only its schema explains."""
    name = schema.get("name")
    if isinstance(value, dict):
        fields = {field["field"]: field for field in schema.get("fields", ())}
        return {key: _logical(fields.get(key, {}), inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [_logical(schema.get("items", {}), inner) for inner in value]
    if name == f"{_CONNECT}Decimal" and isinstance(value, str):
        unscaled = int.from_bytes(b64decode(value), signed=True)
        return unscaled / 10.0 ** int(schema["parameters"]["scale"])
    if name == f"{_CONNECT}Timestamp" and value is not None:
        return stamp(value // 1000)
    if name == f"{_CONNECT}Date" and value is not None:
        return stamp(int(value) * DAY)[:10]
    return value
