#!/usr/bin/env python3
"""The same programs on flinkc and on PyFlink. See README.md."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

FIRST_ROW = """
import time
start = time.perf_counter()
from {package}.table import EnvironmentSettings, TableEnvironment
from {package}.table.expressions import col

env = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
with env.from_elements([(1, "a"), (2, "b")], ["n", "word"]).select(col("n") + 41).execute().collect() as rows:
    print(next(rows)[0], time.perf_counter() - start)
"""

FUNCTION = """
import time
from {package}.table import EnvironmentSettings, TableEnvironment
from {package}.table.expressions import col
from {package}.table.udf import udf

env = TableEnvironment.create(EnvironmentSettings.in_batch_mode())
env.get_config().set("parallelism.default", "1").set("python.execution-mode", "{mode}")
weigh = udf(lambda n, word: n % 7 + len(word), result_type="BIGINT")

def run(name):
    options = f"'connector' = 'filesystem', 'path' = '{{name}}.csv', 'format' = 'csv'"
    env.execute_sql(f"CREATE TABLE {{name}} (n BIGINT, word STRING) WITH ({{options}})")
    start = time.perf_counter()
    weights = env.from_path(name).select(weigh(col("n"), col("word")).alias("weight"))
    (row,) = weights.select(col("weight").sum).execute().collect()
    return row[0], time.perf_counter() - start

run("warm")
(_, idle), (total, busy) = run("short"), run("long")
print(total, busy - idle)
"""


def seconds(program: str, answer: int, folder: str) -> float:
    """The time that a program prints after its answer."""
    # PyFlink starts its workers with the first `python` on the PATH.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    output = subprocess.check_output([sys.executable, "-c", program], cwd=folder, env={**os.environ, "PATH": path})
    printed, time = output.splitlines()[-1].split()
    if int(printed) != answer:
        sys.exit(f"a program gave {int(printed)} for {answer}:\n{program}")
    return float(time)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=3_000_000)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name, count in [("warm", 1), ("short", 1), ("long", args.rows)]:
            Path(folder, f"{name}.csv").write_text("".join(f"{n},word{n}\n" for n in range(count)))
        total = sum(n % 7 + len(f"word{n}") for n in range(args.rows))

        print("| package | first row, ms |\n| --- | ---: |")
        for package in ["flinkc", "pyflink"]:
            times = [seconds(FIRST_ROW.format(package=package), 42, folder) for _ in range(args.runs)]
            print(f"| {package} | {1000 * median(times):.0f} |", flush=True)

        print("\n| package | rows a second | flinkc's are so many times that |\n| --- | ---: | ---: |")
        rates = []
        for package, mode in [("flinkc", "process"), ("pyflink", "process"), ("pyflink", "thread")]:
            program = FUNCTION.format(package=package, mode=mode)
            rates.append(args.rows / min(seconds(program, total, folder) for _ in range(args.runs)))
            name = package if package == "flinkc" else f"{package}, {mode} mode"
            print(f"| {name} | {rates[-1]:,.0f} | {rates[0] / rates[-1]:.1f} |", flush=True)


if __name__ == "__main__":
    main()
