"""From year-to-date totals to each month's own figure."""

from collections.abc import Iterable, Iterator
from operator import attrgetter

from winnow.schemas.durations import DAY
from winnow.schemas.outputs import DeadLetter, moment
from winnow.timeline.facts import Fact, Stream


def by_month(results: Iterable[Fact | DeadLetter]) -> Iterator[Fact | DeadLetter]:
    """Each total less the one before. A month after a missing total is a gap.

    Without January's total, January and February share February's, by their days.
    """
    totals: dict[tuple[Stream, int, int], list[Fact]] = {}
    for result in results:
        if isinstance(result, DeadLetter):
            yield result
        else:
            result = result._replace(latest_until=0)  # A month's date may be another month's.
            middle = moment(result.time + 15 * DAY)
            totals.setdefault((result.stream, middle.year, middle.month), []).append(result)
    for (stream, year, month), versions in sorted(totals.items()):
        earlier = sorted(totals.get((stream, year, month - 1), []), key=attrgetter("available_at"))
        for fact in versions:
            if month == 1:
                yield fact
            elif earlier:
                known = [f for f in earlier if f.available_at <= fact.available_at]
                yield from _less(fact, known[-1] if known else earlier[0])
            elif month == 2:
                share = 31 / (59 + (year % 4 == 0))
                january = {name: total * share for name, total in fact.values.items()}
                yield fact._replace(time=fact.time - 31 * DAY, values=january)
                yield from _less(fact, fact._replace(values=january))


def _less(fact: Fact, before: Fact) -> Iterator[Fact]:
    values = {n: total - before.values[n] for n, total in fact.values.items() if n in before.values}
    if values:
        yield fact._replace(values=values, available_at=max(fact.available_at, before.available_at))
