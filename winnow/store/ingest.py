"""Write one batch of facts: what is new in it, and nothing else."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from operator import attrgetter
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, Row, bindparam, func, select, update

from winnow.schemas.durations import DAY, EVER
from winnow.store.blocks import Span
from winnow.store.compaction import MOST_LOOSE, Backlog, pack
from winnow.store.database import upsert
from winnow.store.tables import facts, streams
from winnow.store.versions import TOGETHER_MS, is_next_figure, place
from winnow.store.withdrawals import add_withdrawal, read_withdrawals
from winnow.timeline.facts import ITEMS_BITS, Fact, Stream, checksum
from winnow.timeline.withdrawals import Withdrawal

_States = dict[Stream, Row[Any]]
_Subject = tuple[Stream, int, int, str]
_subject = attrgetter("stream", "time", "issued_at", "part")
_HELD = "time, available_at, body, issued_at, part, sent_ms, position, repeated_ms"
_KEY = [column.name for column in facts.primary_key]
_REPEAT = (
    update(facts)
    .where(*(facts.c[name] == bindparam(f"its_{name}") for name in _KEY))
    .where(func.coalesce(facts.c.repeated_ms, facts.c.sent_ms) < bindparam("again"))
    .values(repeated_ms=bindparam("again"))
)
_COUNT = update(streams).where(streams.c.id == bindparam("stream"))


def add_facts(connection: Connection, batch: Sequence[Fact]) -> None:
    """Store the facts and withdrawals, and count a revision on each stream that has changed."""
    states = _locked(connection, {fact.stream for fact in batch})
    withdrawn = [
        fact
        for fact in batch
        if fact.withdraws and _withdraw(connection, states[fact.stream], fact)
    ]
    # A file has no time of sending, so its lines keep their dates and the later one wins.
    new = [fact for fact in batch if not (fact.sent_ms or fact.withdraws)]
    if sent := [fact for fact in batch if fact.sent_ms and not fact.withdraws]:
        new += _news(connection, states, sent, {fact.stream for fact in withdrawn})
    if rows := [
        (*_key(states, f), f.sent_ms, f.position, states[f.stream].revision + 1,
         to_json(f.values).decode())
        for f in new
    ]:  # fmt: skip
        mark = "?" if connection.engine.name == "sqlite" else "%s"
        connection.exec_driver_sql(_insert(mark), rows)
    _count_revisions(connection, states, new, withdrawn)


def _withdraw(connection: Connection, state: Row[Any], fact: Fact) -> bool:
    """False for one that the store has already."""
    taken = Withdrawal.of(fact)
    # What was sent again after it stays, although another partition brought that first.
    resent = update(facts).filter_by(stream=state.id).where(facts.c.repeated_ms > taken.sent_ms)
    resent = resent.where(facts.c.time >= taken.first, facts.c.time < taken.end)
    connection.execute(resent.values(sent_ms=facts.c.repeated_ms, revision=state.revision + 1))
    return add_withdrawal(connection, state.id, taken)


def _locked(connection: Connection, wanted: set[Stream]) -> _States:
    """Each stream's row, which no other batch can have until this one is committed."""
    named = select(streams).where(streams.c.name.in_({stream.name for stream in wanted}))

    def read(query: Any) -> _States:
        return {Stream(row.topic, row.name): row for row in connection.execute(query)}

    # Even an insert that does nothing uses up an id, so only new streams are inserted.
    if unknown := sorted(wanted - read(named).keys()):
        rows = [stream._asdict() | {"revision": 0, "backfills": 0} for stream in unknown]
        connection.execute(upsert(connection, streams).on_conflict_do_nothing(), rows)
    # In one order, so that two workers' locks cannot cross.
    return read(named.order_by(streams.c.id).with_for_update())


def _news(
    connection: Connection, states: _States, sent: list[Fact], just_withdrawn: set[Stream]
) -> Iterator[Fact]:
    """What these add to the store, with the dates that `versions` gives them."""
    held, repeats = _versions(connection, states, sent), []
    withdrawn = [s for s, state in states.items() if state.withdrawn_at or s in just_withdrawn]
    taken = read_withdrawals(connection, [Span(states[s].id, -EVER, EVER) for s in withdrawn])
    sent = _last_of_each(states, sent)
    latest = {_subject(f): f.available_at for f in sorted(sent, key=attrgetter("available_at"))}
    for fact in _with_next_figures(connection, states, sent, held):
        versions = held[_subject(fact)]
        if not versions:
            if fact.likely_sent_ms:  # Or it would override a correction that was read with it.
                fact = fact._replace(sent_ms=fact.likely_sent_ms)
            versions.append(fact)
            yield fact
            continue
        for one in taken.get(states[fact.stream].id, ()):
            if not one.covers(fact, part := checksum(fact.part)):
                versions = [version for version in versions if not one.covers(version, part)]
        new, repeated = place(fact, versions, fact.available_at < latest[_subject(fact)])
        held[_subject(fact)] += new
        yield from new
        if repeated is not None:
            key = zip(_KEY, _key(states, repeated), strict=True)
            repeats.append({f"its_{name}": value for name, value in key} | {"again": fact.sent_ms})
    if repeats:
        connection.execute(_REPEAT, repeats)


