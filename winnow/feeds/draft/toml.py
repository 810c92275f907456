"""A drafted settings file as text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import tomlkit

from winnow.kinds.registry import KINDS

CONFIRM = "CONFIRM"
_NAMES_SHOWN = 8
_HEAD = f"""\
# Settings for winnow. Lines marked {CONFIRM} are guesses that only you can settle. Then:
#   winnow check winnow.toml              says what was read, and what looks wrong
#   winnow forecast winnow.toml           gives the next forecast
#   winnow replay winnow.toml --out out   runs a backtest

# Only the live service uses these three. The values are the defaults.
# [kafka]
# bootstrap = "127.0.0.1:9092"
# [store]
# url = "sqlite:///winnow.db"
# [metrics]
# listen = "127.0.0.1:9464"
"""


@dataclass
class Section:
    """One table of the settings."""

    title: str
    lines: list[str] = field(default_factory=list)
    _names: list[str] = field(default_factory=list)

    def set(self, name: str, value: object, comment: str = "") -> None:
        """Add a setting."""
        line = f"{name} = {_value(value)}"
        self._names.append(name)
        self.lines.append(f"{line:<32}  # {_one_line(comment)}" if comment else line)

    def default(self, name: str, value: object, comment: str = "") -> None:
        """Add a setting unless the table has it."""
        if name not in self._names:
            self.set(name, value, comment)

    def guess(self, name: str, value: object, comment: str) -> None:
        """Add a setting that the user must confirm."""
        self.set(name, value, f"{CONFIRM}: {comment}")

    def offer(self, name: str, value: object, comment: str) -> None:
        """Add a setting that is commented out, unless the table has it."""
        if name not in self._names:
            self.set(f"# {name}", value, comment)

    def query(self, name: str, value: object, comment: str) -> None:
        """Offer another value for a setting whose default the user must confirm."""
        self.offer(name, value, f"{CONFIRM}: {comment}")

    def ask(self, text: str) -> None:
        """Add a comment that the user must confirm."""
        self.note(f"{CONFIRM}: {text}")

    def note(self, text: str) -> None:
        """Add a comment."""
        self.lines.append(f"# {_one_line(text)}")


def listed(names: Sequence[str]) -> str:
    """The first few, for a comment."""
    more = f" and {len(names) - _NAMES_SHOWN} more" * (len(names) > _NAMES_SHOWN)
    return ", ".join(name[:100] for name in names[:_NAMES_SHOWN]) + more


def series_section(name: str) -> Section:
    """The table of one series."""
    return Section(f"[series.{_key(name)}]")


def template(timezone: str) -> list[Section]:
    """A wind farm with its output and its weather, to be filled in."""
    farm, output, weather = series_section("my_farm"), Section("[[files]]"), Section("[[files]]")
    first, *others = KINDS
    farm.set("kind", first, f"or {', '.join(others)}. Only a plant has a capacity")
    farm.guess("timezone", timezone, 'where it is, such as "Europe/Berlin"')
    farm.guess("resolution", "15min", "5min to 1h, 1mo or 1y")
    farm.guess("capacity_mw", 100, "or dated: { 2021-01-01 = 150, 2022-03-01 = 200 }")
    farm.offer("gate", "09:00", "local time at which the next day is forecast")
    output.guess("path", "scada.csv", ".csv, .xlsx, .parquet or .jsonl; a glob is fine")
    output.set("topic", "generation", "or load, market, consumption")
    output.set("series", "my_farm")
    output.guess("columns", {"start": "time", "power_mw": "power"}, "the file's headers")
    output.guess("units", {"power_mw": "kW"}, "of that column")
    output.offer("stamp", "end", "if a row's time ends its interval")
    weather.guess("path", "weather.csv", "forecasts, not measurements")
    weather.set("topic", "weather")
    weather.set("source", "my_farm")
    weather.guess("columns", {"time": "time"}, "add issued_at, if the file has it")
    weather.guess("values", {"wind_speed_100m": "wind speed"}, "add any others")
    weather.guess("timezone", timezone, "of this file's times")
    weather.guess("issued", "D-1 05:00", "when a day's values were in hand")
    return [farm, output, weather]


def settings_text(sections: Iterable[Section]) -> str:
    """The whole file."""
    return "\n".join([_HEAD, *("\n".join([s.title, *s.lines, ""]) for s in sections)])


def _one_line(comment: str) -> str:
    """A user's header may hold characters that no comment can."""
    return "".join(c if c.isprintable() else " " for c in comment)


def _key(name: str) -> str:
    return tomlkit.key(name).as_string()


def _value(value: Any) -> str:
    if isinstance(value, dict):  # tomlkit would leave no space inside the braces.
        return "{ " + ", ".join(f"{_key(k)} = {_value(v)}" for k, v in value.items()) + " }"
    return tomlkit.item(value).as_string()
