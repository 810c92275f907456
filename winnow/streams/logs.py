"""A worker's log, on standard error."""

import json
import logging
from datetime import UTC, datetime
from threading import Lock

from cachetools import TTLCache

_REPEAT_SECONDS = 10
_FIELDS = ("task", "series", "due", "seconds")


class JsonLines(logging.Formatter):
    """One object a line. A traceback is a field of it."""

    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        } | {name: getattr(record, name) for name in _FIELDS if hasattr(record, name)}
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry)


class _Unrepeated(logging.Filter):
    """While a server is away, the clients say so ten times a second."""

    def __init__(self) -> None:
        self._recent: TTLCache[tuple[str, str], None] = TTLCache(1000, _REPEAT_SECONDS)
        self._lock = Lock()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        with self._lock:
            if (key := (record.name, record.getMessage())) in self._recent:
                return False
            self._recent[key] = None
        return True


def logs_json() -> bool:
    """Whether `start_logging` was asked for JSON."""
    return any(isinstance(handler.formatter, JsonLines) for handler in logging.root.handlers)


def start_logging(as_json: bool) -> None:
    """winnow's own news, and its libraries' warnings."""
    handler, text = logging.StreamHandler(), "%(asctime)s %(levelname)s %(name)s: %(message)s"
    handler.setFormatter(JsonLines() if as_json else logging.Formatter(text))
    handler.addFilter(_Unrepeated())
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger("winnow").setLevel(logging.INFO)
    # Faust's services log under the name of the module that subclasses them.
    logging.getLogger("winnow.streams.app").setLevel(logging.WARNING)
