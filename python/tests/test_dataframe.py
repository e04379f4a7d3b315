"""The methods that make one frame of another."""

import math
from datetime import datetime, timedelta
from decimal import Decimal

import pytest
from conftest import values

import flinkc.dataframe as fd
from flinkc.dataframe import col, lit


@pytest.fixture
def people():
    return fd.from_records([("ann", "x", 30), ("bob", "x", 20), ("cy", "y", None)], ["name", "team", "age"])


def test_select(people):
    chosen = people.select("name", (people.age + 1).alias("next"), double=col("age") * 2, one=1)
    assert chosen.columns == ["name", "next", "double", "one"]
    assert values(chosen) == [("ann", 31, 60, 1), ("bob", 21, 40, 1), ("cy", None, None, 1)]
    assert people.columns == ["name", "team", "age"]


def test_filter_and_where(people):
    def names(frame):
        return [row[0] for row in values(frame)]

    assert names(people.filter(people.age > 25)) == ["ann"]
    assert names(people.where("age < 25")) == ["bob"]
    assert names(people.filter(lambda it: it.age > 0, col("name") != "ann", team="x")) == ["bob"]
    assert names(people.filter(age=None)) == ["cy"]
    assert names(people[people.team == "y"]) == ["cy"]


def test_with_column_and_with_columns(people):
    changed = people.with_column("team", people.team.upper_case).with_columns(lit(1).alias("one"), age=people.age + 1)
    assert changed.columns == ["name", "team", "age", "one"]
    assert values(changed)[0] == ("ann", "X", 31, 1)


def test_drop_columns_and_drop(people):
    assert people.drop_columns("team", people.age).columns == ["name"]
    assert people.drop("team", "other", strict=False).columns == ["name", "age"]
    with pytest.raises(Exception, match="other"):
        people.drop("other")


def test_rename_columns_and_rename(people):
    assert people.rename_columns({"age": "years"}).columns == ["name", "team", "years"]
    assert people.rename(str.upper).columns == ["NAME", "TEAM", "AGE"]
    assert people.rename("name", "team", "team", "name").columns == ["team", "name", "age"]
    assert people.rename(mapping={"age": "a b"}).columns == ["name", "team", "a b"]


def test_drop_duplicates_distinct_and_unique(people):
    assert values(people.select("team").distinct()) == [("x",), ("y",)]
    assert values(people.drop_duplicates("team").select("name")) == [("ann",), ("cy",)]
    assert values(people.unique(["team"], keep="last").select("name")) == [("bob",), ("cy",)]
    assert values(people.drop_duplicates("team", order_by="age").select("name")) == [("bob",), ("cy",)]
    one = people.with_column("one", 1)
    assert values(one.drop_duplicates("one", order_by="age", nulls_first=True).select("name")) == [("cy",)]


def test_top_n(people):
    assert values(people.top_n(1, order_by="age").select("name")) == [("bob",)]
    assert values(people.top_n(1, order_by="age", nulls_first=True).select("name")) == [("cy",)]
    oldest = people.top_n(1, partition_by="team", order_by="age", descending=True)
    assert values(oldest) == [("ann", "x", 30), ("cy", "y", None)]


def test_sort_limit_head_and_offset(batch_mode, people):
    def names(frame):
        return [row["name"] for row in frame.to_list()]

    assert names(people.sort("age")) == ["bob", "ann", "cy"]
    assert names(people.sort("age", descending=True, nulls_first=False)) == ["ann", "bob", "cy"]
    assert names(people.sort(["team", "name"], descending=[False, True])) == ["bob", "ann", "cy"]
    assert names(people.sort("name").limit(2)) == ["ann", "bob"]
    assert names(people.sort("name").offset(1).head(1)) == ["bob"]


def test_group_by_and_agg(people):
    grouped = people.group_by("team")
    assert isinstance(grouped, fd.GroupedDataFrame)
    totals = grouped.agg(people.age.sum.alias("total"), count=col("*").count(), oldest=people.age.max())
    assert totals.columns == ["team", "total", "count", "oldest"]
    assert values(totals) == [("x", 50, 2, 30), ("y", None, 1, None)]
    assert values(people.agg(total=people.age.sum)) == [(50,)]
    assert values(people.group_by((people.age > 25).alias("age")).agg(most=people.age.max)) == [
        (False, 20),
        (None, None),
        (True, 30),
    ]


