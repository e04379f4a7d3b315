"""A join bounded by event time."""

from pathlib import Path

from pyflink.table import EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import and_, col, lit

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
later = clicks.alias("who2", "n2", "ts2")
soon = and_(col("who") == col("who2"), col("ts2") > col("ts"), col("ts2") <= col("ts") + lit(12).seconds)
show(clicks.join(later).where(soon).select(col("who"), col("n"), col("n2"), col("ts")))
show(clicks.left_outer_join(later, soon).select(col("who"), col("n"), col("n2")))
