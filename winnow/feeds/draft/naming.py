"""Name the series of a table that does not name them itself."""

import re
from dataclasses import dataclass, field

from winnow.feeds.draft.series import Found
from winnow.feeds.draft.words import slug, turbine_in
from winnow.kinds.registry import KINDS

_DATES = (
    r"(?<!\d)(19|20)\d\d([-_. ]?\d\d)*|(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
    r"([a-z]*(uary|ch|il|e|y|ust|ber))?(?![a-z])|[\W_]"
)


@dataclass
class _Span:
    """The tables that have gone to one name."""

    labels: object
    """Their header, and the labels that are the same in all their rows."""
    title: str
    """The name of their folder, file and sheet, without its dates."""
    days: list[tuple[int, int]]


@dataclass
class Names:
    """The names that have been given."""

    _spans: dict[str, _Span] = field(default_factory=dict)

    def of(self, found: Found, taken: set[str]) -> tuple[str, str | None]:
        """A table's name, and what the user should confirm about it.

        It continues an earlier one that is alike and has other days, if their names agree.
        """
        sample, (first, last) = found.sample, found.timing.days[[0, -1]].tolist()
        texts = set(sample.saying("series", "label")) - set(sample.table.head.figures)
        labels = (
            sample.header,
            [one for p in sorted(texts) if len(one := set(sample.cells(p))) == 1],
        )
        whole = f"{sample.path.parent.name} {sample.path.stem} {sample.sheet}"
        title = re.sub(_DATES, "", whole.lower())
        earlier = [
            name
            for name, span in self._spans.items()
            if span.labels == labels
            and all((first >= b or last <= a) and (first, last) != (a, b) for a, b in span.days)
        ]
        same = [name for name in earlier if self._spans[name].title == title]
        near = [n for n in earlier if _letters(self._spans[n].title) == _letters(title)]
        for name in same or near:
            self._spans[name].days.append((first, last))
            return name, None if same else f"this is taken to continue {name}, and not another site"
        name = as_name(sample.path.stem)
        name = as_name(f"{name} {sample.sheet}") if name in self._spans else name
        while name in taken or name in self._spans:
            name += "_2"
        self._spans[name] = _Span(labels, title, [(first, last)])
        return name, f"if this continues {earlier[0]}, give it that series" if earlier else None


def _letters(text: str) -> str:
    return re.sub(r"\d", "", text)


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
    folder = re.sub(_DATES, "", sample.path.parent.name.lower())
    return named and (as_name(named[0].strip(" -") or folder or "farm"), named[1])
