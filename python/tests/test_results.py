"""Taking results: as they come, for a while, and no longer."""

import ctypes
import gc
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pyarrow
import pytest
from conftest import python

import flinkc.dataframe as fd
from flinkc.common import RowKind
from flinkc.dataframe import col


def engine_threads():
    names = []
    for task in Path("/proc/self/task").iterdir():
        try:
            names.append((task / "comm").read_text())
        except OSError:
            continue
    return [name for name in names if name.startswith("flinkc")]


def endless():
    return fd.range(2**62)


@pytest.fixture
def counts():
    return fd.from_dict({"key": ["a", "a"]}).group_by("key").agg(n=col("*").count)


def test_changes_have_their_kinds(counts):
    assert [(row.get_row_kind(), row["n"]) for row in counts.collect()] == [
        (RowKind.INSERT, 1),
        (RowKind.UPDATE_BEFORE, 1),
        (RowKind.UPDATE_AFTER, 2),
    ]
    assert list(counts.iter_rows()) == [{"key": "a", "n": n} for n in (1, 1, 2)]
    assert [row["__row_kind__"] for row in counts.iter_rows(include_row_kind=True)] == ["+I", "-U", "+U"]
    assert counts.take(2, include_row_kind=True, row_kind_field="op")[1] == {"key": "a", "n": 1, "op": "-U"}
    assert counts.take_batch(9, include_row_kind=True, row_kind_field="op")["op"].tolist() == ["+I", "-U", "+U"]
    assert counts.snapshot() == [{"key": "a", "n": 2}]
    with pytest.raises(ValueError, match="row_kind_field"):
        counts.take(1, include_row_kind=True, row_kind_field="n")


def test_a_frame_says_how_to_get_its_rows(counts):
    with pytest.raises(TypeError, match="iter_rows"):
        list(counts)


def test_batches_are_full():
    assert [len(batch) for batch in fd.range(2500).iter_batches()] == [1000, 1000, 500]
    for name in ("arrow", "pyarrow"):
        batches = list(fd.range(5).iter_batches(batch_size=3, batch_format=name, include_row_kind=True))
        assert pyarrow.concat_tables(batches).to_pydict() == {"id": [0, 1, 2, 3, 4], "__row_kind__": ["+I"] * 5}
        assert fd.range(5).take_batch(2, batch_format=name).to_pydict() == {"id": [0, 1]}


def test_take_with_a_timeout_returns_on_a_silent_stream(silent):
    assert silent.filter(n=3).take(1, timeout=0.2) == []
    assert list(silent.filter(n=3).take_batch(1, timeout=0.2).columns) == ["key", "n"]
    assert [row["n"] for row in silent.take(3, timeout=3)] == [1, 2]
    assert [row["n"] for row in silent.take(2)] == [1, 2]
    assert not engine_threads()


@pytest.mark.parametrize("parallelism", ["1", "2"])
@pytest.mark.parametrize("end", ["close", "with", "drop"])
def test_ending_an_iterator_frees_the_threads(end, parallelism):
    fd.config.set("parallelism.default", parallelism)
    rows = endless().group_by((col("id") % 10).alias("digit")).agg(col("*").count).iter_rows()
    assert isinstance(rows, fd.CloseableIterator) and next(rows) and engine_threads()
    if end == "close":
        rows.close()
        assert list(rows) == []
    elif end == "with":
        with rows:
            next(rows)
    else:
        del rows
        gc.collect()
    assert not engine_threads()


def test_another_thread_closes_an_iterator_that_waits(silent):
    rows = silent.iter_rows()
    assert [next(rows)["n"], next(rows)["n"]] == [1, 2]
    closer = threading.Timer(0.1, rows.close)
    closer.start()
    assert list(rows) == []
    closer.join()
    assert not engine_threads()


INTERRUPTED = """
import os
import flinkc.dataframe as fd

before = len(os.listdir("/proc/self/task"))

def announce(n):
    if n == 0:
        print("running", flush=True)
    return n

frame = fd.range(2**62).filter(fd.udf(announce, return_dtype=int)(fd.col("id")) < 0)
try:
    CALL
except KeyboardInterrupt:
    print(len(os.listdir("/proc/self/task")) - before, fd.range(1).take(1))
"""


