"""Avro and Parquet files, against fastavro and pyarrow."""

import random
import subprocess
import uuid
from datetime import datetime
from decimal import Decimal

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from samples import AVRO, COLUMNS, EMPTY, INSERT, NATIVE, SHOWN, nullable, record
from support import FLINKC, IS_FULL, Job, changes, failure, files, flinkc, rows, said

PARQUET_ROW = NATIVE | {"stamp": NATIVE["stamp"].replace(tzinfo=None), "scores": [("k", 7)]}


def write_avro(path, schema, records, **options):
    with open(path, "wb") as file:
        fastavro.writer(file, schema, records, **options)
    return path


def read_avro(folder):
    found = []
    for path in sorted(folder.glob("**/part-*")):
        with open(path, "rb") as file:
            found.extend(fastavro.reader(file))
    return found


def numbered(path, format, count):
    records = [{"id": n, "name": f"name {n}"} for n in range(count)]
    if format == "avro":
        return write_avro(path, record("R", id="long", name="string"), records, sync_interval=4000)
    pq.write_table(pa.Table.from_pylist(records), path, row_group_size=2500)
    return path


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "bzip2", "xz", "zstandard"])
def test_avro_both_ways(tmp_path, codec):
    path = write_avro(tmp_path / "in.avro", AVRO, [NATIVE, EMPTY], codec=codec)
    assert changes(files("t", COLUMNS, path, "avro") + "SELECT * FROM t") == SHOWN
    said(files("t", COLUMNS, tmp_path / "out", "avro", codec=codec) + INSERT)
    assert read_avro(tmp_path / "out") == [NATIVE, EMPTY]


def test_avro_fields_go_by_name_and_types_widen(tmp_path):
    node = record("Node", value="int", next=nullable("Node"))
    schema = record(
        "R",
        skipped=node,
        n="int",
        suit={"type": "enum", "name": "Suit", "symbols": ["HEART", "SPADE"]},
        either=["int", "long", "null"],
        fixed={"type": "fixed", "name": "Money", "size": 9, "logicalType": "decimal", "precision": 20, "scale": 3},
        at={"type": "long", "connect.name": "io.debezium.time.MicroTimestamp"},
        chain="Node",
    )
    chain = {"value": 1, "next": {"value": 2, "next": {"value": 3, "next": None}}}
    row = {
        "skipped": chain,
        "n": 5,
        "suit": "SPADE",
        "either": 1 << 40,
        "fixed": Decimal("-0.5"),
        "at": 1_000_001,
        "chain": chain,
    }
    columns = """`at` TIMESTAMP(6), chain ROW<`next` ROW<`value` INT>>, fixed DECIMAL(5, 1), either BIGINT,
        suit STRING, n DOUBLE, new_ INT"""
    script = files("t", columns, write_avro(tmp_path / "in.avro", schema, [row]), "avro")
    assert changes(script + "SELECT * FROM t") == [
        "+I[1970-01-01 00:00:01.000001, ((2)), -0.5, 1099511627776, SPADE, 5.0, NULL]"
    ]
    assert changes(script + "SELECT chain.`next`.`value` FROM t") == ["+I[2]"]
    message = failure(script.replace("either BIGINT", "either INT") + "SELECT either FROM t")
    assert "in.avro, row 1, column `either`: the integer 1099511627776 does not fit INT" in message


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "brotli", "lz4", "zstd"])
def test_parquet_both_ways(tmp_path, codec):
    compression = "UNCOMPRESSED" if codec == "none" else codec
    said(files("t", COLUMNS, tmp_path / "out", "parquet", compression=compression) + INSERT)
    written = pa.concat_tables(pq.read_table(path) for path in sorted((tmp_path / "out").glob("part-*")))
    assert written.to_pylist() == [PARQUET_ROW, EMPTY]
    pq.write_table(pa.Table.from_pylist([PARQUET_ROW, EMPTY], written.schema), tmp_path / "in", compression=codec)
    assert changes(files("t", COLUMNS, tmp_path / "in", "parquet") + "SELECT * FROM t") == SHOWN


def test_parquet_as_other_writers_have_it(tmp_path):
    columns = {
        "Label": pa.array(["a", "b"]).dictionary_encode(),
        "long_text": pa.array(["x", None], pa.large_string()),
        "unsigned": pa.array([2**64 - 1, 0], pa.uint64()),
        "ends": pa.array([datetime(9999, 12, 31), datetime(1, 1, 1)], pa.timestamp("us")),
        "lists": pa.array([[[1], []], None], pa.list_(pa.list_(pa.int16()))),
        "token": pa.array([uuid.UUID(int=255).bytes, None], pa.binary(16)),
    }
    pq.write_table(
        pa.table(columns), tmp_path / "in", use_deprecated_int96_timestamps=True, use_compliant_nested_type=False
    )
    declared = """label STRING, long_text STRING, unsigned DECIMAL(20, 0), ends TIMESTAMP(0), lists ARRAY<ARRAY<INT>>,
        token STRING, more INT"""
    script = files("t", declared, tmp_path / "in", "parquet")
    assert changes(script + "SELECT * FROM t") == [
        "+I[a, x, 18446744073709551615, 9999-12-31 00:00:00, [[1], []], 00000000-0000-0000-0000-0000000000ff, NULL]",
        "+I[b, NULL, 0, 0001-01-01 00:00:00, NULL, NULL, NULL]",
    ]
    assert "the file has no column `more`" in said(script + "SELECT more FROM t")
    in_tokyo = rows(script + "SELECT ends FROM t WHERE label = 'a'", env={"TZ": "Etc/GMT+9"})
    assert in_tokyo == [{"ends": "9999-12-30 15:00:00"}]


