"""Frames of data in memory and in files, and writing them."""

import json
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, TypedDict

import duckdb
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest
from conftest import values

import flinkc.dataframe as fd
from flinkc.dataframe import DataType, col
from flinkc.table import DataTypes

EVERY_TYPE = [
    (DataType.int8(), "TINYINT", -128),
    (DataType.int16(), "SMALLINT", 300),
    (DataType.int32(), "INT", 2**31 - 1),
    (DataType.int64(), "BIGINT", -(2**63)),
    (DataType.float32(), "FLOAT", 1.5),
    (DataType.float64(), "DOUBLE", 0.1),
    (DataType.bool(), "BOOLEAN", True),
    (DataType.string(), "STRING", "naïve\0"),
    (DataType.binary(), "BYTES", b"\0\xff"),
    (DataType.date(), "DATE", date(1969, 12, 31)),
    (DataType.decimal(30, 2), "DECIMAL(30, 2)", Decimal("-1234567890123456789012345678.90")),
    (DataType.fixed_size_string(2), "CHAR(2)", "ab"),
    (DataType.fixed_size_binary(2), "BINARY(2)", b"ab"),
    (DataType.time(), "TIME(0)", time(23, 59, 58)),
    (DataType.timestamp(), "TIMESTAMP(6)", datetime(1969, 12, 31, 23, 59, 59, 999_999)),
    (DataType.timestamp_ltz(3), "TIMESTAMP_LTZ(3)", datetime(2024, 1, 1, tzinfo=UTC)),
    (DataType.list(DataType.int32()), "ARRAY<INT>", [1, None]),
    (DataType.map(DataType.string(), DataType.int32()), "MAP<STRING, INT>", {"a": None}),
    (DataType.struct({"a": DataType.list(str)}), "ROW<`a` ARRAY<STRING>>", {"a": ["x"]}),
]


@pytest.mark.parametrize(("data_type", "name", "value"), EVERY_TYPE, ids=[name for _, name, _ in EVERY_TYPE])
def test_a_type_survives_python_arrow_and_a_function(data_type, name, value):
    assert (repr(data_type), repr(data_type.not_null())) == (name, f"{name} NOT NULL")
    assert data_type.not_null().nullable() == data_type
    frame, rows = fd.from_records([(value,), (None,)], {"v": data_type}), [{"v": value}, {"v": None}]
    assert frame.to_list() == rows
    assert fd.from_arrow(pyarrow.table(frame)).to_list() == rows
    for func_type in ("general", "arrow"):
        assert (
            frame.select(v=fd.udf(lambda v: v, return_dtype=data_type, func_type=func_type)(frame.v)).to_list() == rows
        )


def test_python_names_types_too():
    class Point(TypedDict):
        x: int
        tags: list[str]

    fields = {"i": int, "f": float, "d": Decimal, "t": datetime, "any": Any, "sql": "ARRAY<DATE>", "point": Point}
    assert repr(DataType.struct(fields)) == (
        "ROW<`i` BIGINT, `f` DOUBLE, `d` DECIMAL(38, 18), `t` TIMESTAMP(6), `any` STRING, `sql` ARRAY<DATE>, "
        "`point` ROW<`x` BIGINT, `tags` ARRAY<STRING>>>"
    )
    assert repr(DataType.null()) == "NULL"


def test_from_records_and_from_dict():
    assert fd.from_records([{"a": 1}, {"b": "x"}]).to_list() == [{"a": 1, "b": None}, {"a": None, "b": "x"}]
    assert fd.from_records([{"a": 1, "b": 2}], ["b"]).to_list() == [{"b": 2}]
    assert fd.from_dict({"a": [1], "b": [2]}, ["b"]).to_list() == [{"b": 2}]
    for empty in (lambda: fd.from_records([]), lambda: fd.from_dict({"a": []})):
        with pytest.raises(ValueError):
            empty()


