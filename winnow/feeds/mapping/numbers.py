"""Numbers as people write them."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import Any

from winnow.feeds.batch import Batch
from winnow.feeds.labels import Labels

_LONGEST = 400
_BLANKS = {
    "", "-", "--", "---", "–", "—", "/", "..", "...",
    "na", "n/a", "n.a.", "#n/a", "n/e", "n/d", "nan", "null", "none",
}  # fmt: skip
_FLAGS = dict.fromkeys(("1", "1.0", "true", "yes", "y", "是"), True)
_FLAGS |= dict.fromkeys(("0", "0.0", "false", "no", "n", "否", *_BLANKS), False)
_WRITTEN = {
    mark: re.compile(
        rf"[+-]?(?:\d*|[1-9]\d{{0,2}}(?:[{other} '’]\d{{3}})+)(?:[{mark}]\d*)?(?:e[+-]?\d+)?"
    )
    for mark, other in (".,", ",.")
}
# What a number such as 1,234 or 1.234 means when no other in its file tells: by the delimiter.
_USUAL = {(",", ","): ".", (";", ","): ",", **{(mark, "."): "." for mark in ("", ",", "\t", "|")}}


class Numbers:
    """Reads one feed's figures. `cells` gives all of them, if the decimal mark is in doubt."""

    def __init__(
        self, decimal: str | None, delimiter: str, cells: Callable[[], Iterable[Any]]
    ) -> None:
        self._stated, self._delimiter, self._cells = decimal, delimiter, cells
        self._points, self._commas = decimal == ".", decimal == ","

    def read(self, cell: Any) -> float | None:
        """The number in a cell, or None for a blank. Raises ValueError."""
        if type(cell) is not str:
            if cell is not None and type(cell) not in (int, float):
                raise ValueError(f"should be a number, not {repr(cell)[:60]}")
            return None if cell is None else float(cell)
        if self._suits_python(cell):
            try:
                return float(cell.replace(",", ".") if self._commas else cell)
            except ValueError:
                pass
        if cell in _BLANKS:
            return None
        text = _tidy(cell[:_LONGEST])
        if text in _BLANKS:
            return None
        marks = _marks(text)
        if len(cell) > _LONGEST or not marks or not any(map(str.isdigit, text.partition("e")[0])):
            raise ValueError(f"should be a number, not {cell[:60]!r}")
        mark = self._mark(text, marks) if "," in text or "." in text else "."
        return float(re.sub(r"[ '’.]" if mark == "," else r"[ '’,]", "", text).replace(",", "."))

    def read_all(self, batch: Batch, cells: Sequence[Any]) -> Sequence[float | None]:
        """The same for each row's cell. A bad one refuses its row."""
        with suppress(TypeError, ValueError):  # Not all are text, or some are no plain numbers.
            if self._suits_python("".join(cells)):
                return list(map(float, cells))
        return batch.read(self.read, Labels.apart(cells), None).values

    def _suits_python(self, text: str) -> bool:
        """Whether `float`, if it takes the text at all, is sure to read it as it was meant."""
        return (self._points or "." not in text) and "_" not in text

    def _mark(self, text: str, marks: str) -> str:
        mark = self._stated or self._shown
        self._points, self._commas = mark == ".", mark == ","
        if mark is None and len(marks) > 1:
            mark = _USUAL.get((self._delimiter, "," if "," in text else "."))
            if mark is None:
                raise ValueError(f'{text} can be read in two ways. Set decimal = "." or ","')
        if mark is not None and mark not in marks:
            raise ValueError(f"{text} is not a number where the decimal mark is {mark!r}")
        return mark or marks

    @cached_property
    def _shown(self) -> str | None:
        texts = (_tidy(c) for c in self._cells() if isinstance(c, str) and not c.isdigit())
        votes = Counter(islice((marks for marks in map(_marks, texts) if len(marks) == 1), 200))
        return max(".,", key=votes.__getitem__) if votes else None


def is_blank(cell: str) -> bool:
    """Whether a cell says that there is no figure."""
    return _tidy(cell[:_LONGEST]) in _BLANKS


def flag(cell: Any) -> bool:
    """Yes or no, as a cell spells it."""
    try:
        return _FLAGS[str(cell).strip().lower()]
    except KeyError:
        raise ValueError(f"should be true or false, not {repr(cell)[:60]}") from None


def _marks(text: str) -> str:
    """The decimal marks with which the text is a number."""
    return "".join(mark for mark, form in _WRITTEN.items() if form.fullmatch(text))


def _tidy(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell).strip().lstrip("'").lower().replace("−", "-")
    text = re.sub(r"^([-(]?)[$€£¥] ?| ?[$€£¥]$", r"\1", text)
    if text.startswith("(") and text.endswith(")"):
        return f"-{text[1:-1]}"
    return f"-{text[:-1]}" if text[-1:] == "-" and text[:1].isdigit() else text
