"""What a series' feed has been like, as a chart and in words."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from winnow.kinds.registry import kind_of
from winnow.schemas.durations import DAY
from winnow.schemas.outputs import DeadLetter, WarningCode
from winnow.timeline.arrays import Ints
from winnow.timeline.history import History
from winnow.timeline.quality import FAULTS
from winnow.timeline.resample import on_grid
from winnow.views.charts import GREY, PALETTE, RED, Chart, bars
from winnow.views.issued import Issued
from winnow.views.tally import Tally
from winnow.views.wording import counted

_REASONS_SHOWN = 3


def unusable(history: History) -> dict[str, Ints]:
    """The intervals since the first reading that nothing is learnt from, by why."""
    series, grid, seen = history.series, history.grid, history.readings.final().time
    found = {}
    for code, track in history.faults.items():
        if code != "impossible_weather" and len(
            times := np.setdiff1d(grid.floor(track.time), seen)
        ):
            found[code.replace("_", " ").capitalize()], seen = times, np.union1d(seen, times)
    read = on_grid(history.facts, kind_of(series).field, grid, series.parts).time
    found["Held back"], seen = np.setdiff1d(read, seen), np.union1d(read, seen)
    if len(seen) and series.resolution is not None:
        found["Missing"] = np.setdiff1d(grid.between(seen[0], seen[-1]), seen)
    return {why: times for why, times in found.items() if len(times)}


def quality_chart(history: History, faults: dict[str, Ints]) -> Chart | None:
    """The unusable intervals of each day. A sound feed needs no chart."""
    if not faults:
        return None
    grid, every = history.grid, np.concatenate([*faults.values(), history.readings.time])
    days = np.unique(grid.day(np.concatenate(list(faults.values()))))
    colours = iter((RED, *PALETTE[1:]))
    traces = [
        bars(why, np.bincount(days.searchsorted(grid.day(times)), minlength=len(days)), colour)
        | {"width": 1000 * max(grid.step, DAY, int(np.ptp(every)) // 300)}
        for why, times in faults.items()
        for colour in [GREY if why == "Missing" else next(colours)]
    ]
    view = grid.wall([every.min() - DAY, every.max() + DAY]).astype("datetime64[s]").astype(str)
    layout = {
        "barmode": "stack",
        "showlegend": True,
        "height": 200,
        "xaxis": {"range": view.tolist()},
    }
    return Chart("Intervals left out", "of each day", traces, layout, days * DAY)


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
        whys = ", ".join(f"{len(times):,} {why.lower()}" for why, times in faults.items())
        if bad:
            share = f"{len(sound):,} of {counted(len(sound) + bad, 'interval')}"
            yield f"{share} {since} are sound. The others: {whys}."
        else:
            yield f"Every reading {since} is sound, with no gap."
    if weather := history.faults.get("impossible_weather"):
        yield f"Left out: {len(weather.time):,} {FAULTS['impossible_weather']}."
    tally = Tally()
    tally.add(letters)
    for count, letter in tally.refusals(history.series.name)[:_REASONS_SHOWN]:
        yield f"Refused {counted(count, 'message')} like {letter.where}: {letter.reason}"


def warning_lines(products: Sequence[Issued]) -> Iterator[str]:
    """For each product and code, how many forecasts had that warning, and the last one's words."""
    for issued in products:
        counts, last = Counter[WarningCode](), {}
        for forecast in issued.forecasts:
            for warning in forecast.warnings:
                counts[warning.code] += 1
                last[warning.code] = f"on {forecast.issued_at:%Y-%m-%d}: {warning.message}"
        every = counted(len(issued.forecasts), f"{issued.product} forecast")
        for code, count in counts.most_common():
            yield f"{count:,} of {every} warned of {code}. The last, {last[code]}"
