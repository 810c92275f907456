"""Series' names in addresses."""

from collections.abc import Collection
from difflib import get_close_matches
from urllib.parse import quote

_MOST_NEAR, _MOST_COMPARED = 5, 300


class UnknownSeries(Exception):
    """An address names a series that the settings do not have."""

    def __init__(self, name: str, known: Collection[str]) -> None:
        super().__init__(f"There is no series {name!r}.")
        self.near = _near(name, known)


def page_address(name: str) -> str:
    """A browser would take a name such as `..` for a step in the path, however it is escaped."""
    is_a_segment = name.strip(".") and name.isprintable()
    return f"/series/{'' if is_a_segment else '?named='}{quote(name, safe='')}"


def _near(name: str, known: Collection[str]) -> list[str]:
    """Only the names that share most pairs of letters are compared, since a fleet may be large."""
    wanted = name[:200].lower()
    pairs = {wanted[n : n + 2] for n in range(min(len(wanted), 40) - 1)}
    lower = {one.lower(): one for one in known}
    likely = sorted(lower, key=lambda one: (-sum(pair in one for pair in pairs), len(one)))
    close = get_close_matches(wanted, likely[:_MOST_COMPARED], _MOST_NEAR, 0.5)
    holding = [one for one in likely[:_MOST_NEAR] if wanted in one]
    return [lower[one] for one in dict.fromkeys([*close, *holding])][:_MOST_NEAR]
