"""Records in Confluent's framing: a zero byte, the id of a schema in the registry, and the data."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

from pydantic import SecretStr
from pydantic_core import to_json

from winnow.feeds.arrays import check_size, parsed_json
from winnow.schemas.errors import ServerAway, UserError
from winnow.schemas.mapping import StreamFeed

_HEAD_BYTES = 5
_NO_SUCH_SCHEMA = (40401, 40402, 40403)


class RegistryAway(ServerAway):
    """The registry gave no answer about a schema, so nothing is known against the record."""


class Registry:
    """Asks for each schema once. Its methods raise ValueError for bad bytes, and RegistryAway."""

    def __init__(self, feed: StreamFeed, password: SecretStr | None) -> None:
        from confluent_kafka.schema_registry import SchemaRegistryClient

        self._url, self._avro = feed.registry, dict[int, Any]()
        options: dict[str, Any] = {"url": feed.registry, "timeout": 3, "max.retries": 0}
        if feed.registry_username:
            if password is None:
                raise UserError("registry_username needs a password. Set WINNOW_REGISTRY_PASSWORD.")
            secret = password.get_secret_value()
            options["basic.auth.user.info"] = f"{feed.registry_username}:{secret}"
        if feed.registry_ca_file:
            options["ssl.ca.location"] = str(feed.registry_ca_file)
        try:
            self._client = SchemaRegistryClient(options)
        except OSError as error:
            raise UserError(f"Cannot read {feed.registry_ca_file}: {error.strerror}.") from None

    def json(self, raw: bytes) -> Any:
        """A record of a JSON Schema. The mapping checks the fields that it reads."""
        self._schema(_schema_id(raw), "JSON")
        return parsed_json(raw[_HEAD_BYTES:])

    def avro(self, raw: bytes) -> Any:
        """An Avro record as JSON values, in which a time is ISO 8601."""
        from fastavro import schemaless_reader

        if (number := _schema_id(raw)) not in self._avro:
            self._avro[number] = self._parsed_avro(self._schema(number, "AVRO"), {})
        try:
            record = schemaless_reader(data := BytesIO(raw[_HEAD_BYTES:]), self._avro[number])
            text = to_json(record, bytes_mode="base64")
        except Exception as error:  # Bad bytes can raise nearly anything.
            raise ValueError(f"not Avro of schema {number}: {error!r}") from None
        if data.read(1):
            raise ValueError(f"not Avro of schema {number}: bytes are left over")
        return parsed_json(text)

    def _schema(self, number: int, wanted: str) -> Any:
        with self._asking(f"schema {number}"):
            schema = self._client.get_schema(number)
        if (kind := schema.schema_type or "AVRO") != wanted:
            raise ValueError(f"schema {number} is {kind}, and not {wanted}. Check `format`")
        return schema

    def _parsed_avro(self, schema: Any, named: dict[str, Any]) -> Any:
        from fastavro import parse_schema

        for other in schema.references or ():
            if other.name not in named:
                with self._asking(f"version {other.version} of {other.subject}"):
                    found = self._client.get_version(other.subject, other.version, deleted=True)
                self._parsed_avro(found.schema, named)
        return parse_schema(json.loads(schema.schema_str), named)

    @contextmanager
    def _asking(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if getattr(error, "error_code", None) in _NO_SUCH_SCHEMA:
                raise ValueError(f"the registry has no {what}") from None
            raise RegistryAway(
                f"The schema registry at {self._url} failed: {str(error)[:200] or repr(error)}. "
                "Check that it runs, and `registry` under [[streams]].",
                "registry",
            ) from None


def _schema_id(raw: bytes) -> int:
    check_size(raw)
    number = int.from_bytes(raw[1:_HEAD_BYTES], signed=True)
    if len(raw) < _HEAD_BYTES or raw[0] or number <= 0:
        raise ValueError("it does not begin with a zero byte and a schema's id. Check `format`")
    return number
