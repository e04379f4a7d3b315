"""An aggregate function over an updating table."""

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


class Mean(AggregateFunction):
    def create_accumulator(self):
        return Row(0, 0)

    def accumulate(self, acc, value):
        acc[0] += value
        acc[1] += 1

    def retract(self, acc, value):
        acc[0] -= value
        acc[1] -= 1

    def get_value(self, acc):
        return acc[0] / acc[1] if acc[1] else None


mean = udaf(Mean(), result_type="DOUBLE", accumulator_type="ROW<total BIGINT, n BIGINT>")
t_env.create_temporary_function("mean", mean)
goals = t_env.from_elements([("red", 2), ("blue", 5), ("red", 4), ("red", 2)], ["team", "goals"])
show(goals.group_by(goals.team).select(goals.team, mean(goals.goals), goals.goals.max))
show(goals.group_by(goals.team).select(goals.goals.sum.alias("total")).select(mean(col("total")).alias("mean")))
show(t_env.sql_query(f"SELECT mean(DISTINCT goals), mean(goals) FILTER (WHERE team = 'red') FROM {goals}"))
