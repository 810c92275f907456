"""How the rows of a file, or the messages of a user's own topic, become winnow's messages."""

from itertools import chain
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PlainValidator, field_validator, model_validator

from winnow.schemas.durations import Duration, Publication
from winnow.schemas.inputs import DRIVER_TOPICS, MESSAGES, InputTopic, Name
from winnow.schemas.series import Zone
from winnow.schemas.table import Table, did_you_mean
from winnow.schemas.units import unit_of

TIME_FIELDS = ("start", "end", "time", "issued_at", "available_at")
NAME_FIELDS = ("series", "source", "part", "reason")
MAIN_FIELDS = {
    "generation": "power_mw",
    "availability": "available_mw",
    "load": "power_mw",
    "market": "price",
    "consumption": "energy_mwh",
    "investment": "amount",
}
KEY_COLUMN = "$key"
EPOCHS = {"epoch_s": 1, "epoch_ms": 10**3, "epoch_us": 10**6, "epoch_ns": 10**9}


def _column(given: object) -> str | int:
    if isinstance(given, str) or (type(given) is int and given > 0):
        return given
    raise ValueError(f"should be a column's name, or its number from 1, not {given!r}")


def _columns(given: object) -> tuple[str | int, ...]:
    return tuple(map(_column, given if isinstance(given, list | tuple) and given else [given]))


def _choices(given: object) -> tuple[str, ...]:
    return tuple(map(str, given if isinstance(given, list | tuple) else [given]))


Column = Annotated[str | int, PlainValidator(_column)]
Columns = Annotated[tuple[str | int, ...], PlainValidator(_columns)]
Choices = Annotated[tuple[str, ...], PlainValidator(_choices)]


class Mapping(Table):
    """What is said here overrides the message's own field names and units."""

    topic: InputTopic
    """The input topic that the rows belong to."""
    series: str | None = None
    """The series of every row, where no column names it."""
    source: str | None = None
    """The source of every row of weather or indicators, where no column names it."""
    part: str | None = None
    """The turbine or inverter of every row, where no column names it."""
    reason: Literal["maintenance", "outage", "curtailment"] | None = None
    """The reason of every row of availability, where no column gives it."""
    columns: dict[str, Columns] = Field(default_factory=dict)
    """The column for each field of the message, such as `{ start = "Time" }`. A time may span
    several columns: `["date", "time or slot"]`, `["date", "hour", "interval"]`, or `["year",
    "month"]` with a day and a time after them. A `horizon` column has the hours from `issued_at` to
    `time`, and can replace either."""
    values: dict[Name, Column] = Field(default_factory=dict)
    """The column for each weather value or indicator, such as `{ wind_speed_100m = "Wind" }`. By
    default, every other column of numbers."""
    series_columns: dict[str, Column] = Field(default_factory=dict)
    """For a table with one column for each series, the column of each: `{ north = "wp1", south =
    "wp2" }`."""
    part_columns: dict[str, Column] = Field(default_factory=dict)
    """For a table with one column for each turbine or inverter, the column of each."""
    where: dict[str, Choices] = Field(default_factory=dict)
    """Keeps only the rows with these values in these columns: `{ State = ["GA", "FL"] }`."""
    units: dict[str, str | float] = Field(default_factory=dict)
    """The [unit](feeds.md#units) of each field or value that is not in winnow's own, such as `{
    power_mw = "kW" }`."""
    stamp: Literal["start", "end"] = "start"
    """Whether a row's time is the start or the end of its interval. Weather times are instants, and
    are never shifted. With `end`, though, `issued` counts a weather row at midnight to the day
    before."""
    interval: Duration | None = None
    """How long one row lasts, which is needed to read end times, slot numbers and energies. By
    default the series' resolution, or a file's own spacing if that is shorter. Set it for a stream
    whose rows are shorter than the resolution."""
    timezone: Zone | None = None
    """The time zone of times that have no offset. By default the series'. Weather and indicators
    have no default."""
    issued: Publication | None = None
    """When weather or indicators were issued, if no column says. `D-1 05:00` is that time on the
    day before, in `timezone`. `+20d` is that long after the period that an indicator describes: its
    month, its `interval`, or for a yearly series its year."""
    delay: Duration = Field("0s", validate_default=True)
    """How long after its issue or publication a row reaches you. On Kafka the record's own time is
    used instead, unless that is over a day later."""
    time_format: str | None = None
    """How times are written, where that is not detected: `epoch_s`, `epoch_ms`, `epoch_us`,
    `epoch_ns`, `excel`, or a `strptime` pattern."""
    date_order: Literal["dmy", "mdy", "ymd"] | None = None
    """The order of day, month and year, where the whole column leaves a date like `2/1/2021`
    ambiguous."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where the file's other numbers leave one like `1.234` ambiguous."""

    @property
    def fields(self) -> list[str]:
        """What `columns` may name."""
        names = [name for name in MESSAGES[self.topic].model_fields if name != "values"]
        return [*names, "horizon"] if self.topic in DRIVER_TOPICS else names

    @property
    def plain(self) -> bool:
        """Whether the messages are winnow's own already."""
        return not self.model_fields_set - {"topic", "path", "origin", "encoding"}

    @field_validator("time_format")
    @classmethod
    def _known_format(cls, text: str) -> str:
        if text not in (*EPOCHS, "excel", "iso") and "%" not in text:
            choices = f'{", ".join(EPOCHS)}, excel, or a pattern like "%d.%m.%Y %H:%M"'
            raise ValueError(f"should be {choices}, not {text!r}")
        return text

    @model_validator(mode="after")
    def _suits_its_topic(self) -> Self:
        driver, fields = self.topic in DRIVER_TOPICS, self.fields
        applies = {name: name in fields for name in NAME_FIELDS} | {
            "values": driver,
            "issued": driver,
            "series_columns": not driver,
            "part_columns": "part" in fields,
        }
        for name, allowed in applies.items():
            if getattr(self, name) and not allowed:
                raise ValueError(f"has `{name}`, which does not apply to the topic {self.topic}.")
        for name, columns in self.columns.items():
            if name not in fields:
                hint = did_you_mean(name, fields) or f" Its fields are {', '.join(fields)}."
                raise ValueError(f"has columns.{name}, which {self.topic} does not have.{hint}")
            if len(columns) > 1 and name not in TIME_FIELDS:
                raise ValueError(f"has several columns for {name}. Only a time may have that.")
            if name in NAME_FIELDS and getattr(self, name):
                raise ValueError(f"has both `{name}` and columns.{name}. Remove one.")
        figures = self.values if driver else set(fields) - {*TIME_FIELDS, *NAME_FIELDS}
        for name, unit in self.units.items():
            if figures and name not in figures:
                hint = did_you_mean(name, figures) or f" Use {', '.join(sorted(figures))}."
                raise ValueError(f"has units.{name}, which is none of its figures.{hint}")
            unit_of(name, unit)
        if self.interval == 0:
            raise ValueError('has an interval of 0. Give the length of a row, such as "10min".')
        return self


