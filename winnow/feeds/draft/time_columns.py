"""Which of a file's columns may give a row's time, and which its time of issue."""

import re

from winnow.feeds.draft.sample import Sample
from winnow.feeds.draft.words import plain, says
from winnow.feeds.mapping.clock_times import slot_number, time_of_day
from winnow.feeds.mapping.times import INTERVAL

_CALENDAR = (
    r"year|jahr|年份?|年度", r"month|mo|monat|月份?", r"day|dy|tag|日", r"hour|hr|时|時",
    r"min(ute)?|分",
)  # fmt: skip
_PROBES = 20


def candidates(sample: Sample) -> list[list[int]]:
    """Sets of columns, the likeliest first."""
    figures = sample.table.head.figures
    written = [p for p in figures if _is_written_as_a_date(sample, p)]
    named = [p for p in sample.saying("time", "slot") if sample.cells(p)]
    clocks = [p for p in named if all(map(_is_clock, sample.cells(p)[:_PROBES]))]
    dates = [p for p in dict.fromkeys([*named, *written, 0]) if p not in clocks]
    dates.sort(key=lambda p: _rank(sample.header[p]))
    clocks.sort(key=lambda p: _rank(sample.header[p]))
    stamps = [p for p in dates if _has_times_of_day(sample, p)]
    starts = [[p] for p in stamps if not says(sample.header[p], "end", "issue", "run")]
    days = [p for p in dates if p not in stamps]
    parts = [p for p in figures if INTERVAL.search(sample.header[p]) and p not in written]
    hours = [p for p in clocks if "hour" in plain(sample.header[p]) and p not in parts]
    calendar = _calendar(sample)
    known = [sample.like([name]) for name in sample.format.time]
    return [
        *([[places[0] for places in known]] if known and all(known) else []),
        *starts,
        *[calendar] * (len(calendar) > 1),
        *([day, hour, part] for day in days for hour in hours for part in parts),
        *([day, clock] for day in days for clock in clocks),
        *([p] for p in (*stamps, *days)),
    ]


def issue_column(sample: Sample, places: list[int]) -> int | None:
    """The column of each row's run or publication, beside the `places` of its own time."""
    others = [p for p in sample.table.head.figures if p not in places]
    named = [p for p in others if says(sample.header[p], "issue", "run")]
    if says(sample.header[places[0]], "valid"):  # Then a plain "time" is the run's, as in GRIB.
        named += [p for p in others if plain(sample.header[p]) in ("time", "datetime")]
    is_time = (
        p for p in named if len(sample.cells(p)[0]) > 7 and not _is_clock(sample.cells(p)[0])
    )
    return next(is_time, None)


def _rank(header: str) -> tuple[bool, ...]:
    is_other = says(header, "issue", "run", "horizon")
    return is_other, says(header, "end"), not says(header, "valid"), "utc" not in plain(header)


def _calendar(sample: Sample) -> list[int]:
    """The columns of a year, a month, a day and so on, as far as there are any."""
    places: list[int] = []
    for pattern in _CALENDAR:
        found = [p for p, name in enumerate(sample.header) if re.fullmatch(pattern, plain(name))]
        if not found:
            break
        places += found[:1]
    return places


def _is_written_as_a_date(sample: Sample, place: int) -> bool:
    cells = [row[place] for row in sample.rows[:_PROBES]]
    return any(re.match(r"\d+[-/. ]\w+[-/. ]\d\d|\d{4}年|[A-Z][a-z]{2} \d", cell) for cell in cells)


def _has_times_of_day(sample: Sample, place: int) -> bool:
    clocks = (re.search(r"\d\d?:\d\d", row[place]) for row in sample.rows)
    first = next(filter(None, clocks), None)
    return first is not None and any(match and match[0] != first[0] for match in clocks)


def _is_clock(cell: str) -> bool:
    is_span = re.fullmatch(r"\d\d?(:\d\d)? ?[-~–] ?\d\d?(:\d\d)?", cell)
    number = slot_number(cell)
    return bool(time_of_day(cell) or is_span) or (number is not None and not 1900 < number < 2100)
