"""A Faust agent that does nothing, with Faust's own defaults. It prints its records a second.

Its arguments are the broker, the topic, the first and last record to time, and a folder.
"""

import asyncio
import os
import sys
import time

import faust


async def main(bootstrap: str, topic: str, first: int, last: int, folder: str) -> None:
    app = faust.App(
        f"idle-{topic}",
        broker=f"kafka://{bootstrap}",
        datadir=folder,
        web_enabled=False,
        key_serializer="raw",
        value_serializer="raw",
        topic_allow_declare=False,
        topic_disable_leader=True,
    )

    @app.agent(app.topic(topic))
    async def idle(stream):
        count = 0
        async for _ in stream:
            count += 1
            if count == first:
                began = time.monotonic()
            elif count == last:
                print((last - first) / (time.monotonic() - began), flush=True)
                os._exit(0)

    await app.start()
    await asyncio.Event().wait()


if __name__ == "__main__":
    bootstrap, topic, first, last, folder = sys.argv[1:]
    asyncio.run(main(bootstrap, topic, int(first), int(last), folder))
