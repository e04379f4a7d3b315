"""Vectorized scalar functions."""

from pathlib import Path

import pandas as pd
from pyflink.table import DataTypes, EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import col
from pyflink.table.udf import udf

t_env = TableEnvironment.create(EnvironmentSettings.in_batch_mode())
t_env.get_config().set("parallelism.default", "1")


def show(table):
    table.print_schema()
    rows = list(table.execute().collect())
    for i, name in enumerate(table.get_schema().get_field_names()):
        print(name, [r[i] for r in rows])


@udf(result_type=DataTypes.DOUBLE(), func_type="pandas")
def fahrenheit(celsius):
    return celsius * 1.8 + 32


@udf(result_type="STRING", func_type="pandas")
def describe(series):
    return series.map(lambda value: f"{series.dtype} {type(value).__name__} {value}")


next_day = udf(lambda ts: ts + pd.Timedelta(days=1), result_type=DataTypes.TIMESTAMP(3), func_type="pandas")
label = udf(lambda city, n: city.str.upper() + n.astype(str), result_type="STRING", func_type="pandas")
path = Path("readings.csv").resolve()
path.write_text("oslo,1,-2.5,7,true,1.50,2024-01-05,2024-01-05 06:00:00.250\nlima,2,-,-,false,2.25,2024-01-06,-\n")
t_env.execute_sql(f"""
    CREATE TABLE readings (
        city STRING, id INT, celsius DOUBLE, wind INT, dry BOOLEAN, rain DECIMAL(4, 2), d DATE, ts TIMESTAMP(3)
    ) WITH ('connector' = 'filesystem', 'path' = '{path}', 'format' = 'csv', 'csv.null-literal' = '-')
""")
readings = t_env.from_path("readings")
show(readings.select(fahrenheit(col("celsius")), next_day(col("ts")), label(col("city"), col("id"))))
show(readings.select(*[describe(col(name)).alias(name) for name in readings.get_schema().get_field_names()]))
