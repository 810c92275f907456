"""The kinds. A new one is a folder beside this file, and its name in the list."""

from importlib import import_module

from winnow.kinds.kind import Kind

_FOLDERS = ("wind", "solar", "load", "price", "auction", "consumption", "investment")

KINDS: dict[str, Kind] = {
    kind.name: kind for kind in (import_module(f"winnow.kinds.{f}.kind").KIND for f in _FOLDERS)
}
