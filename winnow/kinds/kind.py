"""A kind of series: its message, its features and models, and the parts that it chooses."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from winnow.kinds.parts.calibration import Calibration
from winnow.kinds.parts.hints import Hints
from winnow.kinds.parts.measure import Measure
from winnow.kinds.parts.options import Options
from winnow.kinds.parts.pretraining import Pretraining
from winnow.kinds.parts.products import Product
from winnow.kinds.parts.quality import Quality
from winnow.kinds.parts.retention import Retention
from winnow.kinds.parts.schedule import Schedule
from winnow.kinds.parts.shutdowns import Shutdowns
from winnow.models.model import Model
from winnow.models.samples import Samples, Targets
from winnow.schemas.inputs import InputTopic
from winnow.timeline.arrays import Floats
from winnow.timeline.history import History


class Kind(ABC):
    """All that the rest of winnow knows about one kind of series."""

    name: ClassVar[str]
    topic: ClassVar[InputTopic]
    field: ClassVar[str]
    """The field of its message that is forecast."""
    driver_topic: ClassVar[InputTopic] = "indicators"
    """Where its drivers belong, if neither the user nor their names say."""
    weather: ClassVar[tuple[str, ...]] = (
        "temperature_2m", "relative_humidity_2m", "shortwave_radiation", "wind_speed_10m",
    )  # fmt: skip
    """The drivers that `[weather]` fetches for it. Over ten count as more than one call."""

    naive: ClassVar[type[Model]]
    """What scores are set against, and the fallback. It needs no training."""
    models: ClassVar[tuple[type[Model], ...]] = ()
    """The models that compete by default."""
    rivals: ClassVar[tuple[type[Model], ...]] = ()
    """Models that compete only where a series names them."""

    options: ClassVar[Options]
    schedule: ClassVar[Schedule]
    measure: ClassVar[Measure]
    quality: ClassVar[Quality] = Quality()
    shutdowns: ClassVar[Shutdowns] = Shutdowns()
    calibration: ClassVar[Calibration] = Calibration()
    retention: ClassVar[Retention | None] = None
    """Without it, training days are neither valued nor pruned."""
    pretraining: ClassVar[Pretraining | None] = None
    """Without it, the pretrained model is never asked."""
    hints: ClassVar[Hints | None] = None
    """Without them, `winnow init` does not draft this kind."""
    follows_plans: ClassVar[bool] = False
    """Whether an indicator for a month or year that is forecast moves that forecast."""
    forms: ClassVar[Mapping[str | None, "Kind"]] = {}
    """What takes its place at some resolutions, as where months need another schedule."""

    @abstractmethod
    def features(self, history: History, targets: Targets) -> dict[str, Floats]:
        """Named columns, (n,) each. A row holds only what was known at its own issue time."""

    def usual_models(self, product: str) -> tuple[type[Model], ...]:
        """Those of `models` that compete for this product by default."""
        return self.models

    def learn_site(self, history: History) -> dict[str, float]:
        """Figures of the site that only a long history shows. They come back as `history.site`."""
        return {}

    def scale(self, history: History, targets: Targets) -> Floats:
        """What each row's target is divided by, (n,), so that a pool's series are alike."""
        return np.ones(len(targets.start))

    def needs(self, samples: Samples) -> tuple[str, tuple[str, ...]]:
        """An input that trained models cannot do without, and the features that stand for it."""
        return "", ()

    def samples(
        self, history: History, targets: Targets, member: int = 0, product: Product | None = None
    ) -> Samples:
        """The rows for these targets, labelled where the history has their reading."""
        own = product.features(history, targets) if product else None
        features, scale = own or self.features(history, targets), self.scale(history, targets)
        readings = history.readings.at(targets.start, history.as_of)
        return Samples(
            issued=targets.issued,
            start=targets.start,
            end=targets.end,
            lead=targets.lead,
            day=history.grid.day(targets.start),
            slot=history.grid.slot(targets.start),
            member=np.full(len(scale), member),
            scale=scale,
            target=(readings / scale).clip(*self.measure.bounds),
            x=np.array(list(features.values()), float).T,
            names=tuple(features),
            series=history.series,
            histories=np.full(len(scale), history, object),
        )
