"""Arithmetic, logic and literals."""

from decimal import Decimal

from pyflink.table import DataTypes, EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import and_, atan2, call, coalesce, if_then_else, lit, not_, null_of, or_, pi

t_env = TableEnvironment.create(EnvironmentSettings.in_batch_mode())
t_env.get_config().set("parallelism.default", "1")


def show(table):
    table.print_schema()
    rows = list(table.execute().collect())
    for i, name in enumerate(table.get_schema().get_field_names()):
        print(name, [r[i] for r in rows])


table = t_env.from_elements([(7, 0.25), (-3, 4.0), (None, None)], ["n", "x"])
n, x = table.n, table.x
show(table.select(n + 1, 10 - n, n * x, n / 2, n / 2.0, n % 4, n**2, -n, abs(n), n.sign, n.bin, n.hex))
show(table.select(x.sqrt, x.floor(), x.ceil(), x.round(1), x.truncate(1), (x * pi()).round(4)))
curves = [x.exp, x.ln, x.log10, x.log2, x.log(2.0), x.sin, x.cos, x.tan, x.atan, x.tanh, x.degrees, atan2(x, n)]
show(table.select(*[curve.round(6) for curve in curves]))
show(table.select(n.between(0, 9), n.not_between(0, 9), n.is_null, (n > 0).is_not_true, ~(n > 0), (n > 0) | (x > 1)))
show(table.select((n > 0).then("up", "down"), if_then_else(n.is_null, 0, n), n.if_null(0), coalesce(x, 9.5)))
show(table.select(and_(n > 0, x > 0, x < 1), or_(n == 7, n.is_null), not_(n >= 7), call("greatest", n, 0)))
one = t_env.from_elements([(1,)])
show(one.select(lit(1), lit(2**40), lit(1.5), lit("abc"), lit(True), lit(Decimal("1.50")), null_of(DataTypes.INT())))
show(
    one.select(lit(1, DataTypes.INT().not_null()), lit("12").cast(DataTypes.INT()), lit("x").try_cast(DataTypes.INT()))
)
