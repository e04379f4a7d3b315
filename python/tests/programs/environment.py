"""Settings and configuration."""

from pyflink.common import Configuration
from pyflink.table import EnvironmentSettings, StreamTableEnvironment, TableEnvironment

config = Configuration()
config.set_string("parallelism.default", "1")
config.set_integer("table.display.max-column-width", 12)
settings = EnvironmentSettings.new_instance().in_streaming_mode().with_configuration(config).build()
print(settings.is_streaming_mode(), EnvironmentSettings.in_batch_mode().is_streaming_mode())
print(sorted(config.to_dict().items()), config.contains_key("pipeline.name"))

t_env = StreamTableEnvironment.create(environment_settings=settings)
table_config = t_env.get_config()
table_config.set("pipeline.name", "nightly").set("table.exec.state.ttl", "1 h")
print(table_config.get("pipeline.name", "unnamed"), table_config.get("no.such.key", "fallback"))
print(table_config.get_configuration().get_string("parallelism.default", ""))
print(table_config.get_idle_state_retention())
table_config.set_local_timezone("Asia/Tokyo")
print(table_config.get_local_timezone())
t_env.sql_query("SELECT TO_TIMESTAMP_LTZ(0, 3) AS epoch, 'a rather long remark' AS remark").execute().print()

settings = (
    EnvironmentSettings.new_instance()
    .in_batch_mode()
    .with_built_in_catalog_name("shop")
    .with_built_in_database_name("sales")
    .build()
)
batch_env = TableEnvironment.create(settings)
print(batch_env.get_current_catalog(), batch_env.get_current_database())
