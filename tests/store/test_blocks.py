"""Blocks are only a copy: whatever is read from them is what the rows say."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from random import Random

import numpy as np
import pytest
from sqlalchemy import delete, event, func, select, update

from winnow.schemas.durations import DAY, EVER, HOUR
from winnow.store import blocks as reading
from winnow.store import compaction, ingest
from winnow.store.facts import FactReader
from winnow.store.housekeeping import delete_facts
from winnow.store.store import Store
from winnow.store.tables import blocks, facts, streams
from winnow.timeline.facts import WITHDRAWN_UNTIL, Fact, Stream, checksum

FARM, OTHER = Stream("generation", "it's a “farm”"), Stream("weather", "other")
ABSENT = Stream("indicators", "other")
NUMBERS = ("time", "available_at", "sent_ms", "position", "issued_at", "part")


@pytest.fixture
def small_blocks(monkeypatch):
    """So that a few hundred facts meet every edge."""
    for module in (compaction, ingest):
        monkeypatch.setattr(module, "MOST_LOOSE", 8)
    monkeypatch.setattr(compaction, "_BLOCK_SIZE", 6)
    monkeypatch.setattr(compaction, "_ROWS_AT_ONCE", 20)
    monkeypatch.setattr(reading, "_BLOCKS_AT_ONCE", 3)


def from_rows(store, stream, first, end):
    """Each fact's numbers and values, in the order of reading, without any array."""
    its_id = select(streams.c.id).filter_by(**stream._asdict()).scalar_subquery()
    query = select(facts).where(facts.c.stream == its_id, facts.c.time.between(first, end - 1))
    with store.engine.connect() as connection:
        rows = [r._asdict() | {"part": checksum(r.part)} for r in connection.execute(query)]
    rows.sort(key=lambda row: [row[name] for name in (*NUMBERS, "shape")])
    return [([row[name] for name in NUMBERS], json.loads(row["body"])) for row in rows]


def listed(found):
    return [
        (
            [int(getattr(found, name)[n]) for name in NUMBERS],
            {name: values[n] for name, values in found.values.items() if not np.isnan(values[n])},
        )
        for n in range(len(found))
    ]


def any_batch(random, number):
    """Few keys and few values, so that facts often repeat, correct and overwrite each other."""
    batch = []
    for _ in range(random.choice([1, 2, 5, 40])):
        hour = random.randrange(-20, 20) if random.random() < 0.3 else number + random.randrange(3)
        time, sent_ms = (
            6 * HOUR * hour,
            random.choice([0, 1, 1]) * (30 * DAY + number * HOUR) * 1000,
        )
        names = random.choice([["mw"], ["mw"], ["mw", "wind"], ["gust"], []])
        values = {name: random.choice([0.1, -2.5e9]) for name in names}
        known_at = time + random.choice([0, HOUR])
        if sent_ms and random.random() < 0.04:  # It may have been sent before a stored repeat.
            values, sent_ms = {WITHDRAWN_UNTIL: time + DAY}, sent_ms - 3 * HOUR * 1000
            known_at = sent_ms // 1000
        about = random.choice([0, 0, 7]), random.choice(["", "a", "b"])
        stream, position = random.choice([FARM, FARM, OTHER]), random.randrange(3) << 40
        batch.append(Fact(stream, time, known_at, values, *about, sent_ms, position))
    return batch


def count(store, table):
    with store.engine.connect() as connection:
        return connection.scalar(select(func.count()).select_from(table))


@contextmanager
def statements(store):
    made = []

    def note(connection, cursor, statement, *_):
        made.append(statement)

    event.listen(store.engine, "before_cursor_execute", note)
    yield made
    event.remove(store.engine, "before_cursor_execute", note)


@pytest.mark.parametrize("seed", range(3))
def test_any_mix_of_batches_and_deletions_reads_as_the_rows_do(any_store, small_blocks, seed):
    random, batches = Random(seed), []
    for number in range(80):
        batches.append(any_batch(random, number))
        any_store.ingest(batches[-1] if random.random() < 0.8 else random.choice(batches))
        first, end = sorted(3 * HOUR * random.randrange(-50, 170) for _ in range(2))
        if random.random() < 0.06:
            delete_facts(any_store.engine, FARM, [(-EVER, first), (end, EVER)][number % 2 :])
            any_store.facts = FactReader(any_store.engine)  # A cache may keep what nobody reads.
        for stream, *span in (FARM, first, end), (FARM, -EVER, EVER), (OTHER, first, end):
            assert listed(any_store.facts.read(stream, *span)) == from_rows(
                any_store, stream, *span
            )
    assert count(any_store, blocks) > 10


