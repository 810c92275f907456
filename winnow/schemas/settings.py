"""The whole settings file."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, SecretStr, field_validator, model_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from winnow.schemas.durations import Duration, Lifetime
from winnow.schemas.mapping import FileFeed, StreamFeed
from winnow.schemas.series import Series
from winnow.schemas.table import Table

CHRONOS = "amazon/chronos-2"
_SQLITE = "sqlite:///"


def _text(given: object) -> object:
    if not isinstance(given, str | SecretStr | None):  # pydantic's own complaint would show it.
        raise ValueError("should be text, in quotes")
    return given


def _model_or_false(given: object) -> object:
    """An environment variable can give only text."""
    if isinstance(given, Path):
        return str(given)
    if (word := str(given).lower()) in ("false", "off", "no", "0", "true"):
        return word == "true" and CHRONOS
    if not (isinstance(given, str) and given):
        raise ValueError(f'should be "{CHRONOS}", a folder that holds that model, or false')
    return given


Password = Annotated[SecretStr | None, BeforeValidator(_text)]


class Kafka(Table):
    """Where the broker is, how to be let in, and what winnow's topics are like."""

    bootstrap: str = "127.0.0.1:9092"
    """The brokers, each as `host:port`, separated by commas."""
    prefix: str = Field("winnow", pattern=r"^[\w.-]+$")
    """The start of the names of winnow's topics, as in `winnow.generation`."""
    group: str = Field("winnow", min_length=1)
    """The workers' consumer group."""
    create_topics: bool = True
    """Whether winnow creates its topics. If you create them, include `steps`, and let them take
    records of 16 MiB."""
    partitions: int = Field(4, ge=1)
    """The partitions of each new topic. At most this many workers can share the forecasting."""
    replication: int | None = Field(None, ge=1)
    """The replication factor of each new topic. By default 3, or the number of brokers if that is
    less."""
    retention: Lifetime = Field("30d", validate_default=True)
    """How long each new topic keeps its records, or `forever`."""
    tls: bool | None = None
    """Whether to connect by TLS. By default it is on where a user or a certificate is given."""
    ca_file: Path | None = None
    """A PEM file of certificates to trust, in place of the system's."""
    cert_file: Path | None = None
    """A PEM client certificate, for brokers that ask for one."""
    key_file: Path | None = None
    """The client certificate's private key, where `cert_file` does not hold it."""
    username: str | None = Field(None, min_length=1)
    """The SASL user name."""
    password: Password = None
    """The SASL password. Give it in the environment, as `WINNOW_KAFKA__PASSWORD`."""
    mechanism: Literal["SCRAM-SHA-512", "SCRAM-SHA-256", "PLAIN"] = "SCRAM-SHA-512"
    """The SASL mechanism."""

    @model_validator(mode="after")
    def _credentials_fit(self) -> Self:
        if self.password is not None and self.username is None:
            raise ValueError("has a password, so `username` is required")
        if self.key_file and not self.cert_file:
            raise ValueError("has a key_file, so `cert_file` is required")
        if self.tls is False and (self.ca_file or self.cert_file):
            raise ValueError("has a certificate, but tls = false. Remove one of them")
        return self

    @property
    def brokers(self) -> list[str]:
        """Each host:port in `bootstrap`."""
        return [broker.strip() for broker in self.bootstrap.split(",")]

    @property
    def encrypted(self) -> bool:
        """Whether connections use TLS."""
        implied = bool(self.username or self.ca_file or self.cert_file)
        return implied if self.tls is None else self.tls

    def topic(self, name: str) -> str:
        """The name on the broker of one of winnow's topics."""
        return f"{self.prefix}.{name}"


class StoreSettings(Table):
    """The database. Its address may hold a password, so it is never shown."""

    url: str = Field("sqlite:///winnow.db", repr=False)
    """The database: an SQLite file, or `postgresql://USER@HOST/NAME`. Workers on several hosts need
    PostgreSQL."""
    keep: Lifetime = Field("90d", validate_default=True)
    """How long sent messages, and the models of a removed series, are kept, or `forever`."""
    keep_facts: Lifetime = Field("forever", validate_default=True)
    """How long readings and drivers are kept. Those that [training may still
    read](operations.md#what-is-kept) are kept longer."""


