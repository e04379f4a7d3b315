#!/usr/bin/env python3
"""Measures what checkpoints and the disk state backend cost. See README.md."""

from __future__ import annotations

import argparse
import math
import os
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

from compare import BLACKHOLE, data, flink_at_its_best, measure, script, write_script

ONE_WORKER = {"table.local-time-zone": "UTC", "parallelism.default": "1"}
LEAST_CHECKPOINTS = 30
# Rows of 1,000 bytes: most under a key of their own, and then more under the key 0 than the memory limit could hold.
# After those come lookups of random keys, and last one of the key 0.
LARGE_JOIN = """
CREATE TABLE numbers (n BIGINT, pick BIGINT, payload STRING) WITH (
  'connector' = 'datagen', 'rows-per-second' = '1000000000', 'fields.payload.length' = '1000',
  'fields.n.kind' = 'sequence', 'fields.n.start' = '1', 'fields.n.end' = '5200001',
  'fields.pick.min' = '1', 'fields.pick.max' = '3400000');
SELECT COUNT(*) AS matches, MIN(CHAR_LENGTH(payload || CAST(wanted AS STRING))) AS shortest
FROM (SELECT IF(n <= 3400000, n, 0) AS id, payload FROM numbers WHERE n <= 4200000)
JOIN (SELECT IF(n <= 5200000, pick, 0) AS wanted FROM numbers WHERE n > 4200000) ON id = wanted
"""
LARGE_ANSWER = "matches,shortest\n1800000,1001\n"


def repeated_bids(args: argparse.Namespace) -> Path:
    """The bids again on each of many days. They lack their URL and padding, so that the file stays in memory."""
    source = data(args.events, args)
    folder = source.with_name(f"{source.name}-{args.days}-days")
    if not (folder / "done").exists():
        folder.mkdir(exist_ok=True)
        with (source / "bid.csv").open("rb") as lines:
            fields = (line.split(b",") for line in lines)
            rows = b"".join(b",".join([*bid[:4], b"", bid[5], b"\n"]) for bid in fields)
        first_day = rows[: rows.index(b"\n")].split(b",")[5][:10]
        with (folder / "bid.csv").open("wb") as out:
            for days in range(args.days):
                day = date.fromisoformat(first_day.decode()) + timedelta(days)
                out.write(rows.replace(first_day, day.isoformat().encode()))
            os.fsync(out.fileno())
        (folder / "done").touch()
    return folder


def checkpoints(args: argparse.Namespace) -> None:
    """Runs with and without a checkpoint every second take turns, and the best of each counts."""
    print("| query | without, s | with, s | checkpoints | throughput lost | more CPU time |")
    print("| --- |" + " ---: |" * 5)
    for query in args.queries or ["q5", "q17"]:
        statements, plain, checkpointed = script(query, repeated_bids(args), BLACKHOLE), [], []
        for _ in range(args.runs):
            with tempfile.TemporaryDirectory() as folder:
                options = {"execution.checkpointing.dir": folder, "execution.checkpointing.interval": "1 s"}
                plain.append(measure([args.flinkc, "run", write_script(folder, statements, ONE_WORKER)]))
                run = measure([args.flinkc, "run", write_script(folder, statements, ONE_WORKER | options)])
                # The first and the last are not periodic.
                checkpointed.append((run, int(max(Path(folder).glob("checkpoint-*")).name.split("-")[1]) - 2))
        without = min(plain, key=lambda run: run.wall)
        with_them, count = min(checkpointed, key=lambda run: run[0].wall)
        if count < LEAST_CHECKPOINTS:
            sys.exit(f"{query} ended after {count} checkpoints; raise --days")
        lost, more = 1 - without.wall / with_them.wall, with_them.cpu / without.cpu - 1
        print(
            f"| {query} | {without.wall:.1f} | {with_them.wall:.1f} | {count} | {lost:.1%} | {more:.1%} |", flush=True
        )


def large(args: argparse.Namespace) -> None:
    """The run in memory shows how large the state is."""
    print("| backend | s | CPU s | peak MiB |\n| --- |" + " ---: |" * 3)
    for backend in ("hashmap", "rocksdb"):
        with tempfile.TemporaryDirectory() as folder:
            options = {"state.backend.type": backend, "taskmanager.memory.managed.size": "384 mb"}
            answer = Path(folder, "answer.csv")
            run = measure([args.flinkc, "run", "--format", "csv", write_script(folder, [LARGE_JOIN], options)], answer)
            if answer.read_text() != LARGE_ANSWER:
                sys.exit(f"{backend} gave a wrong answer:\n{answer.read_text()}")
        print(f"| {backend} | {run.wall:.1f} | {run.cpu:.1f} | {run.mib} |", flush=True)


def rocksdb(args: argparse.Namespace) -> None:
    """Both engines get the same options."""
    options = ONE_WORKER | {
        "state.backend.type": "rocksdb",
        "state.backend.rocksdb.memory.fixed-per-slot": args.budget,
    }
    print("| query | in memory, MiB | on disk, MiB | s | CPU s | Flink, s | ratio |")
    print("| --- |" + " ---: |" * 6)
    for query in args.queries or ["q4", "q18", "q20"]:
        statements = script(query, data(args.events, args), BLACKHOLE)
        with tempfile.TemporaryDirectory() as folder:
            whole = measure([args.flinkc, "run", write_script(folder, statements, ONE_WORKER)])
            ours = min(measure([args.flinkc, "run", write_script(folder, statements, options)]) for _ in range(3))
        limit = args.patience * ours.wall
        _, wall = flink_at_its_best(query, args, options, limit)
        theirs = (
            f"{wall:.1f} | {wall / ours.wall:.1f}" if wall < math.inf else f"over {limit:.1f} | over {args.patience:g}"
        )
        print(f"| {query} | {whole.mib} | {ours.mib} | {ours.wall:.2f} | {ours.cpu:.2f} | {theirs} |", flush=True)


def main() -> None:
    benchmarks = {benchmark.__name__: benchmark for benchmark in (checkpoints, large, rocksdb)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("queries", nargs="*")
    parser.add_argument("--flinkc", required=True, help="path of the command")
    parser.add_argument("--events", type=int, default=5_000_000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--days", type=int, default=36, help="checkpoints: how often the bids are repeated")
    parser.add_argument("--runs", type=int, default=3, help="checkpoints: how many runs of each kind")
    parser.add_argument("--budget", default="100 mb", help="rocksdb: the memory for state")
    parser.add_argument("--patience", type=float, default=8, help="rocksdb: stop Flink at this ratio; inf waits")
    parser.set_defaults(json=False)
    args = parser.parse_intermixed_args()
    os.environ.setdefault("JVM_ARGS", "-Xms10g -Xmx10g -XX:+UseParallelGC")
    benchmarks[args.benchmark](args)


if __name__ == "__main__":
    main()
