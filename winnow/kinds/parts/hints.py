"""How `winnow init` recognises a kind's readings in a file."""

from collections.abc import Callable
from dataclasses import dataclass

from winnow.timeline.arrays import Floats

_NOTHING = "(?!)"


@dataclass(frozen=True)
class Hints:
    """Where several kinds fit, the one with the highest number wins."""

    words: str
    """A regular expression for the header of its readings, in lower case and without `_`."""
    weak_words: str = _NOTHING
    """The same for words that count only where no header has any kind's `words`."""
    sure_words: str = _NOTHING
    """For a vague kind, the words that leave no doubt."""
    header_rank: int = 9
    """Against other kinds whose words match the same header, as in "power price"."""
    file_rank: int = 9
    """Against other kinds that have a column in the same file."""
    vague: bool = False
    """Whether its words say so little that the file's name counts for more."""
    fallback: bool = False
    """Whether it takes a file of its resolution whose headers suggest nothing."""
    largest_mw: float = 200_000
    """Readings beyond this are taken to be in kW or W."""
    follows_calendar: bool = True
    """Whether holidays matter to it."""
    published: tuple[str, str] | None = None
    """Where files differ in when a figure came out: a rule to offer, and a comment on it."""
    course: Callable[[Floats], bool] | None = None
    """Whether a day's course gives it away. It gets each hour's high, (24,), with NaN for none."""
