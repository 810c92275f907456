"""Send one reading: python produce.py BOOTSTRAP PREFIX SERIES START MW"""

import json
import sys

from kafka import KafkaProducer

bootstrap, prefix, series, start, power_mw = sys.argv[1:]
reading = {"series": series, "start": start, "power_mw": float(power_mw)}
producer = KafkaProducer(bootstrap_servers=bootstrap)
# `send` only queues. `get` waits for the broker, and raises if it refuses.
producer.send(f"{prefix}.generation", json.dumps(reading).encode(), series.encode()).get()
producer.close()
