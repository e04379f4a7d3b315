"""An aggregate function in tumbling and session windows."""

from pathlib import Path

from pyflink.table import EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import col, lit
from pyflink.table.udf import AggregateFunction, udaf
from pyflink.table.window import Session, Tumble

t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.get_config().set("parallelism.default", "1")


def show(table):
    print(table.get_resolved_schema())
    for line in sorted(map(repr, table.execute().collect())):
        print(line)


class Squares(AggregateFunction):
    def create_accumulator(self):
        return [0]

    def accumulate(self, acc, n):
        acc[0] += n * n

    def merge(self, acc, accumulators):
        acc[0] += sum(other[0] for other in accumulators)

    def get_value(self, acc):
        return acc[0]


squares = udaf(Squares(), result_type="BIGINT", accumulator_type="ARRAY<BIGINT>")
path = Path("clicks.csv").resolve()
events = [("ann", 3, 1), ("bob", 5, 4), ("ann", 4, 8), ("ann", 1, 12), ("bob", 2, 27), ("ann", 7, 41)]
path.write_text("".join(f"{who},{n},2024-03-01 09:00:{second:02}\n" for who, n, second in events))
t_env.execute_sql(f"""
    CREATE TABLE clicks (who STRING, n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE)
    WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = 'csv')
""")
clicks = t_env.from_path("clicks")
for window in (Tumble.over(lit(10).seconds), Session.with_gap(lit(6).seconds)):
    grouped = clicks.window(window.on(col("ts")).alias("w")).group_by(col("w"), col("who"))
    show(grouped.select(col("who"), col("w").start, col("w").end, squares(col("n"))))
