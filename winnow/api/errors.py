"""The error that a program gets for a wrong argument."""

from winnow.schemas.errors import UserError


class ArgumentError(UserError, ValueError):
    """Its text names the keyword, column or row, and the cure."""
