"""The Python values that a function gets and may return."""

from datetime import timedelta
from decimal import Decimal

from pyflink.common import Row
from pyflink.table import DataTypes, EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import col
from pyflink.table.udf import udf

t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.get_config().set("parallelism.default", "1")


def show(table):
    table.print_schema()
    rows = list(table.execute().collect())
    for i, name in enumerate(table.get_schema().get_field_names()):
        print(name, [r[i] for r in rows])


texts = {"TINYINT": "1", "INT": "2", "FLOAT": "1.1", "DOUBLE": "2.5", "BOOLEAN": "true", "DECIMAL(10, 2)": "12.5"}
texts |= {"STRING": "é", "BYTES": "ab", "DATE": "2024-02-29", "TIME": "10:20:30"}
texts |= {"TIMESTAMP(3)": "2024-02-29 10:20:30.456", "BIGINT": "none"}
source = t_env.from_elements([tuple(texts.values())])
values = {kind: f"TRY_CAST(_{i} AS {kind})" for i, kind in enumerate(texts, 1)}
values |= {"ARRAY<STRING>": "ARRAY[_1, _2]", "MAP<STRING, INT>": "MAP[_7, 1]", "ROW<x INT, y STRING>": "ROW(1, _7)"}
columns = ", ".join(f"CAST({value} AS {kind}) AS c{i}" for i, (kind, value) in enumerate(values.items()))
table = t_env.sql_query(f"SELECT {columns} FROM {source}")
describe = udf(lambda value: repr(value), result_type="STRING")
show(table.select(*[describe(col(f"c{i}")) for i in range(len(values))]))
show(table.select(*[udf(lambda value: value, result_type=kind)(col(f"c{i}")) for i, kind in enumerate(values)]))
show(
    table.select(
        udf(lambda n: Decimal(n) / 3, result_type=DataTypes.DECIMAL(38, 18))(table.c1),
        udf(lambda n: n, result_type=DataTypes.DOUBLE())(table.c1),
        udf(lambda day: day + timedelta(days=1), result_type=DataTypes.DATE())(table.c8),
        udf(lambda n: Row(n, str(n)), result_type="ROW<n INT, s STRING>")(table.c1),
        udf(lambda n: [n, -n], result_type=DataTypes.ARRAY(DataTypes.BIGINT()))(table.c1),
        udf(lambda n: bytearray(n), result_type=DataTypes.BYTES())(table.c1),
    )
)