@pytest.mark.parametrize(
    ("data_type", "value"),
    [("TINYINT", 128), ("INT", "1"), ("INT", 1.5), ("DECIMAL(3, 1)", Decimal(100)), ("INT NOT NULL", None)],
)
def test_a_value_that_does_not_fit_is_refused(data_type, value):
    with pytest.raises((TypeError, ValueError, OverflowError), match="size"):
        fd.from_records([(value,)], {"size": data_type})


@pytest.mark.parametrize("arguments", [(3,), (2, 5), (10, 0, -4), (0,), (5, 2)])
def test_range(arguments):
    assert fd.range(*arguments).to_list() == [{"id": n} for n in range(*arguments)]


def test_names_pick_the_values_of_dictionaries(env):
    table = env.from_elements([{"name": "Ada", "age": 36}], ["name", "age"])
    assert table.to_arrow().to_pylist() == [{"name": "Ada", "age": 36}]


def test_a_map_keeps_its_keys_distinct_and_a_multiset_its_counts_positive(env):
    for data_type, value, words in [
        (DataTypes.MAP(DataTypes.DECIMAL(2, 1), DataTypes.INT()), {Decimal("1.01"): 1, Decimal("1.02"): 2}, "two keys"),
        (DataTypes.MULTISET(DataTypes.STRING()), {"a": 0}, "a count below 1"),
    ]:
        with pytest.raises(ValueError, match=words):
            env.from_elements([(value,)], DataTypes.ROW([DataTypes.FIELD("v", data_type)]))


def test_other_libraries_are_read_and_read_frames():
    columns = {"name": ["a", None, "a"], "n": [1, 2, 3]}
    for source in (
        pyarrow.table(columns),
        pyarrow.table({**columns, "name": pyarrow.array(columns["name"]).dictionary_encode()}),
        polars.DataFrame(columns),
        duckdb.sql("SELECT * FROM (VALUES ('a', 1), (NULL, 2), ('a', 3)) AS t (name, n)"),
    ):
        assert fd.from_arrow(source).to_arrow().to_pydict() == columns
    frame = fd.from_pandas(pandas.DataFrame(columns, index=[7, 8, 9]))
    totals = frame.drop_null().group_by("name").agg(total=frame.n.sum)
    assert totals.to_pandas().to_dict("records") == [{"name": "a", "total": 4}]
    assert polars.DataFrame(totals).rows() == duckdb.sql("SELECT * FROM totals").fetchall() == [("a", 4)]
    assert fd.from_arrow(pyarrow.table(columns), ["x", "y"]).columns == ["x", "y"]


def test_a_large_table_crosses_whole():
    table = pyarrow.table({"n": range(100_000), "text": [str(n) for n in range(100_000)]})
    assert fd.from_arrow(table.slice(5)).to_arrow().to_pydict() == table.slice(5).to_pydict()


@pytest.mark.parametrize("format", ["csv", "json", "parquet"])
def test_files_are_written_and_read(format, tmp_path):
    frame, schema = fd.from_dict({"n": [1, 2], "day": ["mon", "tue"]}), {"n": int, "day": str}
    write, read = getattr(frame, f"write_{format}"), getattr(fd, f"read_{format}")
    write(tmp_path / "out", partition_by="day", sink_parallelism=1, rolling_policy_file_size="1 MB")
    write(tmp_path / "out", partition_by="day", mode="append")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["day=mon", "day=tue"]
    again = read(tmp_path / "out", schema=schema, partition_by="day", computed_columns={"next": "n + 1"})
    assert values(again) == [(1, "mon", 2), (1, "mon", 2), (2, "tue", 3), (2, "tue", 3)]


def test_overwrite(batch_mode, tmp_path):
    for n in (1, 2):
        fd.from_dict({"n": [n]}).write_json(tmp_path, mode="overwrite")
    assert values(fd.read_json(tmp_path, schema={"n": int})) == [(2,)]


