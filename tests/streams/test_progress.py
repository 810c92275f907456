from contextlib import closing

from kafka import KafkaAdminClient, TopicPartition

from tests.topics import send
from winnow.schemas.settings import Kafka
from winnow.streams.admin import Admin
from winnow.streams.progress import IngestProgress


def test_records_that_kafka_deleted_unread_are_counted_once(kafka, any_store):
    kafka |= {"partitions": 1}
    send(kafka, "load", *[{}] * 10)
    place = TopicPartition(f"{kafka['prefix']}.load", 0)
    any_store.ingest([], reached={place: 3})
    with closing(KafkaAdminClient(bootstrap_servers=kafka["bootstrap"])) as admin:
        admin.delete_records({place: 8})
    with closing(Admin(Kafka(**kafka))) as admin:
        progress = IngestProgress(admin, any_store, [place.topic])
        assert progress.refresh() == progress.refresh() == {place: 8}
    assert (progress.expired, progress.lag) == (5, {place: 2})
