"""Facts in memory must answer as the store does."""

import numpy as np
import pytest

from winnow.store.store import Store
from winnow.timeline.archive import Archive, piece_of
from winnow.timeline.facts import WITHDRAWN_UNTIL, Fact, Stream

OWN, DAY = Stream("generation", "farm"), 86400


def test_it_agrees_with_the_store_on_versions_repeats_parts_and_withdrawals(tmp_path):
    random, facts = np.random.default_rng(0), []
    for position in range(600):
        time, late, part, field = random.integers([20, 3, 2, 2]).tolist()
        values = {("power_mw", "wind_speed")[field]: float(position)}
        facts.append(Fact(OWN, time, time + late, values, 0, "ab"[part], 0, position))
    facts.insert(300, Fact(OWN, 5, 15, {WITHDRAWN_UNTIL: 9.0}, position=300))
    archive = Archive.of([piece_of(facts)])
    with Store(f"sqlite:///{tmp_path}/a.db") as store:
        store.ingest(facts)
        for as_of in range(0, 25, 3):
            ours, theirs = (one.read(OWN, 2, 18).known_at(as_of) for one in (archive, store.facts))
            assert ours.says_the_same(theirs)
            for question in ("next_arrival", "last_arrival"):
                ask = [getattr(one, question) for one in (archive, store.facts)]
                assert ask[0]([OWN], as_of) == ask[1]([OWN], as_of)
            assert list(archive.arrivals(OWN, as_of, 4)) == list(
                store.facts.arrivals(OWN, as_of, 4)
            )


def days(first, end, **changed):
    facts = [
        Fact(OWN, day * DAY, day * DAY, {"power_mw": changed.get(f"day{day}", 1.0)}, position=day)
        for day in range(first, end)
    ]
    return Archive.of([piece_of(facts)])


@pytest.mark.parametrize(
    ("new", "backfills"),
    [
        (days(10, 55), 0),
        (days(12, 52), 0),
        (days(10, 50, day49=2.0), 0),
        (days(10, 50, day20=2.0), 1),
        (days(5, 50), 1),
        (days(30, 50), 1),
    ],
    ids=["grown", "rolled on", "last day mended", "old day mended", "earlier days", "start cut"],
)
def test_only_a_change_of_the_past_is_backfill(new, backfills):
    assert new.after(days(10, 50), 50 * DAY).revisions()[OWN].backfills == backfills
