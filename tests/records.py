"""Take one record's messages, as a worker does before it doubts the record's stamp."""

import json

from winnow.feeds.arrays import items_of, parsed
from winnow.feeds.letters import Origins
from winnow.feeds.local_clock import read_records
from winnow.feeds.own_messages import take_messages


def taken(intake, topic, messages, origin):
    def read(clock):
        record = parsed(json.dumps(messages).encode())
        return take_messages(intake, *items_of(topic, [record], Origins.of([origin])), clock)

    return list(read_records(read))
