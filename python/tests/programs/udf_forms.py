"""Every way to declare and call a scalar function."""

from pyflink.table import DataTypes, EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import call, col
from pyflink.table.udf import ScalarFunction, udf

t_env = TableEnvironment.create(EnvironmentSettings.in_batch_mode())
t_env.get_config().set("parallelism.default", "1")


def show(table):
    print(table.get_resolved_schema())
    for line in sorted(map(repr, table.execute().collect())):
        print(line)


@udf(result_type=DataTypes.STRING())
def initials(name):
    return None if name is None else "".join(word[0] for word in name.split())


def total(*amounts):
    return sum(amount or 0 for amount in amounts)


class Taxed(ScalarFunction):
    def open(self, function_context):
        self.rate = float(function_context.get_job_parameter("tax.rate", "0.25"))

    def eval(self, amount):
        return amount * (1 + self.rate)


double = udf(lambda n: n * 2, result_type="BIGINT")
add = udf(total, result_type=DataTypes.BIGINT(), name="add_up")
taxed = udf(Taxed(), input_types=[DataTypes.BIGINT()], result_type=DataTypes.DOUBLE())
t_env.create_temporary_function("initials", initials)
t_env.create_temporary_system_function("add_up", add)
bills = t_env.from_elements([("Ada King", 10, 2), ("Bo Li", 24, None), (None, 8, 1)], ["name", "net", "tip"])
show(bills.select(initials(bills.name), double(bills.net) + 1, add(bills.net, bills.tip, 100), taxed(bills.net)))
show(bills.where(double(col("net")) > 16).select(call("initials", col("name")), call(double, double(col("net")))))
show(t_env.sql_query(f"SELECT initials(name), add_up(net, tip) AS paid FROM {bills}"))
print(sorted(t_env.list_user_defined_functions()))
print(t_env.drop_temporary_function("initials"), t_env.drop_temporary_system_function("absent"))
