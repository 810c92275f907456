"""Signs that a series' figures are in another unit, or came too late, for `winnow check`."""

from collections.abc import Iterator

import numpy as np

from winnow.feeds.draft.sizes import is_running_count
from winnow.feeds.draft.units import likely_weather_unit
from winnow.kinds.parts.products import DayAhead
from winnow.kinds.registry import kind_of
from winnow.timeline.facts import Facts
from winnow.timeline.history import History


def weather_units(weather: Facts) -> Iterator[str]:
    """Weather whose usual value fits another unit better."""
    for name, values in sorted(weather.values.items()):
        median = float(np.nanmedian(values))
        if unit := likely_weather_unit(name, median):
            cure = f'If it is in {unit}, set units = {{ {name} = "{unit}" }}.'
            yield f"{name} is typically {median:,.0f}. {cure}"


def running_count(history: History) -> Iterator[str]:
    """Power that only rises."""
    kind = kind_of(history.series)
    if kind.field.endswith("_mw") and is_running_count(history.readings.final().value):
        yield "The readings only move one way. If they are a meter's count, set counter = true."


def unseen_weather(history: History) -> Iterator[str]:
    """Weather that is missing for the readings, or that came after their gate."""
    product = kind_of(history.series).schedule.main_product
    if not (isinstance(product, DayAhead) and len(history.readings.time) and history.weather):
        return
    targets = product.past_targets(history)
    middle = (targets.start + targets.end) // 2
    ever, seen = (
        np.any([np.isfinite(t.around(middle, as_of)) for t in history.weather.values()], axis=0)
        for as_of in (history.as_of, targets.issued)
    )
    if (missing := 1 - ever.mean()) > 0.1:
        yield f"{missing:.0%} of the readings have no weather. Check the spans above."
    if (late := (ever & ~seen).mean()) > 0.1:
        yield (
            f"For {late:.0%} of the readings the weather came after the gate, so no forecast would "
            "have seen it. Check `issued` and `delay` of its file, and the series' `gate`."
        )
