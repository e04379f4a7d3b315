"""Tables from and to data frames."""

import pandas as pd
from pyflink.table import DataTypes, EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import col

t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.get_config().set("parallelism.default", "1")


def show(table):
    print(table.get_resolved_schema())
    frame = table.to_pandas()
    print(frame.dtypes.to_dict())
    print(frame.to_string())


frame = pd.DataFrame(
    {
        "city": ["oslo", "lima", "oslo"],
        "n": [1, 2, 3],
        "small": pd.Series([4, 5, 6], dtype="int16"),
        "rain": [0.5, None, 2.0],
        "dry": [False, True, False],
        "seen": pd.to_datetime(["2024-01-01 10:00", "2024-01-02 11:30", None]),
    }
)
weather = t_env.from_pandas(frame)
show(weather)
show(weather.group_by(col("city")).select(col("city"), col("n").sum.alias("n")))
show(weather.where(col("n") > 9))
show(t_env.from_pandas(frame[["city", "n"]], ["place", "day"]))
show(t_env.from_pandas(frame[["n", "rain"]], [DataTypes.INT(), DataTypes.FLOAT()]))
show(
    t_env.sql_query("""
    SELECT NULLIF(n, 2) AS n, NULLIF(n = 1, FALSE) AS b, 1.50 AS price, DATE '2024-01-01' AS d, TIME '10:00:00' AS t,
        x'6162' AS bin, ARRAY[n, 2] AS list, CAST(ROW(n, 'a') AS ROW<x INT, y STRING>) AS pair
    FROM (VALUES (1), (2)) AS v(n)
""")
)
