"""Find a user's own model: by its import path, by an entry point, or as an object."""

import ast
import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from inspect import isabstract
from pkgutil import resolve_name
from typing import Any
from uuid import uuid4

import numpy as np

from winnow.models.model import Model
from winnow.models.regressor import regressor_model
from winnow.schemas.table import did_you_mean

log = logging.getLogger(__name__)

ENTRY_POINTS = "winnow.models"
_OBJECTS: dict[str, type[Model]] = {}
"""Models that a program gave as objects which no import path leads to, by their references."""


def find(reference: str, built_in: Sequence[str] = ()) -> type[Model]:
    """The model that a series' `models` names. Raises ValueError, with the cause.

    A reference is an entry point's name, `module:attribute`, or `module:Class(keyword=literal)`.
    """
    if ":" not in reference and "@" not in reference and reference not in _entry_points():
        known = [*built_in, *_entry_points()]
        hint = did_you_mean(reference, known) or (
            f' The models are {", ".join(known)}, or your own as "module:Class".'
        )
        raise ValueError(f"has no model {reference!r}.{hint}")
    model = _OBJECTS.get(reference) or _imported(reference)
    if model.name in built_in:
        raise ValueError(f"has {reference!r}, whose name {model.name!r} is taken. Rename it.")
    return model


@cache
def installed_for(kind: str) -> tuple[type[Model], ...]:
    """The models of entry points that ask to compete in this kind. A broken one stops no other."""
    models = []
    for name in sorted(_entry_points()):
        try:
            models.append(_imported(name))
        except ValueError as error:
            log.warning("The entry point %s is left out: it %s", name, error)
    return tuple(model for model in models if kind in model.kinds)


def reference_to(given: Any) -> str:
    """What `find` takes, for a `Model` subclass or a regressor. Raises ValueError.

    Where that can be, it is an import path, which another process can follow too.
    """
    cls = given if isinstance(given, type) else type(given)
    model, path = _as_model(given, cls.__name__), f"{cls.__module__}:{cls.__qualname__}"
    with suppress(Exception):  # Whatever the reason, it then has no import path.
        if cls is not given:
            path += f"({', '.join(f'{k}={v!r}' for k, v in _changed_parameters(given).items())})"
        # In a notebook, the path may lead to an earlier class of the same name.
        found = _imported(path)
        if found is given or type(getattr(found, "estimator", None)) is cls:
            return path
    _OBJECTS[reference := f"{model.name}@{uuid4().hex}"] = model
    return reference


def object_names(references: Iterable[str]) -> dict[str, str]:
    """Of these references, those that only this process can follow, by their models' names."""
    return {one.partition("@")[0]: one for one in references if "@" in one.partition("(")[0]}


def adopt(references: Iterable[str], objects: Iterable[Any]) -> None:
    """Let another process' references lead to those of these objects that have their names."""
    wanted = object_names(references)
    for model in map(find, map(reference_to, objects)):
        if model.name in wanted:
            _OBJECTS[wanted[model.name]] = model


@cache
def _entry_points() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group=ENTRY_POINTS)}


def _imported(reference: str) -> type[Model]:
    if reference in _entry_points():
        return _model_at(_entry_points()[reference].value, reference)
    if names := object_names([reference]):
        raise ValueError(
            f"has {min(names)}, an object that no import path leads to. Give it again, as in "
            "Forecaster.load(path, models=[it])."
        )
    return _model_at(reference, reference.partition("(")[0].replace(":", ".").rpartition(".")[2])


@cache
def _model_at(path: str, name: str) -> type[Model]:
    try:
        found, keywords = resolve_name(path.partition("(")[0]), _keywords(path)
    except Exception as error:  # A user's module may raise anything.
        raise ValueError(
            f"has {path!r}, which cannot be imported: {type(error).__name__}: {error}. "
            "Install its package, or put its module beside the settings."
        ) from None
    return _as_model(found, name, keywords)


def _as_model(found: Any, name: str, keywords: dict[str, Any] | None = None) -> type[Model]:
    if isinstance(found, type) and issubclass(found, Model) and not keywords:
        if isabstract(found) or not (hasattr(found, "name") and hasattr(found, "min_days")):
            raise ValueError(f"has {name}, which must define `name`, `min_days` and `predict`.")
        return found
    from sklearn.base import BaseEstimator, is_regressor

    if isinstance(found, type) and issubclass(found, BaseEstimator):
        try:
            found, keywords = found(**keywords or {}), None
        except TypeError as error:
            raise ValueError(f"has {name}, which cannot be made: {error}.") from None
    if keywords or not (isinstance(found, BaseEstimator) and is_regressor(found)):
        raise ValueError(
            f"has {name}, which is neither a subclass of winnow.models.Model nor a scikit-learn "
            "regressor. Only a regressor's class takes keywords."
        )
    return regressor_model(name, found)


def _keywords(path: str) -> dict[str, Any]:
    """Those in the brackets after a class. They are literals, so reading them runs no code."""
    _, bracket, rest = path.partition("(")
    call = ast.parse(f"_{bracket}{rest}" if bracket else "_()", mode="eval").body
    if not isinstance(call, ast.Call) or call.args:
        raise ValueError("its brackets should hold only keywords, as in Ridge(alpha=3)")
    return {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}


def _changed_parameters(estimator: Any) -> dict[str, Any]:
    usual = type(estimator)().get_params(deep=False)
    given = estimator.get_params(deep=False)
    changed = {name: value for name, value in given.items() if repr(value) != repr(usual.get(name))}
    return {name: v.item() if isinstance(v, np.generic) else v for name, v in changed.items()}
