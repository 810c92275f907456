"""Random records with random stamps go through the decoder, the mappings and the store.

The long form: pytest tests/feeds/test_fuzz.py -s -n 0 --fuzz-seconds 600
"""

import json
import random
import time
from decimal import Decimal

from tests import sites
from tests.registry import AVRO, AVRO_KEY, JSON, Registry, framed
from winnow.feeds.known_times import origin_of
from winnow.feeds.messages import as_message
from winnow.feeds.records import FAULT_OF_WINNOW, Record, Records
from winnow.schemas.outputs import DeadLetter
from winnow.schemas.settings import Settings
from winnow.store.store import Store

NOW = sites.at("2021-11-01 12:00")
SERIES = {
    "farm": sites.FARM | {"timezone": "Europe/Berlin", "parts": 2},
    "spot": sites.MARKET,
    "region": sites.REGION,
}
MAPPINGS = [
    {"topic": "generation", "stamp": "end", "units": {"power_mw": "kWh"}},
    {"topic": "generation", "time_format": "epoch_ms", "columns": {"part": "values.x"}},
    {"topic": "generation", "series": "farm", "part_columns": {"a": "power_mw"}},
    {"topic": "generation", "columns": {"series": "$key"}, "time_format": "%d.%m.%Y %H:%M"},
    {"topic": "market", "series": "spot", "columns": {"start": ["start", "slot"]}},
    {"topic": "consumption", "series": "region", "stamp": "end", "time_format": "excel"},
    {"topic": "availability", "where": {"series": "farm"}},
    {"topic": "weather", "issued": "D-1 05:00", "timezone": "Europe/Berlin", "delay": "6h"},
    {"topic": "indicators", "issued": "+20d", "values": {"x": "price"}},
    {"topic": "weather", "columns": {"horizon": "slot"}, "units": {"x": "K"}},
]
SCADA = {"topic": "generation", "columns": {"series": "$key", "start": "ts", "power_mw": "p"}}
GOOD = {"series": "farm", "source": "farm", "reason": "outage", "slot": 3, "values": {"x": 1}}
GOOD |= dict.fromkeys(("start", "time", "issued_at", "ts"), "2021-11-01T00:00Z")
GOOD |= dict.fromkeys(("power_mw", "price", "energy_mwh", "available_mw", "p"), 1)
GOOD |= {"end": "2021-11-02T00:00Z"}
FIELDS = [*GOOD, "part", "curtailed", "available_at", "withdraw", "schema", "payload", "$key"]
SCALARS = [
    None, True, False, 0, -1, 2, 96, 1e-320, 1e308, -1e308, 10**400, 2**63, float("nan"),
    float("inf"), 44501.5, NOW, NOW * 10**3, NOW * 10**6, "", " ", "\0", "\ud800", "é" * 300, "1,5",
    "1e999", "²", "NaN", "spot", "region", "farm", "0001-01-01", "0001-01-01T00:00+23:59",
    "9999-12-31T23:59-12:00", "1970-01-01T00:00Z", "1900-01-01", "2069-12-31T23:59Z",
    "2021-10-31 02:00", "2021-03-28T02:30", "2/1/2021", "31.10.2021 02:30", "2021-11-01 24:00",
    "2021-10-01", "2021年6月", "2021-11-01T20:00Z",
]  # fmt: skip
STAMPS = [-1, 0, 1, NOW, NOW * 10**6, 2**63 - 1, -(2**63), 1000 * sites.at("2021-11-01")]


def anything(chance, depth=2):
    kind = chance.random() if depth else 0
    if kind < 0.8:
        return chance.choice(SCALARS)
    inner = [anything(chance, depth - 1) for _ in range(chance.randrange(3))]
    return inner if kind < 0.9 else {chance.choice(["x", "", "\0", *FIELDS]): v for v in inner}


def item(chance):
    changed = GOOD | {name: anything(chance) for name in chance.sample(FIELDS, chance.randrange(4))}
    changed |= {"withdraw": True} if chance.random() < 0.05 else {}
    dropped = chance.sample(FIELDS, chance.choice([0, 0, 2, 9]))
    return {name: value for name, value in changed.items() if name not in dropped}


