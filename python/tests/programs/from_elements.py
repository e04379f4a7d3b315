"""Tables from Python values."""

from datetime import date, datetime, time
from decimal import Decimal

from pyflink.common import Row
from pyflink.table import DataTypes, EnvironmentSettings, TableEnvironment

t_env = TableEnvironment.create(EnvironmentSettings.in_batch_mode())
t_env.get_config().set("parallelism.default", "1")


def show(table):
    print(table.get_resolved_schema())
    for line in sorted(map(repr, table.execute().collect())):
        print(line)


show(t_env.from_elements([(1, "a", 1.5, True), (2, None, None, False)]))
show(t_env.from_elements([[1, "a"], [2, "b"]], ["id"]))
show(t_env.from_elements([{"name": "Ada", "age": 36}, {"name": "Bo", "age": None}]))
person = DataTypes.ROW([DataTypes.FIELD("name", DataTypes.STRING()), DataTypes.FIELD("age", DataTypes.INT())])
show(t_env.from_elements([Row(name="Ada", age=36), Row("Bo", 4), {"age": 9, "name": "Cy"}], person))
moments = t_env.from_elements([(date(2024, 2, 29), time(8, 30), datetime(2024, 2, 29, 8, 30, 1, 250000))])
moments.print_schema()
# PyFlink cannot collect the TIMESTAMP_LTZ that it infers for a datetime.
moments.execute().print()
show(t_env.from_elements([(Decimal("1.25"), bytearray(b"ab"), [1, 2], {"k": 0.5}, (1, "x"))]))
kind = DataTypes.ROW(
    [
        DataTypes.FIELD("id", DataTypes.TINYINT()),
        DataTypes.FIELD("weight", DataTypes.FLOAT()),
        DataTypes.FIELD("price", DataTypes.DECIMAL(8, 2)),
        DataTypes.FIELD("sold", DataTypes.TIMESTAMP(3)),
        DataTypes.FIELD("tags", DataTypes.ARRAY(DataTypes.STRING())),
    ]
)
show(
    t_env.from_elements(
        [(1, 1.1, Decimal("9.5"), datetime(2024, 1, 2, 3, 4), ["new", "red"]), (2, None, None, None, None)], kind
    )
)
try:
    t_env.from_elements([("one", 1.0, None, None, None)], kind)
except TypeError as error:
    print(type(error).__name__)
