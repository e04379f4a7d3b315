#!/usr/bin/env python3
"""Aggregates the bids with no declared schema, in flinkc and in DuckDB. See README.md."""

from __future__ import annotations

import argparse
import csv
import sys
import tempfile
import time
from pathlib import Path

import duckdb
from compare import data, measure
from generate import COLUMNS

# Both engines run the same text. The file has no header, so the alias names its columns.
QUERIES = {
    "total": "SELECT COUNT(*), SUM(price), MAX(bidder) FROM {bids}",
    "by channel": "SELECT channel, COUNT(*), SUM(price), MAX(bidder) FROM {bids} GROUP BY channel",
}
MODES = ["batch", "streaming"]

Answer = list[list[str]]


def run_duckdb(query: str, threads: int) -> tuple[float, Answer]:
    with duckdb.connect(config={"threads": threads}) as connection:
        connection.execute("SET enable_progress_bar = false")
        start = time.perf_counter()
        rows = connection.execute(query).fetchall()
        return time.perf_counter() - start, sorted([str(value) for value in row] for row in rows)


def run_flinkc(flinkc: str, query: str, threads: int, mode: str) -> tuple[float, Answer]:
    script = f"SET 'execution.runtime-mode' = '{mode}'; {query}"
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "answer.csv")
        usage = measure([flinkc, "run", "--parallelism", str(threads), "--format", "csv", "-e", script], output)
        _, *rows = csv.reader(output.read_text().splitlines())
    return usage.wall, sorted(rows)


def compare(name: str, query: str, threads: int, args: argparse.Namespace) -> None:
    """Prints a line of the table."""
    runs = []
    for _ in range(args.runs):
        turn = [run_duckdb(query, threads), *(run_flinkc(args.flinkc, query, threads, mode) for mode in MODES)]
        if any(answer != turn[0][1] for _, answer in turn):
            sys.exit(f"the answers to '{name}' differ")
        runs.append([seconds for seconds, _ in turn])
    theirs, *ours = map(min, zip(*runs, strict=True))
    cells = " | ".join(f"{seconds:.2f} | {theirs / seconds:.2f}" for seconds in ours)
    print(f"| {name} | {threads} | {theirs:.2f} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flinkc", required=True, help="path of the command")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--events", type=int, default=5_000_000)
    parser.add_argument("--runs", type=int, default=3, help="the best counts")
    parser.set_defaults(seed=1, json=False)
    args = parser.parse_args()
    path = str(data(args.events, args) / "bid.csv").replace("'", "''")
    bids = f"'{path}' AS bid ({COLUMNS['bid']})"
    print("| query | threads | DuckDB, s |" + "".join(f" {mode}, s | ratio |" for mode in MODES))
    print("| --- |" + " ---: |" * (2 + 2 * len(MODES)))
    for name, query in QUERIES.items():
        for threads in args.threads:
            compare(name, query.format(bids=bids), threads, args)


if __name__ == "__main__":
    main()
