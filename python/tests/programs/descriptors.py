"""Tables declared with Schema and TableDescriptor."""

import json
from pathlib import Path

from pyflink.table import DataTypes, EnvironmentSettings, FormatDescriptor, Schema, TableDescriptor, TableEnvironment
from pyflink.table.expressions import col

t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.get_config().set("parallelism.default", "1")

path = Path("orders.json").resolve()
orders = [{"id": i, "qty": i + 1, "price": 2.5, "ts": f"2024-03-01 09:00:0{i}"} for i in range(3)]
path.write_text("".join(json.dumps(order) + "\n" for order in orders) + "not json\n")
schema = (
    Schema.new_builder()
    .column("id", DataTypes.BIGINT().not_null())
    .column("qty", "INT")
    .column("price", DataTypes.DECIMAL(6, 2))
    .column("ts", DataTypes.TIMESTAMP(3))
    .column_by_expression("cost", "qty * price")
    .column_by_expression("next_id", col("id") + 1)
    .watermark("ts", "ts - INTERVAL '5' SECOND")
    .primary_key("id")
    .build()
)
json_format = FormatDescriptor.for_format("json").option("ignore-parse-errors", "true").build()
source = (
    TableDescriptor.for_connector("filesystem")
    .schema(schema)
    .option("path", str(path))
    .format(json_format)
    .comment("web orders")
    .build()
)
print(sorted(source.get_options()), source.get_comment())
t_env.create_table("orders", source)
t_env.execute_sql("DESCRIBE orders").print()
table = t_env.from_path("orders")
table.print_schema()
print(table.get_schema())
print(table.get_resolved_schema().get_column_names(), table.get_resolved_schema().get_column_count())
t_env.from_descriptor(source).select(col("next_id"), col("cost"), col("ts")).execute().print()
