"""Write one batch of facts: what is new in it, and nothing else."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from sqlalchemy import Connection

from winnow.store.blocks import Span, read_pieces
from winnow.store.chunks import Chunk, add_chunks, chunks_of
from winnow.store.compaction import append, can_wait
from winnow.store.held import Subject, read_versions, subject_of
from winnow.store.parts import add_parts
from winnow.store.stream_states import States, StreamState, locked_states, save_states
from winnow.store.versions import TOGETHER_MS, is_next_figure, place
from winnow.store.withdrawals import add_withdrawal, read_withdrawals
from winnow.timeline.facts import ITEMS_BITS, Fact, Stream, checksum
from winnow.timeline.withdrawals import Withdrawal

_Held = dict[Subject, list[Fact]]


def add_facts(connection: Connection, batch: Sequence[Fact], loading: bool = False) -> None:
    """Store the facts and withdrawals, and count a revision on each stream that has changed.

    While `loading`, more may stay loose than reads are quick with.
    """
    states = locked_states(connection, {fact.stream for fact in batch})
    sent: list[Fact] = []
    new: list[Fact] = []
    withdrawn = []
    for fact in batch:
        if not fact.withdraws:
            # A file has no time of sending, so its lines keep their dates and the later one wins.
            (sent if fact.sent_ms else new).append(fact)
        elif _withdraw(connection, states[fact.stream], fact):
            withdrawn.append(fact)
    for fact in sorted(withdrawn, key=attrgetter("available_at")):
        states[fact.stream].withdrawn_at = fact.available_at
    news, repeats = _news(connection, states, sent)
    added, repeated = _by_stream(new + news), _by_stream(repeats)
    waiting = {s for s, facts in added.items() if loading and can_wait(states[s], facts[0].time)}
    for stream, facts in added.items():
        _note_latest(states[stream], facts)
    for stream in added.keys() | {fact.stream for fact in withdrawn}:
        states[stream].revision += 1
    for stream in {fact.stream for fact in (*new, *news, *withdrawn) if fact.backfill}:
        states[stream].backfills += 1
    chunks = {s: chunks_of(added[s] + repeated[s]) for s in added.keys() | repeated.keys()}
    add_chunks(connection, [(states[stream], chunks.pop(stream)) for stream in waiting])
    append(connection, [(states[stream], own) for stream, own in chunks.items()])
    save_states(connection, states.values())
    add_parts(connection, {fact.part for fact in batch})


def _by_stream(facts: Iterable[Fact]) -> dict[Stream, list[Fact]]:
    found = defaultdict(list)
    for fact in facts:
        found[fact.stream].append(fact)
    return found


def _note_latest(state: StreamState, facts: list[Fact]) -> None:
    time, run, known_at = state.last_time, state.last_run, state.last_known
    for fact in facts:
        time = fact.time if fact.time > time else time
        run = fact.issued_at if fact.issued_at > run else run
        known_at = fact.available_at if fact.available_at > known_at else known_at
    state.last_time, state.last_run, state.last_known = time, run, known_at


def _withdraw(connection: Connection, state: StreamState, fact: Fact) -> bool:
    """False for one that the store has already."""
    taken = Withdrawal.of(fact)
    if not add_withdrawal(connection, state.id, taken):
        return False
    # What was sent again after it stays, although another partition brought that first.
    resent = []
    for piece in read_pieces(connection, Span(state, taken.first, taken.end)):
        again = piece.take(piece.number("repeated_ms") > taken.sent_ms)
        again.number("sent_ms")[:] = again.number("repeated_ms")
        if again.size:
            resent.append(Chunk.of(again))
    append(connection, [(state, resent)])
    return True


def _news(
    connection: Connection, states: States, sent: list[Fact]
) -> tuple[list[Fact], list[Fact]]:
    """What these add to the store, with the dates that `versions` gives them.

    And the versions that they only repeat, each with when it was sent again.
    """
    subjects = list(map(subject_of, sent))
    held, latest = read_versions(connection, states, subjects), {}
    if len(set(subjects)) < len(sent):
        sent = _last_of_each(sent)
        subjects = list(map(subject_of, sent))
        latest = {
            subject_of(f): f.available_at for f in sorted(sent, key=attrgetter("available_at"))
        }
    if any(fact.latest_until for fact in sent):
        sent = list(_with_next_figures(connection, states, sent, held))
    taken = read_withdrawals(connection, [Span(state) for state in states.values()])
    news, repeats = [], []
    for subject, fact in zip(subjects, sent, strict=True):
        if (versions := held.get(subject)) is None:
            if fact.likely_sent_ms:  # Or it would override a correction that was read with it.
                fact = fact._replace(sent_ms=fact.likely_sent_ms)
            held[subject] = [fact]
            news.append(fact)
            continue
        for one in taken.get(states[fact.stream].id, ()):
            if not one.covers(fact, part := checksum(fact.part)):
                versions = [version for version in versions if not one.covers(version, part)]
        is_superseded = fact.available_at < latest.get(subject, fact.available_at)
        new, repeated = place(fact, versions, is_superseded)
        held[subject] += new
        news += [version._replace(repeated_ms=0) for version in new]
        if repeated is not None and fact.sent_ms > (repeated.repeated_ms or repeated.sent_ms):
            repeats.append(repeated._replace(repeated_ms=fact.sent_ms))
    return news, repeats


def _last_of_each(sent: list[Fact]) -> list[Fact]:
    """Of two lines of one history that have one date, only the later ever counts."""

    def line(fact: Fact) -> tuple[object, ...]:
        history = fact.sent_ms // TOGETHER_MS
        return subject_of(fact), fact.available_at, checksum(*fact.values), history

    last = {line(fact): fact for fact in sorted(sent, key=attrgetter("sent_ms", "position"))}
    return [fact for fact in sent if last[line(fact)] is fact]


def _with_next_figures(
    connection: Connection, states: States, sent: list[Fact], held: _Held
) -> Iterator[Fact]:
    """A monthly figure that comes weeks late is known when it came, unless it is one of a run."""

    def record(fact: Fact) -> tuple[Stream, int, int]:
        return fact.stream, fact.sent_ms, fact.position >> ITEMS_BITS

    def is_new(fact: Fact) -> bool:
        return not any(
            fact.values.items() <= v.values.items() for v in held.get(subject_of(fact), ())
        )

    in_record = Counter(record(fact) for fact in sent if fact.latest_until and is_new(fact))
    newest: dict[Stream, Fact] = {}
    for stream in {stream for stream, _, _ in in_record}:
        state = states[stream]
        for piece in read_pieces(connection, Span(state, state.last_time)):
            for fact in piece.each(stream, [""] * piece.size):
                newest[stream] = fact
    for fact in sent:
        if fact.latest_until:
            before = newest.get(fact.stream)
            if before and in_record[record(fact)] == 1 and is_next_figure(fact, before):
                fact = fact._replace(available_at=fact.sent_ms // 1000, backfill=False)
            newest[fact.stream] = max(fact, before or fact, key=attrgetter("time"))
        yield fact
