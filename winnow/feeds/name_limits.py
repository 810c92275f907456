"""How many names each stream has used. Every name is a column of its whole history."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from winnow.feeds.limits import VALUE_NAMES
from winnow.timeline.facts import Stream


class TooManyNames(Exception):
    """Refuses a whole record or file, and so is no ValueError, which refuses one item."""


def check_value_names(names: Collection[object]) -> None:
    """Raises ValueError for one message, or one table, with too many."""
    if len(names) > VALUE_NAMES:
        raise ValueError(f"it has {len(names):,} values, over the limit of {VALUE_NAMES:,} names")


class NameCounts:
    """The names of parts, or of values, that this process has let in."""

    def __init__(self) -> None:
        self._used: dict[Stream, set[str]] = defaultdict(set)
        self._added: list[tuple[Stream, set[str]]] = []

    def admit(self, stream: Stream, names: Collection[str], most: int, what: str) -> None:
        """Raises TooManyNames where these would bring the stream to more than `most`."""
        used = self._used[stream]
        if not used.issuperset(names):
            new = set(names) - used
            if len(used) + len(new) > most:
                raise TooManyNames(
                    f"{stream.name} is over the limit of {most:,} different {what}, with "
                    f"{min(new)!r}. Check that no time or counter is sent as a name"
                )
            used |= new
            self._added.append((stream, new))

    @contextmanager
    def all_or_none(self) -> Iterator[None]:
        """Records whose reading fails use up no names."""
        self._added.clear()
        try:
            yield
        except Exception:
            for stream, names in self._added:
                self._used[stream] -= names
            raise
