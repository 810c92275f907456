"""From a Forecaster's keywords, and the names in its data, to the service's own settings."""

from collections.abc import Collection, Mapping
from typing import Any

from pydantic_core import to_jsonable_python

from winnow.api.errors import ArgumentError
from winnow.config import settings_of
from winnow.config.implied import EACH
from winnow.forecaster.pool import pools_of
from winnow.kinds.registry import KINDS
from winnow.models.registry import reference_to
from winnow.schemas.settings import Settings


def plain_keywords(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """As a settings file would have them, so that they can be saved. None is left out."""
    given = {name: value for name, value in keywords.items() if value is not None}
    if "models" in given:
        models = given["models"] if isinstance(given["models"], list | tuple) else [given["models"]]
        try:
            given["models"] = [m if isinstance(m, str) else reference_to(m) for m in models]
        except ValueError as error:
            raise ArgumentError(f"models {error}") from None
    return to_jsonable_python(
        given, fallback=lambda v: v.tolist() if hasattr(v, "tolist") else str(v)
    )


def settings_for(
    keywords: Mapping[str, Any], names: Collection[str], sources: Collection[str] = ()
) -> Settings:
    """One table for each name. A source that is no series' name drives them all."""
    common = {name: value for name, value in keywords.items() if name not in ("name", "series")}
    general = {
        name: common.pop(name) for name in ("pretrained", "pretrained_quota") if name in common
    }
    kind = KINDS.get(str(common.get("kind")))
    usual: dict[str, Any] = {"pool": EACH} if len(names) > 1 else {}
    if kind and kind.options.takes("intraday_hours"):
        usual["intraday_hours"] = 0
    own, shared = keywords.get("series", {}), sorted(set(sources) - set(names))
    if not (isinstance(own, dict) and all(isinstance(table, dict) for table in own.values())):
        raise ArgumentError('series should be like {"north": {"capacity_mw": 50}}.')
    if any("models" in table for table in own.values()):
        raise ArgumentError(
            "A pool shares its models, so give `models` beside `series`, not in it."
        )
    tables = {}
    for name in names:
        drivers = {"drivers": [name] * (name in sources) + shared} if shared else {}
        tables[name] = usual | drivers | common | own.get(name, {})
    try:
        settings = settings_of(general | {"series": tables})
    except ValueError as error:
        raise ArgumentError(_about_keywords(str(error), names)) from None
    if len(pools_of(settings)) > 1:
        raise ArgumentError("A Forecaster's series are one pool. Make one for each `pool`.")
    return settings


def _about_keywords(complaint: str, names: Collection[str]) -> str:
    """A lone series' complaint need not say which table it is about."""
    table = f"series.{next(iter(names))}"
    if len(names) > 1 or not complaint.startswith(table):
        return complaint
    rest = complaint.removeprefix(table)
    return rest[1:] if rest.startswith(".") else f"Forecaster{rest}"
