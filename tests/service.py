"""One real worker on the wall clock, and ways to look at what it does."""

import time
from contextlib import ExitStack

import pandas as pd

from tests import sites
from tests.processes import WINNOW, free_port, get, listening, running, wait_for, winnow
from tests.topics import received
from winnow.config import load_settings
from winnow.store.store import Store
from winnow.timeline.facts import Stream


def noon_zone():
    """A zone where it is about noon, so that a test never straddles midnight."""
    return f"Etc/GMT{pd.Timestamp.now('UTC').hour - 12:+}"


def hours_ago(hours):
    return (pd.Timestamp.now("UTC").floor("h") - hours * sites.HOUR).isoformat()


def now_ms(hours_earlier=0):
    return round(1000 * (time.time() - 3600 * hours_earlier))


class Worker(ExitStack):
    def __init__(self, folder, kafka, series, feeds=None, **tables):
        super().__init__()
        self.kafka, self.port, self.log = kafka, free_port(), folder / "worker.log"
        tables |= {"kafka": kafka, "metrics": {"listen": f"127.0.0.1:{self.port}"}}
        self.config = sites.write_site(folder, series, feeds, **tables)

    def start(self, *options):
        self.process = self.enter_context(
            running([WINNOW, "worker", self.config, *options], self.log)
        )
        return self

    def page(self, path="/readyz"):
        """(0, "") while it restarts."""
        assert self.process.poll() is None, self.log.read_text()[-2000:]
        try:
            return get(self.port, path) if listening(self.port) else (0, "")
        except OSError:
            return 0, ""

    def wait_ready(self):
        wait_for(lambda: self.page()[0] == 200)
        return self

    def wait_unready(self, cause):
        wait_for(lambda: (page := self.page())[0] == 503 and cause in page[1])

    def status(self):
        return winnow("status", self.config).stdout

    def topic(self, name):
        return f"{self.kafka['prefix']}.{name}"

    def alerts(self, code):
        sent = received(self.kafka, "alerts")
        return [(alert["series"], alert["state"]) for alert in sent if alert["code"] == code]

    def track(self, topic, name, field="power_mw"):
        """What is known now."""
        with Store(load_settings(self.config).store.url) as store:
            facts = store.facts.read(Stream(topic, name), 0, 1 << 32)
        return facts.known_at(int(time.time()) + 1).track(field)

    def wait_values(self, topic, name, expected, field="power_mw"):
        wait_for(lambda: self.track(topic, name, field).final().value.tolist() == expected)
