"""Grouping and distinct on a bounded table."""

from pyflink.table import DataTypes, EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import col, lit

t_env = TableEnvironment.create(EnvironmentSettings.in_batch_mode())
t_env.get_config().set("parallelism.default", "1")


def show(table):
    print(table.get_resolved_schema())
    for line in sorted(map(repr, table.execute().collect())):
        print(line)


sales = t_env.from_elements(
    [("north", "tea", 4), ("north", "tea", 4), ("north", "jam", 9), ("south", "jam", 2), ("south", "oat", None)],
    ["shop", "item", "qty"],
)
shop, item, qty = sales.shop, sales.item, sales.qty
by_shop = sales.group_by(shop)
show(by_shop.select(shop, qty.sum, qty.sum0, qty.count, qty.avg, qty.min, item.max, lit(1).count))
show(by_shop.select(qty.sum + 1, shop.upper_case, (qty.max - qty.min).alias("spread"), qty.sum))
show(by_shop.select(shop, item.count.distinct, qty.sum.distinct.alias("once")))
show(by_shop.select(shop, qty.sum.alias("total")).where(col("total") > 5))
show(sales.group_by((qty % 2).alias("odd")).select(col("odd"), item.count))
real = qty.cast(DataTypes.DOUBLE())
show(sales.select(real.stddev_pop.round(3), real.stddev_samp.round(3), real.var_pop.round(3), real.var_samp.round(3)))
show(sales.select(shop, item).distinct())
