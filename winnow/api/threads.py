"""Train inside a user's own process as the service's processes do, and leave it as it was."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from threadpoolctl import threadpool_limits


def run_on_one_thread(calls: list[Callable[[], Any]]) -> list[Any]:
    """Sums must run in one order to repeat exactly.

    Other processes would be quicker, but they would run a script's top level again.
    """
    if not calls:
        return []
    # A limit reaches only the libraries that are loaded already.
    with _without_collection():
        torch, _ = import_module("torch"), import_module("sklearn.linear_model")
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with threadpool_limits(1):
            return [call() for call in calls]
    finally:
        torch.set_num_threads(threads)


@contextmanager
def _without_collection() -> Iterator[None]:
    """A quarter of torch's import would go on looking for garbage."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
