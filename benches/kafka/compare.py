#!/usr/bin/env python3
"""Kafka JSON to Kafka, beside Flink on the same broker. See README.md."""

from __future__ import annotations

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from statistics import quantiles

from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic

sys.path.append(str(Path(__file__).parents[2] / "tests/connectors"))
import flink
from servers import Kafka, wait_until

PARTITIONS = 4
COLUMNS = "auction BIGINT, bidder BIGINT, price {}, channel STRING, url STRING, placed TIMESTAMP(3), sent BIGINT"


def script(address: str, source: str, sink: str) -> str:
    options = f"'connector' = 'kafka', 'properties.bootstrap.servers' = '{address}', 'format' = 'json'"
    start = "'scan.startup.mode' = 'earliest-offset'"
    return f"""CREATE TABLE bids ({COLUMNS.format("BIGINT")}) WITH ({options}, 'topic' = '{source}', {start});
        CREATE TABLE euros ({COLUMNS.format("DECIMAL(23, 3)")}) WITH ({options}, 'topic' = '{sink}');
        INSERT INTO euros SELECT auction, bidder, 0.908 * price, channel, url, placed, sent FROM bids;"""


def bid(draw: random.Random, sent: int = 0) -> bytes:
    numbers = {"auction": draw.randrange(10**6), "bidder": draw.randrange(10**5), "price": draw.randrange(10**7)}
    texts = {
        "channel": draw.choice(["Apple", "Google", "Baidu"]),
        "url": f"https://example.com/item/{draw.getrandbits(64)}",
    }
    return json.dumps({**numbers, **texts, "placed": "2026-03-01 10:15:00.123", "sent": sent}).encode()


def cpu_seconds(group: int) -> float:
    """Of all processes in a group, which for Flink are Python and its JVM."""
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        try:
            fields = path.read_text().rpartition(")")[2].split()
        except OSError:
            continue
        ticks += int(fields[11]) + int(fields[12]) if int(fields[2]) == group else 0
    return ticks / os.sysconf("SC_CLK_TCK")


class Trial:
    """One engine, which runs for all of it, and a pair of topics."""

    def __init__(self, address: str, name: str, command: list[str]) -> None:
        config: dict[str, str | int] = {"bootstrap.servers": address, "log_level": 0}
        self.source, self.sink, self.sent = f"{name}-in", f"{name}-out", 0
        admin = AdminClient(config)
        for done in admin.create_topics([NewTopic(topic, PARTITIONS) for topic in (self.source, self.sink)]).values():
            done.result()
        self.producer = Producer({**config, "linger.ms": 50, "queue.buffering.max.messages": 10**6})
        self.prompt = Producer({**config, "linger.ms": 0, "socket.nagle.disable": True})
        self.consumer = Consumer({**config, "group.id": name, "fetch.wait.max.ms": 100, "socket.nagle.disable": True})
        text = script(address, self.source, self.sink)
        self.engine = subprocess.Popen(command, stdin=subprocess.PIPE, text=True, start_new_session=True)
        assert self.engine.stdin
        with self.engine.stdin as stdin:
            stdin.write(flink.statements(text) if name == "Flink" else text)

    def ends(self) -> list[int]:
        return [
            self.consumer.get_watermark_offsets(TopicPartition(self.sink, number), 30)[1]
            for number in range(PARTITIONS)
        ]

    def backlog(self, count: int) -> tuple[float, float]:
        """The engine's CPU seconds and the wall seconds for so many messages, which come while it is stopped."""
        draw = random.Random(self.sent)
        bids = [bid(draw) for _ in range(10_000)]
        os.killpg(self.engine.pid, signal.SIGSTOP)
        for number in range(count):
            self.producer.produce(self.source, bids[number % len(bids)], partition=number % PARTITIONS)
            if number % 200_000 == 0:
                self.producer.flush()
        self.producer.flush()
        self.sent += count
        os.sync()
        cpu, start = cpu_seconds(self.engine.pid), time.monotonic()
        os.killpg(self.engine.pid, signal.SIGCONT)
        wait_until("every message has come through", lambda: sum(self.ends()) >= self.sent, 600)
        return cpu_seconds(self.engine.pid) - cpu, time.monotonic() - start

    def latencies(self, rate: int, seconds: float) -> list[float]:
        """Milliseconds from handing a message to the producer until its result is at the consumer."""
        count, draw = int(rate * seconds), random.Random(0)
        # The backlogs have left gigabytes to be written to disk, which would stall the broker.
        os.sync()
        self.consumer.assign([TopicPartition(self.sink, number, end) for number, end in enumerate(self.ends())])

        def send() -> None:
            start = time.monotonic()
            for number in range(count):
                time.sleep(max(0, start + number / rate - time.monotonic()))
                self.prompt.produce(self.source, bid(draw, time.monotonic_ns()), partition=number % PARTITIONS)

        threading.Thread(target=send, daemon=True).start()
        found: list[float] = []
        while len(found) < count:
            message = self.consumer.poll(60)
            assert message is not None
            found.append((time.monotonic_ns() - json.loads(message.value())["sent"]) / 1e6)
        self.sent += count
        return found[count // 5 :]

    def close(self) -> None:
        os.killpg(self.engine.pid, signal.SIGKILL)
        self.engine.wait()
        self.consumer.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flinkc", required=True, help="path of the command")
    parser.add_argument("--messages", type=int, default=2_000_000, help="in each run")
    parser.add_argument("--runs", type=int, default=3, help="after one to warm up; the best counts")
    parser.add_argument("--rate", type=int, default=1000, help="messages a second, for the latency")
    parser.add_argument("--only", choices=["Flink", "flinkc"])
    args = parser.parse_args()
    os.environ.setdefault("JVM_ARGS", "-Xms4g -Xmx4g -XX:+UseParallelGC")
    broker, costs = Kafka(["java", "-Xmx2g"]), {}
    print("| engine | CPU s | wall s | median latency, ms | 99th percentile, ms |\n| --- |" + " ---: |" * 4)
    try:
        broker.start()
        for name in [args.only] if args.only else ["Flink", "flinkc"]:
            trial = Trial(broker.address, name, flink.command() if name == "Flink" else [args.flinkc, "run", "-"])
            try:
                costs[name], wall = min([trial.backlog(args.messages) for _ in range(args.runs + 1)][1:])
                cuts = quantiles(trial.latencies(args.rate, 15), n=100)
            finally:
                trial.close()
            print(f"| {name} | {costs[name]:.2f} | {wall:.1f} | {cuts[49]:.1f} | {cuts[98]:.1f} |", flush=True)
    finally:
        broker.close()
    if not args.only:
        print(f"\nFlink takes {costs['Flink'] / costs['flinkc']:.1f} times the CPU time.")


if __name__ == "__main__":
    main()
