"""Flink reads what flinkc writes, and flinkc what Flink writes. It takes minutes, and runs only with FLINKC_FULL=1."""

import flink
import pytest
from samples import COLUMNS, INSERT, SHOWN
from support import changes, files, said

# Flink wants the nested rows of a literal named.
SAMPLE = INSERT.replace(
    "ROW('ann', ARRAY[ROW(1), ROW(2)])",
    "CAST(ROW('ann', ARRAY[ROW(1), ROW(2)]) AS ROW<name STRING, sizes ARRAY<ROW<n INT>>>)",
)
SAMPLE = SAMPLE.replace("['a', NULL]", "['a', CAST(NULL AS STRING)]") + "\n"


def into(name, statements):
    return statements.replace("INSERT INTO t", f"INSERT INTO {name}")


@pytest.mark.parametrize("format", ["json", "avro", "avro-confluent"])
def test_rows_of_every_type(kafka, registry, format):
    ours, theirs = kafka.create(3), kafka.create(3)
    options = {"key.format": "json", "key.fields": "id", "value.format": format}
    options |= {"value.avro-confluent.url": registry.url} if format == "avro-confluent" else {}
    tables = kafka.table("ours", COLUMNS, ours, options, None) + kafka.table("theirs", COLUMNS, theirs, options, None)
    said(tables + into("ours", SAMPLE))
    (read_by_flink,) = flink.run(tables + into("theirs", SAMPLE) + "SELECT * FROM ours")
    assert sorted(read_by_flink) == sorted(changes(tables + "SELECT * FROM theirs")) == SHOWN
    # The bytes are the same too, after the number of the schema.
    frame = 5 if format == "avro-confluent" else 0
    written = [
        sorted((it.key(), it.partition(), it.value()[frame:]) for it in kafka.read(topic)) for topic in [ours, theirs]
    ]
    assert written[0] == written[1]


def test_avro_files(tmp_path):
    tables = files("ours", COLUMNS, tmp_path / "ours", "avro") + files("theirs", COLUMNS, tmp_path / "theirs", "avro")
    said(tables + into("ours", SAMPLE))
    (read_by_flink,) = flink.run(tables + into("theirs", SAMPLE) + "SELECT * FROM ours")
    assert sorted(read_by_flink) == sorted(changes(tables + "SELECT * FROM theirs")) == SHOWN


@pytest.mark.parametrize("format", ["json", "avro", "debezium-avro-confluent"])
def test_updates_and_deletes(kafka, registry, format):
    ours, theirs = kafka.create(), kafka.create()
    columns = "name STRING PRIMARY KEY NOT ENFORCED, n BIGINT"

    def table(name, topic):
        if format == "debezium-avro-confluent":
            return kafka.table(name, "name STRING, n BIGINT", topic, {f"{format}.url": registry.url}, format)
        return kafka.upserts(name, columns, topic, format=format)

    tables = table("ours", ours) + table("theirs", theirs)
    insert = """INSERT INTO t SELECT name, COUNT(*) FROM (VALUES 'a', 'b', 'a', 'b', 'a') AS v (name)
        GROUP BY name HAVING COUNT(*) < 3;\n"""
    said(tables + into("ours", insert))
    of_ours, of_theirs = flink.run(tables + into("theirs", insert) + "SELECT * FROM ours;\nSELECT * FROM theirs")
    assert changes(tables + "SELECT * FROM theirs") == of_theirs
    assert changes(tables + "SELECT * FROM ours") == of_ours
    for found in [of_ours, of_theirs]:
        net = {
            row: sum(1 if change[0] == "+" else -1 for change in found if change[2:] == row)
            for row in {it[2:] for it in found}
        }
        assert {row: copies for row, copies in net.items() if copies} == {"[b, 2]": 1}
