"""How a series is tied to others. `winnow.config` works that out from the names in the settings."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from winnow.schemas.series import Series

Use = Literal["member", "input", "advice"]
"""What a series' forecasts are read for: a portfolio, a model's features, or an offer or a bid."""


@dataclass(frozen=True)
class Links:
    """Those of a series that stands alone are empty."""

    named: Mapping[str, "Series"] = field(default_factory=dict)
    """The settings of each series that it names."""
    depth: int = 0
    """How many layers of members and inputs lie beneath it. The shallower is forecast first."""
    uses: frozenset[Use] = frozenset()
    """What its own forecasts are read for."""
