"""The sun, the place and the panels, against pvlib's slower models and simulated plants."""

import numpy as np
import pandas as pd
import pytest
from pvlib import clearsky, irradiance, solarposition, tracking
from pytest import approx

from tests import sites
from winnow.config import load_settings
from winnow.forecaster.history import read_history
from winnow.kinds.solar.fitting import learn_site
from winnow.kinds.solar.sun import Place, Sun
from winnow.replay import store_of_files
from winnow.schemas.durations import YEAR

TIMES = sites.hours("2021-01-01", 150)
NOWHERE = {name: value for name, value in sites.PLANT.items() if not name.endswith("itude")}


def site_learnt(folder, feeds, settings=sites.PLANT):
    settings = load_settings(sites.write_site(folder, {"plant": settings}, feeds))
    with store_of_files(settings) as store:
        history = read_history(store.facts, settings.series["plant"], sites.at("2021-07"), YEAR, 0)
    return learn_site(history)


@pytest.mark.parametrize("place", [(55.5, 7.8), (-35.3, 149.1), (1.3, -78.5), (69.6, 18.9)])
def test_the_sun_stands_within_half_a_degree_of_the_reference(place):
    times = pd.date_range("2012", "2032", freq="1013h", tz="UTC", unit="s")
    exact, sun = solarposition.get_solarposition(times, *place), Sun(Place(*place), times.asi8)
    apart = irradiance.aoi(exact.zenith, exact.azimuth, sun.zenith, sun.azimuth)
    assert apart.max() < 0.5


@pytest.mark.parametrize(("tilt", "azimuth"), [(35, 135), (20, 250), (50, 180)])
def test_tilt_and_azimuth_are_learnt(tmp_path, tilt, azimuth):
    site = site_learnt(tmp_path, sites.solar_plant(TIMES, tilt=tilt, azimuth=azimuth))
    assert irradiance.aoi(tilt, azimuth, site["tilt"], site["azimuth"]) < 15
    assert (site["tracking"], site["clipping"]) == (0, 1)


def test_angles_that_are_set_stay(tmp_path):
    feeds, angles = sites.solar_plant(TIMES, azimuth=135), {"tilt": 10, "azimuth": 200}
    assert angles.items() <= site_learnt(tmp_path, feeds, sites.PLANT | angles).items()


def test_clipping_is_learnt(tmp_path):
    feeds = sites.solar_plant(TIMES)
    for reading in feeds["generation"]:
        reading["power_mw"] = min(reading["power_mw"], 7)
    assert site_learnt(tmp_path, feeds)["clipping"] == approx(0.7)


def test_trackers_are_recognised(tmp_path):
    sun = solarposition.get_solarposition(TIMES + sites.HOUR / 2, 45, 10)
    sky, turned = (
        clearsky.simplified_solis(sun.elevation),
        tracking.singleaxis(sun.zenith, sun.azimuth, max_angle=50),
    )
    light = irradiance.get_total_irradiance(
        turned.surface_tilt,
        turned.surface_azimuth,
        sun.zenith,
        sun.azimuth,
        sky.dni,
        sky.ghi,
        sky.dhi,
    ).poa_global.fillna(0)
    feeds = sites.solar_plant(TIMES)
    for reading, watts in zip(feeds["generation"], light, strict=True):
        reading["power_mw"] = watts / 120
    assert site_learnt(tmp_path, feeds)["tracking"] == 1


@pytest.mark.parametrize(
    ("place", "azimuth"), [((52, -1), 120), ((-33, 151), 0), ((20, -156), 180)]
)
@pytest.mark.parametrize("sleeps", [False, True], ids=["zeros at night", "no rows at night"])
def test_the_place_is_found_from_output_alone(tmp_path, place, azimuth, sleeps):
    readings = sites.solar_plant(TIMES, place=place, azimuth=azimuth)["generation"]
    feeds = {"generation": [one for one in readings if one["power_mw"] or not sleeps]}
    site = site_learnt(tmp_path, feeds, NOWHERE)
    assert np.allclose((site["latitude"], site["longitude"]), place, atol=(6, 3))
