"""The settings that only a solar plant has."""

from pydantic import Field

from winnow.schemas.series import Series


class SolarSeries(Series):
    """A solar plant's settings."""

    shapes_history = Series.shapes_history | {"latitude", "longitude", "tilt", "azimuth"}

    tilt: float | None = Field(None, ge=0, le=90)
    """Of fixed panels, in degrees from the level. By default learnt, and so are trackers."""
    azimuth: float | None = Field(None, ge=0, le=360)
    """Which way they face, in degrees clockwise from north: 180 is south. By default learnt."""
