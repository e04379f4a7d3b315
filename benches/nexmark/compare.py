#!/usr/bin/env python3
"""Runs Nexmark on Apache Flink and on flinkc over the same files. See README.md."""

from __future__ import annotations

import argparse
import json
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

from generate import generate
from pyflink.java_gateway import get_gateway
from pyflink.table import EnvironmentSettings, TableEnvironment

Row = tuple[tuple[str, object], ...]

HERE = Path(__file__).parent
QUERIES = dict(re.findall(r"(?ms)^-- (q\d+):.*?\n(.*?);$", (HERE / "queries.sql").read_text()))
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
silenced = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=silenced)
_, status, usage = os.wait4(child, 0)
print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss)
"""


def data(events: int, seed: int) -> Path:
    folder = Path(tempfile.gettempdir()) / f"nexmark-{events}-{seed}"
    if not (folder / "done").exists():
        generate(folder, events, seed)
        (folder / "done").touch()
    return folder


def script(query: str, folder: Path, sink: str) -> list[str]:
    tables = (HERE / "tables.sql").read_text().replace("${DIR}", str(folder)).split(";")[:-1]
    return [
        *tables,
        f"CREATE VIEW answer AS {QUERIES[query]}",
        f"CREATE TABLE sink WITH ({sink}) AS SELECT * FROM answer",
    ]


def flink(statements: list[str], options: dict[str, str], batch: bool = False) -> tuple[float, float]:
    """Returns the CPU and wall seconds that the last statement takes in a running JVM."""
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
    env.execute_sql(statements[-1]).wait()
    return cpu() - before, time.perf_counter() - start


def flink_at_its_best(query: str, args: argparse.Namespace, options: dict[str, str]) -> tuple[float, float]:
    """The better of mini-batch off and on, after a warm-up, less the cost of an almost empty job."""
    runs = []
    for tuned in (options, options | MINI_BATCH):
        flink(script(query, data(CHECKED_EVENTS, args.seed), BLACKHOLE), tuned)
        fixed = flink(script(query, data(50, args.seed), BLACKHOLE), tuned)
        whole = flink(script(query, data(args.events, args.seed), BLACKHOLE), tuned)
        runs.append((whole[0] - fixed[0], whole[1] - fixed[1]))
        if not re.search("GROUP BY|JOIN|OVER", QUERIES[query]):
            break
    return min(cpu for cpu, _ in runs), min(wall for _, wall in runs)


def flinkc(statements: list[str], options: dict[str, str], args: argparse.Namespace) -> tuple[float, float, int]:
    """Returns the CPU seconds, wall seconds and peak MiB of the whole process, the best of three runs."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "job.sql")
        path.write_text(";\n".join([*(f"SET '{k}' = '{v}'" for k, v in options.items()), *statements]) + ";\n")
        command = [args.flinkc, "run", str(path)]
        if args.aot:
            command = [f"{folder}/job"]
            subprocess.run([args.flinkc, "build", str(path), "-o", command[0]], check=True)
        runs = []
        for _ in range(1 if args.check else 3):
            status, cpu, wall, kib = subprocess.check_output([sys.executable, "-ISc", MEASURE, *command]).split()
            if int(status):
                raise subprocess.CalledProcessError(int(status), command)
            runs.append((float(cpu), float(wall), int(kib) // 1024))
    return min(runs)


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
        inputs = data(CHECKED_EVENTS, args.seed)
        flink(
            script(query, inputs, sink.format(theirs)),
            options | {"parallelism.default": "1"},
            query in CHECKED_IN_BATCH,
        )
        try:
            flinkc(script(query, inputs, sink.format(ours)), options, args)
            wanted, got = final_table(theirs), final_table(ours)
        except (subprocess.CalledProcessError, json.JSONDecodeError) as error:
            print(f"{query}: FAILED: {error}")
            return False
    verdict = "same" if got == wanted else "DIFFERENT"
    print(f"{query}: Flink {wanted.total()} rows, flinkc {got.total()} rows, {verdict}")
    return got == wanted and wanted.total() > 0


def speedup(query: str, args: argparse.Namespace, options: dict[str, str]) -> float:
    cpu, wall = flink_at_its_best(query, args, options)
    line, ratio = f"{query:4} Flink {cpu:6.2f} cpu-s {wall:6.2f} s {args.events / cpu / 1e6:5.2f} M events/cpu-s", 1.0
    if args.flinkc:
        our_cpu, our_wall, mib = flinkc(script(query, data(args.events, args.seed), BLACKHOLE), options, args)
        ratio = cpu / our_cpu
        line += f" | flinkc {our_cpu:6.2f} cpu-s {our_wall:6.2f} s {mib:5} MiB"
        line += f" | {ratio:5.1f}x cpu {wall / our_wall:5.1f}x wall"
    print(line, flush=True)
    return ratio


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("queries", nargs="*", default=list(QUERIES), help="default: all")
    parser.add_argument("--flinkc", help="path of the command; without it Flink runs alone")
    parser.add_argument("--aot", action="store_true", help="build each query into an executable and time that")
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
    ratios = [speedup(query, args, options) for query in args.queries]
    if args.flinkc:
        print(f"CPU time against Flink: geometric mean {geometric_mean(ratios):.1f}x, lowest {min(ratios):.1f}x")
    return 0


if __name__ == "__main__":
    sys.exit(main())
