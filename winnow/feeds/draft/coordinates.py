"""What a place on the map adds to a draft: weather from Open-Meteo, and a likely time zone."""

from importlib.resources import files
from typing import NamedTuple

import numpy as np

from winnow.feeds.draft.toml import Section
from winnow.schemas.open_meteo import TERMS


class Coordinates(NamedTuple):
    """In degrees north and east."""

    latitude: float
    longitude: float

    def describe(self, series: Section, is_shared: bool) -> None:
        """Add them to a series' table. They are shared where the draft has several series."""
        if is_shared:
            series.guess("latitude", self.latitude, "all series were given this one place")
        else:
            series.set("latitude", self.latitude)
        series.set("longitude", self.longitude)

    def nearest_zone(self) -> str:
        """That of the nearest city in the time zone database. Near a border it may be wrong."""
        table = files("tzdata").joinpath("zoneinfo/zone.tab").read_text(encoding="utf-8")
        rows = [line.split("\t") for line in table.splitlines() if not line.startswith("#")]
        # A place is written as ±DDMM±DDDMM, or with seconds too.
        halves = [(place[: len(place) // 2], place[len(place) // 2 :]) for _, place, *_ in rows]
        north, east = np.radians([(_degrees(n[:5]), _degrees(e[:6])) for n, e in halves]).T
        latitude, longitude = np.radians(self)
        closeness = np.sin(north) * np.sin(latitude)
        closeness += np.cos(north) * np.cos(latitude) * np.cos(east - longitude)
        return rows[closeness.argmax()][2]


def _degrees(written: str) -> float:
    return float(written[:-2]) + float(written[0] + written[-2:]) / 60


def weather_section() -> Section:
    """The table without which nothing is fetched."""
    table = Section("[weather]")
    table.ask(f"the coordinates are sent to Open-Meteo. {TERMS}")
    table.set("provider", "open-meteo")
    table.offer("models", ["ecmwf_ifs", "icon_global"], "by default only the first")
    return table
