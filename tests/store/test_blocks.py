"""However facts fall into batches, chunks and blocks, they read as a plain table of them would."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from random import Random

import numpy as np
import pytest
from alembic import command
from sqlalchemy import event, func, select

from winnow.schemas.durations import DAY, EVER, HOUR
from winnow.store import blocks as reading
from winnow.store import compaction, database, housekeeping
from winnow.store.columns import Columns
from winnow.store.facts import FactReader
from winnow.store.store import Store
from winnow.store.tables import blocks, chunks, parts
from winnow.timeline.facts import WITHDRAWN_UNTIL, Fact, Stream, checksum

FARM, OTHER = Stream("generation", "it's a “farm”"), Stream("weather", "other")
ABSENT = Stream("indicators", "other")
NUMBERS = ("time", "available_at", "sent_ms", "position", "issued_at", "part")


@pytest.fixture
def small_blocks(monkeypatch):
    """So that a few hundred facts meet every edge."""
    for name, size in {
        "_MOST_LOOSE": 12,
        "_MOST_CHUNKS": 7,
        "_BLOCK_SIZE": 6,
        "_AT_ONCE": 2,
    }.items():
        monkeypatch.setattr(compaction, name, size)
    for module in reading, housekeeping:
        monkeypatch.setattr(module, "_BLOCKS_AT_ONCE", 3)


class Table:
    """A row for each fact from a file. Of two with one key, the later line's stays."""

    def __init__(self):
        self.rows = {}

    def add(self, batch):
        for fact in batch:
            key = *fact[:3], fact.issued_at, fact.part, frozenset(fact.values)
            if key not in self.rows or fact.position > self.rows[key].position:
                self.rows[key] = fact

    def delete(self, stream, spared):
        doomed = [
            key
            for key, fact in self.rows.items()
            if fact.stream == stream and not any(a <= fact.time < b for a, b in spared)
        ]
        return len([self.rows.pop(key) for key in doomed])

    def read(self, stream, first, end):
        own = [f for f in self.rows.values() if f.stream == stream and first <= f.time < end]
        rows = [([*(getattr(f, n) for n in NUMBERS[:-1]), checksum(f.part)], f.values) for f in own]
        return sorted(rows, key=lambda row: (row[0], checksum(*row[1])))

    def arrivals(self, *among):
        return sorted({fact.available_at for fact in self.rows.values() if fact.stream in among})


def listed(found):
    return [
        (
            [int(getattr(found, name)[n]) for name in NUMBERS],
            {name: values[n] for name, values in found.values.items() if not np.isnan(values[n])},
        )
        for n in range(len(found))
    ]


def any_batch(random, number, live=False):
    """Few keys and few values, so that facts often repeat, correct and overwrite each other."""
    batch = []
    for _ in range(random.choice([1, 2, 5, 40])):
        step = random.randrange(-20, 20) if random.random() < 0.3 else number + random.randrange(3)
        time, sent_ms = 6 * HOUR * step, live * (30 * DAY + number * HOUR) * 1000
        names = random.choice([["mw"], ["mw"], ["mw", "wind"], ["wind", "mw"], ["gust"], []])
        values = {name: random.choice([0.1, -2.5e9]) for name in names}
        known_at = time + random.choices([0, HOUR, 9 * DAY], [10, 10, 1])[0]
        if live and random.random() < 0.04:  # It may have been sent before a stored repeat.
            values, sent_ms = {WITHDRAWN_UNTIL: time + DAY}, sent_ms - 3 * HOUR * 1000
            known_at = sent_ms // 1000
        about = random.choice([0, 0, 7]), random.choice(["", "a", "b"])
        stream, position = random.choice([FARM, FARM, OTHER]), random.randrange(3) << 40
        batch.append(Fact(stream, time, known_at, values, *about, sent_ms, position))
    return batch


def any_span(random):
    return sorted(3 * HOUR * random.randrange(-50, 170) for _ in range(2))


