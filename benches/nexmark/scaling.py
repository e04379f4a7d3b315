#!/usr/bin/env python3
"""Measures what more workers gain, and how many bytes they exchange. See README.md."""

from __future__ import annotations

import argparse
import os
import re
import secrets
import socket
import subprocess
import tempfile
from statistics import geometric_mean

from compare import BLACKHOLE, NEXMARK, data, flink_at_its_best, measure, script, write_script

UTC = {"table.local-time-zone": "UTC"}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def bytes_sent(command: list[str]) -> int:
    """What two processes on loopback, with a worker each, send to each other."""
    flags = ["--parallelism", "2", "--peers", f"{free_port()},{free_port()}", "--index"]
    environment = {**os.environ, "FLINKC_SECRET": secrets.token_hex(32)}
    peers = [subprocess.Popen([*command, *flags, index], env=environment, stderr=subprocess.PIPE) for index in "01"]
    said = b"".join(peer.communicate()[1] for peer in peers).decode()
    if any(peer.returncode for peer in peers):
        raise RuntimeError(said)
    return sum(map(int, re.findall(r"has sent (\d+) bytes", said)))


def compare(query: str, args: argparse.Namespace) -> tuple[float, float]:
    """Prints a line of the table, and returns the gains over one worker and over Flink."""
    _, flink = flink_at_its_best(query, args, UTC | {"parallelism.default": str(args.parallelism)})
    with tempfile.TemporaryDirectory() as folder:
        command = [args.flinkc, "run", write_script(folder, script(query, data(args.events, args), BLACKHOLE), UTC)]
        counts = ["1", str(args.parallelism)]
        runs = [[measure([*command, "--parallelism", count]).wall for count in counts] for _ in range(args.runs)]
        one, many = map(min, zip(*runs, strict=True))
        sent = bytes_sent(command) / args.events
    cells = f"{one:.2f} | {many:.2f} | {one / many:.2f} | {flink:.1f} | {flink / many:.1f} | {sent:.1f}"
    print(f"| {query} | {cells} |", flush=True)
    return one / many, flink / many


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("queries", nargs="*", default=NEXMARK, help="default: all of Nexmark")
    parser.add_argument("--flinkc", required=True, help="path of the command")
    parser.add_argument("--parallelism", type=int, default=2)
    parser.add_argument("--events", type=int, default=5_000_000)
    parser.add_argument("--runs", type=int, default=3, help="the best counts")
    parser.set_defaults(seed=1, json=False)
    args = parser.parse_intermixed_args()
    os.environ.setdefault("JVM_ARGS", "-Xms10g -Xmx10g -XX:+UseParallelGC")
    print(f"| query | 1 worker, s | {args.parallelism} workers, s | gain | Flink, s | ratio | bytes sent per event |")
    print("| --- |" + " ---: |" * 6)
    gain, ratio = map(geometric_mean, zip(*(compare(query, args) for query in args.queries), strict=True))
    print(f"| **geometric mean** | | | **{gain:.2f}** | | **{ratio:.1f}** | |")


if __name__ == "__main__":
    main()
