"""A table aggregate function in flat_aggregate."""

from pyflink.common import Row
from pyflink.table import EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import col
from pyflink.table.udf import TableAggregateFunction, udtaf

t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.get_config().set("parallelism.default", "1")
# Python aggregates emit after each bundle, so its size decides the changelog.
t_env.get_config().set("python.fn-execution.bundle.size", "1")


def show(table):
    print(table.get_resolved_schema())
    with table.execute().collect() as changes:
        for change in changes:
            print(change.get_row_kind(), change)


class Podium(TableAggregateFunction):
    def create_accumulator(self):
        return []

    def accumulate(self, acc, lap):
        acc.append(lap if isinstance(lap, int) else lap.seconds)
        acc.sort()
        del acc[2:]

    def emit_value(self, acc):
        for place, seconds in enumerate(acc, 1):
            yield Row(place, seconds)


podium = udtaf(Podium(), result_type="ROW<place INT, best BIGINT>", accumulator_type="ARRAY<BIGINT>")
laps = t_env.from_elements([("spa", 107), ("monza", 81), ("spa", 104), ("spa", 105)], ["track", "seconds"])
show(laps.group_by(laps.track).flat_aggregate(podium).select(col("*")))
show(laps.flat_aggregate(podium(laps.seconds).alias("p", "s")).select(col("p"), col("s")))
