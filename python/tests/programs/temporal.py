"""Date and time expressions."""

from pyflink.table import DataTypes, EnvironmentSettings, TableEnvironment
from pyflink.table.expression import TimeIntervalUnit, TimePointUnit
from pyflink.table.expressions import convert_tz, date_format, from_unixtime, lit, timestamp_diff, to_timestamp_ltz

t_env = TableEnvironment.create(EnvironmentSettings.in_batch_mode())
t_env.get_config().set("parallelism.default", "1")


def show(table):
    table.print_schema()
    rows = list(table.execute().collect())
    for i, name in enumerate(table.get_schema().get_field_names()):
        print(name, [r[i] for r in rows])


table = t_env.from_elements([("2024-02-29 13:45:10.250", "2023-12-31", 86400)], ["stamp", "birthday", "epoch"])
table = table.select(table.stamp.to_timestamp.alias("ts"), table.birthday.to_date.alias("d"), table.epoch)
ts, d, epoch = table.ts, table.d, table.epoch
show(table)
units = [TimeIntervalUnit.YEAR, TimeIntervalUnit.QUARTER, TimeIntervalUnit.WEEK, TimeIntervalUnit.MINUTE]
show(table.select(*[ts.extract(unit) for unit in units]))
show(table.select(ts.floor(TimeIntervalUnit.HOUR), ts.ceil(TimeIntervalUnit.DAY), d.floor(TimeIntervalUnit.MONTH)))
show(table.select(ts + lit(1).years, d + lit(2).months, d - lit(1).weeks, ts - lit(3).hours, ts + lit(5).millis))
show(
    table.select(
        date_format(ts, "dd/MM/yyyy HH:mm"), timestamp_diff(TimePointUnit.DAY, d.cast(DataTypes.TIMESTAMP(3)), ts)
    )
)
show(table.select(from_unixtime(epoch), to_timestamp_ltz(epoch, 0).cast(DataTypes.STRING()), ts.cast(DataTypes.DATE())))
show(table.select(lit("08:15:00").to_time, convert_tz(lit("2024-06-01 12:00:00"), lit("UTC"), lit("Europe/Oslo"))))
show(table.select(lit("2024-01-02 03:04:05").to_timestamp, d < lit("2024-01-01").to_date))