def test_a_repeat_that_outlives_a_withdrawal_is_read_once(any_store, small_blocks):
    def sent(hour, values, time=0):
        return Fact(FARM, time, HOUR * hour, values, sent_ms=1000 * HOUR * hour)

    any_store.ingest([sent(1, {"mw": 1.0}, time) for time in range(10)])
    any_store.ingest([sent(5, {"mw": 1.0})])
    any_store.ingest([sent(3, {WITHDRAWN_UNTIL: 10})])
    found = any_store.facts.read(FARM, 0, 10)
    assert found.withdrawn_at.tolist() == [EVER] + [3 * HOUR] * 9


def test_a_store_without_blocks_gets_them_when_it_is_opened(any_url, small_blocks):
    random = Random(0)
    with Store(any_url) as store:
        for number in range(40):
            store.ingest(any_batch(random, number))
        with store.engine.begin() as connection:
            connection.execute(delete(blocks))
            connection.execute(update(streams).values(packed=0, loose=1000))
    with Store(any_url) as store:
        expected = from_rows(store, FARM, -EVER, EVER)
        with store.engine.begin() as connection:
            connection.execute(delete(facts))
        assert listed(store.facts.read(FARM, -EVER, EVER)) == expected


def test_a_reader_sees_whole_batches_while_two_workers_pack_one_stream(any_url, small_blocks):
    def write(part):
        with Store(any_url) as store:
            for first in range(0, 300, 3):
                store.ingest([Fact(FARM, first + n, 0, {"mw": 1.0}, part=part) for n in range(3)])

    with Store(any_url) as store, ThreadPoolExecutor(2) as threads:
        writers = [threads.submit(write, part) for part in "ab"]
        while not all(writer.done() for writer in writers):
            found = store.facts.read(FARM, 0, 300)
            for part in "ab":
                times = found.time[found.part == checksum(part)].tolist()
                assert times == list(range(len(times) // 3 * 3))
        assert [writer.result() for writer in writers] == [None, None]
        assert len(store.facts.read(FARM, 0, 300)) == 600


def test_a_snapshot_answers_as_the_store_does(any_store, small_blocks):
    random = Random(0)
    for number in range(40):
        any_store.ingest(any_batch(random, number))
    store = any_store.facts
    snapshot = FactReader(any_store.engine).snapshot({FARM: (0, 3 * DAY), ABSENT: (0, DAY)})
    for _ in range(100):
        among = random.sample([FARM, OTHER, ABSENT], random.randrange(1, 4))
        first, end = sorted(HOUR * random.randrange(-130, 260) for _ in range(2))
        ours, its = (source.read(among[0], first, end) for source in (snapshot, store))
        assert (listed(ours), list(ours.withdrawn_at)) == (listed(its), list(its.withdrawn_at))
        known = [n[1] for stream in among for n, _ in from_rows(any_store, stream, -EVER, EVER)]
        for source in snapshot, store:
            before, after = [t for t in known if t <= end], [t for t in known if t > end]
            assert source.last_arrival(among, end) == max(before, default=None)
            assert source.next_arrival(among, end) == min(after, default=None)


def test_a_snapshot_takes_no_more_statements_for_many_streams_than_for_one(any_store):
    farms = [Stream("generation", f"farm{number}") for number in range(30)]
    for times in range(200), range(200, 210):
        any_store.ingest([Fact(farm, t, t, {"mw": 1.0}) for farm in farms for t in times])

    def statements_for(some):
        with statements(any_store) as made:
            snapshot = any_store.facts.snapshot(dict.fromkeys([*some, ABSENT], (0, 300)))
            for farm in some:
                assert len(snapshot.read(farm, 5, 300)) == 205
                assert len(snapshot.read(ABSENT, -EVER, EVER)) == 0
                assert snapshot.last_arrival([farm, ABSENT], 300) == 209
        return len(made)

    assert statements_for(farms[1:]) == statements_for(farms[:1]) <= 6
