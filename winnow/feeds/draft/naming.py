"""Name the series of a table that does not name them itself."""

import re
from dataclasses import dataclass, field

from winnow.feeds.draft.series import Found
from winnow.feeds.draft.words import slug, turbine_in
from winnow.kinds.registry import KINDS


@dataclass
class _Span:
    """The tables that have gone to one name."""

    marks: object
    """What they have in common."""
    days: list[tuple[int, int]]


@dataclass
class Names:
    """The names that have been given."""

    _spans: dict[str, _Span] = field(default_factory=dict)

    def of(self, found: Found, taken: set[str]) -> str:
        """A table continues an earlier one that has its header and labels, and other days."""
        sample, days = found.sample, found.timing.days
        first, last = int(days[0]), int(days[-1])
        figures = sample.table.head.figures
        labels = [
            set(sample.cells(p)) for p in sample.saying("series", "label") if p not in figures
        ]
        marks = sample.header, [one for one in labels if len(one) == 1]
        for name, span in self._spans.items():
            is_new = all(
                (first >= b or last <= a) and (first, last) != (a, b) for a, b in span.days
            )
            if span.marks == marks and is_new:
                span.days.append((first, last))
                return name
        name = as_name(
            f"{sample.path.stem} {sample.sheet}" if self._is_twin(found) else sample.path.stem
        )
        while name in taken or name in self._spans:
            name += "_2"
        self._spans[name] = _Span(marks, [(first, last)])
        return name

    def _is_twin(self, found: Found) -> bool:
        return bool(found.sample.sheet) and as_name(found.sample.path.stem) in self._spans


def as_name(text: str) -> str:
    """A series' name."""
    name = slug(text)
    return name if name[:1].isalpha() else f"site_{name}"


def turbine_of(found: Found) -> tuple[str, str] | None:
    """The farm and the turbine, where the table's title or its name says that it is one's."""
    sample = found.sample
    if (
        found.keys
        or found.readings.turbines
        or not KINDS[found.readings.kind].options.takes("parts")
    ):
        return None
    if stated := sample.stated.get("turbine"):
        return as_name(re.sub(r"\S*\d+$", "", stated).strip() or "farm"), stated
    named = turbine_in(sample.sheet) or turbine_in(sample.path.stem)
    return named and (as_name(named[0].strip(" -") or "farm"), named[1])
