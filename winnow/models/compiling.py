"""Compile a loop with numba. Import this lazily, since numba takes a quarter second to start."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def compiled(fastmath: bool = False) -> Callable[[F], F]:
    """A decorator. With `fastmath` the compiler may reorder sums, which changes their last bits."""

    def compile_(function: F) -> F:
        options = {"nogil": True, "fastmath": fastmath, "error_model": "numpy"}
        try:
            return njit(function, cache=True, **options)
        except RuntimeError:  # Where neither the package nor the home can be written to.
            return njit(function, **options)

    return compile_
