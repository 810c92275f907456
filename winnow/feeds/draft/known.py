"""Known formats: what a publisher's files mean, where the files themselves do not say."""

import re
import tomllib
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError, model_validator

from winnow.feeds.formats.headers import Header, folded
from winnow.kinds.registry import KINDS
from winnow.schemas.errors import UserError, complaint
from winnow.schemas.mapping import FileFeed
from winnow.schemas.series import Series
from winnow.schemas.table import Table
from winnow.schemas.units import unit_of


class Format(Table):
    """Columns are named by patterns, in which `*` is any text, and case and spaces do not count."""

    name: str
    """The draft shows it."""
    headers: tuple[str, ...] = Field(min_length=1)
    """A file has this format if it has a column for each of these."""
    kind: str | None = None
    """Of its readings. By default the headers tell."""
    time: tuple[str, ...] = ()
    """The columns of a row's time."""
    value: tuple[str, ...] = ()
    """The columns that could be the reading, the usual one first."""
    unit: str | None = None
    """Of that column's power or energy."""
    names: tuple[str, ...] = ()
    """The columns that tell one series from another."""
    forecasts: tuple[str, ...] | None = None
    """The columns that are drivers. By default the headers tell."""
    series: dict[str, Any] = Field(default_factory=dict)
    """Settings for its series, such as `timezone`, `gate` or `published`."""
    file: dict[str, Any] = Field(default_factory=dict)
    """Settings for its `[[files]]`, such as `timezone`, `stamp`, `where` or `issued`."""

    @model_validator(mode="after")
    def _settings_are_valid(self) -> Self:
        if self.kind not in (None, *KINDS):
            raise ValueError(f"has the kind {self.kind!r}. Use one of {', '.join(KINDS)}.")
        unit_of("power_mw", self.unit or "MW")
        for table, settings in (
            (Series, {"name": "a", "kind": "a", "timezone": "UTC"} | self.series),
            (FileFeed, {"path": "a", "topic": "weather"} | self.file),
        ):
            try:
                table.model_validate(settings)
            except ValidationError as invalid:
                raise ValueError(_in_words(invalid, "")) from None
        return self


class _Formats(Table):
    format: tuple[Format, ...]


GENERAL = Format(name="", headers=("*",))
"""Stands for any file that has no known format."""


def known_formats(own: Sequence[Path]) -> list[Format]:
    """The user's own, and then winnow's. Raises UserError."""
    found: list[Format] = []
    for path in [*own, files(__package__) / "formats.toml"]:
        try:
            found += _Formats(**tomllib.loads(path.read_text(encoding="utf-8-sig"))).format
        except OSError as error:
            raise UserError(f"Cannot read {path}: {error.strerror}.") from None
        except ValidationError as invalid:
            raise UserError(f"{path}: {_in_words(invalid, 'the file')}") from None
        except ValueError as error:
            raise UserError(f"{path}: {error}") from None
    return found


def _in_words(invalid: ValidationError, whole: str) -> str:
    first = invalid.errors()[0]
    return f"{'.'.join(map(str, first['loc'])) or whole} {complaint(first)}".strip()


def format_of(header: Header, formats: Sequence[Format]) -> Format:
    """The first that fits."""
    fits = (one for one in formats if all(columns_like(header, [name]) for name in one.headers))
    return next(fits, GENERAL)


def columns_like(header: Header, patterns: Sequence[str]) -> list[int]:
    """The columns that fit, in the order of the patterns. `a|b` is either."""
    names = [folded(name[:300]) for name in header.names]
    forms = (re.escape(folded(one)).replace(r"\*", ".*").replace(r"\|", "|") for one in patterns)
    found = (n for form in forms for n, name in enumerate(names) if re.fullmatch(form, name))
    return list(dict.fromkeys(found))