def test_parquet_reads_only_the_columns_and_row_groups_that_it_needs(tmp_path):
    ids = range(4000)
    data = {
        "id": ids,
        "name": [f"n{n:04}" for n in ids],
        "nested": [{"a": n, "b": str(n)} for n in ids],
        "gap": [n if n < 3000 else None for n in ids],
    }
    path = tmp_path / "in"
    pq.write_table(pa.table(data), path, row_group_size=1000)
    metadata, content = pq.read_metadata(path), bytearray(path.read_bytes())
    # All but the last row group is destroyed, and so is the field `b` in that.
    for group, column in [(g, c) for g in range(4) for c in range(5) if g < 3 or c == 3]:
        chunk = metadata.row_group(group).column(column)
        start = chunk.dictionary_page_offset or chunk.data_page_offset
        content[start : start + chunk.total_compressed_size] = b"\xff" * chunk.total_compressed_size
    path.write_bytes(content)
    script = files("t", "id INT, name STRING, nested ROW<a INT, b STRING>, gap INT", path, "parquet")
    for condition, count in [
        ("id >= 3990", 10),
        ("3989.5 < id", 10),
        ("id IN (3001, 3002, 9000)", 2),
        ("id BETWEEN 3100 AND 3104 OR id = 3500", 6),
        ("name = 'n3333'", 1),
        ("gap IS NULL", 1000),
        ("id < 0", 0),
    ]:
        assert len(rows(script + f"SELECT nested.a FROM t WHERE {condition}")) == count, condition
    assert rows(script + "SELECT COUNT(*) AS n FROM t") == [{"n": 4000}]
    assert "row 2001" in failure(script + "SELECT id FROM t WHERE id >= 2999")
    assert "row 3001" in failure(script + "SELECT nested.b FROM t WHERE id >= 3990")


@pytest.mark.parametrize("format", ["avro", "parquet"])
def test_the_optimizer_knows_the_size(tmp_path, format):
    script = files("t", "id BIGINT, name STRING", numbered(tmp_path / "in", format, 20_000), format)
    plan = flinkc("explain", "--physical", script=script + "SELECT id FROM t").stdout
    assert any(f"~{thousands}k rows" in plan for thousands in ([20] if format == "parquet" else range(17, 27))), plan


@pytest.mark.parametrize("format", ["avro", "parquet"])
def test_a_damaged_file_is_an_error_or_harmless(tmp_path, format):
    said(files("t", COLUMNS, tmp_path / "out", format, **({"codec": "null"} if format == "avro" else {})) + INSERT)
    content, draw, statuses = min((tmp_path / "out").glob("part-*")).read_bytes(), random.Random(1), set()
    for _ in range(1500 if IS_FULL else 60):
        damaged = bytearray(content[: draw.choice([len(content)] * 5 + [draw.randrange(1, len(content))])])
        damaged[draw.randrange(len(damaged))] = draw.randrange(256)
        (tmp_path / "in").write_bytes(damaged)
        script = files("t", COLUMNS, tmp_path / "in", format) + "SELECT * FROM t"
        done = subprocess.run([FLINKC, "run", "-e", script], capture_output=True, timeout=60)
        assert done.returncode in (0, 1) and b"panicked" not in done.stderr, done.stderr
        statuses.add(done.returncode)
    assert 1 in statuses


@pytest.mark.parametrize("format", ["avro", "parquet"])
def test_a_killed_job_reads_and_writes_each_row_once(tmp_path, format):
    source = files("t", "id BIGINT, name STRING", numbered(tmp_path / "in", format, 150_000), format)
    sink = files("u", "id BIGINT, name STRING, half BIGINT", tmp_path / "out", format).replace(
        ") WITH", ") PARTITIONED BY (half) WITH"
    )
    script = f"""SET 'execution.checkpointing.dir' = '{tmp_path}/checkpoints';
        SET 'execution.checkpointing.interval' = '30 ms';
        {source} {sink} INSERT INTO u SELECT id, name, id % 2 FROM t"""
    parts = lambda: list((tmp_path / "out").glob("*/part-*"))  # noqa: E731
    for _ in range(2):
        before = len(parts())
        with Job(tmp_path, script) as job:
            job.until("more is committed", lambda before=before: len(parts()) > before or "finished" in job.said())
    said(script)
    found = (
        read_avro(tmp_path / "out") if format == "avro" else pa.concat_tables(map(pq.read_table, parts())).to_pylist()
    )
    assert sorted(row["id"] for row in found) == list(range(150_000))


def test_a_large_file_is_rolled(tmp_path):
    source = files("t", "id BIGINT, name STRING", numbered(tmp_path / "in", "avro", 30_000), "avro")
    sink = files("u", "id BIGINT, name STRING", tmp_path / "out", "parquet").replace(
        "'path'", "'sink.rolling-policy.file-size' = '100 kb', 'path'"
    )
    said(f"{source} {sink} INSERT INTO u SELECT * FROM t")
    parts = sorted((tmp_path / "out").glob("part-*"))
    assert len(parts) > 2
    assert pa.concat_tables(map(pq.read_table, parts))["id"].to_pylist() == list(range(30_000))
