#!/usr/bin/env python3
"""Runs Nexmark on Apache Flink and on flinkc over the same files. See README.md."""

from __future__ import annotations

import argparse
import functools
import json
import math
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from decimal import Decimal
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from generate import generate
from pyflink.java_gateway import get_gateway
from pyflink.table import EnvironmentSettings, TableEnvironment

Row = tuple[tuple[str, object], ...]

HERE = Path(__file__).parent
QUERIES = dict(re.findall(r"(?ms)^-- (\w+):.*?\n(.*?);$", (HERE / "queries.sql").read_text()))
NEXMARK = [name for name in QUERIES if name.startswith("q")]
BLACKHOLE = "'connector' = 'blackhole'"
MINI_BATCH = {
    "table.exec.mini-batch.enabled": "true",
    "table.exec.mini-batch.allow-latency": "2 s",
    "table.exec.mini-batch.size": "50000",
}
CHECKED_EVENTS = 300_000
CHECKED_IN_BATCH = {"q9"}  # Flink 2.3.0 does not retract a streaming Top-1 that has two sort keys
# Linux starts a child's peak memory at its parent's, so a small process does the measuring.
MEASURE = """
import os, sys, time
start = time.perf_counter()
redirected = [(os.POSIX_SPAWN_OPEN, 1, sys.argv[1], os.O_WRONLY | os.O_CREAT, 0o600)]
child = os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ, file_actions=redirected)
_, status, usage = os.wait4(child, 0)
print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss)
"""


def data(events: int, args: argparse.Namespace) -> Path:
    folder = Path(tempfile.gettempdir()) / f"nexmark-{events}-{args.seed}{'-json' if args.json else ''}"
    if not (folder / "done").exists():
        generate(folder, events, args.seed, args.json)
        (folder / "done").touch()
    return folder


def script(query: str, folder: Path, sink: str) -> list[str]:
    schema = "events.sql" if (folder / "events.json").exists() else "tables.sql"
    tables = (HERE / schema).read_text().replace("${DIR}", str(folder)).split(";")[:-1]
    return [
        *tables,
        f"CREATE VIEW answer AS {QUERIES[query]}",
        f"CREATE TABLE sink WITH ({sink}) AS SELECT * FROM answer",
    ]


def flink(
    statements: list[str], options: dict[str, str], batch: bool = False, limit: float = math.inf
) -> tuple[float, float]:
    """The CPU and wall seconds that the last statement takes in a running JVM. Past `limit` they are infinite."""
    settings = EnvironmentSettings.in_batch_mode() if batch else EnvironmentSettings.in_streaming_mode()
    env = TableEnvironment.create(settings)
    for key, value in {"pipeline.object-reuse": "true", **options}.items():
        env.get_config().set(key, value)
    for statement in statements[:-1]:
        env.execute_sql(statement)
    jvm = get_gateway().jvm.java.lang
    jvm.System.gc()
    stat = Path(f"/proc/{jvm.management.ManagementFactory.getRuntimeMXBean().getPid()}/stat")

    def cpu() -> float:
        return sum(map(int, stat.read_text().split()[13:15])) / os.sysconf("SC_CLK_TCK")

    before, start = cpu(), time.perf_counter()
    result = env.execute_sql(statements[-1])
    if limit < math.inf:
        job = result.get_job_client()
        end = job.get_job_execution_result()
        while not end.done():
            if time.perf_counter() - start > limit:
                job.cancel().result()
                while not end.done():
                    time.sleep(0.05)
                return math.inf, math.inf
            time.sleep(0.05)
    result.wait()
    return cpu() - before, time.perf_counter() - start


def flink_at_its_best(
    query: str, args: argparse.Namespace, options: dict[str, str], limit: float = math.inf
) -> tuple[float, float]:
    """The better of mini-batch off and on, after a warm-up, less the cost of an almost empty job."""
    runs = []
    for tuned in (options, options | MINI_BATCH):
        flink(script(query, data(CHECKED_EVENTS, args), BLACKHOLE), tuned, limit=limit)
        fixed = flink(script(query, data(50, args), BLACKHOLE), tuned)
        whole = flink(script(query, data(args.events, args), BLACKHOLE), tuned, limit=limit + fixed[1])
        runs.append((whole[0] - fixed[0], whole[1] - fixed[1]))
        if not re.search("GROUP BY|JOIN|OVER", QUERIES[query]):
            break
    return min(cpu for cpu, _ in runs), min(wall for _, wall in runs)


class Usage(NamedTuple):
    """The seconds and the peak memory of a whole process."""

    cpu: float
    wall: float
    mib: int


