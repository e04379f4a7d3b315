"""Every way to write to a table."""

from pathlib import Path

from pyflink.table import EnvironmentSettings, TableDescriptor, TableEnvironment

t_env = TableEnvironment.create(EnvironmentSettings.in_batch_mode())
t_env.get_config().set("parallelism.default", "1")

for name in ("small", "large", "everything"):
    t_env.execute_sql(f"""
        CREATE TABLE `{name}_orders` (id BIGINT, amount DOUBLE)
        WITH ('connector' = 'filesystem', 'path' = '{Path(name).resolve()}', 'format' = 'csv')
    """)
orders = t_env.from_elements([(1, 4.5), (2, 120.0), (3, None)], ["id", "amount"])
result = t_env.execute_sql("INSERT INTO everything_orders VALUES (0, 1.0)")
result.wait()
print(result.get_result_kind(), result.get_resolved_schema().get_column_names())
orders.execute_insert("everything_orders", overwrite=True).wait()

statements = t_env.create_statement_set()
statements.add_insert("small_orders", orders.where(orders.amount < 100))
statements.add_insert_sql(f"INSERT INTO large_orders SELECT * FROM {orders} WHERE amount >= 100")
statements.execute().wait()

export = TableDescriptor.for_connector("filesystem").option("path", str(Path("export").resolve())).format("json")
t_env.from_path("large_orders").execute_insert(export.build()).wait()
for name in ("small", "large", "everything", "export"):
    print(name, sorted(line for part in Path(name).glob("part-*") for line in part.read_text().splitlines()))
