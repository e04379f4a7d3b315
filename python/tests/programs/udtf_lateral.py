"""Table functions in lateral joins."""

from pyflink.table import DataTypes, EnvironmentSettings, TableEnvironment
from pyflink.table.expressions import col
from pyflink.table.udf import TableFunction, udtf

t_env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
t_env.get_config().set("parallelism.default", "1")


def show(table):
    print(table.get_resolved_schema())
    with table.execute().collect() as changes:
        for change in changes:
            print(change.get_row_kind(), change)


@udtf(result_types=[DataTypes.STRING(), DataTypes.INT()])
def words(line):
    for word in line.split():
        yield word, len(word)


class Countdown(TableFunction):
    def eval(self, n):
        return range(n, 0, -1) if n else None


countdown = udtf(Countdown(), result_types="BIGINT")
notes = t_env.from_elements([(2, "buy oat milk"), (0, ""), (1, "call home")], ["id", "line"])
show(notes.join_lateral(words(notes.line).alias("word", "size")).select(col("id"), col("word"), col("size")))
show(notes.left_outer_join_lateral(words(notes.line)))
show(notes.join_lateral(countdown(notes.id).alias("n"), col("n") == col("id")))
t_env.create_temporary_function("words", words)
t_env.create_temporary_view("notes", notes)
show(t_env.sql_query("SELECT id, w FROM notes LEFT JOIN LATERAL TABLE(words(line)) AS t(w, n) ON TRUE"))
