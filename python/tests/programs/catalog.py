"""DDL, views and listings."""

from pyflink.table import EnvironmentSettings, TableEnvironment

t_env = TableEnvironment.create(EnvironmentSettings.in_batch_mode())
t_env.get_config().set("parallelism.default", "1")

result = t_env.execute_sql(
    "CREATE TABLE stock (sku STRING NOT NULL, qty INT) WITH ('connector' = 'datagen', 'number-of-rows' = '3')"
)
print(result.get_result_kind(), result.get_job_client())
result.print()
prices = t_env.from_elements([("tea", 3), ("jam", 5)], ["sku", "price"])
t_env.create_temporary_view("prices", prices)
t_env.execute_sql("CREATE VIEW empty_shelves AS SELECT sku FROM stock WHERE qty = 0")
print(t_env.list_tables(), t_env.list_views(), t_env.list_temporary_tables(), t_env.list_temporary_views())
t_env.execute_sql("SHOW TABLES").print()
t_env.execute_sql("DESCRIBE stock").print()
print(list(t_env.execute_sql("DESCRIBE prices").collect()))
result = t_env.execute_sql("SELECT sku, price * 2 FROM prices ORDER BY sku")
print(result.get_result_kind(), result.get_resolved_schema().get_column_names(), list(result.collect()))
t_env.sql_query(f"SELECT MAX(price) AS top FROM {prices.where(prices.price < 5)}").execute().print()
print(t_env.drop_temporary_view("prices"), t_env.drop_temporary_view("prices"), t_env.drop_temporary_table("stock"))
t_env.execute_sql("CREATE DATABASE archive")
t_env.use_database("archive")
print(t_env.list_catalogs(), sorted(t_env.list_databases()), t_env.get_current_database(), t_env.list_tables())
t_env.execute_sql("SHOW TABLES").print()
