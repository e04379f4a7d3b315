"""Choosing, adding, dropping and renaming columns."""

from pyflink.common import Row
from pyflink.table import DataTypes, EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import call_sql, col, lit, range_, with_all_columns, with_columns, without_columns

t_env = TableEnvironment.create(EnvironmentSettings.in_batch_mode())
t_env.get_config().set("parallelism.default", "1")


def show(table):
    print(table.get_resolved_schema())
    for line in sorted(map(repr, table.execute().collect())):
        print(line)


staff = t_env.from_elements([(1, "Ada", "ops", 50), (2, "Bo", "dev", 70)]).alias("id", "name", "team", "pay")
show(staff.filter(staff.pay > 60).where(col("team") != "ops").select(col("*")))
show(staff.add_columns((staff.pay * 12).alias("yearly"), staff.name.upper_case))
show(staff.add_or_replace_columns((staff.pay + 5).alias("pay"), lit(True).alias("active")))
show(staff.drop_columns(staff.team, col("id")).rename_columns(col("pay").alias("salary")))
show(staff.select(with_columns(range_("name", "pay"))))
show(staff.select(with_columns(range_(1, 2), col("pay"))))
show(staff.select(without_columns(range_(2, 3))))
show(staff.select(with_all_columns()).alias("key"))
show(staff.select(staff.id + 1, staff.name, staff.pay.cast(DataTypes.STRING()), lit(7), call_sql("pay / 2")))
show(staff.select(staff.id.cast(DataTypes.INT()).cast(DataTypes.STRING()), staff.name.try_cast(DataTypes.INT())))

geo = DataTypes.ROW([DataTypes.FIELD("lat", DataTypes.DOUBLE()), DataTypes.FIELD("lon", DataTypes.DOUBLE())])
home = DataTypes.ROW([DataTypes.FIELD("city", DataTypes.STRING()), DataTypes.FIELD("geo", geo)])
person = DataTypes.ROW([DataTypes.FIELD("id", DataTypes.INT()), DataTypes.FIELD("home", home)])
nested = t_env.from_elements([Row(1, Row("Oslo", Row(59.9, 10.7)))], person)
show(nested.select(nested.home.flatten, nested.id + 1))
show(nested.select(nested.home.get("city"), nested.home.get("geo").get("lat"), nested.home.get(1)))
