"""Samples written out by hand, so that a test knows exactly what a model was shown."""

import numpy as np

from tests.sites import write_site
from winnow.config import load_settings
from winnow.models.model import MEDIAN
from winnow.models.samples import Samples


def samples_of(folder, settings, features, target, day):
    """One series with a scale of 1. Rows of the same `day` were issued together."""
    series = load_settings(write_site(folder, {"one": settings})).series["one"]
    zeros = np.zeros(len(day), np.int64)
    return Samples(
        issued=day,
        start=day,
        end=day + 1,
        lead=zeros,
        day=day,
        slot=zeros,
        member=zeros,
        scale=np.ones(len(day)),
        target=np.asarray(target, float),
        x=np.column_stack([np.broadcast_to(v, len(day)) for v in features.values()]).astype(float),
        names=tuple(features),
        series=series,
    )


def median_forecast(model, arrays, samples):
    return model(arrays).predict(samples)[:, MEDIAN]
