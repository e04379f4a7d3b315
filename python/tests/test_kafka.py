"""Frames to and from a real broker."""

import pytest
from conftest import values
from servers import Kafka

import flinkc.dataframe as fd


@pytest.fixture(scope="module")
def address():
    broker = Kafka()
    try:
        broker.start()
        yield broker.address
    finally:
        broker.close()


def test_write_kafka_and_read_kafka(address):
    layout = {"key_format": "raw", "key_fields": ["who"], "value_fields_include": "EXCEPT_KEY"}
    fd.from_dict({"who": ["ann", "bob", "cy"], "n": [1, 2, 3]}).write_kafka(address, topic="scores", **layout)

    def read(schema, **options):
        options = {"startup_mode": "earliest-offset", "bounded_mode": "latest-offset", **options}
        return fd.read_kafka(address, schema=schema, **options)

    schema = {"who": str, "n": int}
    assert values(read(schema, topic="scores", **layout)) == [("ann", 1), ("bob", 2), ("cy", 3)]
    assert values(read({"text": str}, topic_pattern="sc.*", format="raw"))[0] == ('{"n":1}',)
    offsets = {"startup_specific_offsets": {0: 1}, "bounded_specific_offsets": {0: 2}}
    modes = {"startup_mode": "specific-offsets", "bounded_mode": "specific-offsets"}
    assert values(read(schema, topic="scores", **layout, **offsets, **modes)) == [("bob", 2)]
    endless = read(schema, topic="scores", bounded_mode="unbounded", computed_columns={"twice": "2 * n"})
    assert [row["twice"] for row in endless.take(3, timeout=60)] == [2, 4, 6]
