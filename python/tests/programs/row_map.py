"""The row-based map and flat_map."""

import pandas as pd
from pyflink.common import Row
from pyflink.table import DataTypes, EnvironmentSettings, TableEnvironment
from pyflink.table.udf import udf, udtf

t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.get_config().set("parallelism.default", "1")


def show(table):
    print(table.get_resolved_schema())
    with table.execute().collect() as changes:
        for change in changes:
            print(change.get_row_kind(), change)


@udf(result_type="ROW<item STRING, seen STRING>")
def whole(line):
    return Row(line.item.title(), f"{line!r} {line[1]} {line['price']}")


@udf(result_type="ROW<item STRING, cost DOUBLE>", func_type="pandas")
def costs(frame):
    return pd.concat([frame["item"], frame.qty * frame.price], axis=1)


@udtf(result_types=["STRING", "INT"])
def units(line):
    for i in range(line.qty):
        yield line.item, i


pair = udf(lambda qty, price: Row(qty + 1, price / 2), result_type="ROW<more BIGINT, half DOUBLE>")
letters = udtf(lambda item: list(item[:2]), result_types=DataTypes.STRING())
basket = t_env.from_elements([("tea", 2, 3.5), ("jam", 1, 4.25)], ["item", "qty", "price"])
show(basket.map(whole))
show(basket.map(pair(basket.qty, basket.price)))
show(basket.map(costs).alias("what", "cost"))
show(basket.flat_map(units))
show(basket.flat_map(letters(basket.item)).alias("letter"))
