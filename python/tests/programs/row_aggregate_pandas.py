"""The row-based aggregate with a vectorized function."""

from pathlib import Path

from pyflink.common import Row
from pyflink.table import EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import col, lit
from pyflink.table.udf import udaf
from pyflink.table.window import Tumble

t_env = TableEnvironment.create(EnvironmentSettings.in_batch_mode())
t_env.get_config().set("parallelism.default", "1")


def show(table):
    print(table.get_resolved_schema())
    for line in sorted(map(repr, table.execute().collect())):
        print(line)


whole = udaf(
    lambda frame: Row(frame.n.max(), ",".join(frame.columns)),
    result_type="ROW<top INT, seen STRING>",
    func_type="pandas",
)
bounds = udaf(lambda n: Row(n.min(), n.max()), result_type="ROW<low INT, high INT>", func_type="pandas")
path = Path("clicks.csv").resolve()
events = [("ann", 3, 1), ("bob", 5, 4), ("ann", 4, 8), ("ann", 1, 12), ("bob", 2, 27), ("ann", 7, 41)]
path.write_text("".join(f"{who},{n},2024-03-01 09:00:{second:02}\n" for who, n, second in events))
t_env.execute_sql(f"""
    CREATE TABLE clicks (who STRING, n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE)
    WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = 'csv')
""")
clicks = t_env.from_path("clicks")
show(clicks.select(clicks.who, clicks.n).group_by(col("who")).aggregate(whole).select(col("*")))
show(clicks.aggregate(bounds(clicks.n).alias("a", "b")).select(col("a"), col("b")))
tumbling = clicks.window(Tumble.over(lit(20).seconds).on(clicks.ts).alias("w")).group_by(col("w"))
show(tumbling.aggregate(bounds(clicks.n).alias("low", "high")).select(col("w").end, col("low"), col("high")))
