"""Errors that a user can cure, and how pydantic's are put into words."""

from collections.abc import Mapping
from typing import Any


class UserError(Exception):
    """A user's mistake. Its text names the file, the line or setting, and the cure."""


class ServerAway(UserError):
    """A server did not answer, or cannot work. A worker waits for it, and a command gives up."""

    def __init__(self, text: str, server: str) -> None:
        super().__init__(text)
        self.server = server

    def __reduce__(self) -> tuple[type["ServerAway"], tuple[str, str]]:
        return type(self), (str(self), self.server)  # So that it can come from another process.


def complaint(error: Mapping[str, Any]) -> str:
    """One of pydantic's errors as a phrase, to follow the name of the field."""
    if error["type"] == "missing":
        return "is required"
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    text = error["msg"].removeprefix("Input ")
    return f"{text[0].lower()}{text[1:]}, not {repr(error['input'])[:60]}"
