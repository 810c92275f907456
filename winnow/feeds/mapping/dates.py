"""Dates and times as people write them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import date, datetime
from functools import cached_property, lru_cache
from itertools import islice
from typing import Any

import numpy as np

from winnow.feeds.batch import Batch
from winnow.feeds.labels import Labels
from winnow.feeds.local_clock import EPOCH, wall_seconds
from winnow.feeds.mapping.clock_times import Stamp, has_dashed_spans, start_of_span, time_of_day
from winnow.schemas.durations import DAY
from winnow.schemas.mapping import EPOCHS
from winnow.timeline.arrays import Floats

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE_AND_CLOCK = re.compile(r"(.*?\S)(?:,? +|t|_|(?<=日)|(?<=[a-z]\d{4}):)(\d\d?:.*)")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)?(\d\d)?(?:t?(\d\d)(\d\d)?(\d\d)?)?(?:\.0)?")
_YEAR_LAST = re.compile(r"(\d\d?)(?:[-/.] ?| )(\d\d?)(?:[-/.] ?| (?=\d{4}))(\d{4}|\d\d)(?!\d)")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年m ] ?(\d\d?)(?:[-/.月 ] ?(\d\d?)日?|月份?)?|(\d{4})年")
_EXCEL_DAYS = 25_569
_DATE_PATTERN, _CLOCK_PATTERN = r"(?:%[YymdbBj]|[^%])*%[YymdbBj][^%]*?", r"%[HI](?:%[MSfpz]|[^%])*"
_PATTERN_HALVES = re.compile(rf"({_DATE_PATTERN})([ T_])({_CLOCK_PATTERN})")
_MARKS = (" ", "T")
_FAR = 1 << 52
_SHORTEST_SPAN = 19


class Dates:
    """Reads one column's times. `cells` gives all of them, if the order of a date is in doubt."""

    def __init__(
        self, form: str | None, order: str | None, cells: Callable[[], Iterable[Any]]
    ) -> None:
        self._form, self._stated, self._cells = None if form == "iso" else form, order, cells
        self._day = lru_cache(maxsize=1 << 12)(self._parse_day)

    def read(self, cell: Any) -> Stamp:
        """The time in a cell, in seconds since 1970. Of a span, its start. Raises ValueError."""
        text = cell if type(cell) is str else str(cell)
        try:
            if self._form is not None and cell is not None:
                return _formatted(text.strip(), self._form)
            if self._dashed or len(text) > _SHORTEST_SPAN:
                text = start_of_span(text[:100].strip(), self._dashed) or text
            # The usual widths first: a date's ten characters, or eight without marks.
            if text[10:11] in _MARKS:
                day, clock = text[:10], text[11:80]
            elif len(text) in (10, 12) and text.isdigit() and text[:2] in ("19", "20"):
                day, clock = text[:8], f"{text[8:10]}:{text[10:] or 0}"
            else:
                day, _, clock = text[:80].partition(" ")
                clock = clock or ("0:0" if len(day) <= 10 else "")
            if (time := time_of_day(clock)) and (midnight := self._day(day)) is not None:
                return midnight + time[0], time[1]
            if stamp := self._unusual(unicodedata.normalize("NFKC", text[:80]).strip().lower()):
                return stamp
        except OverflowError:
            pass
        if cell is None or not text.strip():
            raise ValueError("is missing")
        hint = ' If it counts from 1970, set time_format = "epoch_s" or "epoch_ms"'
        if re.fullmatch(r"\d{5}(\.\d+)?", text):
            hint = ' If it is a spreadsheet\'s serial number, set time_format = "excel"'
        elif not text.isdigit():
            hint = ' Write it like 2024-03-01 09:00, or set time_format like "%d%m%Y %H%M"'
        raise ValueError(f"should be a time, not {text[:60]!r}.{hint}")

    def read_all(self, batch: Batch, cells: Labels[Any]) -> Floats:
        """The stamps of a column, (rows, 2), with NaN for no offset. A bad one refuses its row."""
        stamps = np.full((len(cells.values), 2), np.nan)
        if self._form is None and not self._dashed:
            # Stamps hardly repeat, but their dates do, and so do their times of day.
            texts = list(map(str, cells.values))
            days, clocks = Labels.of([t[:11] for t in texts]), Labels.of([t[11:80] for t in texts])
            if any(day[10:] in _MARKS for day in days.values):
                stamps = clocks.map(lambda clock: time_of_day(clock) or (None, None)).table(2)
                stamps[:, 0] += days.array(self._marked_day, float)
        stamps = stamps[cells.codes]
        if (is_left := np.isnan(stamps[:, 0])).any():
            with batch.only(is_left):
                read: Labels[Stamp] = batch.read(self.read, cells, (0, 0))
            stamps[is_left] = read.table(2)[is_left]
        return stamps

    @cached_property
    def has_spans(self) -> bool:
        """Whether its cells each give a start and an end."""
        texts = [str(cell).strip()[:100] for cell in islice(self._cells(), 3)]
        return self._form is None and any(start_of_span(text, self._dashed) for text in texts)

    @cached_property
    def _dashed(self) -> bool:
        return has_dashed_spans(self._cells())

    def _marked_day(self, text: str) -> float:
        """The midnight of a date of the usual width, with its mark after it; or else NaN."""
        with suppress(ValueError, OverflowError):
            if text[10:] in _MARKS and (midnight := self._day(text[:10])) is not None:
                return midnight
        return np.nan

    def _unusual(self, text: str) -> Stamp | None:
        if match := re.fullmatch(r"/date\((\d+)(?:[+-]\d{4})?\)/", text):  # As .NET writes it.
            return _formatted(match[1], "epoch_ms")
        if match := _COMPACT.fullmatch(text):
            year, month, day, hour, minute, second = match.groups()
            midnight = _midnight(int(year), int(month or 1), int(day or 1))
            time = time_of_day(f"{hour or 0}:{minute or 0}:{second or 0}")
        elif match := _DATE_AND_CLOCK.fullmatch(text):
            midnight, time = self._day(match[1]), time_of_day(match[2])
        else:
            midnight, time = self._day(text), (0, None)
        return None if midnight is None or time is None else (midnight + time[0], time[1])

    def _parse_day(self, text: str) -> int | None:
        if match := _YEAR_FIRST.fullmatch(text) or re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text):
            if text[4:] == ".1" and self._october_lost:
                raise ValueError(f"{text} may be January or October. Save the column as text")
            return _midnight(int(text[:4]), int(match[2] or 1), int(match[3] or 1))
        if match := _YEAR_LAST.fullmatch(text):
            first, second, third = map(int, match.groups())
            order = self._stated or ("dmy" if first == second else self._shown_order)
            if order == "ymd":
                return _midnight(_year(first), second, third)
            order = order or ("dmy" if first > 12 else "mdy" if second > 12 else None)
            if order is None:
                raise ValueError(
                    f'{text} may be day first or month first. Set date_order = "dmy" or "mdy"'
                )
            day, month = (first, second) if order == "dmy" else (second, first)
            return _midnight(_year(third), month, day)
        if match := re.fullmatch(r"(\d\d?)[-/.](\d{4})", text):
            return _midnight(int(match[2]), int(match[1]), 1)
        named = [word[:3] for word in re.findall(r"[a-z]+", text.lower()) if word[:3] in _MONTHS]
        figures = sorted(re.findall(r"\d+", text), key=lambda figure: len(figure) == 4)
        if len(named) == 1 and len(figures) in (1, 2) and len(figures[-1]) in (2, 4):
            day = int(figures[0]) if len(figures) == 2 else 1
            return _midnight(_year(int(figures[-1])), _MONTHS.index(named[0]) + 1, day)
        return None

    @cached_property
    def _shown_order(self) -> str | None:
        """The order that most of the column's dates need. Months are each dated the 1st."""
        days = {m.groups() for cell in self._cells() if (m := _YEAR_LAST.match(str(cell).strip()))}
        votes = Counter(
            "dmy" if int(a) > 12 else "mdy" for a, b, _ in days if max(int(a), int(b)) > 12
        )
        if votes:
            return votes.most_common(1)[0][0] if votes["dmy"] != votes["mdy"] else None
        if len(days) > 12:
            for order, place in (("dmy", 0), ("mdy", 1)):
                if all(int(day[place]) == 1 for day in days):
                    return order
        return None

    @cached_property
    def _october_lost(self) -> bool:
        """Whether 2004.10 has been through a program that took it for a number."""
        months = {str(cell).strip()[4:] for cell in self._cells()}
        return ".10" not in months and bool(months & {".11", ".12"})


