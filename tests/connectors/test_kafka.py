"""The connectors `kafka` and `upsert-kafka`, against Apache Kafka."""

import json
import time
from pathlib import Path

import pytest
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import NewPartitions
from servers import PASSWORD, call, free_ports, wait_until
from support import Job, changes, failure, flinkc, rows, said, unique

TIMED = "n INT, ts AS TO_TIMESTAMP_LTZ(n, 0), WATERMARK FOR ts AS ts"
WINDOWS = """SELECT MIN(n), COUNT(*) FROM TUMBLE(TABLE t, DESCRIPTOR(ts), INTERVAL '10' SECOND) GROUP BY window_start,
    window_end"""


def numbers(kafka, topic, options=None):
    return sorted(row["n"] for row in rows(kafka.table("t", "n INT", topic, options) + "SELECT n FROM t"))


def committed(kafka, group, topic):
    consumer = kafka.consumer(group)
    offset = consumer.committed([TopicPartition(topic, 0)], 30)[0].offset
    consumer.close()
    return offset


def test_every_way_to_start_and_to_end(kafka):
    topic, group = kafka.create(2), unique("group")
    for n in range(10):
        kafka.send(topic, {"n": n}, partition=n % 2, timestamp=1000 + n)
    consumer = kafka.consumer(group)
    consumer.commit(offsets=[TopicPartition(topic, 0, 4), TopicPartition(topic, 1, 3)], asynchronous=False)
    consumer.close()
    for edge, mode, more, wanted in [
        ("startup", "earliest-offset", {}, range(10)),
        ("startup", "latest-offset", {}, []),
        ("startup", "group-offsets", {}, [7, 8, 9]),
        ("startup", "timestamp", {"timestamp-millis": 1006}, [6, 7, 8, 9]),
        ("startup", "timestamp", {"timestamp-millis": 5000}, []),
        ("startup", "specific-offsets", {"specific-offsets": "partition:0,offset:3"}, [6, 7, 8, 9]),
        ("bounded", "group-offsets", {}, range(7)),
        ("bounded", "timestamp", {"timestamp-millis": 1003}, [0, 1, 2]),
        ("bounded", "specific-offsets", {"specific-offsets": "partition:0,offset:1;partition:1,offset:2"}, [0, 1, 3]),
    ]:
        options = {f"scan.{edge}.{key}": value for key, value in {"mode": mode, **more}.items()}
        assert numbers(kafka, topic, options | {"properties.group.id": group}) == list(wanted), options
    new_group = {"scan.startup.mode": None, "properties.group.id": unique("group")}
    assert "has no offset for topic" in failure(kafka.table("t", "n INT", topic, new_group) + "SELECT n FROM t")
    assert numbers(kafka, topic, new_group | {"properties.auto.offset.reset": "earliest"}) == list(range(10))


def test_topics_by_list_and_by_pattern_and_those_that_appear(kafka, tmp_path):
    stem = unique("shop")
    first, second = (kafka.create(name=f"{stem}.{name}") for name in "ab")
    kafka.send(first, {"n": 1})
    kafka.send(second, {"n": 2})
    assert numbers(kafka, f"{first};{second}") == [1, 2]
    assert f"did you mean '{first}'?" in failure(kafka.table("t", "n INT", f"{stem}.aa") + "SELECT n FROM t")
    options = {"topic-pattern": f"{stem}\\..*", "scan.topic-partition-discovery.interval": "100 ms"}
    with Job(tmp_path, kafka.endless("t", "n INT", None, options) + "SELECT n FROM t") as job:
        job.shows("+I[1]", "+I[2]")
        kafka.send(kafka.create(name=f"{stem}.c"), {"n": 3})
        kafka.admin.create_partitions([NewPartitions(first, 2)])[first].result()
        kafka.await_partitions(first, 2)
        type(kafka)(kafka.server).send(first, {"n": 4}, partition=1)
        job.shows("+I[3]", "+I[4]")
        assert len(job.changes()) == 4


