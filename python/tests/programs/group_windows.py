"""Tumbling, sliding and session windows on event time."""

from pathlib import Path

from pyflink.table import EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import col, lit
from pyflink.table.window import Session, Slide, Tumble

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
tumbling = clicks.window(Tumble.over(lit(10).seconds).on(clicks.ts).alias("w"))
show(tumbling.group_by(w, clicks.who).select(clicks.who, w.start, w.end, w.rowtime, clicks.n.sum))
sliding = clicks.window(Slide.over(lit(1).minutes).every(lit(30).seconds).on(clicks.ts).alias("w"))
show(sliding.group_by(w).select(w.start.alias("since"), clicks.who.count.distinct.alias("visitors")))
sessions = clicks.window(Session.with_gap(lit(8).seconds).on(clicks.ts).alias("w"))
show(sessions.group_by(w, clicks.who).select(clicks.who, clicks.n.count, w.start, w.end))
