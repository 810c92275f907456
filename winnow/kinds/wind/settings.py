"""The settings that only a wind farm has."""

from pydantic import Field

from winnow.schemas.series import Series


class WindSeries(Series):
    """A wind farm's settings."""

    shapes_history = Series.shapes_history | {"cut_out_ms"}

    cut_out_ms: float | None = Field(None, ge=10, le=60)
    """The wind speed at which the turbines stop for a storm, by default 25 m/s. What the farm did
    in past storms takes precedence."""
