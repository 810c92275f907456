"""Where the sun stands, and how bright a clear sky is, by pvlib. That is imported on first use."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from winnow.schemas.durations import DAY
from winnow.timeline.arrays import Floats, Ints

_NEW_YEAR_2000, _TROPICAL_YEAR_DAYS = 946_684_800, 365.2422
_LOW_SUN = 0.065
"""The sine of about 4°. Nothing is divided by less."""


class Place(NamedTuple):
    """In degrees north and east."""

    latitude: float
    longitude: float


class Light(NamedTuple):
    """In W/m²."""

    total: Floats
    """On the level."""
    beam: Floats
    """From the sun's disc, on a surface that faces it."""
    diffuse: Floats
    """From the rest of the sky, on the level."""


def season(times: Ints) -> Floats:
    """The day of the year from 1, with its fraction, on a calendar that no leap day jolts."""
    return (times - _NEW_YEAR_2000) / DAY % _TROPICAL_YEAR_DAYS * 365 / _TROPICAL_YEAR_DAYS + 0.7


def declination(times: Ints) -> Floats:
    """How far north of the equator the sun stands, in radians."""
    from pvlib.solarposition import declination_spencer71

    return declination_spencer71(season(times))


def hour_angle(times: Ints, longitude: float) -> Floats:
    """How far the sun is past noon, in radians from −π to π."""
    from pvlib.solarposition import equation_of_time_spencer71

    seconds = times + 60 * equation_of_time_spencer71(season(times)) + longitude / 360 * DAY
    return (seconds % DAY / DAY - 0.5) * 2 * np.pi


def solar_day(times: Ints, longitude: float) -> Ints:
    """A number for each day from one of the sun's midnights to the next, whatever the time zone."""
    return (times + round(longitude / 360 * DAY)) // DAY


@dataclass(frozen=True)
class Sun:
    """The sun over one place, at instants of any shape. It is right to about half a degree."""

    place: Place
    times: Ints

    @cached_property
    def past_noon(self) -> Floats:
        """Its hour angle, in radians."""
        return hour_angle(self.times, self.place.longitude)

    @cached_property
    def zenith(self) -> Floats:
        """Its angle from straight up, in degrees."""
        from pvlib.solarposition import solar_zenith_analytical

        return np.degrees(solar_zenith_analytical(*self._angles))

    @cached_property
    def azimuth(self) -> Floats:
        """Its bearing, in degrees clockwise from north."""
        from pvlib.solarposition import solar_azimuth_analytical

        return np.degrees(solar_azimuth_analytical(*self._angles, np.radians(self.zenith)))

    @property
    def elevation(self) -> Floats:
        """Its angle above the horizon, in degrees."""
        return 90 - self.zenith

    @cached_property
    def height(self) -> Floats:
        """The sine of its elevation."""
        return np.cos(np.radians(self.zenith))

    @cached_property
    def above_the_air(self) -> Floats:
        """Its beam in space, in W/m²."""
        from pvlib.irradiance import get_extra_radiation

        return get_extra_radiation(season(self.times))

    @cached_property
    def clear_sky(self) -> Light:
        """The light on a day without clouds (Ineichen, 2008)."""
        from pvlib.clearsky import simplified_solis

        sky = simplified_solis(self.elevation, dni_extra=self.above_the_air)
        return Light(sky["ghi"], sky["dni"], sky["dhi"])

    def light(self, total: Floats, direct: Floats) -> Light:
        """From all the light on the level, and its direct part or NaN, which Erbs' rule fills."""
        from pvlib.irradiance import erbs

        usual = total - erbs(total, self.zenith, season(self.times))["dhi"]
        direct = np.where(np.isnan(direct), usual, direct.clip(0, total))
        # Near the horizon, a forecast that is a few minutes early would give an absurd beam.
        beam = np.minimum(direct / np.maximum(self.height, _LOW_SUN), 1.1 * self.clear_sky.beam)
        return Light(total, beam, total - beam * self.height.clip(0))

    @cached_property
    def _angles(self) -> tuple[float, Floats, Floats]:
        return np.radians(self.place.latitude), self.past_noon, declination(self.times)
