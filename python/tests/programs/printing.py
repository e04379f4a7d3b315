"""TableResult.print and collect in both modes."""

from pyflink.table import EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import col

QUERY = """
    SELECT name, n, n * 1.5E0 AS f, n * 0.25 AS price, n > 1 AS big, DATE '2024-01-02' AS d, TIME '03:04:05' AS t,
        TIMESTAMP '2024-01-02 03:04:05.600' AS ts, x'0aff' AS bin, ARRAY[n, 0] AS list, MAP['k', n] AS dict,
        ROW(n, 'x') AS pair
    FROM (VALUES ('東京', 1), ('a name that is longer than thirty characters', 2), ('東京', NULLIF(0, 0))) AS v(name, n)
"""

for settings in (EnvironmentSettings.in_batch_mode(), EnvironmentSettings.in_streaming_mode()):
    t_env = TableEnvironment.create(settings)
    t_env.get_config().set("parallelism.default", "1")
    table = t_env.sql_query(QUERY)
    table.execute().print()
    table.where(col("n") > 5).select(col("n")).execute().print()
    table.select(col("name").count, col("n").sum).execute().print()

with table.where(col("n").is_not_null).execute().collect() as results:
    for result in results:
        print(result, repr(result), result[1], len(result), hasattr(result, "name"), sep="\n")
