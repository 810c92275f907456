"""The whole settings file."""

from typing import Any

from pydantic import Field, field_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from winnow.schemas.mapping import FileFeed, StreamFeed
from winnow.schemas.series import Series, Table


class Kafka(Table):
    """Where the broker is, and what winnow's topics are called."""

    bootstrap: str = "127.0.0.1:9092"
    prefix: str = Field("winnow", pattern=r"^[\w.-]+$")
    group: str = Field("winnow", min_length=1)
    create_topics: bool = True
    partitions: int = Field(4, ge=1)

    def topic(self, name: str) -> str:
        """The name on the broker of one of winnow's topics."""
        return f"{self.prefix}.{name}"


class StoreSettings(Table):
    """The database. Its address may hold a password, so it is never shown."""

    url: str = Field("sqlite:///winnow.db", repr=False)


class Metrics(Table):
    """Where /metrics, /healthz and /readyz are served."""

    listen: str = Field("127.0.0.1:9464", pattern=r"^.+:\d{1,5}$")


class Settings(Table, BaseSettings):
    """A winnow.toml. Variables such as WINNOW_STORE__URL override it."""

    model_config = SettingsConfigDict(env_prefix="WINNOW_", env_nested_delimiter="__")

    kafka: Kafka = Kafka()
    store: StoreSettings = StoreSettings()
    metrics: Metrics = Metrics()
    series: dict[str, Series] = Field(min_length=1)
    files: tuple[FileFeed, ...] = ()
    streams: tuple[StreamFeed, ...] = ()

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