def bounded(seconds: int) -> int:
    """A count of seconds that fits an array. One that is far out of range stays so."""
    return seconds if -_FAR < seconds < _FAR else _FAR


def _formatted(text: str, form: str) -> Stamp:
    try:
        if form in EPOCHS:
            return bounded((int(text) if text.isdigit() else int(float(text))) // EPOCHS[form]), 0
        if form == "excel":
            return bounded(round((float(text.replace(",", ".")) - _EXCEL_DAYS) * DAY)), None
        return _by_halves(text, form) or _by_pattern(text, form)
    except (ValueError, re.error):
        raise ValueError(f"{text[:60]!r} does not fit time_format = {form!r}") from None


def _by_pattern(text: str, form: str) -> Stamp:
    moment = datetime.strptime(text, form)  # noqa: DTZ007
    offset = moment.utcoffset()
    seconds = None if offset is None else int(offset.total_seconds())
    return wall_seconds(moment.replace(tzinfo=None)), seconds


_halves_of = lru_cache(maxsize=1 << 6)(_PATTERN_HALVES.fullmatch)
_half = lru_cache(maxsize=1 << 17)(_by_pattern)


def _by_halves(text: str, form: str) -> Stamp | None:
    """`strptime` is slow, but a column's dates repeat, and so do its times of day."""
    if len(text) > 80 or not (halves := _halves_of(form)):
        return None
    day_form, mark, clock_form = halves.groups()
    clock = text.split(mark, day_form.count(mark) + 1)[-1]
    try:
        time, offset = _half(clock, clock_form)
        return _half(text[: -len(clock) - 1], day_form)[0] + time % DAY, offset
    except ValueError:
        return None


def _year(year: int) -> int:
    return year if year > 99 else year + (2000 if year < 69 else 1900)


def _midnight(year: int, month: int, day: int) -> int | None:
    try:
        return (date(year, month, day) - EPOCH.date()).days * DAY
    except ValueError:
        return None
