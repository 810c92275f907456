"""Show somebody who is watching how far long work has come."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn


class Show(Protocol):
    """Told what is being done and, where that is known, the share of it that is done."""

    def __call__(self, doing: str, share: float | None = None, /) -> None: ...


def show_nothing(doing: str, share: float | None = None, /) -> None:
    """The `Show` for work that nobody watches."""


@contextmanager
def progress_bar(doing: str) -> Iterator[Show]:
    """A bar on standard error, if that is a terminal. It leaves nothing behind."""
    console = Console(stderr=True)
    words = TextColumn("{task.description}", markup=False)  # A series' name is no markup.
    with Progress(
        *(words, BarColumn(), TaskProgressColumn(), TimeElapsedColumn()),
        console=console,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
        disable=not console.is_terminal,
    ) as progress:
        bar = progress.add_task(doing, total=None)

        def show(doing: str, share: float | None = None, /) -> None:
            progress.update(bar, description=doing, completed=share)
            progress.tasks[0].total = None if share is None else 1

        yield show
