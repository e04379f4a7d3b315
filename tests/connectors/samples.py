"""Rows of every type: as SQL writes them, as Python has them, and as `--format json` shows them."""

from datetime import date, datetime, time, timezone
from decimal import Decimal

COLUMNS = """id INT NOT NULL, flag BOOLEAN, tiny TINYINT, big BIGINT, single FLOAT, ratio DOUBLE, price DECIMAL(10, 2),
    wide DECIMAL(38, 10), name STRING, payload BYTES, day_ DATE, clock TIME(0), stamp TIMESTAMP(3), tags ARRAY<STRING>,
    scores MAP<STRING, INT>, holder ROW<name STRING, sizes ARRAY<ROW<n INT>>>"""
NAMES = [
    "id",
    "flag",
    "tiny",
    "big",
    "single",
    "ratio",
    "price",
    "wide",
    "name",
    "payload",
    "day_",
    "clock",
    "stamp",
    "tags",
    "scores",
    "holder",
]
INSERT = """INSERT INTO t VALUES (1, TRUE, CAST(-128 AS TINYINT), -9223372036854775807, CAST(1.5 AS FLOAT), -2.5E10,
    -1.28,
    CAST('1234567890123456789012345678.0123456789' AS DECIMAL(38, 10)),
    'é"''\\😀', x'00ff', DATE '1969-12-31', TIME '23:59:58',
    TIMESTAMP '1960-01-02 03:04:05.678', ARRAY['a', NULL], MAP['k', 7], ROW('ann', ARRAY[ROW(1), ROW(2)]));
    INSERT INTO t (id) VALUES (2);"""
EMPTY = dict.fromkeys(NAMES) | {"id": 2}
NATIVE = {
    "id": 1,
    "flag": True,
    "tiny": -128,
    "big": -9223372036854775807,
    "single": 1.5,
    "ratio": -2.5e10,
    "price": Decimal("-1.28"),
    "wide": Decimal("1234567890123456789012345678.0123456789"),
    "name": "é\"'\\😀",
    "payload": b"\x00\xff",
    "day_": date(1969, 12, 31),
    "clock": time(23, 59, 58),
    "stamp": datetime(1960, 1, 2, 3, 4, 5, 678000, timezone.utc),
    "tags": ["a", None],
    "scores": {"k": 7},
    "holder": {"name": "ann", "sizes": [{"n": 1}, {"n": 2}]},
}
SHOWN = [
    "+I[1, TRUE, -128, -9223372036854775807, 1.5, -2.5E10, -1.28, 1234567890123456789012345678.0123456789, é\"'\\😀, "
    "x'00ff', 1969-12-31, 23:59:58, 1960-01-02 03:04:05.678, [a, NULL], {k=7}, (ann, [(1), (2)])]",
    "+I[2" + ", NULL" * 15 + "]",
]


def record(name, /, **fields):
    return {"type": "record", "name": name, "fields": [{"name": key, "type": ty} for key, ty in fields.items()]}


def nullable(ty, **logical):
    return ["null", {"type": ty, **logical} if logical else ty]


AVRO = record(
    "Sample",
    id="int",
    flag=nullable("boolean"),
    tiny=nullable("int"),
    big=nullable("long"),
    single=nullable("float"),
    ratio=nullable("double"),
    price=nullable("bytes", logicalType="decimal", precision=10, scale=2),
    wide=nullable("bytes", logicalType="decimal", precision=38, scale=10),
    name=nullable("string"),
    payload=nullable("bytes"),
    day_=nullable("int", logicalType="date"),
    clock=nullable("int", logicalType="time-millis"),
    stamp=nullable("long", logicalType="timestamp-millis"),
    tags=nullable("array", items=nullable("string")),
    scores=nullable("map", values=nullable("int")),
    holder=nullable(
        record(
            "Owner", name=nullable("string"), sizes=nullable("array", items=nullable(record("Size", n=nullable("int"))))
        )
    ),
)
