"""Which of the broker's topics can bring news of which series."""

from winnow.kinds.registry import kind_of
from winnow.schemas.inputs import DRIVER_TOPICS
from winnow.schemas.mapping import StreamFeed
from winnow.schemas.series import Series
from winnow.schemas.settings import Settings


def topics_of(settings: Settings, series: Series) -> frozenset[str]:
    """winnow's own input topics that it reads, and the `[[streams]]` that may feed those."""
    if series.members:
        return frozenset().union(*(topics_of(settings, one) for one in series.metered))
    inputs = {kind_of(series).topic, *DRIVER_TOPICS}
    if series.capacity_mw is not None:
        inputs.add("availability")
    theirs = [s.origin for s in settings.streams if s.topic in inputs and _may_feed(s, series)]
    beneath = (topics_of(settings, series.links.named[name]) for name in series.inputs)
    return frozenset([*map(settings.kafka.topic, inputs), *theirs]).union(*beneath)


def _may_feed(stream: StreamFeed, series: Series) -> bool:
    if stream.topic in DRIVER_TOPICS:
        return stream.source in (None, *series.sources)
    named = {stream.series} if stream.series else stream.series_columns.keys()
    return not named or any(name in named for name in (series.name, *(series.sisters or ())))
