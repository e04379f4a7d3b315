"""The row-based aggregate with a general function."""

from pyflink.common import Row
from pyflink.table import EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import col
from pyflink.table.udf import AggregateFunction, udaf

t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.get_config().set("parallelism.default", "1")
# Python aggregates emit after each bundle, so its size decides the changelog.
t_env.get_config().set("python.fn-execution.bundle.size", "1")


def show(table):
    print(table.get_resolved_schema())
    with table.execute().collect() as changes:
        for change in changes:
            print(change.get_row_kind(), change)


class Tally(AggregateFunction):
    def create_accumulator(self):
        return [0, 0]

    def accumulate(self, acc, sale):
        acc[0] += 1
        acc[1] += sale if isinstance(sale, int) else sale["amount"]

    def get_value(self, acc):
        return Row(*acc)


tally = udaf(Tally(), result_type="ROW<n BIGINT, total BIGINT>", accumulator_type="ARRAY<BIGINT>")
sales = t_env.from_elements([("north", 4), ("south", 9), ("north", 6)], ["shop", "amount"])
show(sales.group_by(sales.shop).aggregate(tally).select(col("*")))
show(sales.aggregate(tally(sales.amount).alias("sales", "takings")).select(col("takings") / col("sales")))
