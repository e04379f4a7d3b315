"""Data types, as Python and as the planner show them."""

from pyflink.table import DataTypes, EnvironmentSettings, Schema, TableDescriptor, TableEnvironment

t_env = TableEnvironment.create(EnvironmentSettings.in_batch_mode())
t_env.get_config().set("parallelism.default", "1")

point = DataTypes.ROW([DataTypes.FIELD("x", DataTypes.DOUBLE()), DataTypes.FIELD("y", DataTypes.DOUBLE())])
types = [
    DataTypes.BOOLEAN(),
    DataTypes.TINYINT(),
    DataTypes.SMALLINT(),
    DataTypes.INT(nullable=False),
    DataTypes.BIGINT().not_null(),
    DataTypes.FLOAT(),
    DataTypes.DOUBLE(),
    DataTypes.DECIMAL(10, 2),
    DataTypes.CHAR(3),
    DataTypes.VARCHAR(20),
    DataTypes.STRING(),
    DataTypes.BINARY(2),
    DataTypes.VARBINARY(8),
    DataTypes.BYTES(),
    DataTypes.DATE(),
    DataTypes.TIME(),
    DataTypes.TIMESTAMP(3),
    DataTypes.TIMESTAMP(),
    DataTypes.TIMESTAMP_LTZ(3),
    DataTypes.ARRAY(point),
    DataTypes.MULTISET(DataTypes.INT()),
    DataTypes.MAP(DataTypes.STRING(), DataTypes.ARRAY(DataTypes.INT())),
    point,
]
for data_type in types:
    print(data_type, "|", repr(data_type))
print(point.field_names(), point.field_types(), point["x"], len(point))
print(DataTypes.INT() == DataTypes.INT(), DataTypes.INT() == DataTypes.INT().not_null())

schema = Schema.new_builder().from_fields([f"c{i}" for i in range(len(types))], types).build()
t_env.create_temporary_table("samples", TableDescriptor.for_connector("datagen").schema(schema).build())
samples = t_env.from_path("samples")
samples.print_schema()
print(samples.get_schema())
print(samples.get_schema().get_field_count(), repr(samples.get_schema().get_field_data_type("c7")))
print([str(data_type) for data_type in samples.get_resolved_schema().get_column_data_types()])