def test_keys_and_metadata_are_read(kafka):
    topic = kafka.create(2)
    kafka.send(
        topic,
        {"id": "of the value"},
        key='{"id": 7}',
        partition=1,
        timestamp=1234,
        headers=[("b", b"1"), ("a", None), ("b", b"2")],
    )
    kafka.send(topic, {"id": "keyless"}, None, partition=1, timestamp=1235)
    columns = """k_id INT, id STRING, topic STRING METADATA VIRTUAL, `partition` INT METADATA VIRTUAL,
        `offset` BIGINT METADATA VIRTUAL,
        at_ TIMESTAMP(3) METADATA FROM 'timestamp', sort_ STRING METADATA FROM 'timestamp-type' VIRTUAL,
        epoch INT METADATA FROM 'leader-epoch' VIRTUAL, headers MAP<STRING, BYTES> METADATA"""
    options = {
        "key.format": "json",
        "key.fields": "k_id",
        "key.fields-prefix": "k_",
        "value.fields-include": "EXCEPT_KEY",
    }
    script = kafka.table("t", columns, topic, options)
    assert changes(script + "SELECT * FROM t") == [
        f"+I[7, of the value, {topic}, 1, 0, 1970-01-01 00:00:01.234, CreateTime, 0, {{a=NULL, b=x'32'}}]",
        f"+I[NULL, keyless, {topic}, 1, 1, 1970-01-01 00:00:01.235, CreateTime, 0, {{}}]",
    ]
    assert changes(script + "SELECT id FROM t WHERE k_id = 7 AND `offset` = 0") == ["+I[of the value]"]


@pytest.mark.parametrize("guarantee", ["at-least-once", "exactly-once"])
def test_keys_and_metadata_are_written(kafka, guarantee):
    topics = [kafka.create(5), kafka.create(5)]
    columns = """id STRING, n INT, topic STRING METADATA, `timestamp` TIMESTAMP_LTZ(3) METADATA, headers MAP<STRING,
        BYTES> METADATA"""
    options = {"sink.delivery-guarantee": guarantee, "sink.transactional-id-prefix": topics[0]}
    script = kafka.table("t", columns, ";".join(topics), options | {"key.format": "raw", "key.fields": "id"})
    values = [f"('k{n}', {n}, '{topics[n % 2]}', TO_TIMESTAMP_LTZ({n + 1}, 3), MAP['h', x'0{n}'])" for n in range(10)]
    said(script + f"INSERT INTO t VALUES {', '.join(values)}")
    written = {message.key(): message for topic in topics for message in kafka.read(topic)}
    reference = kafka.create(5)
    for n in range(10):
        kafka.send(reference, b"", key=f"k{n}")
    for n, twin in ((int(message.key()[1:]), message) for message in kafka.read(reference)):
        message = written[twin.key()]
        assert (message.topic(), message.partition()) == (topics[n % 2], twin.partition())
        assert (json.loads(message.value()), message.timestamp()[1], message.headers()) == (
            {"id": f"k{n}", "n": n},
            n + 1,
            [("h", bytes([n]))],
        )
    assert "not one of the table's" in failure(script + "INSERT INTO t (id, topic) VALUES ('k', 'other')")


@pytest.mark.parametrize("guarantee", ["none", "at-least-once", "exactly-once"])
def test_each_guarantee_delivers_in_order(kafka, guarantee):
    topic = kafka.create(3)
    options = {"sink.delivery-guarantee": guarantee, "sink.transactional-id-prefix": topic, "sink.partitioner": "fixed"}
    options |= {"properties.buffer.memory": 2048, "properties.compression.type": "zstd"}
    source = """CREATE TABLE g (n INT) WITH ('connector' = 'datagen', 'fields.n.kind' = 'sequence',
        'fields.n.start' = '1', 'fields.n.end' = '3000');"""
    said(source + kafka.table("t", "n INT", topic, options, "csv") + "INSERT INTO t SELECT n FROM g")
    assert [(message.partition(), int(message.value())) for message in kafka.read(topic)] == [
        (0, n) for n in range(1, 3001)
    ]


def test_a_message_is_one_record_in_csv_and_raw(kafka):
    topic = kafka.create()
    kafka.send(topic, 'name,"two\nlines"', None, "b,c\r\n")
    assert rows(kafka.table("t", "name STRING, note STRING", topic, format="csv") + "SELECT * FROM t") == [
        {"name": "name", "note": "two\nlines"},
        {"name": "b", "note": "c"},
    ]
    copy = kafka.create()
    script = kafka.table("t", "line STRING", topic, format="raw") + kafka.table(
        "u", "line STRING", copy, {"raw.charset": "UTF-16BE"}, "raw"
    )
    said(script + "INSERT INTO u SELECT * FROM t")
    assert kafka.values(copy) == [value and value.decode().encode("utf-16-be") for value in kafka.values(topic)]
    assert rows(script + "SELECT * FROM u") == rows(script + "SELECT * FROM t")


