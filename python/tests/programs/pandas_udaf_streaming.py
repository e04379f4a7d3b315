"""Vectorized aggregate functions in event-time windows."""

from pathlib import Path

from pyflink.table import DataTypes, EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import col, lit, row_interval
from pyflink.table.udf import udaf
from pyflink.table.window import Over, Slide

t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.get_config().set("parallelism.default", "1")


def show(table):
    print(table.get_resolved_schema())
    for line in sorted(map(repr, table.execute().collect())):
        print(line)


mean = udaf(lambda values: values.mean(), result_type=DataTypes.FLOAT(), func_type="pandas")
path = Path("clicks.csv").resolve()
events = [("ann", 3, 1), ("bob", 5, 4), ("ann", 4, 8), ("ann", 1, 12), ("bob", 2, 27), ("ann", 7, 41)]
path.write_text("".join(f"{who},{n},2024-03-01 09:00:{second:02}\n" for who, n, second in events))
t_env.execute_sql(f"""
    CREATE TABLE clicks (who STRING, n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE)
    WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = 'csv')
""")
clicks = t_env.from_path("clicks")
sliding = Slide.over(lit(20).seconds).every(lit(10).seconds).on(clicks.ts).alias("w")
show(clicks.window(sliding).group_by(col("w"), clicks.who).select(clicks.who, col("w").end, mean(clicks.n)))
over = Over.partition_by(clicks.who).order_by(clicks.ts).preceding(row_interval(2)).alias("w")
show(clicks.over_window(over).select(clicks.who, clicks.ts, mean(clicks.n).over(col("w"))))
