"""The changes that streaming aggregations emit."""

from pyflink.table import EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import col

t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.get_config().set("parallelism.default", "1")


def show(table):
    print(table.get_resolved_schema())
    with table.execute().collect() as changes:
        for change in changes:
            print(change.get_row_kind(), change)


votes = t_env.from_elements([("ann", "tea"), ("bob", "jam"), ("cy", "tea"), ("ann", "tea")], ["voter", "choice"])
counts = votes.group_by(votes.choice).select(votes.choice, votes.voter.count.alias("n"))
show(counts)
show(counts.group_by(col("n")).select(col("n"), col("choice").count))
show(votes.distinct())
show(votes.select(votes.voter.count.distinct, votes.voter.first_value, votes.voter.last_value))
show(votes.group_by(votes.choice).select(votes.voter.list_agg("+"), votes.voter.array_agg))
counts.execute().print()
print([(change.get_row_kind().name, repr(change)) for change in counts.execute().collect()])