def test_upserts_with_tombstones(kafka):
    topic, totals = kafka.create(), kafka.create()
    for key, value in [(1, {"id": 1, "v": 10}), (2, {"id": 2, "v": 10}), (1, {"id": 1, "v": 30}), (2, None), (3, None)]:
        kafka.send(topic, value, key=json.dumps({"id": key}))
    source = kafka.upserts("t", "id INT PRIMARY KEY NOT ENFORCED, v INT NOT NULL", topic)
    assert changes(source + "SELECT * FROM t") == ["+I[1, 10]", "+I[2, 10]", "-U[1, 10]", "+U[1, 30]", "-D[2, 10]"]
    assert changes(source + "SELECT id FROM t WHERE v = 10") == ["+I[1]", "+I[2]", "-U[1]", "-D[2]"]
    sink = kafka.upserts(
        "u", "v INT PRIMARY KEY NOT ENFORCED, n BIGINT", totals, {"value.fields-include": "EXCEPT_KEY"}
    )
    said(source + sink + "INSERT INTO u SELECT v, COUNT(*) FROM t GROUP BY v")
    assert [(message.key(), message.value()) for message in kafka.read(totals)][-2:] == [
        (b'{"v":30}', b'{"n":1}'),
        (b'{"v":10}', None),
    ]
    assert rows(sink + "SELECT * FROM u") == [{"v": 30, "n": 1}]


def test_a_changelog_format_with_its_metadata(kafka):
    topic = kafka.create()
    event = {"before": {"n": 1}, "after": {"n": 2}, "op": "u", "source": {"table": "orders"}}
    kafka.send(topic, {"after": {"n": 1}, "op": "c", "source": {"table": "orders"}}, event, None)
    columns = "n INT, origin STRING METADATA FROM 'value.source.table' VIRTUAL"
    script = kafka.table("t", columns, topic, {"value.format": "debezium-json"}, None)
    assert changes(script + "SELECT * FROM t") == ["+I[1, orders]", "-U[1, orders]", "+U[2, orders]"]


@pytest.mark.parametrize("workers", ["1", "3"])
def test_each_partition_has_its_own_watermark(kafka, workers):
    topic = kafka.create(3)
    for partition in range(3):
        kafka.send(topic, *({"n": n} for n in range(3000)), partition=partition)
    found = changes(kafka.table("t", TIMED, topic) + WINDOWS, "--parallelism", workers)
    assert found == [f"+I[{n}, 30]" for n in range(0, 3000, 10)]


@pytest.mark.parametrize("setting", ["job", "table"])
def test_a_silent_partition_holds_results_back_until_it_is_idle(kafka, tmp_path, setting):
    topic = kafka.create(2)
    kafka.send(topic, {"n": 1}, {"n": 25}, partition=0)
    with Job(tmp_path, kafka.endless("t", TIMED, topic) + WINDOWS) as job:
        time.sleep(1.5)
        assert job.changes() == []
        kafka.send(topic, {"n": 2}, {"n": 15}, partition=1)
        job.shows("+I[1, 2]")
        time.sleep(0.5)
        assert job.changes() == ["+I[1, 2]"]
    prefix = "SET 'table.exec.source.idle-timeout' = '300 ms';" if setting == "job" else ""
    options = {"scan.watermark.idle-timeout": None if prefix else "300 ms"}
    with Job(tmp_path, prefix + kafka.endless("t", TIMED, topic, options) + WINDOWS) as job:
        job.shows("+I[1, 2]", "+I[15, 1]")


def test_offsets_and_watermarks_are_in_checkpoints_and_offsets_go_to_the_group(kafka, tmp_path):
    topic, group = kafka.create(2), unique("group")
    kafka.send(topic, {"n": 1}, {"n": 95}, partition=0)
    kafka.send(topic, {"n": 2}, {"n": 15}, partition=1)
    script = f"SET 'execution.checkpointing.dir' = '{tmp_path}/c'; SET 'execution.checkpointing.interval' = '50 ms';"
    script += kafka.endless("t", TIMED, topic, {"properties.group.id": group}) + WINDOWS
    with Job(tmp_path, script) as job:
        job.shows("+I[1, 2]")
        wait_until("the group has its offset", lambda: committed(kafka, group, topic) == 2)
        job.stop()
    kafka.send(topic, {"n": 25}, partition=1)
    with Job(tmp_path, script) as job:
        job.shows("+I[15, 1]")
        assert job.changes() == ["+I[15, 1]"]


