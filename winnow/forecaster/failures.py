"""One model that fails stops no other."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

log = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass
class ModelFailures:
    """The first error of each model that has failed on the way to a forecast."""

    by_model: dict[str, str] = field(default_factory=dict)

    def guarded(self, model: str, work: Callable[[], T]) -> T | None:
        """What the work gives, or None where it fails."""
        result, error = attempt(model, work)
        if error:
            self.by_model.setdefault(model, error)
        return result

    def in_words(self) -> str | None:
        """A warning that names them; None where all is well."""
        failed = "; ".join(f"{model} ({error})" for model, error in self.by_model.items())
        return f"The other models carry on, but these failed: {failed}." if failed else None


def attempt(model: str, work: Callable[[], T]) -> tuple[T | None, str | None]:
    """The result or the error. It may run in the process pool."""
    try:
        return work(), None
    except Exception as error:
        log.exception("The model %s failed", model)
        return None, f"{type(error).__name__}: {error}"[:200]
