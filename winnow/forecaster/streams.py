"""The streams in which a series' facts are."""

from winnow.kinds.registry import kind_of
from winnow.schemas.inputs import DRIVER_TOPICS
from winnow.schemas.series import Series
from winnow.timeline.facts import Stream


def own_stream(series: Series) -> Stream:
    """Where a series' readings are."""
    return Stream(kind_of(series).topic, series.name)


def driver_streams(series: Series) -> list[Stream]:
    """Where its weather and indicators may be."""
    return [Stream(topic, source) for source in series.sources for topic in DRIVER_TOPICS]