def assert_answers_as(table, source, random):
    first, end = any_span(random)
    among = random.sample([FARM, OTHER, ABSENT], random.randrange(1, 4))
    for stream, *span in (FARM, -EVER, EVER), (FARM, first, end), (among[0], first, end):
        assert listed(source.read(stream, *span)) == table.read(stream, *span)
    known = table.arrivals(*among)
    assert source.last_arrival(among, end) == max((t for t in known if t <= end), default=None)
    assert source.next_arrival(among, first) == min((t for t in known if t > first), default=None)
    most, known = random.choice([1, 3, 60]), [t for t in table.arrivals(among[0]) if t <= end]
    assert source.arrivals(among[0], end, most).tolist() == known[-most:]
    days = {}
    for (time, known_at, *_), _ in table.read(among[0], -EVER, end):
        if known_at <= first:
            days.setdefault(time // DAY, []).append(time)
    ends = [time for times in days.values() for time in (times[0], times[-1])]
    assert source.outline(among[0], end, first).tolist() == ends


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
def test_any_mix_of_batches_and_deletions_reads_as_a_table_would(any_store, small_blocks, seed):
    random, batches, table, most_blocks = Random(seed), [], Table(), 0
    for number in range(80):
        batches.append(any_batch(random, number))
        any_store.ingest(batch := batches[-1] if random.random() < 0.8 else random.choice(batches))
        table.add(batch)
        if random.random() < 0.08:
            spared = [any_span(random), (any_span(random)[1], EVER)]
            deleted = housekeeping.delete_facts(any_store.engine, FARM, map(tuple, spared))
            assert deleted == table.delete(FARM, spared)
            any_store.facts = FactReader(any_store.engine)  # A cache may keep what nobody reads.
        assert_answers_as(table, any_store.facts, random)
        most_blocks = max(most_blocks, count(any_store, blocks))
    assert most_blocks > 10


def test_corrections_repeats_and_withdrawals_find_their_facts_in_blocks_too(
    any_store, tmp_path, monkeypatch, request
):
    def after_each_batch(store):
        random = Random(0)
        for number in range(60):
            store.ingest(any_batch(random, number, live=True))
            found = store.facts.read(FARM, -EVER, EVER)
            yield listed(found), found.withdrawn_at.tolist(), store.facts.revisions()

    for name in "_MOST_LOOSE", "_MOST_CHUNKS":
        monkeypatch.setattr(compaction, name, EVER)
    with Store(f"sqlite:///{tmp_path}/loose.db") as never_packed:
        expected = list(after_each_batch(never_packed))
    request.getfixturevalue("small_blocks")
    assert list(after_each_batch(any_store)) == expected
    assert count(any_store, blocks) > 10


def test_a_file_of_one_turbine_after_another_is_not_rewritten_for_each(tmp_path, monkeypatch):
    written, packed, table = [], Columns.packed, Table()
    monkeypatch.setattr(Columns, "packed", lambda self: written.append(self.size) or packed(self))
    with Store(f"sqlite:///{tmp_path}/a.db", durable=False) as store:
        for turbine in range(60):
            batch = [Fact(FARM, time, time, {"mw": 1.0}, part=str(turbine)) for time in range(600)]
            store.ingest(batch, loading=True)
            table.add(batch)
        store.pack()
        assert listed(store.facts.read(FARM, 0, 9)) == table.read(FARM, 0, 9)
        assert count(store, chunks) == 0
    assert sum(written) < 8 * 60 * 600


def test_a_repeat_that_outlives_a_withdrawal_is_read_once(any_store, small_blocks):
    def sent(hour, values, time=0):
        return Fact(FARM, time, HOUR * hour, values, sent_ms=1000 * HOUR * hour)

    any_store.ingest([sent(1, {"mw": 1.0}, time) for time in range(20)])
    any_store.ingest([sent(5, {"mw": 1.0})])
    any_store.ingest([sent(3, {WITHDRAWN_UNTIL: 20})])
    found = any_store.facts.read(FARM, 0, 20)
    assert found.withdrawn_at.tolist() == [EVER] + [3 * HOUR] * 19


def test_the_rows_of_format_3_become_blocks_that_ingest_goes_on_with(any_url, monkeypatch):
    random, table, upgrade = Random(0), Table(), command.upgrade
    for number in range(400):
        table.add(any_batch(random, number // 5))
    with monkeypatch.context() as patch:
        patch.setattr(command, "upgrade", lambda config, _: upgrade(config, "0003"))
        old = database.connect(any_url)
    with old.begin() as connection:
        for stream in FARM, OTHER, ABSENT:
            add = "INSERT INTO streams (topic, name, revision, backfills) VALUES (?, ?, 1, 0)"
            database.execute_many(connection, add, [tuple(stream)])
        rows = [
            (
                1 + (f.stream == OTHER),
                *f[1:3],
                *f[4:6],
                checksum(*f.values),
                f.position,
                json.dumps(f.values),
            )
            for f in table.rows.values()
        ]
        add = "INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?, 0, ?, 1, ?, NULL)"
        database.execute_many(connection, add, rows)
    old.dispose()
    with Store(any_url) as store:
        assert (count(store, blocks) > 2, count(store, parts)) == (True, 2)
        for number in range(10):
            assert_answers_as(table, store.facts, random)
            store.ingest(batch := any_batch(random, 75 + number))
            table.add(batch)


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


def test_a_snapshot_answers_within_its_spans_and_beyond_them(any_store, small_blocks):
    random, table = Random(0), Table()
    for number in range(40):
        any_store.ingest(batch := any_batch(random, number))
        table.add(batch)
    snapshot = any_store.facts.snapshot({FARM: (0, 3 * DAY), ABSENT: (0, DAY)})
    for _ in range(40):
        assert_answers_as(table, snapshot, random)


def test_a_snapshot_takes_no_more_statements_for_many_streams_than_for_one(any_store):
    farms = [Stream("generation", f"farm{number}") for number in range(30)]
    for times in range(600), range(600, 610):
        any_store.ingest([Fact(farm, t, t, {"mw": 1.0}) for farm in farms for t in times])

    def statements_for(some):
        with statements(any_store) as made:
            snapshot = any_store.facts.snapshot(dict.fromkeys([*some, ABSENT], (0, 700)))
            for farm in some:
                assert len(snapshot.read(farm, 5, 700)) == 605
                assert len(snapshot.read(ABSENT, -EVER, EVER)) == 0
                assert snapshot.last_arrival([farm, ABSENT], 604) == 604
        return len(made)

    assert statements_for(farms[1:]) == statements_for(farms[:1]) <= 12
