"""Compile a loop with numba. Import this lazily, since numba takes a quarter second to start."""

from collections.abc import Callable
from functools import wraps
from pickle import UnpicklingError
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}


def compiled(fastmath: bool = False) -> Callable[[F], F]:
    """A decorator for a loop that Python calls. Its machine code is kept on disk, if it can be.

    With `fastmath` the compiler may reorder sums, which changes their last bits.
    """

    def compile_(function: F) -> F:
        in_memory = inner(fastmath)(function)
        try:
            on_disk = njit(function, cache=True, fastmath=fastmath, **_OPTIONS)
        except RuntimeError:  # Neither the package nor the home can be written to.
            return in_memory

        @wraps(function)
        def call(*arguments: Any) -> Any:
            nonlocal on_disk
            try:
                return on_disk(*arguments)
            except (OSError, EOFError, UnpicklingError):  # The disk is full, or its copy damaged.
                on_disk = in_memory
                return in_memory(*arguments)

        return cast(F, call)

    return compile_


def inner(fastmath: bool = False) -> Callable[[F], F]:
    """A decorator for a loop that only compiled ones call, and that is kept as part of them."""
    return cast(Callable[[F], F], njit(fastmath=fastmath, **_OPTIONS))