def test_a_bounded_job_can_leave_its_offsets_for_the_next(kafka):
    topic, group = kafka.create(), unique("group")
    options = {"scan.startup.mode": "group-offsets", "properties.group.id": group}
    options |= {"properties.auto.offset.reset": "earliest", "properties.enable.auto.commit": "true"}
    for n in range(2):
        kafka.send(topic, {"n": n})
        assert numbers(kafka, topic, options) == [n]


def test_aborted_messages_are_read_only_if_the_table_allows(kafka):
    topic = kafka.create()
    producer = Producer({**kafka.config, "transactional.id": topic})
    producer.init_transactions(60)
    for n, end in [(1, producer.commit_transaction), (2, producer.abort_transaction)]:
        producer.begin_transaction()
        producer.produce(topic, json.dumps({"n": n}))
        producer.flush()
        end(60)
    assert numbers(kafka, topic) == [1, 2]
    assert numbers(kafka, topic, {"properties.isolation.level": "read_committed"}) == [1]


def test_an_offset_lost_to_retention_is_an_error_unless_a_reset_is_chosen(kafka):
    topic = kafka.create()
    kafka.send(topic, *({"n": n} for n in range(5)))
    for done in kafka.admin.delete_records([TopicPartition(topic, 0, 3)]).values():
        done.result()
    options = {"scan.startup.mode": "specific-offsets", "scan.startup.specific-offsets": "partition:0,offset:1"}
    loss = f"offset 1 of topic '{topic}', partition 0 has been deleted; the partition now goes from 3 to 5"
    assert loss in failure(kafka.table("t", "n INT", topic, options) + "SELECT n FROM t")
    options["properties.auto.offset.reset"] = "earliest"
    assert loss in said(kafka.table("t", "n INT", topic, options) + "SELECT n FROM t")
    assert numbers(kafka, topic, options) == [3, 4]


def test_a_bad_message_is_named_or_skipped_or_set_aside(kafka, tmp_path):
    topic, letters = kafka.create(2), kafka.create()
    kafka.send(topic, {"n": 1}, '{"n": "x"}', b"\xff", {"n": 4}, partition=1, key="k")
    place = f"topic '{topic}', partition 1, offset 1, column `n`"
    assert place in failure(kafka.table("t", "n INT", topic) + "SELECT n FROM t")
    assert "1 row was bad, and skipped" in said(
        kafka.table("t", "n INT", topic, {"json.ignore-parse-errors": "true"}) + "SELECT n FROM t"
    )
    assert numbers(kafka, topic, {"dead-letter.path": tmp_path / "bad"}) == [1, 4]
    assert [json.loads(line)["offset"] for line in (tmp_path / "bad").read_text().splitlines()] == [1, 2]
    assert numbers(kafka, topic, {"dead-letter.topic": letters}) == [1, 4]
    first, second = kafka.read(letters)
    assert (first.key(), first.value(), second.value()) == (b"k", b'{"n": "x"}', b"\xff")
    assert dict(first.headers())["flinkc.error"].decode().startswith(place)


@pytest.mark.parametrize("statement", ["SELECT n FROM t", "INSERT INTO t VALUES (1)"])
def test_an_unreachable_broker_is_named_and_tried_again(kafka, statement):
    address = f"127.0.0.1:{free_ports(1)[0]}"
    script = "SET 'restart-strategy.type' = 'fixed-delay'; SET 'restart-strategy.fixed-delay.delay' = '1 ms';"
    message = failure(script + kafka.table("t", "n INT", "any", {"properties.bootstrap.servers": address}) + statement)
    assert (
        message.count(f"cannot reach Kafka at {address}") == 2
        and "Connection refused" in message
        and "restart 1 follows" in message
    )