def _last_of_each(states: _States, sent: list[Fact]) -> list[Fact]:
    """Of two lines of one history that have one date, only the later ever counts."""
    if len(set(map(_subject, sent))) == len(sent):
        return sent
    in_order = sorted(sent, key=attrgetter("sent_ms", "position"))
    last = {(_key(states, fact), fact.sent_ms // TOGETHER_MS): fact for fact in in_order}
    return [fact for fact in sent if last[_key(states, fact), fact.sent_ms // TOGETHER_MS] is fact]


def _versions(
    connection: Connection, states: _States, sent: list[Fact]
) -> dict[_Subject, list[Fact]]:
    """What the store holds about the same times, and perhaps about some others."""
    days = defaultdict(list)
    for fact in sent:
        days[states[fact.stream].id, fact.issued_at, fact.time // DAY].append(fact.time)
    spans = [f"({id_}, {run}, {min(t)}, {max(t)})" for (id_, run, _), t in days.items()]
    rows = connection.exec_driver_sql(
        f"WITH spans (id, run, earliest, latest) AS (VALUES {', '.join(spans)}) "
        f"SELECT stream, {_HELD} FROM spans JOIN facts "
        "ON stream = id AND time BETWEEN earliest AND latest AND issued_at = run"
    )
    by_id, held = {state.id: stream for stream, state in states.items()}, defaultdict(list)
    for id_, time, known_at, body, *origin, repeated_ms in rows:
        fact = Fact(by_id[id_], time, known_at, from_json(body), *origin)
        held[_subject(fact)].append(fact._replace(repeated_ms=repeated_ms or 0))
    return held


def _with_next_figures(
    connection: Connection, states: _States, sent: list[Fact], held: dict[_Subject, list[Fact]]
) -> Iterator[Fact]:
    """A monthly figure that comes weeks late is known when it came, unless it is one of a run."""

    def record(fact: Fact) -> tuple[Stream, int, int]:
        return fact.stream, fact.sent_ms, fact.position >> ITEMS_BITS

    def is_new(fact: Fact) -> bool:
        return not any(
            fact.values.items() <= v.values.items() for v in held.get(_subject(fact), ())
        )

    in_record = Counter(record(fact) for fact in sent if fact.latest_until and is_new(fact))
    newest: dict[Stream, Fact] = {}
    for stream in {stream for stream, _, _ in in_record}:
        query = select(facts.c.time, facts.c.sent_ms).filter_by(stream=states[stream].id)
        if row := connection.execute(query.order_by(facts.c.time.desc()).limit(1)).first():
            newest[stream] = Fact(stream, row.time, 0, {}, sent_ms=row.sent_ms)
    for fact in sent:
        if fact.latest_until:
            before = newest.get(fact.stream)
            if before and in_record[record(fact)] == 1 and is_next_figure(fact, before):
                fact = fact._replace(available_at=fact.sent_ms // 1000, backfill=False)
            newest[fact.stream] = max(fact, before or fact, key=attrgetter("time"))
        yield fact


def _count_revisions(
    connection: Connection, states: _States, new: list[Fact], withdrawn: list[Fact]
) -> None:
    backfilled = {fact.stream for fact in (*new, *withdrawn) if fact.backfill}
    withdrawn_at = {
        f.stream: f.available_at for f in sorted(withdrawn, key=attrgetter("available_at"))
    }
    written, counts, backlogs = Counter(fact.stream for fact in new), [], []
    for stream in {*written, *withdrawn_at}:
        state = states[stream]
        revision, packed, loose = state.revision + 1, state.packed, state.loose + written[stream]
        if loose >= MOST_LOOSE:
            backlogs.append(Backlog(state.id, packed, revision))
            packed, loose = revision, 0
        counts.append(
            {
                "stream": state.id,
                "revision": revision,
                "backfills": state.backfills + (stream in backfilled),
                "withdrawn_at": withdrawn_at.get(stream, state.withdrawn_at),
                "packed": packed,
                "loose": loose,
            }
        )
    pack(connection, backlogs)
    if counts:
        connection.execute(_COUNT, counts)


def _key(states: _States, fact: Fact) -> tuple[int, int, int, int, str, int]:
    shape = checksum(*fact.values)
    return states[fact.stream].id, fact.time, fact.available_at, fact.issued_at, fact.part, shape


@cache
def _insert(mark: str) -> str:
    """As plain SQL, since binding names to each row would take longer than storing it."""
    rest = ("sent_ms", "position", "revision", "body")
    return (
        f"INSERT INTO facts ({', '.join((*_KEY, *rest))}) "
        f"VALUES ({', '.join([mark] * (len(_KEY) + len(rest)))}) "
        f"ON CONFLICT ({', '.join(_KEY)}) "
        f"DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in rest)} "
        "WHERE (excluded.sent_ms, excluded.position) > (facts.sent_ms, facts.position)"
    )
