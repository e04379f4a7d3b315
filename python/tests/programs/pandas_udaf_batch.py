"""Vectorized aggregate functions over groups and windows of a bounded table."""

from pathlib import Path

from pyflink.table import DataTypes, EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import col, lit
from pyflink.table.udf import udaf
from pyflink.table.window import Tumble

t_env = TableEnvironment.create(EnvironmentSettings.in_batch_mode())
t_env.get_config().set("parallelism.default", "1")


def show(table):
    print(table.get_resolved_schema())
    for line in sorted(map(repr, table.execute().collect())):
        print(line)


@udaf(result_type=DataTypes.DOUBLE(), func_type="pandas")
def median(values):
    return values.median()


spread = udaf(lambda values: values.max() - values.min(), result_type="INT", func_type="pandas")
path = Path("clicks.csv").resolve()
events = [("ann", 3, 1), ("bob", 5, 4), ("ann", 4, 8), ("ann", 1, 12), ("bob", 2, 27), ("ann", 7, 41)]
path.write_text("".join(f"{who},{n},2024-03-01 09:00:{second:02}\n" for who, n, second in events))
t_env.execute_sql(f"""
    CREATE TABLE clicks (who STRING, n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE)
    WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = 'csv')
""")
clicks = t_env.from_path("clicks")
show(clicks.group_by(clicks.who).select(clicks.who, median(clicks.n), spread(clicks.n + 1)))
show(clicks.select(median(clicks.n)))
tumbling = clicks.window(Tumble.over(lit(20).seconds).on(clicks.ts).alias("w")).group_by(col("w"))
show(tumbling.select(col("w").start, median(clicks.n)))
t_env.create_temporary_function("median_of", median)
show(t_env.sql_query("SELECT who, n, median_of(n) OVER (PARTITION BY who ORDER BY ts) FROM clicks"))
