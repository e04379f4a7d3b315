"""An aggregate function whose state is in a ListView and a MapView."""

from pyflink.common import Row
from pyflink.table import DataTypes, EnvironmentSettings, ListView, MapView, TableEnvironment
from pyflink.table.expressions import call, col
from pyflink.table.udf import AggregateFunction, udaf

t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.get_config().set("parallelism.default", "1")
# Python aggregates emit after each bundle, so its size decides the changelog.
t_env.get_config().set("python.fn-execution.bundle.size", "1")


class Journey(AggregateFunction):
    def create_accumulator(self):
        return Row(ListView(), MapView())

    def accumulate(self, acc, page):
        acc[0].add(page)
        acc[1][page] = acc[1][page] + 1 if page in acc[1] else 1

    def get_value(self, acc):
        return f"{'>'.join(acc[0].get())} {sorted(acc[1].items())}"

    def get_result_type(self):
        return DataTypes.STRING()

    def get_accumulator_type(self):
        return DataTypes.ROW(
            [
                DataTypes.FIELD("pages", DataTypes.LIST_VIEW(DataTypes.STRING())),
                DataTypes.FIELD("counts", DataTypes.MAP_VIEW(DataTypes.STRING(), DataTypes.INT())),
            ]
        )


visits = t_env.from_elements([(1, "home"), (1, "cart"), (2, "help"), (1, "home")], ["visitor", "page"])
journeys = visits.group_by(col("visitor")).select(col("visitor"), call(udaf(Journey()), col("page")))
journeys.print_schema()
for change in journeys.execute().collect():
    print(change.get_row_kind(), repr(change))
