"""Python's functions in queries."""

import asyncio
import threading
import traceback
from collections.abc import Iterator
from typing import TypedDict

import pandas
import pyarrow
import pyarrow.compute
import pytest
from conftest import python, values

import flinkc.dataframe as fd
from flinkc.dataframe import col


class Halves(TypedDict):
    low: int
    high: int


def test_udf_takes_its_kind_and_type_from_hints():
    @fd.udf
    def plain(n: int) -> float:
        return n / 2

    @fd.udf(return_dtype="BIGINT")
    def of_series(n: pandas.Series) -> pandas.Series:
        return n.add(1)

    @fd.udf(return_dtype=int, name="negated")
    def of_array(n: pyarrow.Array) -> pyarrow.Array:
        return pyarrow.compute.negate(n)

    frame = fd.range(1, 3).select(plain(col("id")), of_series(col("id")), of_array(col("id")))
    assert values(frame) == [(0.5, 2, -1), (1.0, 3, -2)]
    assert "negated" in frame.explain()
    with pytest.raises(TypeError, match="give return_dtype"):
        fd.udf(lambda n: n)


def test_a_function_that_is_not_deterministic_is_called_for_each_use():
    counter = iter(range(100))
    fresh = fd.udf(lambda: next(counter), return_dtype=int, deterministic=False)
    assert sorted(sum(values(fd.range(2).select(a=fresh(), b=fresh())), ())) == [0, 1, 2, 3]


def test_async_calls_are_awaited_together_up_to_a_limit():
    running, most = 0, 0

    @fd.udf(concurrency=4)
    async def slow(n: int) -> int:
        nonlocal running, most
        running += 1
        most = max(most, running)
        await asyncio.sleep(0.001 * (n % 3))
        running -= 1
        return n

    assert fd.range(20).select(id=slow(col("id"))).to_list() == fd.range(20).to_list()
    assert most == 4


