"""Windows of so many rows, on processing time."""

from pyflink.table import EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import col, row_interval
from pyflink.table.window import Slide, Tumble

t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.get_config().set("parallelism.default", "1")


def show(table):
    print(table.get_resolved_schema())
    with table.execute().collect() as changes:
        for change in changes:
            print(change.get_row_kind(), change)


readings = t_env.from_elements(
    [("a", 1), ("b", 10), ("a", 2), ("a", 3), ("b", 20), ("a", 4), ("a", 5)], ["sensor", "v"]
)
timed = t_env.sql_query(f"SELECT *, PROCTIME() AS pt FROM {readings}")
pairs = timed.window(Tumble.over(row_interval(2)).on(col("pt")).alias("w"))
show(pairs.group_by(col("w"), col("sensor")).select(col("sensor"), col("v").sum))
recent = timed.window(Slide.over(row_interval(3)).every(row_interval(2)).on(col("pt")).alias("w"))
show(recent.group_by(col("w")).select(col("v").sum, col("v").count))
