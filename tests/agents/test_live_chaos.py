"""Two workers on the wall clock, with every kind of fault, while the feeds go on.

The long form: pytest tests/agents/test_live_chaos.py -s -n 0 --faults 110
"""

import random
import time
from collections import defaultdict
from contextlib import suppress

import pandas as pd
from kafka.errors import KafkaError

from tests import sites
from tests.fleet import Fleet
from tests.processes import WINNOW, wait_for
from tests.servers import Broker, Postgres
from tests.service import noon_zone, now_ms
from tests.topics import create, delete, produce, received, send
from winnow.schemas.outputs import OUTPUTS, Forecast, stamp
from winnow.store.store import Store
from winnow.timeline.facts import Stream

STEP, FARMS = 300, ["north", "south"]
FARM = sites.FARM | {"resolution": "5min", "intraday_hours": 1, "models": ["power_curve"]}
CODECS = [None, "gzip", "snappy", "lz4", "zstd"]


class Plant:
    """Producers of every sort, and operators who meddle with topics. It knows what it has said."""

    def __init__(self, broker, kafka, url, chance):
        self._broker, self._kafka, self._url, self._chance = broker, kafka, url, chance
        self.theirs, self.said, self.bad = f"scada-{kafka['prefix']}", defaultdict(dict), 0
        self._count = 0
        self.began = int(time.time()) // STEP * STEP
        send(kafka, "generation")
        create(kafka, self.theirs)
        for farm in FARMS:
            old = range(self.began - 2 * 86400, self.began - STEP, STEP)
            self._readings(farm, old, stamp_ms=now_ms(1))

    def go_on(self):
        """A fresh reading and a run, a late correction, and a message that cannot be taken."""
        chance, now = self._chance, int(time.time())
        for farm in FARMS:
            start = now // STEP * STEP - STEP
            wild = [None, now, 1000 * start, now_ms() * 1000, now_ms(-30)]
            if start not in self.said["generation", farm]:
                self._readings(farm, [start], stamp_ms=chance.choice(wild))
            self._readings(farm, [self.began - chance.randrange(300, 500) * STEP])
            at, speed = now // STEP * STEP + 2 * STEP, self._unique()
            run = {"source": farm, "issued_at": stamp(now), "time": stamp(at)}
            self._produce(
                "weather",
                run | {"values": {"wind_speed_100m": speed}},
                chance.choice(wild[:2] + wild[3:]),
            )
            self.said["weather", farm][at] = speed
        self._produce("generation", f"bad {self.bad}".encode(), now_ms() * 1000)
        self.bad += 1

    def add_partition(self):
        topic = self._chance.choice(
            [self.theirs, *map(self._own, ("generation", "weather", "steps"))]
        )
        with self._broker.admin() as admin:
            admin.create_partitions(
                {topic: len(admin.describe_topics([topic])[0]["partitions"]) + 1}
            )

    def delete_output(self):
        """Not the forecasts, which are read at the end."""
        delete(self._kafka, self._own(self._chance.choice(["dead-letters", "alerts", "steps"])))

    def delete_input(self):
        """Once it has been read: what Kafka deletes unread, nobody can store."""
        wait_for(lambda: self.stored() == self.said, 180)
        if self._chance.random() < 0.5:
            delete(self._kafka, self._own("weather"))
        else:
            delete(self._kafka, self.theirs)
            time.sleep(self._chance.uniform(0, 8))
            create(self._kafka, self.theirs)

    def stored(self):
        found = {}
        with Store(self._url) as store:
            for topic, farm in self.said:
                facts = store.facts.read(Stream(topic, farm), 0, 1 << 32).known_at(1 << 32)
                track = facts.track(
                    "power_mw" if topic == "generation" else "wind_speed_100m"
                ).final()
                found[topic, farm] = dict(
                    zip(track.time.tolist(), track.value.tolist(), strict=True)
                )
        return found

    def _readings(self, farm, starts, stamp_ms=None):
        new = {start: self._unique() for start in starts}
        messages = [{"series": farm, "start": stamp(t), "power_mw": mw} for t, mw in new.items()]
        self._produce("generation" if farm == "north" else None, messages, stamp_ms)
        self.said["generation", farm] |= new

    def _produce(self, name, value, stamp_ms):
        """To any partition, and again until Kafka has it."""
        topic, codec = self._own(name) if name else self.theirs, self._chance.choice(CODECS)

        def sent():
            with suppress(KafkaError):
                produce(
                    self._kafka,
                    topic,
                    value,
                    None,
                    stamp_ms,
                    compression_type=codec,
                    max_block_ms=3000,
                )
                return True

        wait_for(sent, 180)

    def _unique(self):
        self._count += 1
        return 5 + self._count / 1000

    def _own(self, name):
        return f"{self._kafka['prefix']}.{name}"


