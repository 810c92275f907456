"""What a series' feed has been like, as a chart and in words."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import cycle

import numpy as np

from winnow.forecaster.silence import silent_since
from winnow.forecaster.streams import own_stream
from winnow.kinds.registry import kind_of
from winnow.schemas.durations import DAY
from winnow.schemas.outputs import DeadLetter
from winnow.schemas.series import Series
from winnow.timeline.arrays import Ints
from winnow.timeline.history import History
from winnow.timeline.quality import FAULTS
from winnow.timeline.resample import on_grid
from winnow.timeline.source import FactSource
from winnow.views.charts import GREY, PALETTE, RED, Chart, bars
from winnow.views.columns import Numbers, Times
from winnow.views.issued import Issued
from winnow.views.tally import Tally
from winnow.views.wording import counted, in_words, local_day, on_own_clock, period

_REASONS_SHOWN, _MEMBERS_ASKED = 3, 20


def is_silent(facts: FactSource, series: Series, now: int) -> bool:
    """Whether its readings, or a member's, have stopped for longer than they usually pause."""
    asked = series.metered[:_MEMBERS_ASKED]
    return any(silent_since(facts, one, own_stream(one), now) is not None for one in asked)


def last_reading(facts: FactSource, series: Series, now: int) -> int | None:
    """When its newest reading, or its members', became known."""
    return facts.last_arrival([own_stream(one) for one in series.metered], now)


def unusable(history: History, up_to_now: bool) -> dict[str, Ints]:
    """The intervals since the first reading that nothing is learnt from, by why.

    Those after the last reading are missing only `up_to_now`, since they may be on their way.
    """
    series, grid, seen = history.series, history.grid, history.readings.final().time
    found = {}
    for code, track in history.faults.items():
        if code != "impossible_weather" and len(
            times := np.setdiff1d(grid.floor(track.time), seen)
        ):
            found[in_words(code)], seen = times, np.union1d(seen, times)
    read = on_grid(history.facts, kind_of(series).field, grid, series.parts).time
    found["Held back"], seen = np.setdiff1d(read, seen), np.union1d(read, seen)
    if len(seen) and series.resolution is not None:
        end = max(seen[-1], int(grid.floor(history.as_of)) if up_to_now else seen[-1])
        found["Missing"] = np.setdiff1d(grid.between(seen[0], end), seen)
    return {why: times for why, times in found.items() if len(times)}


def quality_chart(history: History, faults: dict[str, Ints]) -> Chart | None:
    """The unusable intervals of each day. A sound feed needs no chart."""
    if not faults:
        return None
    grid, every = history.grid, np.concatenate([*faults.values(), history.readings.time])
    days = np.unique(grid.day(np.concatenate(list(faults.values()))))
    colours = cycle((RED, *PALETTE[1:-1]))
    columns = [
        Numbers.of(why, np.bincount(days.searchsorted(grid.day(times)), minlength=len(days)), 0)
        for why, times in faults.items()
    ]
    traces = [
        bars(column, GREY if column.heading == "Missing" else next(colours))
        | {"width": 1000 * max(grid.step, DAY, int(np.ptp(every)) // 300)}
        for column in columns
    ]
    view = grid.wall([every.min() - DAY, every.max() + DAY]).astype("datetime64[s]").astype(str)
    layout = {
        "barmode": "stack",
        "showlegend": True,
        "height": 200,
        "xaxis": {"range": view.tolist()},
    }
    note = "How many of each day's intervals were not learnt from, and why."
    dated = Times.of(history.series, grid.at(days), width=len("YYYY-MM-DD"))
    return Chart("Intervals left out", note, traces, layout, [dated, *columns])


def quality_lines(
    history: History, faults: dict[str, Ints], letters: Sequence[DeadLetter]
) -> Iterator[str]:
    """How much was usable, why the rest was not, and what was refused."""
    sound, bad = history.readings.final().time, sum(map(len, faults.values()))
    if not len(sound) + bad:
        yield "No recent readings."
    else:
        first = history.grid.day(np.concatenate([sound, *faults.values()]).min())
        since = f"since {first.astype('datetime64[D]')}"
        whys = ", ".join(f"{why.lower()} ({len(times):,})" for why, times in faults.items())
        if bad:
            share = f"{len(sound):,} of {counted(len(sound) + bad, 'interval')}"
            yield f"{share} {since} are sound. The others: {whys}."
        else:
            yield f"Every reading {since} is sound, with no gap."
        if len(sound):
            yield f"The last sound reading is for {period(history.series, sound[-1])}."
    if weather := history.faults.get("impossible_weather"):
        yield f"Left out: {len(weather.time):,} {FAULTS['impossible_weather']}."
    tally = Tally()
    tally.add(letters)
    for count, letter in tally.refusals(history.series.name)[:_REASONS_SHOWN]:
        yield f"Refused {counted(count, 'message')} like {letter.where}: {letter.reason}"


def warning_lines(series: Series, products: Sequence[Issued]) -> Iterator[str]:
    """For each product, how many forecasts fell back or had each warning, and the last's words."""
    for issued in products:
        counts, last = Counter[str](), dict[str, tuple[datetime, str]]()
        for forecast in issued.forecasts:
            doubts = {
                f"had the warning {warning.code}": warning.message for warning in forecast.warnings
            }
            if forecast.fallback:
                doubts["fell back on the naive forecast"] = f"{forecast.fallback}."
            counts.update(doubts.keys())
            last |= {doubt: (forecast.issued_at, words) for doubt, words in doubts.items()}
        every = counted(len(issued.forecasts), f"{issued.product} forecast")
        for doubt, count in counts.most_common():
            day = local_day(series, int(last[doubt][0].timestamp()))
            words = on_own_clock(series, last[doubt][1])
            yield f"{count:,} of {every} {doubt}. The last, on {day}: {words}"