def test_tls_and_sasl_in_javas_spelling(kafka, broker):
    folder = broker.folder
    passwords = ["-srcstorepass", PASSWORD, "-deststorepass", PASSWORD]
    call(
        "keytool",
        "-importkeystore",
        "-srckeystore",
        "client.p12",
        "-destkeystore",
        "client.jks",
        "-deststoretype",
        "JKS",
        *passwords,
        cwd=folder,
    )
    for kind in ["JKS", "PKCS12"]:
        call(
            "keytool",
            "-importcert",
            "-noprompt",
            "-file",
            "ca.pem",
            "-keystore",
            f"ca.{kind}",
            "-storetype",
            kind,
            "-storepass",
            PASSWORD,
            cwd=folder,
        )

    def properties(address, protocol, **more):
        own = {"bootstrap_servers": address, "security_protocol": protocol, **more}
        return {f"properties.{key.replace('_', '.')}": value for key, value in own.items()}

    def stores(trust, key):
        locations = {"ssl_truststore_location": folder / trust, "ssl_keystore_location": folder / key}
        return properties(
            broker.tls_address, "SSL", ssl_truststore_password=PASSWORD, ssl_keystore_password=PASSWORD, **locations
        )

    def login(mechanism, password):
        jaas = f'org.apache.kafka.common.security.LoginModule required username="ann" password="{password}";'
        return properties(
            broker.sasl_address,
            "SASL_SSL",
            sasl_mechanism=mechanism,
            sasl_jaas_config=jaas,
            ssl_truststore_location=folder / "ca.pem",
        )

    ca, chain, key = ((folder / name).read_text().replace("\n", " ") for name in ["ca.pem", "client.pem", "client.key"])
    inline = properties(
        broker.tls_address,
        "SSL",
        ssl_truststore_certificates=ca,
        ssl_keystore_certificate_chain=chain,
        ssl_keystore_key=key,
    )
    for options in [
        stores("ca.JKS", "client.jks"),
        stores("ca.PKCS12", "client.p12"),
        inline,
        login("PLAIN", PASSWORD),
        login("SCRAM-SHA-512", PASSWORD),
    ]:
        topic = kafka.create()
        said(kafka.table("t", "n INT", topic, options) + "INSERT INTO t VALUES (1)")
        assert numbers(kafka, topic, options) == [1]
    for options, reason in [
        (login("PLAIN", f"not {PASSWORD}"), "Authentication failed"),
        (stores("client.pem", "client.p12"), "certificate verify failed"),
        (stores("ca.pem", "client.jks") | {"properties.ssl.key.password": "wrong"}, "cannot read the key store"),
    ]:
        for statement in ["SELECT n FROM t", "INSERT INTO t VALUES (1)"]:
            message = failure(kafka.table("t", "n INT", topic, options) + statement)
            assert reason in message and PASSWORD not in message


def test_an_unknown_property_is_a_warning(kafka):
    script = kafka.table("t", "n INT", kafka.create(), {"properties.fetch.max.wait.ms": 10, "properties.lingr.ms": 1})
    assert (
        flinkc("run", "--quiet", script=script + "SELECT n FROM t").stderr
        == "warning: the Kafka property 'lingr.ms' is unknown, and has no effect\n"
    )


def test_the_example(kafka, tmp_path, monkeypatch):
    orders, revenue, bad = (kafka.create(name=name) for name in ["orders", "revenue", "bad-orders"])
    order = lambda amount, time: {"currency": "EUR", "amount": amount, "placed": f"2026-03-01 {time}"}  # noqa: E731
    kafka.send(orders, order(12.5, "10:15:00"), "oops", order(1, "10:15:59"), order(7, "10:16:05"))
    monkeypatch.setenv("BROKERS", kafka.server.address)
    monkeypatch.setenv("CHECKPOINTS", str(tmp_path / "c"))
    with Job(tmp_path, (Path(__file__).parents[2] / "examples/kafka/revenue.sql").read_text()) as job:
        job.until("a minute is committed", lambda: kafka.values(revenue))
    assert kafka.values(revenue) == [b'{"currency":"EUR","minute_end":"2026-03-01 10:16:00","total":13.5}']
    assert kafka.values(bad) == [b"oops"]


def test_a_message_that_is_too_large_stops_the_job(kafka):
    script = kafka.table("t", "text STRING", kafka.create(), format="raw")
    assert "max.request.size" in failure(script + "INSERT INTO t VALUES ('a'), (REPEAT('a', 2000000))")
