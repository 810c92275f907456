"""Print each forecast once: python consume.py BOOTSTRAP PREFIX"""

import json
import sys

from kafka import KafkaConsumer

bootstrap, prefix = sys.argv[1:]
seen = set()  # Delivery is at least once. A lasting consumer keeps the ids in its own database.
topic = f"{prefix}.forecasts"
for record in KafkaConsumer(topic, bootstrap_servers=bootstrap, auto_offset_reset="earliest"):
    forecast = json.loads(record.value)
    if forecast["id"] not in seen:
        seen.add(forecast["id"])
        for point in forecast["points"]:
            print(
                forecast["series"], forecast["product"], point["start"], point["value"], flush=True
            )
