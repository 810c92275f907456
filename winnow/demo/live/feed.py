"""Stand in for meters, markets and a weather service: send each message when its time comes."""

import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

from winnow.config import load_settings
from winnow.demo.live.timetable import AHEAD, Timetable, between, timetable
from winnow.schemas.settings import Kafka
from winnow.streams.admin import Admin
from winnow.streams.connection import reaching, writer

_RUN_EVERY_SECONDS = 20
"""Far more often than a real service, so that there is something to watch."""
_RUN_REACHES = pd.Timedelta(hours=6)
_NOISE = {"wind_u_100m": 0.4, "wind_v_100m": 0.4, "temperature_2m": 0.3}
"""In m/s and °C, about what each moves in an hour. The guard reads runs that are minutes apart as
one, and would take smaller steps for a feed in the wrong unit."""
_WITHOUT_RUNS = "simulated_solar"
"""Its sunshine comes once a day. The night's zeros, said again and again, would look frozen."""


def feed(kafka: Kafka, began: pd.Timestamp) -> None:
    """Send what comes out after `began`, with a weather run each time, until the data ends."""
    messages, sent_until = timetable(began), began
    with closing(Admin(kafka)) as admin:
        admin.ensure_topics()
    with reaching(kafka), closing(writer(kafka)) as producer:
        while (now := pd.Timestamp.now("UTC").floor("s")) < began + AHEAD:
            for topic, rows in news(messages, sent_until, now).items():
                array = rows.to_json(orient="records", date_format="iso")
                producer.send(kafka.topic(topic), array.encode()).get()
                print(f"{now:%FT%TZ} sent {len(rows)} to {topic}", flush=True)
            sent_until = max(sent_until, now)
            time.sleep(_RUN_EVERY_SECONDS)
    print("The demo's data has run out. Start it again.")


def news(messages: Timetable, after: pd.Timestamp, now: pd.Timestamp) -> Timetable:
    """What to send `now`, for each topic that has any: all that is due, and a new weather run."""
    due = between(messages, after, now)
    due["weather"] = pd.concat([due["weather"], _run(messages["weather"], now)])
    # As from any live feed, a message counts as known when Kafka gets it.
    return {topic: rows.drop(columns="available_at") for topic, rows in due.items() if len(rows)}


def _run(weather: pd.DataFrame, now: pd.Timestamp) -> pd.DataFrame:
    """The next hours' weather with a little noise, as each run differs from the one before."""
    random = np.random.default_rng(int(now.timestamp()))
    rows = weather[(weather.time > now) & (weather.time <= now + _RUN_REACHES)]
    rows = rows[rows.source != _WITHOUT_RUNS]
    values = [
        {name: round(value + random.normal(0, _NOISE[name]), 2) for name, value in hour.items()}
        for hour in rows["values"]
    ]
    return rows.assign(issued_at=now, values=values)


if __name__ == "__main__":
    feed(load_settings(Path(sys.argv[1])).kafka, pd.Timestamp(sys.argv[2]))
