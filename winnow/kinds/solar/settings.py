"""The settings that only a solar plant has."""

from pydantic import Field

from winnow.schemas.series import Series


class SolarSeries(Series):
    """A solar plant's settings."""

    shapes_history = Series.shapes_history | {"latitude", "longitude", "tilt", "azimuth"}

    tilt: float | None = Field(None, ge=0, le=90)
    """The tilt of fixed panels, in degrees from horizontal. By default it is learnt. Leave it and
    `azimuth` unset for trackers."""
    azimuth: float | None = Field(None, ge=0, le=360)
    """The direction that fixed panels face, in degrees clockwise from north: 180 is south. By
    default it is learnt."""