def test_a_class_is_built_once_for_each_thread():
    built, both = [], threading.Barrier(2, timeout=60)

    class Model:
        def __init__(self):
            built.append(threading.get_ident())
            both.wait()

        def __call__(self, row) -> Halves:
            return {"low": row["id"] % 10, "high": row["id"] // 10}

    rows = fd.range(1000).map(Model, concurrency=2, batch_size=10).to_list()
    assert rows == [{"low": n % 10, "high": n // 10} for n in range(1000)]
    assert len(built) == len(set(built)) == 2


@pytest.mark.parametrize("batch_format", ["pandas", "arrow", "pyarrow"])
def test_map_batches_keeps_to_its_limits(batch_format):
    sizes = []

    def measure(batch):
        assert isinstance(batch["text"], pandas.Series if batch_format == "pandas" else pyarrow.Array)
        sizes.append(len(batch["text"]))
        return {"same": batch["text"]}

    frame = fd.from_dict({"text": ["x" * 1000] * 10})
    for limit, expected in (({"batch_size": 4}, [4, 4, 2]), ({"max_batch_bytes": 3500}, [3, 3, 3, 1])):
        sizes.clear()
        mapped = frame.map_batches(measure, return_dtype="ROW<same STRING>", batch_format=batch_format, **limit)
        assert (mapped.columns, len(mapped.collect()), sizes) == (["same"], 10, expected)


def test_flat_map_and_udtf():
    def split(row) -> Iterator[Halves]:
        yield from ({"low": n, "high": row["id"]} for n in range(row["id"]))

    assert values(fd.range(3).flat_map(split)) == [(0, 1), (0, 2), (1, 2)]

    @fd.udtf
    def signs(n: int) -> Iterator[tuple[str, int]]:
        yield from (("+", n), ("-", -n))

    assert fd.range(1, 2).join_lateral(signs(col("id")).alias("sign", "n")).to_list()[1] == {
        "id": 1,
        "sign": "-",
        "n": -1,
    }


class Mean:
    def create_accumulator(self):
        return [0, 0]

    def accumulate(self, state, value):
        state[:] = state[0] + value, state[1] + 1

    def retract(self, state, value):
        state[:] = state[0] - value, state[1] - 1

    def merge(self, state, others):
        for total, count in others:
            state[:] = state[0] + total, state[1] + count

    def get_value(self, state) -> float:
        return state[0] / state[1] if state[1] else None


def test_udaf_over_an_input_that_updates():
    counts = fd.from_dict({"key": list("aaab")}).group_by("key").agg(n=col("*").count)
    mean = fd.udaf(Mean, accumulator_type="ARRAY<BIGINT>")
    median = fd.udaf(lambda n: n.median(), return_dtype=float, func_type="pandas")
    assert values(counts.agg(mean(col("n")), median(col("n")))) == [(2.0, 2.0)]


def test_an_exception_arrives_with_its_own_traceback():
    class Refused(Exception):
        pass

    def check(n):
        if n == 5000:
            raise Refused(n)
        return n

    with pytest.raises(Refused, match="5000") as caught:
        fd.range(10_000).select(fd.udf(check, return_dtype=int)(col("id"))).collect()
    last = traceback.extract_tb(caught.tb)[-1]
    assert (last.name, last.line) == ("check", "raise Refused(n)")


@pytest.mark.parametrize(
    ("function", "func_type", "words"),
    [
        (lambda n: "one", "general", "the result of `wrong`"),
        (lambda n: 2**40, "general", "the result of `wrong`"),
        (lambda n: n[:1], "pandas", "`wrong` returned 1 rows for 3"),
        (lambda n: n / 2, "pandas", "the result of `wrong`"),
        (lambda n: next(iter([])), "general", "StopIteration"),
    ],
)
def test_a_wrong_result_is_an_error(function, func_type, words):
    wrong = fd.udf(function, return_dtype="INT", name="wrong", func_type=func_type)
    with pytest.raises(Exception, match=words):
        fd.from_dict({"id": [1, 2, 3]}).select(wrong(col("id"))).collect()


def test_a_query_within_a_function_raises_its_error():
    one = fd.from_records([(1,)], ["n"])
    failing = one.select(fd.udf(lambda n: n // 0, return_dtype=int)(col("n")))
    count = fd.udf(lambda n: len(failing.to_list()), return_dtype=int)
    with pytest.raises(ZeroDivisionError):
        one.select(count(col("n"))).to_list()


def test_a_function_imports_an_added_file(env, tmp_path):
    (tmp_path / "added_rates.py").write_text("EUR = 2")
    env.add_python_file(str(tmp_path / "added_rates.py"))
    rate = fd.udf(lambda: __import__("added_rates").EUR, return_dtype=int)
    assert values(fd.from_table(env.from_elements([(1,)]).select(rate()))) == [(2,)]


def test_a_wrong_column_fails_at_its_line():
    frame = fd.from_dict({"amount": [1]})
    with pytest.raises(Exception, match="did you mean `amount`") as caught:
        frame.select(col("amuont") + 1)
    (line,) = (entry for entry in traceback.extract_tb(caught.tb) if entry.filename == __file__)
    assert line.line == 'frame.select(col("amuont") + 1)'
    assert f"{__file__}:{line.lineno}" in str(caught.value)


RESUMED = """
import os, sys, time
import flinkc.dataframe as fd

fd.config.set("execution.checkpointing.dir", "checkpoints").set("execution.checkpointing.interval", "20 ms")

class Seen:
    def create_accumulator(self):
        return set()

    def accumulate(self, seen, n):
        seen.add(n)

    def get_value(self, seen) -> int:
        return len(seen)

options = {"fields.n.kind": "sequence", "fields.n.start": 1, "fields.n.end": 400, "rows-per-second": 200}
numbers = fd.read_generic("datagen", schema={"n": int}, options=options)
for row in numbers.agg(seen=fd.udaf(Seen)(numbers.n)).iter_rows():
    print(row["seen"], flush=True)
    if row["seen"] > 250 and "crash" in sys.argv:
        os._exit(0)
"""


def test_an_accumulator_is_restored_from_a_checkpoint(tmp_path):
    python("-c", RESUMED, "crash", cwd=tmp_path)
    counts = list(map(int, python("-c", RESUMED, cwd=tmp_path).split()))
    assert counts[0] > 1 and counts[-1] == 400