@pytest.mark.parametrize(
    "call", ["next(kept := frame.iter_rows())", "frame.collect()", "frame.write_generic('blackhole', options={})"]
)
def test_ctrl_c_cancels_the_job_and_keeps_python(call):
    program = [sys.executable, "-c", INTERRUPTED.replace("CALL", call)]
    with subprocess.Popen(program, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "running\n"
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=60)[0] == "0 [{'id': 0}]\n"
        finally:
            process.kill()


def test_an_insert_can_time_out_and_be_cancelled(env):
    env.execute_sql("CREATE TABLE numbers (n INT) WITH ('connector' = 'datagen')")
    env.execute_sql("CREATE TABLE nowhere (n INT) WITH ('connector' = 'blackhole')")
    result = env.execute_sql("INSERT INTO nowhere SELECT * FROM numbers")
    with pytest.raises(TimeoutError):
        result.wait(50)
    assert engine_threads()
    result.get_job_client().cancel().result()
    assert not engine_threads()


UNAWAITED = """
import sys, time
import flinkc.dataframe as fd

env = fd.get_or_create_table_environment()
for name, function in [("failing", lambda n: n // 0), ("slow", lambda n: time.sleep(0.3) or n)]:
    options = f"'connector' = 'filesystem', 'path' = '{sys.argv[1]}/{name}', 'format' = 'csv'"
    env.execute_sql(f"CREATE TABLE {name} (n BIGINT) WITH ({options})")
    fd.range(3).select(fd.udf(function, return_dtype=int)(fd.col("id"))).to_table().execute_insert(name)
"""


def test_an_insert_that_fails_at_exit_does_not_cancel_the_others(tmp_path):
    python("-c", UNAWAITED, tmp_path)
    assert [file.read_text() for file in (tmp_path / "slow").iterdir()] == ["0\n1\n2\n"]


def test_the_engine_runs_while_python_holds_its_lock(tmp_path):
    numbers = fd.range(1000).to_table()
    fd.get_table_environment().execute_sql(
        f"CREATE TABLE kept (n BIGINT) WITH ('connector' = 'filesystem', 'path' = '{tmp_path}', 'format' = 'csv')"
    )
    # A call through PyDLL keeps the lock, and this one returns only when the job has written its file.
    wait = f"for i in $(seq 600); do ls {tmp_path} | grep -q part && exit 0; sleep 0.1; done; exit 1".encode()
    system, result = ctypes.PyDLL(None).system, numbers.execute_insert("kept")
    assert system(wait) == 0
    result.wait()


def test_all_rows_of_an_endless_query_are_refused(silent):
    for everything in (silent.collect, silent.to_pandas):
        with pytest.raises(Exception, match="never ends"):
            everything()


def test_a_look_at_an_endless_query_ends(silent, capsys):
    totals = silent.group_by("key").agg(total=silent.n.sum)
    assert totals.snapshot() == [{"key": "a", "total": 3}]
    assert silent.to_list(1) == [{"key": "a", "n": 1}]
    totals.show()
    assert (
        capsys.readouterr().out
        == "+-----+-------+\n| key | total |\n+-----+-------+\n|   a |     3 |\n+-----+-------+\n1 row in set\n"
    )
    assert silent.describe()[1] == {
        **{"column": "n", "type": "BIGINT", "count": 2, "null_count": 0, "min": 1, "max": 2},
        **{"mean": 1.5, "std": pytest.approx(0.5**0.5)},
    }
    assert "<td>3</td>" in totals._repr_html_()
    assert "Aggregate" in totals.explain()


def test_data_stays_text_in_a_notebook_and_on_a_terminal():
    shown = fd.from_dict({"<b>": ["<script>\x1b[2J"]})._repr_mimebundle_()
    assert "<script>" not in shown["text/html"] and "<b>" not in shown["text/html"]
    assert "<script>" in shown["text/plain"] and "\x1b" not in shown["text/plain"]
