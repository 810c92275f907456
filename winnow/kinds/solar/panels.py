"""From light to output: a physical model of a plant's panels and inverters, by pvlib."""

from dataclasses import dataclass, fields

import numpy as np

from winnow.kinds.solar.settings import SolarSeries
from winnow.kinds.solar.sun import Light, Place, Sun
from winnow.timeline.arrays import Floats, first_known, or_zero
from winnow.timeline.history import History

_USUAL_AIR_C, _LOSS_EACH_DEGREE, _ALBEDO = 15.0, -0.0037, 0.2
_TRACKER_LIMIT_DEGREES = 55


@dataclass(frozen=True)
class Panels:
    """A plant as one plane of panels. Its output is a share of its capacity."""

    tilt: float
    azimuth: float
    """In degrees clockwise from north."""
    tracking: float = 0
    """1 where they follow the sun from east to west, and then the two angles say nothing."""
    gain: float = 0.95
    """The output at 1,000 W/m² and 25 °C, before clipping."""
    clipping: float = 1
    """The most that the inverters or the grid connection pass."""
    of_forecast: float = 0.95
    """How much of the output that forecast light promises has come, as a rule."""

    @classmethod
    def of(cls, history: History, place: Place) -> "Panels":
        """As they were learnt, or else as set, or else as they are usually built at that place."""
        if "tilt" in history.site:
            return cls(**{field.name: history.site[field.name] for field in fields(cls)})
        series = SolarSeries.of(history.series)
        tilt = min(0.75 * abs(place.latitude), 35) if series.tilt is None else series.tilt
        azimuth = 180.0 * (place.latitude >= 0) if series.azimuth is None else series.azimuth
        return cls(tilt, azimuth)

    def output(self, sun: Sun, light: Light, air_c: Floats | float = _USUAL_AIR_C) -> Floats:
        """Hay and Davies' sky, ASHRAE's reflection, Faiman's warming and PVWatts' efficiency."""
        from pvlib import iam, irradiance, pvsystem, temperature

        tilt, azimuth = self._facing(sun)
        squareness = irradiance.aoi_projection(tilt, azimuth, sun.zenith, sun.azimuth).clip(0)
        beam = light.beam * squareness * iam.ashrae(np.degrees(np.arccos(squareness)))
        sky = irradiance.haydavies(
            tilt, azimuth, light.diffuse, light.beam, sun.above_the_air, sun.zenith, sun.azimuth
        )
        watts = beam + sky + irradiance.get_ground_diffuse(tilt, light.total, _ALBEDO)
        cell_c = temperature.faiman(watts, first_known(air_c, _USUAL_AIR_C), wind_speed=2)
        made = pvsystem.pvwatts_dc(watts, cell_c, self.gain, _LOSS_EACH_DEGREE)
        return made.clip(0, self.clipping)

    def _facing(self, sun: Sun) -> tuple[Floats | float, Floats | float]:
        if not self.tracking:
            return self.tilt, self.azimuth
        from pvlib.tracking import singleaxis

        turned = singleaxis(
            sun.zenith.ravel(), sun.azimuth.ravel(), max_angle=_TRACKER_LIMIT_DEGREES
        )
        tilt, azimuth = (or_zero(turned[f"surface_{angle}"]) for angle in ("tilt", "azimuth"))
        return tilt.reshape(sun.times.shape), azimuth.reshape(sun.times.shape)
