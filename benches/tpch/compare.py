#!/usr/bin/env python3
"""Runs TPC-H on DuckDB and on flinkc over the same CSV files, and compares answers and CPU time. See README.md."""

from __future__ import annotations

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby
from pathlib import Path

import duckdb

Row = tuple[object, ...]

HERE = Path(__file__).parent
SCHEMA = (HERE / "schema.sql").read_text()
# A FROM list of two or more tables, which the queries keep on a line of its own.
FROM_LIST = re.compile(r"(?m)^( *FROM )(\w+(?: \w+)?(?:, \w+(?: \w+)?)+)$")
# Linux starts a child's peak memory at its parent's, so a small process does the measuring.
MEASURE = """
import os, sys
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ)
_, status, usage = os.wait4(child, 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass
class Run:
    """A query's answer, and what it cost."""

    columns: list[str]
    rows: list[Row]
    seconds: float
    peak_mib: float = 0
    has_spilled: bool = False


def generate(scale: str) -> Path:
    folder = Path(tempfile.gettempdir()) / f"tpch-{scale}"
    if not (folder / "done").exists():
        tool = Path(sys.executable).with_name("tpchgen-cli")
        subprocess.run([tool, "csv", "--scale-factor", scale, "--output-dir", folder, "--overwrite"], check=True)
        (folder / "done").touch()
    return folder


def run_duckdb(query: str, data: Path) -> Run:
    """Each table is a view of its file with a declared schema, so that the query reads it and guesses nothing."""
    connection = duckdb.connect(config={"threads": 1})
    for table, body in re.findall(r"(?s)CREATE TABLE (\w+) \((.*?)\n\)", SCHEMA):
        columns = dict(line.strip().rstrip(",").split(" ", 1) for line in body.strip().splitlines())
        path = str(data / f"{table}.csv").replace("'", "''")
        options = f"""auto_detect = false, header = true, quote = '"', escape = '"', columns = {columns}"""
        connection.execute(f"CREATE VIEW {table} AS FROM read_csv('{path}', {options})")
    start = time.process_time()
    rows = connection.execute(query).fetchall()
    return Run([column[0] for column in connection.description], rows, time.process_time() - start)


def run_flinkc(flinkc: str, query: str, data: Path, budget: str | None = None) -> Run:
    setting = "SET 'parallelism.default' = '1';"
    setting += f"SET 'taskmanager.memory.managed.size' = '{budget}';" if budget else ""
    command = [sys.executable, "-S", "-c", MEASURE, flinkc, "run", "--format", "strings", "-e"]
    environment = {**os.environ, "TPCH_DATA": str(data)}
    done = subprocess.run([*command, f"{setting}\n{SCHEMA}{query}"], env=environment, capture_output=True, text=True)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    seconds, peak_kib = done.stderr.splitlines()[-1].split()
    header, *changes = map(json.loads, done.stdout.splitlines())
    columns, rows = [name for name, _ in header["columns"]], [tuple(change[1:]) for change in changes]
    return Run(columns, rows, float(seconds), int(peak_kib) / 1024, "spills to disk" in done.stderr)


def agrees(ours: object, theirs: object) -> bool:
    """DuckDB divides decimals as doubles, so there the last digit that we print may be rounded."""
    if not isinstance(ours, str) or theirs is None:
        return ours is theirs
    if isinstance(theirs, float):
        last_digit = 10.0 ** -len(ours.partition(".")[2])
        return abs(float(ours) - theirs) <= last_digit / 2 + abs(theirs) * 1e-14
    return Decimal(ours) == theirs if isinstance(theirs, Decimal) else ours == str(theirs)


def ties_in_order(query: str, run: Run) -> list[Row]:
    """The rows, with those that the query's ORDER BY leaves tied put in order of the first column."""
    order = re.search(r"(?m)^ORDER BY (.*?);?$", query)
    keys = [run.columns.index(key.split()[0]) for key in order[1].split(", ")] if order else []
    ties = groupby(run.rows, key=lambda row: [row[key] for key in keys])
    return [row for _, tied in ties for row in sorted(tied, key=lambda row: str(row[0]))]


def check(query: str, ours: Run, theirs: Run) -> None:
    if len(ours.rows) != len(theirs.rows):
        raise RuntimeError(f"{len(ours.rows)} rows, where DuckDB has {len(theirs.rows)}")
    for our_row, their_row in zip(ties_in_order(query, ours), ties_in_order(query, theirs), strict=True):
        if not all(agrees(*values) for values in zip(our_row, their_row, strict=True)):
            raise RuntimeError(f"{our_row}, where DuckDB has {their_row}")


def shuffles(query: str, count: int) -> list[str]:
    """The query with its FROM lists in up to `count` other orders, which are the same in every run."""
    generator = random.Random(query)

    def shuffle(found: re.Match[str]) -> str:
        tables = found[2].split(", ")
        return found[1] + ", ".join(generator.sample(tables, len(tables)))

    variants = dict.fromkeys(FROM_LIST.sub(shuffle, query) for _ in range(20 * count))
    return [variant for variant in variants if variant != query][:count]


def measure(name: str, data: Path, options: argparse.Namespace) -> list[float]:
    """Checks every run of one query, prints its line of the table, and returns its first three times."""
    query = (HERE / "queries" / f"{name}.sql").read_text()
    theirs = min((run_duckdb(query, data) for _ in range(options.repeat)), key=lambda run: run.seconds)

    def best(text: str, budget: str | None = None) -> Run:
        runs = [run_flinkc(options.flinkc, text, data, budget) for _ in range(options.repeat)]
        for run in runs:
            check(query, run, theirs)
        return min(runs, key=lambda run: run.seconds)

    ours, tight = best(query), best(query, options.budget)
    slowdown = max((best(text).seconds / ours.seconds for text in shuffles(query, options.shuffles)), default=None)
    print(
        f"| {name} | {theirs.seconds:.2f} | {ours.seconds:.2f} | {ours.peak_mib:.0f} "
        f"| {tight.seconds:.2f} | {tight.peak_mib:.0f} | {'yes' if tight.has_spilled else 'no'} "
        f"| {f'{slowdown:.2f}' if slowdown else ''} |",
        flush=True,
    )
    return [theirs.seconds, ours.seconds, tight.seconds]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flinkc", help="the command to measure, built with --release")
    parser.add_argument("queries", nargs="*", default=[f"q{number}" for number in range(1, 23)], help="such as q9")
    parser.add_argument("--scale", default="1", help="the scale factor of the data to generate")
    parser.add_argument("--data", type=Path, help="a folder that already holds the data")
    parser.add_argument("--budget", default="64 mb", help="the small memory budget")
    parser.add_argument("--shuffles", type=int, default=2, help="how many other orders of the FROM lists to time")
    parser.add_argument("--repeat", type=int, default=1, help="how many runs to take the quickest of")
    options = parser.parse_intermixed_args()
    data = options.data or generate(options.scale)
    print(f"| query | DuckDB, s | flinkc, s | MiB | with {options.budget}, s | MiB | spills | shuffled / written |")
    print("| --- " + "| ---: " * 7 + "|")
    times = []
    for name in options.queries:
        try:
            times.append(measure(name, data, options))
        except RuntimeError as error:
            print(f"{name} failed: {error}", file=sys.stderr)
    theirs, ours, tight = (sum(line[column] for line in times) for column in range(3))
    print(f"| {len(times)} of {len(options.queries)} right | {theirs:.2f} | {ours:.2f} | | {tight:.2f} | | | |")
    return 0 if len(times) == len(options.queries) else 1


if __name__ == "__main__":
    sys.exit(main())
