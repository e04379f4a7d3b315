"""Running aggregates on event time."""

from pathlib import Path

from pyflink.table import EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import CURRENT_RANGE, CURRENT_ROW, UNBOUNDED_ROW, col, lit, row_interval
from pyflink.table.window import Over

t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.get_config().set("parallelism.default", "1")


def show(table):
    print(table.get_resolved_schema())
    for line in sorted(map(repr, table.execute().collect())):
        print(line)


path = Path("clicks.csv").resolve()
events = [("ann", 3, 1), ("bob", 5, 4), ("ann", 4, 8), ("ann", 1, 12), ("bob", 2, 27), ("ann", 7, 41)]
path.write_text("".join(f"{who},{n},2024-03-01 09:00:{second:02}\n" for who, n, second in events))
t_env.execute_sql(f"""
    CREATE TABLE clicks (who STRING, n INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' MINUTE)
    WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = 'csv')
""")
clicks = t_env.from_path("clicks")
w = col("w")
per_visitor = Over.partition_by(clicks.who).order_by(clicks.ts)
for window in (
    per_visitor,
    per_visitor.preceding(UNBOUNDED_ROW).following(CURRENT_ROW),
    per_visitor.preceding(row_interval(1)),
    Over.order_by(clicks.ts).preceding(lit(10).seconds).following(CURRENT_RANGE),
):
    windowed = clicks.over_window(window.alias("w"))
    show(windowed.select(clicks.who, clicks.n, clicks.n.sum.over(w), clicks.n.max.over(w).alias("top")))