def value(chance, topic):
    items = (
        item(chance) if chance.random() < 0.7 else [item(chance), anything(chance), item(chance)]
    )
    if topic == "connect":
        logical = chance.choice(["Decimal", "Timestamp", "Date"])
        field = {
            "field": chance.choice(["ts", "p"]),
            "name": f"org.apache.kafka.connect.data.{logical}",
        }
        field["parameters"] = {"scale": anything(chance)}
        items = {"schema": chance.choice([{"fields": [field]}, anything(chance)]), "payload": items}
    if topic == "avro":
        ms, p = chance.choice([*STAMPS, 1000 * NOW]), Decimal(chance.randrange(-999, 99999)) / 100
        return framed(AVRO, {"turbine": {"id": 1}, "ts": ms, "p": chance.choice([p, None])})
    return framed(JSON, items) if topic == "json-schema" else json.dumps(items).encode()


def mangled(chance, raw):
    """Most are left alone, so that they reach past the parser."""
    while chance.random() < 0.25:
        at = chance.randrange(len(raw) + 1)
        insert = chance.choice([b"", b"\xff" * 9, b"\0", b"[", b'"', chance.randbytes(2), raw[:at]])
        raw = raw[:at] + insert + raw[at + chance.choice([0, 1, 4, len(raw)]) :]
    return None if chance.random() < 0.01 else raw


def record(chance, topic, offset):
    key = framed(AVRO_KEY, "farm") if topic in ("avro", "json-schema") else b"farm"
    key, raw = mangled(chance, key), mangled(chance, value(chance, topic))
    stamp = chance.choice([*STAMPS, *[1000 * NOW - chance.randrange(10**9)] * 4])
    return Record(raw, origin_of("here", offset, stamp, NOW), key)


def test_a_record_says_the_same_among_others_as_alone(request):
    chance = random.Random(request.config.getoption("--chaos-seed"))
    streams = [mapping | {"from": f"theirs{n}"} for n, mapping in enumerate(MAPPINGS)]
    together, alone = (Records(Settings(series=SERIES, streams=streams)) for _ in range(2))
    for topic in together.topics:
        batch = [record(chance, topic, offset) for offset in range(150)]
        assert list(together.decode_all(topic, batch)) == [alone.decode(topic, *r) for r in batch]


def test_every_record_ends_as_facts_or_dead_letters_that_can_be_stored_and_sent(tmp_path, request):
    seconds, seed = map(request.config.getoption, ("--fuzz-seconds", "--chaos-seed"))
    chance, began, taken = random.Random(seed), time.monotonic(), 0
    with Registry() as registry, Store(f"sqlite:///{tmp_path}/a.db", False) as store:
        framing = {"registry": registry.url, "key_format": "avro"}
        streams = [mapping | {"from": f"theirs{n}"} for n, mapping in enumerate(MAPPINGS)]
        streams += [mapping | {"from": "all"} for mapping in MAPPINGS]
        streams += [SCADA | framing | {"from": f, "format": f} for f in ("avro", "json-schema")]
        streams += [SCADA | {"from": "connect", "format": "connect"}]
        records, facts, letters = Records(Settings(series=SERIES, streams=streams)), [], []
        offset = 0
        while time.monotonic() < began + seconds or offset < 10_000:
            for topic in records.topics:
                batch = [record(chance, topic, offset + n) for n in range(chance.randrange(100))]
                for one, said in zip(batch, records.decode_all(topic, batch), strict=True):
                    for result in said:
                        if isinstance(result, DeadLetter):
                            assert FAULT_OF_WINNOW not in result.reason, (topic, one)
                            letters.append(DeadLetter.model_validate_json(result.model_dump_json()))
                        else:
                            assert result.available_at <= NOW + 600, (topic, one)
                            json.dumps(as_message(result), allow_nan=False)
                            facts.append(result)
                offset += len(batch)
            store.ingest(facts, chance.sample(letters, 50))
            taken, facts, letters = taken + len(facts), [], []
    print(f"{offset:,} records gave {taken:,} facts")
    assert taken > offset / 20
