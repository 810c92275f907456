"""Read each series' table as its kind wants it."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationError

from winnow.kinds.registry import KINDS
from winnow.schemas.series import Series
from winnow.schemas.settings import Settings


def _as_its_kind(table: Any) -> Any:
    if not (isinstance(table, dict) and isinstance(name := table.get("kind"), str)):
        return table
    if (kind := KINDS.get(name)) is None:
        raise _wrong("kind", f"should be one of {', '.join(KINDS)}, not {name!r}.")
    for setting in sorted(table):
        if not kind.options.takes(setting) and any(
            k.options.takes(setting) for k in KINDS.values()
        ):
            raise _wrong(setting, f"does not apply to a {name} series. Remove it.")
    return kind.options.table.model_validate(table)


def _wrong(setting: str, why: str) -> ValidationError:
    """An error that names its setting, as pydantic's own do."""
    context = {"error": ValueError(why)}
    return ValidationError.from_exception_data(
        "Series", [{"type": "value_error", "loc": (setting,), "input": None, "ctx": context}]
    )


class SettingsByKind(Settings):
    """Settings in which a series is of its kind's own subclass, where the kind has one."""

    series: dict[str, Annotated[Series, BeforeValidator(_as_its_kind)]] = Field(min_length=1)
