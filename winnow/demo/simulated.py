"""Simulated series, for the demo and the tests."""

import numpy as np
import pandas as pd


def market(hours: pd.DatetimeIndex, wind_share: pd.Series, seed: int = 0) -> pd.DataFrame:
    """Hourly prices that follow demand and wind, with a drifting level and some spikes."""
    random = np.random.default_rng(seed)
    hour, day = hours.hour.to_numpy(), (hours.normalize() - hours[0].normalize()).days.to_numpy()
    peaks = np.exp(-((hour - 8) ** 2) / 8) + 1.2 * np.exp(-((hour - 18) ** 2) / 8)
    winter = np.cos(2 * np.pi * hours.day_of_year.to_numpy() / 365)
    demand = 50 + 14 * peaks + 8 * winter - 7 * (hours.day_of_week >= 5)
    residual_load = demand - 22 * wind_share.to_numpy()
    level = pd.Series(random.normal(0, 22, day.max() + 1)).ewm(alpha=0.1).mean().to_numpy()
    spikes = (random.random(len(hours)) < 0.01 * peaks) * random.exponential(25, len(hours))
    price = 0.9 * residual_load + level[day] + random.normal(0, 1.5, len(hours)) + spikes
    forecast = residual_load + random.normal(0, 1, len(hours))
    return pd.DataFrame({"price": price, "residual_load_gw": forecast}, index=hours).round(2)


def imbalance(price: pd.Series, seed: int = 0) -> pd.Series:
    """The hourly price of an imbalance: far from the day-ahead one, and above it at the peaks."""
    habit = 0.25 * (price.groupby(price.index.hour).transform("mean") - price.mean())
    noise = pd.Series(np.random.default_rng(seed).normal(0, 9, len(price)), price.index)
    return (price + habit + noise.ewm(halflife=1).mean()).round(2)


def consumption(months: pd.DatetimeIndex, seed: int = 0) -> pd.Series:
    """A region's monthly MWh, with a winter peak and slow growth."""
    random = np.random.default_rng(seed)
    season = 1 + 0.18 * np.cos(2 * np.pi * (months.month.to_numpy() - 1) / 12)
    growth = 1.001 ** np.arange(len(months))
    return pd.Series(9e5 * season * growth * random.normal(1, 0.02, len(months)), months).round()


def load(temperature: pd.Series, seed: int = 0) -> pd.Series:
    """A town's hourly MW, with two daily peaks, quiet weekends and electric heating."""
    random, hours = np.random.default_rng(seed), temperature.index
    hour = hours.hour.to_numpy()
    peaks = np.exp(-((hour - 10) ** 2) / 18) + np.exp(-((hour - 19) ** 2) / 8)
    heating = (15 - temperature.interpolate().ewm(halflife=8).mean()).clip(lower=0)
    drift = pd.Series(random.normal(0, 14, len(hours)), hours).ewm(halflife=10).mean()
    return (90 + 35 * peaks * (1 - 0.4 * (hours.day_of_week >= 5)) + 3 * heating + drift).round(2)


def investment(years: pd.DatetimeIndex, seed: int = 0) -> pd.Series:
    """A grid's yearly spending, lumpy around a slow rise."""
    lumps = np.random.default_rng(seed).lognormal(0, 0.15, len(years))
    return pd.Series(40 * 1.02 ** np.arange(len(years)) * lumps, years).round(1)


def solar(
    starts: pd.DatetimeIndex,
    latitude: float,
    longitude: float,
    tilt: float = 30,
    azimuth: float = 180,
    seed: int = 0,
) -> pd.DataFrame:
    """A solar plant's `share` of its capacity, and a forecast of the light that is often off.

    The `shortwave_radiation` is for the middle of each interval.
    """
    from pvlib import clearsky, irradiance, solarposition

    random, step = np.random.default_rng(seed), starts[1] - starts[0]
    sun = solarposition.get_solarposition(starts + step / 2, latitude, longitude)
    fronts = pd.DataFrame(random.normal(size=(len(starts), 2))).ewm(
        halflife=pd.Timedelta(hours=5) / step
    )
    clouds, error = (fronts.mean() / fronts.mean().std()).to_numpy().T
    clear = clearsky.haurwitz(sun.apparent_zenith).ghi
    passing = random.normal(0, 0.3, len(starts))
    skies = clouds + error / 4 + passing, pd.Series(clouds).rolling(3, 1, center=True).mean().array
    light, forecast = (clear * np.clip(0.8 + 0.3 * sky, 0.12, 1) for sky in skies)
    parts = irradiance.erbs(light, sun.zenith, sun.index)
    on_panels = irradiance.get_total_irradiance(
        tilt, azimuth, sun.zenith, sun.azimuth, parts.dni, light, parts.dhi
    ).poa_global
    columns = {"share": (on_panels / 1100).clip(0, 1), "shortwave_radiation": forecast}
    return pd.DataFrame(columns).set_axis(starts).round(4)
