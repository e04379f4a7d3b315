"""Array, map, row and JSON expressions."""

from pyflink.table import DataTypes, EnvironmentSettings, TableEnvironment
from pyflink.table.expression import JsonQueryWrapper, JsonType
from pyflink.table.expressions import (
    array,
    call,
    call_sql,
    json_string,
    lit,
    map_,
    map_from_arrays,
    row,
)

t_env = TableEnvironment.create(EnvironmentSettings.in_batch_mode())
t_env.get_config().set("parallelism.default", "1")


def show(table):
    table.print_schema()
    rows = list(table.execute().collect())
    for i, name in enumerate(table.get_schema().get_field_names()):
        print(name, [r[i] for r in rows])


table = t_env.from_elements([([3, 1, 3], {"k": 1}, '{"who": "Ada", "n": 4, "tags": ["a", "b"]}')], ["a", "m", "doc"])
a, m, doc = table.a, table.m, table.doc
# Several array methods and JSON constructors fail in PyFlink, so those go through call and call_sql.
three = lit(3).cast(DataTypes.BIGINT())
show(
    table.select(a.at(1), a.cardinality, a.array_contains(three), a.array_position(three), a.array_max(), a.array_min())
)
show(
    table.select(call("array_distinct", a), call("array_sort", a), call("array_slice", a, 1, 2), a.array_remove(three))
)
show(
    table.select(
        a.array_append(three), call("array_concat", a, a), a.array_union(a), call("array_join", array("x", "y"), "-")
    )
)
show(table.select(m.at("k"), m.at("z"), m.map_keys, m.map_values, m.map_entries, m.cardinality))
show(table.select(array(1, 2), array(7).element, map_("a", 1), row(1, "x"), map_from_arrays(array("k"), array(2))))
show(
    table.select(
        doc.is_json(JsonType.OBJECT), doc.json_exists("$.who"), doc.json_value("$.who"), doc.json_query("$.tags")
    )
)
show(
    table.select(
        doc.json_value("$.n", DataTypes.INT()),
        doc.json_query("$.n", wrapping_behavior=JsonQueryWrapper.UNCONDITIONAL_ARRAY),
    )
)
show(
    table.select(
        call_sql("JSON_OBJECT('a' VALUE a)"),
        call_sql("JSON_ARRAY(1, 'x')"),
        json_string(m),
    )
)
