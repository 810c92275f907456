"""Times of day as people write them, with their zone marks, and the spans between two times."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from typing import Any

from winnow.schemas.durations import DAY, HOUR, MINUTE

Stamp = tuple[int, int | None]
"""What the clock showed in seconds, and its offset from UTC where that is stated."""

_CLOCK = re.compile(
    r"(\d\d?):(\d\d?)(?::(\d\d?)(?:[.,]\d+)?)? ?([ap]m)? ?[(\[]?"
    r"(?:(z|utc|gmt)?(?: ?([+-])(\d\d?):?(\d\d)?)?|([a-z]{3,4}(?:/[a-z]{3,4})?))[)\]]?\*?"
)
_HOURS_FROM_UTC = {
    "wet": 0, "west": 1, "cet": 1, "mez": 1, "cest": 2, "mesz": 2, "eet": 2, "eest": 3,
    "jst": 9, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13,
    "est": -5, "edt": -4, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7,
}  # fmt: skip
_LOCAL_MARKS = re.compile(r"dst|bst|cst|cdt|ist|[ecmp]pt|.*/.*")
"""These mean different offsets in different places, so the time counts as a local one."""
_SPAN = re.compile(
    r"(.{5,}?)(?: [-–—] | ?[~–至] ?| to | bis |/(?=\d{4}-\d\d-\d\dt))(\w.*\d.*)", re.IGNORECASE
)
_SHARED_OFFSET = re.compile(r" ?[(\[]?(utc|gmt)[-+\d:]*[)\]]?$", re.IGNORECASE)
_DASHED = re.compile(r"(.*?(\d\d?:\d\d)(?::\d\d)?)-(\d\d?:\d\d)(?::\d\d)?")
_SLOT = re.compile(r"(?:he?|sp|p|hour|hr)? ?0*(\d{1,4})(?:\.0)? ?[*xab时時]?", re.IGNORECASE)
_CELLS_LOOKED_AT = 500


@lru_cache(maxsize=1 << 17)
def time_of_day(text: str) -> Stamp | None:
    """Seconds after midnight, up to 24:00, and the offset from UTC if it has one."""
    match = _CLOCK.fullmatch(text.strip().lower())
    if match is None:
        return None
    hour, minute, second = int(match[1]), int(match[2]), int(match[3] or 0)
    if match[4] and hour <= 12:
        hour = hour % 12 + 12 * (match[4] == "pm")
    seconds = hour * HOUR + minute * MINUTE + second
    offset = 0 if match[5] else None
    if match[6]:
        offset = int(f"{match[6]}1") * (int(match[7]) * HOUR + int(match[8] or 0) * MINUTE)
    elif match[9] in _HOURS_FROM_UTC:
        offset = _HOURS_FROM_UTC[match[9]] * HOUR
    elif match[9] and not _LOCAL_MARKS.fullmatch(match[9]):
        return None
    fits = seconds <= DAY and minute < 60 and second < 60 and abs(offset or 0) < DAY
    return (seconds, offset) if fits else None


def slot_number(text: str) -> int | None:
    """The number of an hour or a settlement period, as in "7", "HE07", or "2*" for a repeat."""
    match = _SLOT.fullmatch(text.strip()[:20])
    return int(match[1]) if match else None


def start_of_span(text: str, dashed: bool = False) -> str | None:
    """The first half of "01.01.2024 00:00 - 01.01.2024 01:00", or None if the text is no span.

    A bare dash divides it only if `dashed`, since "00:00-01:00" may be a time and its offset.
    """
    if dashed and (match := _DASHED.fullmatch(text)):
        return match[1]
    if not (match := _SPAN.fullmatch(text)):
        return None
    # One "(UTC)" at the end is meant for both halves. Any other mark may be the end's own.
    shared = None if _SHARED_OFFSET.search(match[1]) else _SHARED_OFFSET.search(match[2])
    return match[1] + (shared[0] if shared else "")


def has_dashed_spans(cells: Iterable[Any]) -> bool:
    """Whether what follows the dash in these stamps moves with the clock, as no offset does."""
    texts = (str(cell).strip()[:80] for cell in islice(cells, _CELLS_LOOKED_AT))
    halves = [match.group(2, 3) for text in texts if (match := _DASHED.fullmatch(text))]
    lengths = [(_minutes(end) - _minutes(start)) % (DAY // MINUTE) for start, end in halves]
    are_short = sum(0 < minutes <= 60 for minutes in lengths) > 0.8 * len(lengths)
    return are_short and len({end for _, end in halves}) > 1


def span_seconds(text: str) -> int:
    """The length of a span of up to an hour, whatever the clocks did within it. Else 0."""
    start = start_of_span(text.strip(), dashed=True)
    halves = (start, text.strip()[len(start.partition("(")[0]) :]) if start else ()
    clocks = [match[0] for half in halves if (match := re.search(r"\d\d?:\d\d", half))]
    return ((_minutes(clocks[1]) - _minutes(clocks[0]) - 1) % 60 + 1) * MINUTE if clocks[1:] else 0


def _minutes(clock: str) -> int:
    hours, minutes = clock.split(":")
    return 60 * int(hours) + int(minutes)
