"""A record's delivery to its agent, which Faust races against a rebalance."""

import asyncio

import pytest

from winnow.schemas.settings import Kafka
from winnow.streams.app import faust_app


@pytest.mark.parametrize("first", ["room", "rebalance"])
def test_a_delivery_that_has_to_wait_goes_on_unless_a_rebalance_comes_first(tmp_path, first):
    async def race():
        consumer = faust_app(Kafka(), "group", str(tmp_path), None).consumer
        events, steps = {"room": asyncio.Event(), "rebalance": asyncio.Event()}, []

        async def deliver():
            steps.append("begun")
            await events["room"].wait()
            steps.append("delivered")

        asyncio.get_running_loop().call_later(0.01, events[first].set)
        await consumer.wait_first(deliver(), events["rebalance"].wait())
        events["room"].set()
        await asyncio.sleep(0.01)
        return steps

    assert asyncio.run(race()) == (["begun", "delivered"] if first == "room" else ["begun"])
