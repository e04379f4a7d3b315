"""The Table API in Python.

python examples/revenue/with_table.py [explain]
"""

import sys

from flinkc.table import DataTypes, EnvironmentSettings, Schema, TableDescriptor, TableEnvironment
from flinkc.table.expressions import col

env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
schema = (
    Schema.new_builder()
    .column("currency", "STRING")
    .column("amount", DataTypes.DECIMAL(10, 2))
    .column("status", "STRING")
)
file = TableDescriptor.for_connector("filesystem").option("path", "examples/revenue/payments.csv").format("csv")
env.create_table("payments", file.schema(schema.build()).build())

revenue = (
    env.from_path("payments")
    .filter(col("status") == "paid")
    .group_by(col("currency"))
    .select(col("currency"), col("amount").sum.alias("revenue"), col("*").count.alias("payments"))
)

if "explain" in sys.argv:
    print(revenue.explain(), end="")
else:
    for row in revenue.execute().collect():
        print(f"{row.get_row_kind()}[{row[0]}, {row[1]}, {row[2]}]")