def test_through_every_fault_no_fact_and_no_gate_is_lost(tmp_path, request):
    faults, seed = map(request.config.getoption, ("--faults", "--chaos-seed"))
    chance, zone = random.Random(seed), noon_zone()
    with Broker(tmp_path) as broker, Postgres() as postgres:
        broker.start()
        postgres.start()
        kafka, url = broker.topics(), postgres.database()
        plant = Plant(broker, kafka, url, chance)
        # Besides the farms' gates every five minutes, a market's comes every 20 seconds.
        first = pd.Timestamp.now(zone).floor("s") + pd.Timedelta(seconds=30)
        gates = {f"market{n}": first + n * pd.Timedelta(seconds=20) for n in range(3 + faults // 4)}
        series = dict.fromkeys(FARMS, FARM | {"timezone": zone, "gate": "02:00"}) | {
            name: sites.MARKET | {"timezone": zone, "gate": f"{gate:%H:%M:%S}", "models": ["naive"]}
            for name, gate in gates.items()
        }
        streams = [{"from": plant.theirs, "topic": "generation"}]
        config = sites.write_site(
            tmp_path, series, kafka=kafka, store={"url": url}, streams=streams
        )
        with Fleet([WINNOW, "worker", config], tmp_path, (broker, postgres), seed) as fleet:
            wait_for(lambda: plant.stored() == plant.said)
            began = int(time.time())
            kinds = [fleet.kill_worker, fleet.freeze_worker, fleet.restart_broker]
            kinds += [
                fleet.restart_database,
                plant.add_partition,
                plant.delete_output,
                plant.delete_input,
            ]
            plan = [kinds[number % len(kinds)] for number in range(max(faults, len(kinds)))]
            chance.shuffle(plan)
            for number, fault in enumerate(plan, 1):
                plant.go_on()
                time.sleep(chance.uniform(0, 3))
                print(f"{number}: {fault.__name__}, {time.time() - began:.0f} s in", flush=True)
                wait_for(lambda: len(admin_topics(broker, kafka)) == len(OUTPUTS) + 9)
                fault()
                assert [worker.poll() for worker in fleet.workers] == [None, None]
            plant.go_on()
            wait_for(lambda: plant.stored() == plant.said, 180)

            ended = int(time.time())
            due = {
                (n, stamp(int(g.timestamp())))
                for n, g in gates.items()
                if began < g.timestamp() < ended
            }
            due |= {
                (farm, stamp(t))
                for farm in FARMS
                for t in range(began // STEP * STEP + STEP, ended, STEP)
            }
            wait_for(lambda: is_all_sent(url, kafka, due), 120)
        assert due
        forecasts = received(kafka, "forecasts")
        with Store(url) as store:
            assert {m["id"] for m in forecasts} >= {
                m.id for m in store.messages.every(Forecast) if m.issued_at.timestamp() < ended
            }
            assert len({m.raw for m in store.messages.every(OUTPUTS["dead-letters"])}) == plant.bad
            assert "step_failed" not in {
                alert.code for alert in store.messages.every(OUTPUTS["alerts"])
            }
        for topic in OUTPUTS:
            received(kafka, topic)  # It checks that one id has one body.
    late, revised = (sum(bool(m[field]) for m in forecasts) for field in ("late", "revision"))
    print(f"{len(due)} gates, {len(forecasts)} forecasts, {late} late, {revised} revisions")


def admin_topics(broker, kafka):
    with broker.admin() as admin:
        return [topic for topic in admin.list_topics() if topic.startswith(kafka["prefix"])]


def is_all_sent(url, kafka, due):
    """Whether each gate has its forecast, and each that went out in haste a later one."""
    forecasts = received(kafka, "forecasts")
    newest = {(m["series"], m["product"]): m for m in forecasts if m["points"]}
    codes = {warning["code"] for m in newest.values() for warning in m.get("warnings", [])}
    with Store(url) as store:
        waiting = store.messages.outbox_depth()
    sent = {(m["series"], m["issued_at"]) for m in forecasts}
    return due <= sent and "ingest_behind" not in codes and not waiting
