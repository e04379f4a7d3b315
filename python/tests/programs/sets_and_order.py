"""Set operations, membership and ordering."""

from pyflink.table import EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import col

t_env = TableEnvironment.create(EnvironmentSettings.in_batch_mode())
t_env.get_config().set("parallelism.default", "1")


def show(table):
    print(table.get_resolved_schema())
    for line in sorted(map(repr, table.execute().collect())):
        print(line)


monday = t_env.from_elements([("tea", 1), ("tea", 1), ("tea", 1), ("jam", 2), ("oat", None)], ["item", "qty"])
tuesday = t_env.from_elements([("tea", 1), ("tea", 1), ("fig", 5)], ["product", "n"])
show(monday.union(tuesday))
show(monday.union_all(tuesday))
show(monday.intersect(tuesday))
show(monday.intersect_all(tuesday))
show(monday.minus(tuesday))
show(monday.minus_all(tuesday))
show(monday.where(monday.item.in_(tuesday.select(tuesday.product))))
show(monday.where(monday.item.in_("jam", "oat")))

ranked = monday.union(tuesday).order_by(col("qty").desc, col("item").asc)
for page in (
    ranked,
    ranked.fetch(2),
    ranked.offset(1).fetch(2),
    ranked.limit(1, 3),
    monday.order_by(monday.qty).limit(2),
):
    print([str(line) for line in page.execute().collect()])
