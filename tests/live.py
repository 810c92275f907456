"""The wall clock's steps without Kafka, with the time handed in."""

import json
from concurrent.futures import ThreadPoolExecutor

from tests.records import taken
from tests.sites import at
from winnow.config import settings_of
from winnow.feeds.intake import Intake
from winnow.feeds.known_times import origin_of
from winnow.schedule.agenda import Agenda
from winnow.schedule.live import LiveAgenda
from winnow.schedule.tasks import tasks_of
from winnow.steps import runner
from winnow.store.store import Store


class Service:
    def __init__(self, folder, series, started):
        self.store, self.settings = (
            Store(f"sqlite:///{folder}/a.db", False),
            settings_of({"series": series}),
        )
        self.intake = Intake(self.settings)
        self.agenda = LiveAgenda(Agenda(self.store, tasks_of(self.settings), at(started)))
        self.written, self.stuck, self.offset = set(), set(), 0

    def receive(self, topic, messages, now):
        self.offset += 1
        origin = origin_of("test", self.offset, at(now) * 1000, at(now))
        self.store.ingest(taken(self.intake, topic, messages, origin))

    def run(self, now, seconds=10, ingest_lag=0, topic="forecasts"):
        with ThreadPoolExecutor(1) as pool:
            for second in range(at(now), at(now) + int(seconds)):
                for step in self.agenda.ready(second, lambda _, t=second: t - ingest_lag):
                    if step.task.key in self.stuck:
                        continue
                    heavy = step.task.phase.heavy
                    done = (
                        [runner.start(self.store, step, pool).commit()]
                        if heavy
                        else runner.run_light(self.store, [step])
                    )
                    self.written |= done[0][1].state.keys()
        return self.sent(topic)

    def sent(self, topic):
        sent = [message for message in self.store.messages.unsent() if message.topic == topic]
        self.store.messages.mark_sent(sent)
        return [json.loads(message.body) for message in sent]