def measure(command: list[str], output: Path = Path(os.devnull)) -> Usage:
    status, cpu, wall, kib = subprocess.check_output([sys.executable, "-ISc", MEASURE, str(output), *command]).split()
    if int(status):
        raise subprocess.CalledProcessError(int(status), command)
    return Usage(float(cpu), float(wall), int(kib) // 1024)


def write_script(folder: str, statements: list[str], options: dict[str, str]) -> str:
    path = Path(folder, "job.sql")
    path.write_text(";\n".join([*(f"SET '{k}' = '{v}'" for k, v in options.items()), *statements]) + ";\n")
    return str(path)


def flinkc(statements: list[str], options: dict[str, str], back_end: str, args: argparse.Namespace) -> Usage:
    """The best of three runs."""
    with tempfile.TemporaryDirectory() as folder:
        path = write_script(folder, statements, options)
        command = [args.flinkc, "run", path]
        if back_end == "aot":
            command = [f"{folder}/job"]
            subprocess.run([args.flinkc, "build", path, "-o", command[0]], check=True)
        return min(measure([*command, "--quiet"]) for _ in range(1 if args.check else 3))


def final_table(folder: Path) -> Counter[Row]:
    table: Counter[Row] = Counter()
    for path in folder.glob("[!._]*"):
        for line in path.read_text().splitlines():
            change = json.loads(line, parse_float=Decimal)
            for side, weight in (("before", -1), ("after", 1)):
                if change.get(side):
                    table[tuple(sorted(change[side].items()))] += weight
    return table


def same_answer(query: str, args: argparse.Namespace, options: dict[str, str]) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        theirs, ours = Path(folder, "flink"), Path(folder, "flinkc")
        sink = "'connector' = 'filesystem', 'format' = 'debezium-json', 'path' = '{}'"
        inputs = data(CHECKED_EVENTS, args)
        flink(
            script(query, inputs, sink.format(theirs)),
            options | {"parallelism.default": "1"},
            query in CHECKED_IN_BATCH,
        )
        wanted, agrees = final_table(theirs), True
        for back_end in args.back_ends:
            try:
                flinkc(script(query, inputs, sink.format(ours / back_end)), options, back_end, args)
                got = final_table(ours / back_end)
            except (subprocess.CalledProcessError, json.JSONDecodeError) as error:
                print(f"{query}: FAILED: {error}")
                return False
            verdict = "same" if got == wanted else "DIFFERENT"
            print(f"{query}: Flink {wanted.total()} rows, {back_end} {got.total()} rows, {verdict}", flush=True)
            agrees &= got == wanted
    return agrees and wanted.total() > 0


def speedups(query: str, args: argparse.Namespace, options: dict[str, str]) -> list[float]:
    """Prints a line of the table, and returns how many times as fast as Flink each back end is."""
    cpu, _ = flink_at_its_best(query, args, options)
    line, ratios = f"| {query} | {cpu:.1f} |", []
    for back_end in args.back_ends:
        our_cpu, _, mib = flinkc(script(query, data(args.events, args), BLACKHOLE), options, back_end, args)
        ratios.append(cpu / our_cpu)
        line += f" {our_cpu:.2f} | {ratios[-1]:.1f} | {mib} |"
    print(line, flush=True)
    return ratios


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("queries", nargs="*", default=NEXMARK, help="default: all of Nexmark")
    parser.add_argument("--flinkc", help="path of the command; without it Flink runs alone")
    choose = functools.partial(parser.add_argument, action="store_const", dest="back_ends", default=["jit"])
    choose("--aot", const=["aot"], help="build each query into an executable and time that")
    choose("--both", const=["jit", "aot"], help="time the JIT and the executable")
    parser.add_argument("--json", action="store_true", help="read one file of nested JSON events instead of CSV")
    parser.add_argument("--check", action="store_true", help="compare final tables instead of times")
    parser.add_argument("--events", type=int, default=5_000_000)
    parser.add_argument("--parallelism", type=int, default=1)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_intermixed_args()
    if unknown := set(args.queries) - set(QUERIES):
        parser.error(f"there is no query {min(unknown)}; the queries are {' '.join(QUERIES)}")
    os.environ.setdefault("JVM_ARGS", "-Xms10g -Xmx10g -XX:+UseParallelGC")
    if args.check and not args.flinkc:
        parser.error("--check needs --flinkc")
    options = {"parallelism.default": str(args.parallelism), "table.local-time-zone": "UTC"}
    if args.check:
        results = [same_answer(query, args, options) for query in args.queries]
        print(f"{sum(results)} passed, {results.count(False)} failed")
        return int(not all(results))
    args.back_ends = args.back_ends if args.flinkc else []
    print("| query | Flink, s |" + "".join(f" {name}, s | ratio | MiB |" for name in args.back_ends))
    print("| --- |" + " ---: |" * (1 + 3 * len(args.back_ends)))
    table = [speedups(query, args, options) for query in args.queries]
    for name, ratios in zip(args.back_ends, zip(*table, strict=True), strict=True):
        print(f"{name} against Flink: geometric mean {geometric_mean(ratios):.1f}x, lowest {min(ratios):.1f}x")
    return 0


if __name__ == "__main__":
    sys.exit(main())