@pytest.mark.parametrize(
    ("how", "expected"),
    [
        ("inner", [(2, "b", "B")]),
        ("left", [(1, "a", None), (2, "b", "B")]),
        ("right", [(2, "b", "B"), (3, None, "C")]),
        ("full", [(1, "a", None), (2, "b", "B"), (3, None, "C")]),
        ("outer", [(1, "a", None), (2, "b", "B"), (3, None, "C")]),
        ("semi", [(2, "b")]),
        ("anti", [(1, "a")]),
    ],
)
def test_join(how, expected):
    left, right = fd.from_dict({"id": [1, 2], "l": ["a", "b"]}), fd.from_dict({"id": [2, 3], "r": ["B", "C"]})
    assert values(left.join(right, on="id", how=how)) == expected


def test_join_by_other_names_by_a_condition_and_across():
    left, right = fd.from_dict({"a": [1, 2]}), fd.from_dict({"b": [2, 3]})
    assert values(left.join(right, left_on="a", right_on="b")) == [(2, 2)]
    assert values(left.join(right, on=left.a + 2 == right.b)) == [(1, 3)]
    assert len(values(left.join(right, how="cross"))) == 4
    with pytest.raises(Exception, match="`n`"):
        left.with_column("n", 1).join(right.with_column("n", 2), left_on="a", right_on="b")


def test_join_lateral():
    words = fd.udtf(lambda text: text.split(), return_dtype=str)
    lines = fd.from_dict({"text": ["a b", ""]})
    call = words(lines.text).alias("word")
    assert values(lines.join_lateral(call)) == [("a b", "a"), ("a b", "b")]
    assert values(lines.join_lateral(call, on=col("word") == "b")) == [("a b", "b")]
    assert values(lines.join_lateral(call, ignore_empty=False))[0] == ("", None)


def test_explode():
    frame = fd.from_records([(1, [1, 2], ["a"], {"k": 1}), (2, [], [], {})], ["id", "xs", "ys", "m"])
    assert values(frame.select("id", "xs").explode("xs")) == [(1, 1), (1, 2), (2, None)]
    kept = frame.select("xs", "id").explode("xs", output_column="x", ignore_empty_and_null=True)
    assert (kept.columns, values(kept)) == (["x", "id"], [(1, 1), (2, 1)])
    assert values(frame.drop("m").explode(["xs", "ys"])) == [(1, 1, "a"), (1, 2, None), (2, None, None)]
    assert frame.select("m").explode("m").to_list()[0] == {"key": "k", "value": 1}


@pytest.mark.parametrize("mode", ["batch", "streaming"])
def test_set_operations(mode):
    fd.config.set("execution.runtime-mode", mode)
    left, right = fd.from_dict({"a": [1, 1, 1, 2]}), fd.from_dict({"b": [1, 1, 3]})

    def numbers(frame):
        return [number for (number,) in values(frame)]

    assert numbers(left.union(right)) == [1, 2, 3]
    assert numbers(left.union_all(right)) == [1, 1, 1, 1, 1, 2, 3]
    assert numbers(left.intersect(right)) == [1]
    assert numbers(left.intersect_all(right)) == [1, 1]
    assert numbers(left.minus(right)) == [2]
    assert numbers(left.minus_all(right)) == [1, 2]


