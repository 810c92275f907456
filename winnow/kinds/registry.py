"""The kinds. A new one is a folder beside this file, and its name in the list."""

from importlib import import_module

from winnow.kinds.kind import Kind
from winnow.schemas.series import Series

_FOLDERS = ("wind", "solar", "load", "price", "auction", "consumption", "investment", "portfolio")

KINDS: dict[str, Kind] = {
    kind.name: kind for kind in (import_module(f"winnow.kinds.{f}.kind").KIND for f in _FOLDERS)
}


def kind_of(series: Series) -> Kind:
    """A series' kind, in the form that its resolution has."""
    kind = KINDS[series.kind]
    return kind.forms.get(series.resolution, kind)