def test_the_options_of_formats(tmp_path):
    frame = fd.from_records(
        [(datetime(2024, 1, 2), None, Decimal(100))], {"t": "TIMESTAMP(0)", "s": str, "d": "DEC(3)"}
    )
    frame.write_json(tmp_path / "j", timestamp_format="ISO-8601", ignore_null_fields=True, decimal_as_plain_number=True)
    (file,) = (tmp_path / "j").iterdir()
    assert json.loads(file.read_text()) == {"t": "2024-01-02T00:00:00", "d": 100}
    (tmp_path / "j/bad.txt").write_text("{")
    schema = {"t": "TIMESTAMP(0)"}
    for options in ({"path_regex_pattern": ".*part-.*"}, {"ignore_parse_errors": True}):
        assert values(fd.read_json(tmp_path / "j", schema=schema, timestamp_format="ISO-8601", **options)) == [
            (datetime(2024, 1, 2),)
        ]
    with pytest.raises(Exception, match="absent"):
        fd.read_json(file, schema={"absent": int}, fail_on_missing_field=True).collect()

    frame.write_parquet(tmp_path / "p", compression="gzip", utc_timezone=True)
    (file,) = (tmp_path / "p").iterdir()
    assert pyarrow.parquet.read_metadata(file).row_group(0).column(0).compression == "GZIP"
    assert fd.read_parquet(file, schema=schema, utc_timezone=True).to_list() == [{"t": datetime(2024, 1, 2)}]


def test_readers_infer_a_schema(tmp_path):
    rows = [{"zip": "007", "n": 1, "at": datetime(2024, 1, 2, 3, 4, 5)}]
    (tmp_path / "a.txt").write_text("zip;n;at\n007;1;2024-01-02 03:04:05\n")
    (tmp_path / "b.txt").write_text('{"zip": "007", "n": 1, "at": "2024-01-02 03:04:05"}\n')
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), tmp_path / "c.txt")
    for read, name in ((fd.read_csv, "a.txt"), (fd.read_json, "b.txt"), (fd.read_parquet, "c.txt")):
        assert read(tmp_path / name).to_list() == rows
    timed = fd.read_csv(tmp_path / "a.txt", computed_columns={"next": col("n") + 1}, watermark=("at", "`at`"))
    windows = timed.tumble(on="at", size=timedelta(days=1)).group_by("window_start", "window_end")
    assert values(windows.agg(total=timed.next.sum)) == [(datetime(2024, 1, 2), datetime(2024, 1, 3), 2)]


def test_read_binary_files(tmp_path):
    (tmp_path / "sub[1]").mkdir()
    (tmp_path / "a.png").write_bytes(b"\x89PNG")
    (tmp_path / "sub[1]/b.wav").write_bytes(b"")
    assert values(fd.read_binary_files(tmp_path).select("bytes")) == [(b"",), (b"\x89PNG",)]
    assert values(fd.read_binary_files(tmp_path / "*.png")) == [(str(tmp_path / "a.png"), b"\x89PNG")]
    with pytest.raises(FileNotFoundError):
        fd.read_binary_files(tmp_path / "*.jpg")


def test_generic_and_catalog_tables_in_a_statement_set(tmp_path):
    options = {"fields.n.kind": "sequence", "fields.n.start": 1, "fields.n.end": 3}
    numbers = fd.read_generic("datagen", schema={"n": DataType.int32()}, options=options)
    fd.get_table_environment().execute_sql(
        f"CREATE TABLE kept (n INT) WITH ('connector' = 'filesystem', 'path' = '{tmp_path}/a', 'format' = 'csv')"
    )
    both = fd.create_statement_set()
    numbers.write_catalog_table("kept", statement_set=both)
    numbers.filter(n=2).write_generic(
        "filesystem", options={"path": tmp_path / "b", "format": "csv"}, statement_set=both
    )
    assert not list(tmp_path.iterdir())
    both.execute().wait()
    assert values(fd.read_catalog_table("kept", computed_columns={"m": "-n"})) == [(1, -1), (2, -2), (3, -3)]
    assert values(fd.read_csv(tmp_path / "b", schema={"n": int})) == [(2,)]
