"""How a sink's messages get to the brokers: in what batches, and through what trouble."""

import signal
import struct
import time

import pytest
from confluent_kafka.admin import NewPartitions
from servers import Kafka, wait_until
from support import IS_FULL, Job, Topics, failure, said, table


def counting(kafka, topic, count, options=None, rate=None):
    """A job that writes the numbers from 1 on, each as the value of a message."""
    source = {"connector": "datagen", "rows-per-second": rate, "fields.n.kind": "sequence"}
    source |= {"fields.n.start": 1, "fields.n.end": count}
    return (
        table("g", "n INT", source) + kafka.table("t", "n INT", topic, options, "csv") + "INSERT INTO t SELECT n FROM g"
    )


def numbers(kafka, topic):
    return [int(value) for value in kafka.values(topic)]


def stored_batches(kafka, topic):
    """The size, the compression and the producer's id of each batch in the broker's file."""
    log, found = next((kafka.server.folder / f"data/{topic}-0").glob("*.log")).read_bytes(), []
    while log:
        length, attributes, producer = struct.unpack_from(">8xi9xh20xq", log)
        found.append((12 + length, attributes & 7, producer))
        log = log[12 + length :]
    return found


@pytest.mark.parametrize(("code", "name"), list(enumerate(["none", "gzip", "snappy", "lz4", "zstd"])))
def test_each_compression(kafka, code, name):
    topic = kafka.create()
    said(counting(kafka, topic, 20_000, {"properties.compression.type": name, "properties.linger.ms": 60_000}))
    assert numbers(kafka, topic) == list(range(1, 20_001))
    assert [compression for _, compression, _ in stored_batches(kafka, topic)] == [code]


def test_messages_are_numbered_unless_a_property_rules_it_out(kafka):
    topic = kafka.create()
    for options in [{}, {"properties.acks": 1}, {"properties.enable.idempotence": "false"}]:
        said(counting(kafka, topic, 1, options))
    assert [producer >= 0 for _, _, producer in stored_batches(kafka, topic)] == [True, False, False]


def test_a_batch_is_split_until_its_topic_takes_it(kafka):
    topic = kafka.create(config={"max.message.bytes": 2000})
    said(counting(kafka, topic, 3000))
    assert numbers(kafka, topic) == list(range(1, 3001))
    script = kafka.table("t", "text STRING", topic, format="raw") + "INSERT INTO t VALUES ('1'), (REPEAT('a', 3000))"
    assert "the topic's own limit" in failure(script)


def test_a_property_that_only_librdkafka_knows_is_obeyed(kafka):
    topic = kafka.create()
    said(counting(kafka, topic, 30, {"properties.batch.num.messages": 1}))
    assert (numbers(kafka, topic), len(stored_batches(kafka, topic))) == (list(range(1, 31)), 30)


def test_the_brokers_reason_for_a_refusal_is_shown(kafka):
    topic = kafka.create(config={"cleanup.policy": "compact"})
    message = failure(counting(kafka, topic, 1))
    assert f"cannot write to the topic '{topic}'" in message and "without key" in message


def test_a_topic_is_created_or_else_waited_for(kafka):
    options = {"properties.allow.auto.create.topics": "false", "properties.delivery.timeout.ms": 3000}
    message = failure(counting(kafka, "absent", 1, options))
    assert "the job waits for up to 3 s" in message and "create the topic, or check its name" in message
    said(counting(kafka, "absent", 2))
    assert numbers(kafka, "absent") == [1, 2]


def test_new_partitions_get_their_share(kafka, tmp_path):
    topic = kafka.create()
    with Job(tmp_path, counting(kafka, topic, 100_000, {"properties.metadata.max.age.ms": 100}, rate=100)) as job:
        job.until("it writes", lambda: kafka.read(topic))
        kafka.admin.create_partitions([NewPartitions(topic, 3)])[topic].result()
        kafka.await_partitions(topic, 3)
        job.until("all have messages", lambda: {message.partition() for message in kafka.read(topic)} == {0, 1, 2})


def test_a_batch_that_is_sent_twice_is_written_once(kafka, tmp_path):
    topic = kafka.create()
    with Job(tmp_path, counting(kafka, topic, 4000, {"properties.request.timeout.ms": 100}, rate=1000)) as job:
        job.until("it writes", lambda: stored_batches(kafka, topic))
        kafka.server.process.send_signal(signal.SIGSTOP)
        time.sleep(2)
        kafka.server.process.send_signal(signal.SIGCONT)
        assert job.process.wait(90) == 0
    assert numbers(kafka, topic) == list(range(1, 4001))


if IS_FULL:

    @pytest.fixture
    def pair():
        first = Kafka()
        second = Kafka(joins=first)
        try:
            first.start()
            second.start()
            yield Topics(first), second
        finally:
            second.close()
            first.close()

    def test_nothing_is_lost_or_repeated_or_reordered_when_leaders_move(pair, tmp_path):
        kafka, second = pair
        topic = kafka.create(2, replica_assignment=[[2, 1], [1, 2]])
        options = {"key.format": "csv", "key.fields": "n"}
        state = lambda: kafka.admin.list_topics(topic, timeout=30).topics[topic].partitions[0]  # noqa: E731
        stoppable = f"SET 'execution.checkpointing.savepoint-dir' = '{tmp_path}/savepoints';"
        with Job(tmp_path, stoppable + counting(kafka, topic, 10**9, options, rate=2000)) as job:
            for _ in range(3):
                wait_until("the second broker leads again", lambda: kafka.prefer_leaders() or state().leader == 2)
                time.sleep(2)
                second.kill()
                wait_until("the first has taken over", lambda: state().leader == 1)
                second.start()
            job.stop()
        messages = kafka.read(topic)
        for partition in range(2):
            own = [int(message.value()) for message in messages if message.partition() == partition]
            assert len(own) > 6000 and own == sorted(own)
        assert sorted(int(message.value()) for message in messages) == list(range(1, len(messages) + 1))
