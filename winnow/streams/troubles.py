"""What is wrong in this process now. Like the log, there is one for all its parts to write to."""

import logging
from collections.abc import Hashable, Sequence
from threading import Lock

from winnow.store.health import Trouble

log = logging.getLogger(__name__)

_lock = Lock()
_by_reporter: dict[Hashable, Sequence[Trouble]] = {}


def report(reporter: Hashable, *troubles: Trouble) -> None:
    """These replace what the same reporter said before, so none at all means that it is well."""
    with _lock:
        before = _by_reporter.pop(reporter, ())
        if troubles:
            _by_reporter[reporter] = troubles
    for trouble in troubles:
        if trouble not in before:
            log.warning("%s", trouble.cause)


def current() -> list[Trouble]:
    """One for each code and subject."""
    with _lock:
        every = [trouble for troubles in _by_reporter.values() for trouble in troubles]
    return sorted({trouble[:2]: trouble for trouble in every}.values())