def test_tumble_hop_cumulate_and_session():
    start, minute = datetime(2024, 1, 1), timedelta(minutes=1)
    rows = [("a", start), ("a", start + minute), ("b", start + 5 * minute)]
    clicks = fd.from_records(rows, ["who", "ts"], watermark=("ts", "ts"))

    def counts(frame):
        assert frame.columns == ["who", "ts", "window_start", "window_end", "window_time"]
        found = values(frame.group_by("window_start", "window_end").agg(n=col("*").count))
        return sorted(((begin - start) // minute, (end - start) // minute, n) for begin, end, n in found)

    assert counts(clicks.tumble(on="ts", size=4 * minute)) == [(0, 4, 2), (4, 8, 1)]
    assert counts(clicks.hop(on="ts", slide=4 * minute, size=8 * minute)) == [(-4, 4, 2), (0, 8, 3), (4, 12, 1)]
    assert counts(clicks.cumulate(on="ts", step=4 * minute, size=8 * minute)) == [(0, 4, 2), (0, 8, 3)]
    assert counts(clicks.session(on="ts", gap=2 * minute)) == [(0, 3, 2), (5, 7, 1)]
    sessions = clicks.session(on="ts", gap=9 * minute, partition_by="who")
    assert values(sessions.group_by("who", "window_start", "window_end").agg(n=col("*").count).select("n")) == [
        (1,),
        (2,),
    ]


def test_over_with_preceding_and_following(batch_mode):
    frame = fd.from_dict({"n": [1, 2, 4]})
    around = frame.n.sum.over(order_by="n", rows=(fd.preceding(1), fd.following(1)))
    below = frame.n.sum.over(order_by="n", range=(fd.preceding(1), fd.following(0)))
    assert values(frame.with_columns(around=around, below=below)) == [(1, 3, 1), (2, 7, 3), (4, 6, 4)]
    with pytest.raises(ValueError, match="swap its ends"):
        frame.n.sum.over(order_by="n", rows=(fd.following(None), 0))


def test_a_later_optional_argument_keeps_its_place():
    frame = fd.from_records([([2, None, 1], "a:1,b:2")], ["items", "text"])
    chosen = frame.select(col("items").array_sort(null_first=False), col("text").str_to_map(key_value_delimiter=":"))
    assert values(chosen) == [([1, 2, None], {"a": "1", "b": "2"})]


def test_proctime():
    frame = fd.from_dict({"n": [1, 2]}).with_column("now", fd.proctime())
    assert values(frame.select(total=frame.n.sum.over(order_by="now"))) == [(1,), (3,)]


def test_nulls_and_nans():
    frame = fd.from_records([(1.5, "a", 1), (math.nan, None, 2), (None, "c", None)], ["x", "s", "n"])
    assert values(frame.drop_null().select("n")) == [(1,)]
    assert values(frame.drop_null(["x"]).select("n")) == [(1,), (2,)]
    assert values(frame.drop_nan().select("s")) == [("a",), ("c",)]
    assert frame.fill_null("?").to_list()[1]["s"] == "?"
    assert frame.fill_null(0).to_list()[2] == {"x": 0.0, "s": "c", "n": 0}
    assert frame.fill_null(0, subset="n").to_list()[2] == {"x": None, "s": "c", "n": 0}
    assert [row["x"] for row in frame.fill_nan(-1.0).to_list()] == [1.5, -1.0, None]


def test_pipe_items_and_attributes(people):
    assert people.pipe(lambda frame, n, step: frame.select(older=frame["age"] + n + step), 1, step=2).columns == [
        "older"
    ]
    assert people[["age", "name"]].columns == ["age", "name"]
    assert people.schema.get_column_names() == people.columns
    assert isinstance(people, fd.DataFrame) and "age" in dir(people)
    with pytest.raises(AttributeError, match="its columns are name, team, age"):
        _ = people.aeg


def test_lit_takes_a_type(people):
    row = people.select(a=lit(Decimal("1.5"), fd.DataType.decimal(5, 2)), b=lit(None, fd.DataType.int8())).take(1)
    assert row == [{"a": Decimal("1.50"), "b": None}]


def test_sql_binds_frames_and_functions(people):
    twice = fd.udf(lambda n: n and 2 * n, return_dtype=int)  # noqa: F841
    assert values(fd.sql("SELECT twice(age) FROM people WHERE name = 'ann'")) == [(60,)]
    assert values(fd.sql("SELECT COUNT(*) FROM t", auto_bind=False, t=people)) == [(3,)]
    with pytest.raises(Exception, match="people"):
        fd.sql("SELECT * FROM people", auto_bind=False)
    with pytest.raises(Exception, match="query"):
        fd.sql("CREATE VIEW v AS SELECT 1")
    assert fd.get_table_environment().list_views() == []


def test_config_and_the_environment(env):
    assert fd.get_table_environment() is None
    assert fd.config.set("table.local-time-zone", "Asia/Tokyo").set("parallelism.default", "1") is fd.config
    assert (fd.config.get("parallelism.default"), fd.config.get("other", "default")) == ("1", "default")
    with pytest.raises(TypeError):
        fd.config.set("parallelism.default", 1)
    assert values(fd.sql("SELECT CAST(TO_TIMESTAMP_LTZ(0, 0) AS STRING)")) == [("1970-01-01 09:00:00.000",)]
    assert fd.get_or_create_table_environment() is fd.get_table_environment()
    with pytest.raises(RuntimeError):
        fd.config.set("parallelism.default", "2")

    env.execute_sql("CREATE VIEW v AS SELECT 7 AS n")
    fd.set_table_environment(env)
    assert values(fd.read_catalog_table("v")) == [(7,)]
    assert values(fd.from_table(fd.read_catalog_table("v").to_table().select(col("n") + 1))) == [(8,)]