class FileFeed(Mapping):
    """A file, or a glob of files, that holds one topic's messages."""

    path: Path
    """The file: `.jsonl`, `.json`, `.csv`, `.tsv`, `.txt`, `.parquet`, or a workbook (`.xlsx`,
    `.xlsm`, `.xlsb`, `.xls` or `.ods`). The files of a glob are read in order of name."""
    sheet: Column | None = None
    """A workbook's sheet, or a table of an AEMO report: its name, or a number from 1. By default
    the first that has the time column."""
    encoding: str | None = None
    """The text encoding. By default it is detected among UTF-8, UTF-16, GBK, cp932 and cp1252."""
    day_columns: tuple[Column, Column] | None = None
    """For a table with one row a day, the first and last column of the day's values, as `["first",
    "last"]`. It is not needed where exactly 24, 48 or 96 other columns have a digit in their names.
    Where the columns are years or months, it keeps only that range."""
    year_to_date: bool = False
    """Whether monthly figures are running totals since January. If January is missing, February's
    total is split between the two months by their days, and both count as known when February's is.
    A month after any other missing total is a gap."""
    counter: bool = False
    """Whether the `power_mw` column is a meter's running count of energy. Each row then gives the
    mean power until the next row. The last row gives none, and nor does one before a gap or a
    reset."""

    @property
    def is_read_whole(self) -> bool:
        """Whether a row's figure depends on other rows, which may be in another of its files."""
        return self.year_to_date or self.counter

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except (LookupError, ValueError):
            raise ValueError(f'{name!r} is not an encoding. Use a name like "gbk".') from None
        return name

    @model_validator(mode="after")
    def _totals_are_monthly(self) -> Self:
        if self.year_to_date and self.topic not in ("consumption", "indicators"):
            raise ValueError("has `year_to_date`, which is for consumption and indicators.")
        return self

    @model_validator(mode="after")
    def _counts_energy(self) -> Self:
        if self.counter and unit_of("power_mw", self.units.get("power_mw", 1)).measure != "energy":
            raise ValueError('has `counter`, so it needs a unit like units = { power_mw = "kWh" }.')
        if self.counter and self.stamp == "end":
            raise ValueError("has `counter`, whose times are instants. Remove `stamp`.")
        return self


class StreamFeed(Mapping):
    """A Kafka topic that the user already has. winnow never creates it."""

    origin: str = Field(alias="from", pattern=r"^[A-Za-z0-9_.-]{1,249}$")
    """The name of your topic on the broker."""
    format: Literal["json", "avro", "json-schema", "connect"] = "json"
    """How the records' [values are encoded](feeds.md#formats-on-kafka)."""
    key_format: Literal["text", "json", "avro", "json-schema", "connect"] = "text"
    """How the records' keys are encoded. A mapping reads the key as the column `$key`."""
    registry: str | None = None
    """The address of the Schema Registry, for `avro` and `json-schema`."""
    registry_username: str | None = None
    """The user name for the registry. Give the password in the environment, as
    `WINNOW_REGISTRY_PASSWORD`."""
    registry_ca_file: Path | None = None
    """A PEM file of certificates to trust for the registry."""

    @property
    def reads_key(self) -> bool:
        """Whether a column of the mapping is the record's key, or a field of that."""
        named = [*self.where, *self.values.values(), *chain(*self.columns.values())]
        return any(str(column).partition(".")[0] == KEY_COLUMN for column in named)

    @field_validator("registry")
    @classmethod
    def _plain_address(cls, url: str) -> str:
        if "@" in url:
            raise ValueError("should hold no password. Set `registry_username` instead")
        if not url.startswith(("http://", "https://")):
            raise ValueError(f"should begin with http:// or https://, not {url!r}")
        return url

    @model_validator(mode="after")
    def _has_its_registry(self) -> Self:
        framed = {self.format, self.key_format} & {"avro", "json-schema"}
        if framed and not self.registry:
            raise ValueError(f"is in {min(framed)}, so `registry` is required.")
        if self.registry and not framed:
            raise ValueError('has a `registry`, so set format = "avro" or "json-schema".')
        return self
