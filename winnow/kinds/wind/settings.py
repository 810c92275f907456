"""The settings that only a wind farm has."""

from pydantic import Field

from winnow.schemas.series import Series


class WindSeries(Series):
    """A wind farm's settings."""

    shapes_history = Series.shapes_history | {"cut_out_ms"}

    cut_out_ms: float | None = Field(None, ge=10, le=60)
    """The wind at which the turbines stop, by default 25 m/s. The farm's own storms outrank it."""