class Metrics(Table):
    """Where /metrics, /healthz and /readyz are served."""

    listen: str = Field("127.0.0.1:9464", pattern=r"^.+:\d{1,5}$")
    """The `host:port` on which a worker serves `/metrics`, `/healthz` and `/readyz`. Port 0 takes a
    free port, which is logged."""


class Weather(Table):
    """Where weather is fetched from, for each series that has coordinates."""

    provider: Literal["open-meteo"] = "open-meteo"
    """Whose service it is."""
    models: tuple[str, ...] = Field(("ecmwf_ifs",), min_length=1)
    """[Weather models](weather.md#models). Each is a source for each series."""
    url: str | None = None
    """Only for a server of your own, such as `http://127.0.0.1:8000`. It serves every path."""
    api_key: Password = None
    """For a paid plan. Give it as `WINNOW_WEATHER__API_KEY`."""
    free_limits: bool | None = None
    """Whether to keep to the [free limits](weather.md#limits). By default, unless there is a
    key."""
    timeout: Duration = Field("15s", validate_default=True)
    """How long one answer may take."""
    cache: Path = Field("weather.cache", validate_default=True)
    """The folder in which fetched runs and the count of calls are kept."""

    @field_validator("models")
    @classmethod
    def _distinct_names(cls, models: tuple[str, ...]) -> tuple[str, ...]:
        for model in models:
            if not re.fullmatch(r"\w{1,60}", model, re.ASCII):
                raise ValueError(f'has {model!r}, which is no name. List them like ["ecmwf_ifs"]')
            if models.count(model) > 1:
                raise ValueError(f"has {model!r} twice")
        return models

    @field_validator("url")
    @classmethod
    def _a_server(cls, url: str | None) -> str | None:
        host = r"([\w.-]+|\[[\da-f:]+\])(:\d{1,5})?"
        if url is not None and not re.fullmatch(rf"https?://{host}(/[\w./~%-]*)?", url, re.ASCII):
            raise ValueError('should be like "http://127.0.0.1:8000", with no user and no query')
        if url and urlsplit(url).port == 0:  # That itself refuses a port which is too high.
            raise ValueError("has the port 0")
        return url and url.rstrip("/").removesuffix("/v1/forecast")

    @field_validator("api_key")
    @classmethod
    def _trimmed(cls, key: SecretStr | None) -> SecretStr | None:
        """A key that is read from a file ends in a newline, and an unset one may be empty."""
        text = key.get_secret_value().strip() if key else ""
        return SecretStr(text) if text else None

    @field_validator("timeout")
    @classmethod
    def _some_time(cls, seconds: int) -> int:
        if not seconds:
            raise ValueError('should be at least "1s"')
        return seconds


class Settings(Table, BaseSettings):
    """A winnow.toml. Variables such as WINNOW_STORE__URL override it."""

    model_config = SettingsConfigDict(env_prefix="WINNOW_", env_nested_delimiter="__")

    kafka: Kafka = Kafka()
    store: StoreSettings = StoreSettings()
    metrics: Metrics = Metrics()
    weather: Weather | None = None
    series: dict[str, Series] = Field(min_length=1)
    files: tuple[FileFeed, ...] = ()
    streams: tuple[StreamFeed, ...] = ()
    registry_password: Password = None
    pretrained: Annotated[str | Literal[False], BeforeValidator(_model_or_false)] = CHRONOS
    pretrained_quota: int = Field(50, ge=1)

    @field_validator("series", mode="before")
    @classmethod
    def _named(cls, tables: Any) -> Any:
        if not isinstance(tables, dict):
            return tables
        return {
            name: table | {"name": name} if isinstance(table, dict) else table
            for name, table in tables.items()
        }

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def sqlite_url(path: Path) -> str:
    """The address of a store in this file."""
    return f"{_SQLITE}{path}"


def sqlite_path(url: str) -> Path | None:
    """The file of a store, unless it is on a server."""
    return Path(url.removeprefix(_SQLITE)) if url.startswith(_SQLITE) else None
