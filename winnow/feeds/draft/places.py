"""The grid points, stations or members in one file of weather."""

from collections.abc import Sequence

import numpy as np

from winnow.feeds.draft.sample import Sample
from winnow.feeds.draft.words import says, slug

_MOST_PLACES = 9


def weather_places(
    sample: Sample, keys: Sequence[int]
) -> tuple[dict[str, dict[int, list[str]]], int]:
    """Each place's name with what its rows have in the key columns, and how many are left out.

    Grid points come in order of their distance from the grid's middle, where the site is likeliest.
    """
    places = [key for key in sample.grouped(keys, 0) if all(key)]
    if keys and all(says(sample.header[place], "coordinate") for place in keys):
        points = np.array([[sample.number(cell) for cell in key] for key in places])
        points = np.nan_to_num(points).reshape(-1, len(keys))
        distances = np.linalg.norm(points - points.sum(axis=0) / max(len(points), 1), axis=1)
        places = [places[n] for n in distances.round(6).argsort(kind="stable")]
    chosen = {
        slug(" ".join(key).replace("-", "m")): {
            place: [cell] for place, cell in zip(keys, key, strict=True)
        }
        for key in places[:_MOST_PLACES]
    }
    return chosen, len(places) - len(chosen)
