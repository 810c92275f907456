"""A valuation and the training after it read the same history, which the guard studies once."""

import pickle
from dataclasses import fields, replace
from hashlib import sha256
from threading import Lock
from types import SimpleNamespace
from typing import Any

from cachetools import LRUCache, cached

from winnow.forecaster.guard.profile import Profile, study
from winnow.kinds.parts.products import Product
from winnow.timeline.history import History

_REMEMBERED = 4


def study_once(history: History, product: Product) -> tuple[History, Profile]:
    """What `study` gives, without the work if it has just been given the very same."""
    changes, profile = _studied(history, product)
    return replace(history, **changes), profile.model_copy(deep=True)


def _digest(history: History, product: Product) -> bytes:
    """A hash of the whole history, so that no field is forgotten. The pickle is never loaded."""
    digest = sha256(product.name.encode())
    pickle.dump(history, SimpleNamespace(write=digest.update), protocol=5)
    return digest.digest()


@cached(LRUCache(_REMEMBERED), key=_digest, lock=Lock())
def _studied(history: History, product: Product) -> tuple[dict[str, Any], Profile]:
    """Only the fields that change are kept, since each turbine's facts can be large."""
    sound, profile = study(history, product)
    own = {field.name: getattr(sound, field.name) for field in fields(History)}
    return {name: new for name, new in own.items() if new is not getattr(history, name)}, profile
